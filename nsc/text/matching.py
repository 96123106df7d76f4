"""Finding many terms at once, as whole words, with the Aho-Corasick algorithm."""

import re
import unicodedata
from collections import Counter
from collections.abc import Mapping
from functools import cache
from itertools import chain
from sys import maxunicode
from typing import NamedTuple

import numpy as np
from ahocorasick_rs import AhoCorasick, Implementation

from nsc.text.cleaning import UNSPACED
from nsc.text.lexicon import Lexicon, fold

# Each of these is a word of its own. A raised digit is a footnote's mark.
_APART = re.compile(f"[{UNSPACED}⁰¹²³⁴-⁹]")
# What may touch a letter that stands for itself, unlike those of "C++", "°C" and "R&D".
_ALONE = re.compile(
    r"""(?<![^ \n(\[/"“‘_\u3000-\U0010ffff]).(?![^ \n)\]/"”’'_.,;:!?\u3000-\U0010ffff])"""
)
_END_OF_CASED = "\u0590"
# In characters of all spellings. A DFA is faster, but takes up to a kilobyte for each.
_LARGEST_DFA = 100_000


class Matches(NamedTuple):
    """Occurrences, by start and then by length: three [m]. `Matcher.owners` has each spelling's."""

    starts: np.ndarray
    ends: np.ndarray
    spellings: np.ndarray

    def take(self, rows: np.ndarray | slice) -> "Matches":
        return Matches(self.starts[rows], self.ends[rows], self.spellings[rows])


def code_points(text: str) -> np.ndarray:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)


class Matcher:
    """Finds a lexicon's concepts in clean text.

    The search ignores case, and the lexicon then says whose each spelling is. Unless the match is
    verbatim, an occurrence inside a longer term belongs to that term.

    Attributes:
        owners: for each spelling that has been seen, the numbers of its concepts.
    """

    def __init__(self, lexicon: Lexicon) -> None:
        self._lexicon = lexicon
        self._numbers: dict[str, int] = {}
        self.owners: list[list[int]] = []
        forms, _ = self._searchable("\0".join(lexicon.forms))
        kind = Implementation.DFA if len(forms) <= _LARGEST_DFA else Implementation.ContiguousNFA
        self._automaton = AhoCorasick(set(forms.split("\0")) - {""}, implementation=kind)

    def find(self, text: str) -> Matches:
        starts, ends = self._whole_words(text)
        spelt = [text[start:end] for start, end in zip(starts.tolist(), ends.tolist(), strict=True)]
        for spelling in set(spelt).difference(self._numbers):
            self._numbers[spelling] = len(self.owners)
            self.owners.append(self._lexicon.owners(spelling))
        numbers = [*map(self._numbers.__getitem__, spelt)]
        found = Matches(starts, ends, np.array(numbers, np.int64))
        kept = np.fromiter(map(bool, map(self.owners.__getitem__, numbers)), bool, len(numbers))
        if self._lexicon.match == "verbatim":
            return found.take(kept)
        for row in np.flatnonzero(ends - starts == 1).tolist():
            if self._is_letter(spelt[row]) and not _ALONE.match(text, starts[row]):
                kept[row] = False
        return _outermost(found.take(kept))

    def by_owner(self, counts: Mapping[int, int]) -> list[Counter[str]]:
        """Counts by the spellings' numbers, divided among the concepts."""
        divided: list[Counter[str]] = [Counter() for _ in self._lexicon.keys]
        for spelling, number in self._numbers.items():
            for owner in self.owners[number] if number in counts else ():
                divided[owner][spelling] = counts[number]
        return divided

    def seen_in_another_case(self) -> set[int]:
        unowned = (spelling for spelling, at in self._numbers.items() if not self.owners[at])
        return {owner for spelling in unowned for owner in self._lexicon.claimants(spelling)}

    def _whole_words(self, text: str) -> tuple[np.ndarray, np.ndarray]:
        searchable, is_inside = self._searchable(text)
        found = self._automaton.find_matches_as_indexes(searchable, overlapping=True)
        _, starts, ends = np.fromiter(chain.from_iterable(found), np.int64).reshape(-1, 3).T
        rows = np.flatnonzero(~is_inside[starts] & ~is_inside[ends])
        rows = rows[np.lexsort((ends[rows], starts[rows]))]
        return starts[rows], ends[rows]

    def _searchable(self, text: str) -> tuple[str, np.ndarray]:
        """The folded text, and whether each of its len + 1 positions is inside a word.

        A word's first letter is marked as a capital, so "Cat" is never even found in "Educate".
        """
        codes = code_points(text).astype(np.intp)
        folded, is_letter = (table.take(codes) for table in _alphabet())
        is_inside = np.zeros(len(codes) + 1, bool)
        if self._lexicon.match != "substring":
            is_inside[1:-1] = is_letter[1:] & is_letter[:-1]
            is_initial = ~is_inside[:-1] & (folded >= ord("a")) & (folded <= ord("z"))
            folded -= is_initial * np.uint32(ord("a") - ord("A"))
        return str(folded.data, "utf-32-le", "replace"), is_inside

    def _is_letter(self, spelling: str) -> bool:
        """Whether this is one letter or digit of a script with capitals."""
        is_short = len(spelling) == 1 and spelling < _END_OF_CASED
        return is_short and self._lexicon.match != "substring" and _alphabet()[1][ord(spelling)]


def _outermost(found: Matches) -> Matches:
    """Without those that lie inside another."""
    found = found.take(np.diff(found.starts, append=-1) != 0)
    return found.take(np.diff(np.maximum.accumulate(found.ends), prepend=-1) > 0)


@cache
def _alphabet() -> tuple[np.ndarray, np.ndarray]:
    """By code point: the folded character, and whether it makes up words."""
    characters = "".join(map(chr, range(2**16)))
    folded, is_letter = np.arange(maxunicode + 1, dtype=np.uint32), np.zeros(maxunicode + 1, bool)
    folded[: len(characters)] = code_points(fold(characters))
    kinds = map(unicodedata.category, _APART.sub(" ", characters))
    is_letter[: len(characters)] = [kind[0] in "LMN" for kind in kinds]
    return folded, is_letter
