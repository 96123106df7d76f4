"""The stretch of clean text around each occurrence, and a hash of it.

A word window stops at the ends of its sentence, so a repeated sentence repeats its context
whatever stands beside it. A character window keeps the whole sentences within reach, inside one
document; where the term's own sentence reaches further, it keeps whole words.
"""

from itertools import repeat

import numpy as np

from nsc.options.contexts import Contexts
from nsc.text.cleaning import DOCUMENT_BREAK
from nsc.text.matching import code_points
from nsc.text.sentences import MARKS, STOP

_LONGEST_WORD = 24
_FAR = 2**40
_IS_MARK = np.isin(np.arange(2**16), code_points(MARKS))
_MIXERS = np.uint64(0xBF58476D1CE4E5B9), np.uint64(0x94D049BB133111EB)


def reach(contexts: Contexts) -> int:
    """The most characters that a context has on either side of its term."""
    return min(contexts.window * (_LONGEST_WORD if contexts.unit == "words" else 1), 2**20)


def windows(
    text: str, starts: np.ndarray, ends: np.ndarray, contexts: Contexts, seed: np.uint64
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each of m occurrences, where its context starts and ends, and its hash: three [m]."""
    pad = len(DOCUMENT_BREAK)
    codes = code_points(DOCUMENT_BREAK + text + DOCUMENT_BREAK)
    is_stop = codes == ord("\n")
    # NumPy finds the marks several times faster than the pattern would.
    marks = np.flatnonzero(_IS_MARK.take(codes, mode="clip")) - pad
    stops = filter(None, map(STOP.match, repeat(text), marks.tolist()))
    is_stop[[pad + stop.end() for stop in stops]] = True
    first, last = pad + starts, pad + ends
    # The left edge is the right edge of the reversed text.
    lows = len(codes) - _right_edges(codes[::-1], is_stop[::-1], len(codes) - first, contexts)
    highs = _right_edges(codes, is_stop, last, contexts)
    # The term's place is part of the context: the second "the cat" is not the first.
    keys = _hashes(codes, lows, highs, _mixed(seed + (first - lows).astype(np.uint64)))
    return lows - pad, highs - pad, keys


def _right_edges(
    codes: np.ndarray, is_stop: np.ndarray, ends: np.ndarray, contexts: Contexts
) -> np.ndarray:
    """The first position after each term that its window leaves out."""
    limits = np.minimum(ends + reach(contexts), len(codes) - len(DOCUMENT_BREAK))
    gaps = np.flatnonzero(codes <= ord(" "))
    if contexts.unit == "words":
        after_words = _next(gaps, ends, skip=min(contexts.window, len(gaps)))
        return np.minimum(limits, np.minimum(after_words, _next(np.flatnonzero(is_stop), ends)))
    gaps = gaps[codes[gaps - 1] > ord(" ")]  # the first of each run of white space
    is_break = (codes[gaps[:, None] + np.arange(len(DOCUMENT_BREAK))] == ord("\n")).all(axis=1)
    edges = limits
    for kind in (gaps, gaps[is_stop[gaps]]):  # whole words, and if possible whole sentences
        found = -_next(-kind[::-1], -limits)
        edges = np.where(found >= ends, found, edges)
    document_ends = _next(gaps[is_break], ends)
    return np.where(document_ends <= limits, document_ends, edges)


def _next(positions: np.ndarray, places: np.ndarray, skip: int = 0) -> np.ndarray:
    """The first of the sorted positions at or after each place, or `_FAR` if there is none."""
    return np.append(positions, _FAR).take(positions.searchsorted(places) + skip, mode="clip")


def _hashes(codes: np.ndarray, lows: np.ndarray, highs: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """Each stretch hashed into its key, two characters a step, for all stretches at once."""
    order = np.argsort(lows - highs)  # the longest first, so the unfinished ones are a slice
    steps, places, state = (highs - lows)[order] // 2, lows[order], keys[order]
    for step, count in enumerate(np.searchsorted(-steps, -np.arange(steps.max(initial=0)))):
        own, at = state[:count], places[:count] + 2 * step
        pairs = codes[at].astype(np.uint64) << 32 | codes[at + 1]
        state[:count] = (own ^ own >> 29 ^ pairs) * _MIXERS[0]
    keys = np.empty_like(state)
    keys[order] = state
    return _mixed(keys + codes[highs - 1] + ((highs - lows).astype(np.uint64) << 32))


def _mixed(keys: np.ndarray) -> np.ndarray:
    """The finaliser of SplitMix64, in which every bit depends on every other."""
    keys = (keys ^ keys >> 30) * _MIXERS[0]
    keys = (keys ^ keys >> 27) * _MIXERS[1]
    return keys ^ keys >> 31
