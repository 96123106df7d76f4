"""A concept: what a node of the graph stands for."""

from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass

from nsc.errors import NSCError


@dataclass(frozen=True)
class Concept:
    """A term with what is known about it. Wherever concepts are taken, a bare label will do.

    Attributes:
        label: as the user spells it.
        id: the user's own identifier, which tells apart two concepts of one label.
        synonyms: other names, which count as this concept in a corpus.
    """

    label: str
    _: KW_ONLY
    id: str | None = None
    definition: str | None = None
    synonyms: Iterable[str] = ()

    def __post_init__(self) -> None:
        given = self.synonyms or ()
        synonyms = (given,) if isinstance(given, str) else tuple(given)
        for text in (self.label, self.definition or "", *synonyms):
            if not isinstance(text, str):
                raise NSCError(f"The term {text!r} is not text; give every term as a string.")
        cleaned = {
            "label": str(self.label).strip(),
            "id": None if self.id is None else str(self.id).strip() or None,
            "definition": (self.definition or "").strip() or None,
            "synonyms": tuple(dict.fromkeys(filter(None, map(str.strip, synonyms)))),
        }
        for name, value in cleaned.items():
            object.__setattr__(self, name, value)
