"""Finding many terms at once, as whole words.

A token is a run of letters and digits, or any other single character. From the start of each token
the search reads on for as long as what it has read begins some term, which a table of hashes
tells. So most words cost one look-up however many terms there are, and "cat" is not in "Educate".
An Aho-Corasick library takes three times as long, since it hands each match to Python.
"""

import re
import unicodedata
from collections.abc import Sequence
from functools import cache

import numba
import numpy as np

from nsc.text.cleaning import clean
from nsc.text.inflection import plurals

_SAME = str.maketrans("-‐‑_’İΣς", "    'iσσ")
# Thai, kana and Han are written without spaces, so each character is a token.
_UNSPACED = re.compile("[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]")
_LETTER = 1 << 31
_BEGINNING = -1
_BASIS, _PRIME = np.uint64(0xCBF29CE484222325), np.uint64(0x9E3779B97F4A7C15)


def code_points(text: str) -> np.ndarray:
    return np.frombuffer(text.encode("utf-32-le"), np.uint32)


class Matcher:
    """Finds terms in clean text.

    Unless `verbatim`, case, plurals and hyphens make no difference, and an occurrence inside a
    longer term belongs to that term. Terms that then read alike share an owner.
    """

    def __init__(self, terms: Sequence[str], *, verbatim: bool = False) -> None:
        self._verbatim = verbatim
        self._alphabet = _alphabet(verbatim)
        spelt = {term: clean(term).strip() for term in terms}
        if not verbatim:
            spelt = {term: "".join(map(_fold, form)) for term, form in spelt.items()}
        owners = {form: owner for owner, form in enumerate(sorted(set(spelt.values())))}
        self.owner_count = len(owners)
        self.owner_of = {term: owners[form] for term, form in spelt.items()}
        for form, owner in () if verbatim else list(owners.items()):
            # A listed term ("glasses") keeps its occurrences from another's plural.
            owners |= {plural: owner for plural in plurals(form) if plural not in owners}
        entries: dict[int, int] = {}
        for form, owner in owners.items():
            keys = _beginnings(code_points(form), self._alphabet)
            entries |= {key: _BEGINNING for key in keys if key not in entries}
            entries |= dict.fromkeys(keys[-1:], owner)
        size = 8 << len(entries).bit_length()
        self._keys, self._owners = np.zeros(size, np.uint64), np.zeros(size, np.int64)
        for key, owner in entries.items():
            slot = _slot(self._keys, np.uint64(key))
            self._keys[slot], self._owners[slot] = key, owner

    def find(self, codes: np.ndarray) -> np.ndarray:
        """[m, 3]: the owner, start and end of each occurrence in a text's code points."""
        return _find(codes, self._alphabet, self._keys, self._owners, self._verbatim)


def _fold(character: str) -> str:
    return character.translate(_SAME).lower()[0] if ord(character) < 2**16 else character


@cache
def _alphabet(verbatim: bool) -> np.ndarray:
    """How each character reads, with a flag on those that make up words."""

    def entry(character: str) -> int:
        is_letter = unicodedata.category(character)[0] in "LMN" and not _UNSPACED.match(character)
        return ord(character if verbatim else _fold(character)) + _LETTER * is_letter

    return np.array([entry(chr(code)) for code in range(2**16)], np.uint32)


@numba.njit(_nrt=False, forceinline=True)  # type: ignore[call-overload]
def _token(codes: np.ndarray, alphabet: np.ndarray, start: int, key: np.uint64) -> tuple:
    """The end of the token at `start`, and `key` with that token hashed in."""
    end = start
    while end < len(codes):
        code = codes[np.uint64(end)]
        entry = alphabet[code] if code < len(alphabet) else code
        if entry < _LETTER:
            if end > start:
                break
            return end + 1, (key ^ np.uint64(entry)) * _PRIME
        key = (key ^ np.uint64(entry)) * _PRIME
        end += 1
    return end, key


@numba.njit(cache=True, _nrt=False, forceinline=True)  # type: ignore[call-overload]
def _slot(keys: np.ndarray, key: np.uint64) -> np.uint64:
    """Where `key` is, or else the empty slot where it would be."""
    mask = np.uint64(len(keys) - 1)
    slot = (key >> np.uint64(36)) & mask
    while keys[slot] and keys[slot] != key:
        slot = (slot + np.uint64(1)) & mask
    return slot


@numba.njit(cache=True)
def _beginnings(codes: np.ndarray, alphabet: np.ndarray) -> list[int]:
    keys, end, key = [], 0, _BASIS
    while end < len(codes):
        end, key = _token(codes, alphabet, end, key)
        keys.append(key)
    return keys


@numba.njit(cache=True, nogil=True)
def _find(
    codes: np.ndarray, alphabet: np.ndarray, keys: np.ndarray, owners: np.ndarray, nested: bool
) -> np.ndarray:
    found = [(-1, -1, -1)]  # numba cannot make an array of an empty list
    start = reached = 0
    while start < len(codes):
        following, key = _token(codes, alphabet, start, _BASIS)
        end, slot = following, _slot(keys, key)
        while keys[slot]:
            if owners[slot] != _BEGINNING and (nested or end > reached):
                if not nested and found[-1][1] == start:
                    found.pop()
                found.append((owners[slot], start, end))
                reached = end
            if end == len(codes):
                break
            end, key = _token(codes, alphabet, end, key)
            slot = _slot(keys, key)
        start = following + (following < len(codes) and codes[np.uint64(following)] == ord(" "))
    return np.array(found)[1:]
