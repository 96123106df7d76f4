"""Finding many terms at once, as whole words, with the Aho-Corasick algorithm."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from functools import cache
from itertools import chain
from sys import maxunicode
from typing import NamedTuple

import numpy as np
from ahocorasick_rs import AhoCorasick

from nsc.text.cleaning import UNSPACED
from nsc.text.lexicon import Lexicon, fold

# Each of these is a word of its own. A raised digit is a footnote's mark.
_APART = re.compile(f"[{UNSPACED}⁰¹²³⁴-⁹]")
# What may touch a letter that stands for itself, unlike those of "C++", "°C" and "R&D".
_ALONE = re.compile(
    r"""(?<![^ \n(\[/"“‘_\u3000-\U0010ffff]).(?![^ \n)\]/"”’'_.,;:!?\u3000-\U0010ffff])"""
)
_END_OF_CASED = "\u0590"


class Match(NamedTuple):
    """An occurrence, and the numbers of the concepts that it belongs to."""

    start: int
    end: int
    owners: list[int]


def code_points(text: str) -> np.ndarray:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)


class Matcher:
    """Finds a lexicon's concepts in clean text.

    The search ignores case, and the lexicon then says whose each spelling is. Unless the match is
    verbatim, an occurrence inside a longer term belongs to that term.
    """

    def __init__(self, lexicon: Lexicon) -> None:
        self._lexicon = lexicon
        self._owners: dict[str, list[int]] = {}
        forms, _ = self._searchable("\0".join(lexicon.forms))
        self._automaton = AhoCorasick(set(forms.split("\0")) - {""})

    def find(self, text: str) -> list[Match]:
        """The occurrences, by start and then by length."""
        is_verbatim = self._lexicon.match == "verbatim"
        matches: list[Match] = []
        for start, end in self._whole_words(text):
            if not is_verbatim and matches and end <= matches[-1].end:
                continue
            spelling = text[start:end]
            if not is_verbatim and self._is_letter(spelling) and not _ALONE.match(text, start):
                continue
            if spelling not in self._owners:
                self._owners[spelling] = self._lexicon.owners(spelling)
            if owners := self._owners[spelling]:
                if not is_verbatim and matches and start == matches[-1].start:
                    matches.pop()
                matches.append(Match(start, end, owners))
        return matches

    def by_owner(self, spellings: Counter[str]) -> list[Counter[str]]:
        """Counts of matched spellings, divided among the concepts."""
        counts: list[Counter[str]] = [Counter() for _ in self._lexicon.keys]
        for spelling, count in spellings.items():
            for owner in self._owners[spelling]:
                counts[owner][spelling] = count
        return counts

    def seen_in_another_case(self) -> set[int]:
        unowned = (spelling for spelling, owners in self._owners.items() if not owners)
        return {owner for spelling in unowned for owner in self._lexicon.claimants(spelling)}

    def _whole_words(self, text: str) -> Iterator[tuple[int, int]]:
        searchable, is_inside = self._searchable(text)
        found = self._automaton.find_matches_as_indexes(searchable, overlapping=True)
        _, starts, ends = np.fromiter(chain.from_iterable(found), np.int64).reshape(-1, 3).T
        rows = np.flatnonzero(~is_inside[starts] & ~is_inside[ends])
        rows = rows[np.lexsort((ends[rows], starts[rows]))]
        return zip(starts[rows].tolist(), ends[rows].tolist(), strict=True)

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


@cache
def _alphabet() -> tuple[np.ndarray, np.ndarray]:
    """By code point: the folded character, and whether it makes up words."""
    characters = "".join(map(chr, range(2**16)))
    folded, is_letter = np.arange(maxunicode + 1, dtype=np.uint32), np.zeros(maxunicode + 1, bool)
    folded[: len(characters)] = code_points(fold(characters))
    kinds = map(unicodedata.category, _APART.sub(" ", characters))
    is_letter[: len(characters)] = [kind[0] in "LMN" for kind in kinds]
    return folded, is_letter
