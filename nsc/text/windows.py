"""The stretch of clean text around each occurrence, and a hash of it.

A word window stops at the ends of its sentence, so a repeated sentence repeats its context
whatever stands beside it. A character window keeps the whole sentences within reach, inside one
document; where the term's own sentence reaches further, it keeps whole words.
"""

import numba
import numpy as np

from nsc.options.contexts import Contexts

_LONGEST_WORD = 24
_SPACE, _NEWLINE, _STOP = map(ord, " \n.")
_ENDERS = tuple(map(ord, ".!?。！？।؟"))
_CLOSERS = tuple(map(ord, "\"'”’»)]_」』）"))
_MIXERS = np.uint64(0xBF58476D1CE4E5B9), np.uint64(0x94D049BB133111EB)

# These allocate nothing, and counting references to their arrays would double their time.
_inner = numba.njit(_nrt=False, forceinline=True)  # type: ignore[call-overload]


def reach(contexts: Contexts) -> int:
    """The most characters that a context has on either side of its term."""
    return min(contexts.window * (_LONGEST_WORD if contexts.unit == "words" else 1), 2**20)


def windows(
    codes: np.ndarray, found: np.ndarray, contexts: Contexts, seed: np.uint64
) -> tuple[np.ndarray, np.ndarray]:
    """For each match, where its context starts and ends ([m, 2]), and the context's hash ([m])."""
    words = min(contexts.window, reach(contexts)) if contexts.unit == "words" else 0
    return _windows(codes, found, words, reach(contexts), seed)


@numba.njit(cache=True, nogil=True)
def _windows(
    codes: np.ndarray, found: np.ndarray, words: int, reach: int, seed: np.uint64
) -> tuple[np.ndarray, np.ndarray]:
    edges, keys = np.empty((len(found), 2), np.int64), np.empty(len(found), np.uint64)
    for row in range(len(found)):
        start, end = found[row, 1], found[row, 2]
        left, right = max(start - 1 - reach, -1), min(end + reach, len(codes))
        if words:
            low = _word_edge(codes, start - 1, left, -1, words) + 1
            high = _word_edge(codes, end, right, 1, words)
        else:
            low = _sentence_edge(codes, start - 1, left, -1) + 1
            high = _sentence_edge(codes, end, right, 1)
        edges[row, 0], edges[row, 1] = low, high
        # The term's place is part of the context: the second "the cat" is not the first.
        keys[row] = _hash(codes, low, high, _mix(seed + np.uint64(start - low)))
    return edges, keys


@_inner
def _word_edge(codes: np.ndarray, place: int, limit: int, step: int, words: int) -> int:
    """The first position, going out from the term, that the window leaves out."""
    while place != limit:
        if codes[np.uint64(place)] <= _SPACE:
            if words == 0 or _ends_sentence(codes, place):
                break
            words -= 1
        place += step
    return place


@_inner
def _sentence_edge(codes: np.ndarray, place: int, limit: int, step: int) -> int:
    after_word, after_sentence = limit, None
    for gap in range(place, limit + step, step):
        if _at(codes, gap) > _SPACE or _at(codes, gap - step) <= _SPACE:
            continue
        if _at(codes, gap) == _at(codes, gap + step) == _at(codes, gap + 2 * step) == _NEWLINE:
            return gap
        after_word = gap
        if _ends_sentence(codes, gap):
            after_sentence = gap
    return after_word if after_sentence is None else after_sentence


@_inner
def _ends_sentence(codes: np.ndarray, gap: int) -> bool:
    """Whether this white space follows a sentence, and not just "Mr.", "J." or "e.g."."""
    last = _at(codes, gap - 1)
    if ord("a") <= last <= ord("z"):
        return _at(codes, gap) == _NEWLINE
    mark = gap - 2 if last in _CLOSERS else gap - 1
    ends = _at(codes, mark) in _ENDERS and not _is_abbreviation(codes, mark)
    return ends or _at(codes, gap) == _NEWLINE


@_inner
def _is_abbreviation(codes: np.ndarray, mark: int) -> bool:
    length = 0
    while length < 4 and _at(codes, mark - length - 1) > _SPACE:
        length += 1
    capital = ord("A") <= _at(codes, mark - length) <= ord("Z")
    title = capital and (length < 3 or (length == 3 and _at(codes, mark - 2) == ord("r")))
    return _at(codes, mark) == _STOP and (title or _at(codes, mark - 2) == _STOP)


@_inner
def _at(codes: np.ndarray, place: int) -> int | np.int64:
    """Past its ends, a text reads as a break between documents."""
    return np.int64(codes[np.uint64(place)]) if 0 <= place < len(codes) else _NEWLINE


@_inner
def _hash(codes: np.ndarray, low: int, high: int, key: np.uint64) -> np.uint64:
    for place in range(low, high - 1, 2):
        pair = np.uint64(codes[np.uint64(place)]) << np.uint64(32) | codes[np.uint64(place + 1)]
        key = (key ^ key >> np.uint64(29) ^ pair) * _MIXERS[0]
    return _mix(key + np.uint64(codes[high - 1]) + np.uint64((high - low) << 32))


@_inner
def _mix(key: np.uint64) -> np.uint64:
    """The finaliser of SplitMix64, in which every bit depends on every other."""
    key = (key ^ key >> np.uint64(30)) * _MIXERS[0]
    key = (key ^ key >> np.uint64(27)) * _MIXERS[1]
    return key ^ key >> np.uint64(31)
