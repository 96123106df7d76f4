"""Which column or field of a taxonomy's file holds what."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any

from nsc.errors import NSCError, require_choice


@dataclass(frozen=True, kw_only=True)
class Columns:
    """The names of a table's columns, or of JSON or YAML fields. None leaves it to the headings.

    Attributes:
        code: holds the codes that give the hierarchy, where those are not the ids.
        definition: may also be an RDF property.
        tiers: the columns of a path, from the top down, or one column of whole paths.
    """

    id: str | None = None
    code: str | None = None
    term: str | None = None
    parent: str | None = None
    children: str | None = None
    definition: str | None = None
    synonyms: str | None = None
    tiers: str | Sequence[str] | None = None

    def __post_init__(self) -> None:
        for role, given in list(vars(self).items()):
            if given is None:
                continue
            is_list = role == "tiers" and isinstance(given, list | tuple)
            names = list(given) if is_list else [given]
            if not names or not all(map(_is_name, names)):
                form = "[Top,Middle,Leaf]" if role == "tiers" else "NAME"
                raise NSCError(f"columns.{role}={given} is not valid; write columns.{role}={form}.")
            object.__setattr__(self, role, tuple(map(str, names)) if is_list else str(given))

    @classmethod
    def of(cls, given: "Columns | Mapping[str, Any] | None") -> "Columns":
        if isinstance(given, Columns):
            return given
        if not isinstance(given, Mapping | None):
            raise NSCError(f"columns={given} is not valid; name each, as in columns.term=NAME.")
        for role in given or ():
            require_choice("columns", role, [field.name for field in fields(cls)])
        return cls(**(given or {}))

    @property
    def given(self) -> dict[str, tuple[str, ...]]:
        """The names by role, for the roles that have any."""
        return {
            role: (names,) if isinstance(names, str) else names
            for role, names in vars(self).items()
            if names
        }


def _is_name(name: object) -> bool:
    return isinstance(name, str | int) and bool(str(name).strip())
