"""The stretch of clean text around each occurrence, for a whole block at once."""

import numpy as np

from nsc.text.matching import Matches
from nsc.text.options import Contexts

_LONGEST_WORD = 24
_SPACE, _NEWLINE, _STOP = map(ord, " \n.")
_CLOSERS = [ord(mark) for mark in "\"'”’»)]_"]


def reach(contexts: Contexts) -> int:
    """The most characters that a context has on either side of its term."""
    return contexts.window * (_LONGEST_WORD if contexts.unit == "words" else 1)


def windows(codes: np.ndarray, found: Matches, contexts: Contexts) -> tuple[np.ndarray, np.ndarray]:
    """Where each occurrence's context starts and ends.

    A word window stops at the ends of its sentence, so a repeated sentence repeats its context
    whatever stands beside it. A character window keeps the whole sentences within reach, inside
    one document; where the term's own sentence is longer than that, it keeps whole words.
    """
    size = len(codes)
    gaps = _fenced(np.flatnonzero(codes <= _SPACE), size)
    newlines = np.flatnonzero(codes == _NEWLINE)
    stops = _fenced(np.sort(np.append(newlines, _sentence_ends(codes))), size)
    first = np.maximum(found.starts - reach(contexts), 0)
    last = np.minimum(found.ends + reach(contexts), size)
    if contexts.unit == "words":
        low = np.maximum(_before(gaps, found.starts, contexts.window), _before(stops, found.starts))
        high = np.minimum(_after(gaps, found.ends, contexts.window), _after(stops, found.ends))
        return np.maximum(low + 1, first), np.minimum(high, last)
    documents = _fenced(newlines[:-2][newlines[2:] - newlines[:-2] == 2], size)
    first = np.maximum(first, _before(documents, found.starts) + 1)
    last = np.minimum(last, _after(documents, found.ends))
    low, high = first, last
    for breaks in (gaps, stops):  # the later kind of break wins where there is one
        opening, closing = _after(breaks, first - 1) + 1, _before(breaks, last + 1)
        low = np.where(opening <= found.starts, opening, low)
        high = np.where(closing >= found.ends, closing, high)
    # Leave out the blank lines at either end, so that they do not tell two copies apart.
    for _ in range(2):
        low = low + (codes[low] == _NEWLINE)
        high = high - (codes[high - 1] == _NEWLINE)
    return low, high


def _sentence_ends(codes: np.ndarray) -> np.ndarray:
    """The spaces that follow a sentence. One that follows "Mr.", "J." or "e.g." is left out."""
    marks = np.flatnonzero((codes == _STOP) | (codes == ord("!")) | (codes == ord("?")))

    def at(offset: int) -> np.ndarray:
        return codes.take(marks + offset, mode="clip")

    def starts_name(offset: int) -> np.ndarray:
        opens = (at(offset - 1) <= _SPACE) | (marks + offset == 0)
        return opens & (at(offset) >= ord("A")) & (at(offset) <= ord("Z"))

    title = starts_name(-2) | (starts_name(-3) & (at(-2) == ord("r")))
    shortened = (at(0) == _STOP) & (starts_name(-1) | title | (at(-2) == _STOP))
    ends = (marks + 1 + np.isin(at(1), _CLOSERS))[~shortened]
    return ends[codes.take(ends, mode="clip") == _SPACE]


def _fenced(breaks: np.ndarray, size: int) -> np.ndarray:
    return np.concatenate([[-1], breaks, [size]])


def _before(breaks: np.ndarray, places: np.ndarray, skip: int = 0) -> np.ndarray:
    return breaks.take(np.searchsorted(breaks, places) - 1 - skip, mode="clip")


def _after(breaks: np.ndarray, places: np.ndarray, skip: int = 0) -> np.ndarray:
    return breaks.take(np.searchsorted(breaks, places) + skip, mode="clip")
