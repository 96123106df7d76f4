"""Frames: short sentences with a place for the term, and perhaps a slot."""

import re
from dataclasses import dataclass

from nsc.text.inflection import article, plural
from nsc.text.passage import Passage, Span

MASK = "[MASK]"
_PLACE = re.compile(r"(\{a term\}|\{terms?\}|\[MASK\])")


@dataclass(frozen=True)
class Frame:
    """`kind` says what belongs in the slot: a broader term (`up`), a narrower one (`down`), or
    neither (`neutral`, which needs no slot). `text` holds `{term}`, `{a term}` or `{terms}` once.
    """

    kind: str
    text: str

    @property
    def slot_count(self) -> int:
        return self.text.count(MASK)

    def fill(self, term: str) -> Passage:
        text = ""
        spans: list[Span] = []
        slots: list[Span] = []
        for part in _PLACE.split(self.text):
            if part == MASK:
                slots.append((len(text), len(text) + len(MASK)))
            elif _PLACE.fullmatch(part):
                if part == "{a term}":
                    text += article(term) + " "
                part = plural(term) if part == "{terms}" else term
                spans.append((len(text), len(text) + len(part)))
            text += part
        return Passage(text, tuple(spans), tuple(slots))
