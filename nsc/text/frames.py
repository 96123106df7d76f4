"""Frames: short sentences with a place for the term, and perhaps a slot."""

import re
from dataclasses import dataclass

from nsc.text import labels
from nsc.text.passage import Passage, Span

MASK = "[MASK]"
_PLACE = re.compile(r"(\{a term\}|\{terms?\}|\[MASK\])")


@dataclass(frozen=True)
class Frame:
    """`kind` says what belongs in the slot: a broader term (`up`), a narrower one (`down`), or
    neither (`neutral`, which needs no slot). `text` holds `{term}`, `{a term}` or `{terms}` once.
    A label is inflected only where `language` is English or None.
    """

    kind: str
    text: str
    language: str | None = None

    @property
    def slot_count(self) -> int:
        return self.text.count(MASK)

    def fill(self, label: str) -> Passage:
        """A qualifier comes first, as in "bird: a crane is...", where any model has read it."""
        forms = labels.forms(label, self.language)
        qualifier = labels.qualifier(label)
        text = f"{labels.plain(qualifier, self.language)}: " if qualifier else ""
        spans: list[Span] = []
        slots: list[Span] = []
        for part in _PLACE.split(self.text):
            if part == MASK:
                slots.append((len(text), len(text) + len(MASK)))
            elif _PLACE.fullmatch(part):
                if part == "{a term}" and forms.article:
                    text += forms.article + " "
                part = forms.plural if part == "{terms}" else forms.singular
                spans.append((len(text), len(text) + len(part)))
            text += part
        return Passage(text, tuple(spans), tuple(slots))
