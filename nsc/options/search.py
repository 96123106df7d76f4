"""The options of the graph search: its objective, solver and constraints."""

from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from nsc.errors import NSCError, require_choice, require_integer, require_number

Arc = tuple[str, str]


class Weights(NamedTuple):
    """The four weights and two degree targets of an objective."""

    abstraction: float
    arc_density: float
    children_error: float
    parent_error: float
    target_children: float
    target_parents: float


DEFAULT_WEIGHTS = {
    # Chosen by hand; the other two are the thesis's.
    "hierarchy": Weights(1.0, 0.0, 0.02, 1.0, 3.0, 1.0),
    "published": Weights(1.0, 0.1, 0.1, 0.01, 3.0, 1.0),
    "published_code": Weights(1000.0, 2.0, 1.0, 4.0, 3.0, 1.0),
}
SCHEDULES = ("geometric", "linear", "published")


@dataclass(frozen=True)
class Objective:
    """`hierarchy`, `published` or `published_code`. None keeps that objective's own value."""

    name: str = "hierarchy"
    _: KW_ONLY
    abstraction: float | None = None
    arc_density: float | None = None
    children_error: float | None = None
    parent_error: float | None = None
    target_children: float | None = None
    target_parents: float | None = None

    def __post_init__(self) -> None:
        require_choice("objective", self.name, DEFAULT_WEIGHTS)
        for key, value in self._given().items():
            require_number(f"objective.{key}", value, positive=key.startswith("target"))

    @property
    def weights(self) -> Weights:
        given = {key: float(value) for key, value in self._given().items()}
        return DEFAULT_WEIGHTS[self.name]._replace(**given)

    def _given(self) -> dict[str, float]:
        values = {key: getattr(self, key) for key in Weights._fields}
        return {key: value for key, value in values.items() if value is not None}


@dataclass(frozen=True, kw_only=True)
class Anneal:
    """Simulated annealing.

    Attributes:
        steps: the number of moves tried; None chooses it from the number of terms.
        schedule: `geometric` or `linear` cooling from a temperature that the annealer sets, or
            `published` for the thesis's whole procedure.
    """

    name: ClassVar[str] = "anneal"
    steps: int | None = None
    schedule: str = "geometric"

    def __post_init__(self) -> None:
        if self.steps is not None:
            require_integer("solver.steps", self.steps, least=1)
        require_choice("solver.schedule", self.schedule, SCHEDULES)


@dataclass(frozen=True)
class Tree:
    """The best forest: each term gets one parent at most."""

    name: ClassVar[str] = "tree"


@dataclass(frozen=True)
class Exact:
    """The optimum of a published objective, by linear program."""

    name: ClassVar[str] = "exact"


Solver = Anneal | Tree | Exact


@dataclass(frozen=True, kw_only=True)
class Constraints:
    """Arcs that the user fixes. An arc is a (parent, child) pair or a `"parent>child"` string.

    Attributes:
        root: the term that all others descend from.
        require: arcs that the graph must hold.
        forbid: arcs that it must not hold.
        taxonomy: an existing taxonomy, its file or its arcs. They are kept, and their terms get
            no other parents.
        decisions: the `decisions.tsv` of a review. What no longer fits is named in a warning.
    """

    root: str | None = None
    require: Sequence[Arc | str] = ()
    forbid: Sequence[Arc | str] = ()
    taxonomy: Any = ()
    decisions: Any = None

    def __post_init__(self) -> None:
        if self.root is not None:
            object.__setattr__(self, "root", str(self.root).strip())
        if isinstance(rows := self.decisions, list | tuple):
            # A result keeps the file's rows, which JSON gives back as lists.
            kept = tuple(tuple(row) if isinstance(row, list) else row for row in rows)
            object.__setattr__(self, "decisions", kept or None)
        old = self.taxonomy
        is_file = isinstance(old, Path) or (
            isinstance(old, str) and (">" not in old or Path(old).exists())
        )
        unread = old and (is_file or hasattr(old, "graph"))
        for key in ("require", "forbid") if unread else ("require", "forbid", "taxonomy"):
            object.__setattr__(self, key, self.arcs(key))

    def arcs(self, key: str) -> tuple[Arc, ...]:
        """The distinct arcs of `require`, `forbid` or `taxonomy`, as pairs."""
        given = getattr(self, key) or ()
        listed = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
        return tuple(dict.fromkeys(_parse_arc(key, arc) for arc in listed))


def _parse_arc(key: str, arc: object) -> Arc:
    ends = arc.split(">") if isinstance(arc, str) else arc
    names = [str(end).strip() for end in ends] if isinstance(ends, Iterable) else []
    if len(names) != 2 or not all(names):
        raise NSCError(
            f"constraints.{key} holds {arc!r}, which is not an arc; "
            "write 'parent>child' or a [parent, child] pair."
        )
    return names[0], names[1]
