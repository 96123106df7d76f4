"""Finding many terms at once, as whole words.

The automaton searches a sketch of the text, which has one byte a character: letters lose their
case, and all else becomes a space. So offsets carry over, and " cat " is not in "Educate". A hit
on a plain English word needs nothing more; the others are checked against the text itself.
"""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain

import numpy as np
from ahocorasick_rs import BytesAhoCorasick

from nsc.text.cleaning import clean
from nsc.text.inflection import plurals

_SAME = str.maketrans("-‐‑_’İΣς", "    'iσσ")
# Thai, kana and Han are written without spaces, so a word in them has no boundary to check.
_UNSPACED = re.compile("[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]")
_CHECK, _NO_TERM = -2, -1


@dataclass(frozen=True)
class Matches:
    """Occurrences in the order of the text. `owners` are positions in `Matcher.forms`."""

    owners: np.ndarray
    starts: np.ndarray
    ends: np.ndarray

    def take(self, rows: np.ndarray) -> "Matches":
        return Matches(self.owners[rows], self.starts[rows], self.ends[rows])


def code_points(text: str) -> np.ndarray:
    return np.frombuffer(text.encode("utf-32-le"), np.uint32)


class Matcher:
    """Finds terms in clean text.

    Unless `verbatim`, case, plurals and hyphens make no difference, and an occurrence inside a
    longer term belongs to that term.
    """

    def __init__(self, terms: Sequence[str], *, verbatim: bool = False) -> None:
        self._verbatim = verbatim
        spelt = {term: self._form(clean(term).strip()) for term in terms}
        self.forms = sorted(set(spelt.values()))
        self._owner = {form: index for index, form in enumerate(self.forms)}
        self.owner_of = {term: self._owner[form] for term, form in spelt.items()}
        if not verbatim:
            # A listed term ("glasses") keeps its occurrences from another's plural.
            for index, form in enumerate(self.forms):
                for inflected in plurals(form):
                    self._owner.setdefault(inflected, index)
        patterns: dict[bytes, int] = {}
        for form, owner in self._owner.items():
            if form.strip():
                plain = form.isascii() and form.isalnum() and not verbatim
                patterns[_pattern(form)] = owner if plain else _CHECK
        self._automaton = BytesAhoCorasick(patterns)
        self._pattern_owners = np.array(list(patterns.values()), np.int64)
        # A pattern holds the boundaries on its two sides, where it has any.
        self._before = np.array([pattern.startswith(b" ") for pattern in patterns], np.int64)
        self._after = np.array([pattern.endswith(b" ") for pattern in patterns], np.int64)

    def find(self, text: str, codes: np.ndarray | None = None) -> Matches:
        """`codes` are the text's code points, if the caller has them already."""
        sketch = _sketch(text, codes)
        hits = self._automaton.find_matches_as_indexes(b" " + sketch + b" ", overlapping=True)
        table = np.fromiter(chain.from_iterable(hits), np.int64, 3 * len(hits)).reshape(-1, 3)
        patterns = table[:, 0]
        starts = table[:, 1] - 1 + self._before[patterns]
        ends = table[:, 2] - 1 - self._after[patterns]
        owners = self._pattern_owners[patterns]
        unsure = np.flatnonzero(owners == _CHECK)
        owners[unsure] = [
            self._owner.get(self._form(text[start:end]), _NO_TERM)
            for start, end in zip(starts[unsure].tolist(), ends[unsure].tolist(), strict=True)
        ]
        order = np.lexsort((-ends, starts))
        found = Matches(owners, starts, ends).take(order[owners[order] != _NO_TERM])
        if self._verbatim:
            return found
        reached = np.maximum.accumulate(np.append(0, found.ends))[:-1]
        return found.take(found.ends > reached)

    def _form(self, text: str) -> str:
        return text if self._verbatim else text.translate(_SAME).lower()


def _pattern(form: str) -> bytes:
    before = b"" if _UNSPACED.match(form[0]) else b" "
    after = b"" if _UNSPACED.match(form[-1]) else b" "
    return before + _sketch(form) + after


def _sketch(text: str, codes: np.ndarray | None = None) -> bytes:
    if text.isascii():
        return text.encode().translate(_ascii_table())
    return _table().take(code_points(text) if codes is None else codes, mode="clip").tobytes()


def _byte(character: str) -> int:
    if unicodedata.category(character)[0] not in "LMN":
        return ord(" ")
    code = ord(character.translate(_SAME).lower()[0])
    return code if code < 128 else 128 + code % 128


@cache
def _ascii_table() -> bytes:
    return bytes(_byte(chr(code)) for code in range(256))


@cache
def _table() -> np.ndarray:
    """Characters past the table, such as emoji, take its last entry: a space."""
    return np.array([_byte(chr(code)) for code in range(2**16)], np.uint8)
