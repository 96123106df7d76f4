"""Finding many terms at once, as whole words.

A token is a run of letters and digits, or any other single character. From each token that passes a
sieve, the search reads on for as long as what it has read begins some term, which a table of hashes
tells. So most words cost one look-up however many terms there are, and "cat" is not in "Educate".
An Aho-Corasick library takes three times as long, since it hands each match to Python.
"""

import re
import unicodedata
from collections import Counter
from functools import cache

import numba
import numpy as np

from nsc.text.cleaning import UNSPACED
from nsc.text.lexicon import Lexicon, fold

# Each of these is a token of its own. A raised digit is a footnote's mark.
_APART = re.compile(f"[{UNSPACED}⁰¹²³⁴-⁹]")
# What may touch a letter that stands for itself, unlike those of "C++", "°C" and "R&D".
_BEFORE_LETTER = tuple(map(ord, ' \n([/"“‘_'))
_AFTER_LETTER = tuple(map(ord, " \n)]/\"”’'_.,;:!?"))
_END_OF_CASED, _FIRST_WIDE = 0x590, 0x3000
_LETTER = 1 << 31
_SIEVE = 2**17
_BASIS, _PRIME = np.uint64(0xCBF29CE484222325), np.uint64(0x9E3779B97F4A7C15)


def code_points(text: str) -> np.ndarray:
    return np.frombuffer(text.encode("utf-32-le"), np.uint32)


class Matcher:
    """Finds a lexicon's concepts in clean text, and counts their spellings.

    The compiled search ignores case. Each new spelling that it finds is put to the lexicon once.
    Unless the match is verbatim, an occurrence inside a longer term belongs to that term.
    """

    def __init__(self, lexicon: Lexicon) -> None:
        self._lexicon = lexicon
        self._alphabet = _alphabet(lexicon.match)
        ends = np.cumsum([len(form) for form in lexicon.forms], dtype=np.int64)
        self._table = _table(code_points("".join(lexicon.forms)), ends, self._alphabet)
        self._spellings: list[str] = []
        self._hashes, self._numbers = np.zeros(1, np.uint64), np.zeros(1, np.int64)
        # Spelling n has the owners from _firsts[n] up to _firsts[n + 1].
        self._firsts, self._owners = np.zeros(1, np.int64), np.zeros(0, np.int64)
        self._counts = np.zeros(0, np.int64)

    def find(self, text: str, codes: np.ndarray, start: int, stop: int) -> np.ndarray:
        """[m, 3]: each occurrence's owner, start and end. Those from `start` to `stop` count."""
        is_verbatim = self._lexicon.match == "verbatim"
        keys, is_form, sieve = self._table
        spans = _find(codes, self._alphabet, keys, is_form, sieve, is_verbatim)
        known = len(self._spellings)
        if len(self._hashes) < 2 * (known + len(spans)):
            size = 4 << (known + len(spans)).bit_length()
            self._hashes, self._numbers = _grown(self._hashes, self._numbers, size)
        numbers, new = _number(codes, spans, self._hashes, self._numbers, known)
        if len(new):
            self._learn([text[low:high] for low, high in spans[new].tolist()])
        owners = self._firsts, self._owners
        return _claim(spans, numbers, *owners, self._counts, start, stop, is_verbatim)

    def spellings(self) -> list[Counter[str]]:
        """By owner, how often each spelling matched."""
        counts: list[Counter[str]] = [Counter() for _ in self._lexicon.keys]
        numbers = np.repeat(np.arange(len(self._spellings)), np.diff(self._firsts))
        for owner, number in zip(self._owners.tolist(), numbers.tolist(), strict=True):
            if self._counts[number]:
                counts[owner][self._spellings[number]] = int(self._counts[number])
        return counts

    def seen_in_another_case(self) -> set[int]:
        unowned = np.flatnonzero(np.diff(self._firsts) == 0)
        return {owner for n in unowned for owner in self._lexicon.claimants(self._spellings[n])}

    def _learn(self, spellings: list[str]) -> None:
        owners = [self._lexicon.owners(spelling) for spelling in spellings]
        self._spellings += spellings
        self._firsts = np.append(self._firsts, self._firsts[-1] + np.cumsum([*map(len, owners)]))
        self._owners = np.append(self._owners, np.array([o for of in owners for o in of], np.int64))
        self._counts = np.append(self._counts, np.zeros(len(spellings), np.int64))


@cache
def _alphabet(match: str) -> np.ndarray:
    """How each character reads, with a flag on those that make up words."""
    characters = "".join(map(chr, range(2**16)))
    read = characters if match == "verbatim" else fold(characters)
    alphabet = np.frombuffer(read.encode("utf-32-le", "surrogatepass"), np.uint32).copy()
    if match != "substring":
        spaced = _APART.sub(" ", characters)
        alphabet[[kind[0] in "LMN" for kind in map(unicodedata.category, spaced)]] += _LETTER
    return alphabet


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
def _table(codes: np.ndarray, ends: np.ndarray, alphabet: np.ndarray) -> tuple:
    """The hashes of all that begins a form, and whether each is a whole one, and the sieve."""
    hashes, is_whole = [_BASIS], [False]
    sieve, end = np.zeros(_SIEVE, np.uint8), 0
    for last in ends:
        key, form = _BASIS, codes[:last]
        rough = np.int64(0)
        for code in form[end : _token(form, alphabet, end, key)[0]]:
            rough = (33 * rough + np.int64(alphabet[min(code, len(alphabet) - 1)])) % _SIEVE
        sieve[rough] = 1
        while end < last:
            end, key = _token(form, alphabet, end, key)
            hashes.append(key)
            is_whole.append(end == last)
    size = 2**12
    while size < 8 * len(hashes):
        size *= 2
    keys, is_form = np.zeros(size, np.uint64), np.zeros(size, np.bool_)
    for row in range(1, len(hashes)):
        slot = _slot(keys, hashes[row])
        keys[slot] = hashes[row]
        is_form[slot] |= is_whole[row]
    return keys, is_form, sieve


@numba.njit(cache=True, nogil=True)
def _sift(codes: np.ndarray, alphabet: np.ndarray, sieve: np.ndarray) -> np.ndarray:
    """The starts of the tokens that may open a form, by a rough hash.

    The loop has no branch, as a mispredicted one at each word's end would double its time.
    """
    starts = np.empty(len(codes) + 1, np.int32)
    count = start = rough = was_letter = np.int64(0)
    for place in range(len(codes)):
        entry = np.int64(alphabet[np.uint64(np.minimum(codes[place], 2**16 - 1))])
        goes_on = -(was_letter & entry >> 31)
        starts[np.uint64(count)] = start
        count += sieve[np.uint64(rough & _SIEVE - 1)] & ~goes_on & (place > 0)
        start = start & goes_on | place & ~goes_on
        rough, was_letter = (33 * rough & goes_on) + entry, entry >> 31
    starts[count] = start
    return starts[: count + (len(codes) > 0)]


@numba.njit(cache=True, nogil=True)
def _find(
    codes: np.ndarray,
    alphabet: np.ndarray,
    keys: np.ndarray,
    is_form: np.ndarray,
    sieve: np.ndarray,
    verbatim: bool,
) -> np.ndarray:
    """[m, 2]: the span of every form, by start and then by length."""
    found = [(-1, -1)]  # numba cannot make an array of an empty list
    for start in _sift(codes, alphabet, sieve).astype(np.int64):
        end, key = _token(codes, alphabet, start, _BASIS)
        slot = _slot(keys, key)
        while keys[slot]:
            if is_form[slot] and (end > start + 1 or verbatim or _is_alone(codes, alphabet, start)):
                found.append((start, end))
            if end == len(codes):
                break
            end, key = _token(codes, alphabet, end, key)
            slot = _slot(keys, key)
    return np.array(found)[1:]


@numba.njit(_nrt=False)  # type: ignore[call-overload]
def _is_alone(codes: np.ndarray, alphabet: np.ndarray, place: int) -> bool:
    if codes[place] >= _END_OF_CASED or alphabet[codes[place]] < _LETTER:
        return True
    before = np.int64(codes[place - 1]) if place else ord(" ")
    after = np.int64(codes[place + 1]) if place + 1 < len(codes) else ord(" ")
    opens = before in _BEFORE_LETTER or before >= _FIRST_WIDE
    return bool(opens and (after in _AFTER_LETTER or after >= _FIRST_WIDE))


@numba.njit(cache=True, nogil=True)
def _number(
    codes: np.ndarray, spans: np.ndarray, hashes: np.ndarray, numbers: np.ndarray, known: int
) -> tuple[np.ndarray, np.ndarray]:
    """The number of each span's exact spelling, and the spans at which new ones first show."""
    found, new, count = np.empty(len(spans), np.int64), np.empty(len(spans), np.int64), 0
    for row in range(len(spans)):
        key = _BASIS
        for place in range(spans[row, 0], spans[row, 1]):
            key = (key ^ np.uint64(codes[np.uint64(place)])) * _PRIME
        key *= _PRIME  # so that the last letter reaches the bits which pick the slot
        slot = _slot(hashes, key)
        if not hashes[slot]:
            hashes[slot], numbers[slot], new[count] = key, known + count, row
            count += 1
        found[row] = numbers[slot]
    return found, new[:count]


@numba.njit(cache=True)
def _grown(hashes: np.ndarray, numbers: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    more_hashes, more_numbers = np.zeros(size, np.uint64), np.zeros(size, np.int64)
    for old in range(len(hashes)):
        if hashes[old]:
            slot = _slot(more_hashes, hashes[old])
            more_hashes[slot], more_numbers[slot] = hashes[old], numbers[old]
    return more_hashes, more_numbers


@numba.njit(cache=True, nogil=True)
def _claim(
    spans: np.ndarray,
    numbers: np.ndarray,
    firsts: np.ndarray,
    owners: np.ndarray,
    counts: np.ndarray,
    start: int,
    stop: int,
    nested: bool,
) -> np.ndarray:
    """A row for each owner of each span that no longer owned span holds."""
    kept, count, reached = np.empty(len(spans), np.int64), 0, 0
    for row in range(len(spans)):
        if firsts[numbers[row]] < firsts[numbers[row] + 1] and (nested or spans[row, 1] > reached):
            if count and not nested and spans[kept[count - 1], 0] == spans[row, 0]:
                count -= 1
            kept[count], reached = row, spans[row, 1]
            count += 1
    size = 0
    for row in kept[:count]:
        size += firsts[numbers[row] + 1] - firsts[numbers[row]]
        counts[numbers[row]] += start <= spans[row, 0] < stop
    found, size = np.empty((size, 3), np.int64), 0
    for row in kept[:count]:
        for place in range(firsts[numbers[row]], firsts[numbers[row] + 1]):
            found[size, 0], found[size, 1], found[size, 2] = (
                owners[place],
                spans[row, 0],
                spans[row, 1],
            )
            size += 1
    return found
