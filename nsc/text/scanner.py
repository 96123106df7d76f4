"""One pass over clean text, which counts every concept and keeps its lowest-hashed contexts."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import product, zip_longest

import numba
import numpy as np
from xxhash import xxh3_64_intdigest

from nsc.options.contexts import Contexts
from nsc.text import statements
from nsc.text.cleaning import DOCUMENT_BREAK
from nsc.text.lexicon import Lexicon
from nsc.text.matching import Matcher, code_points
from nsc.text.passage import Passage, Span
from nsc.text.samples import CASE, UNFIT, Sample, script_doubts
from nsc.text.statements import Statement
from nsc.text.terms import MAX_TERM_LENGTH
from nsc.text.windows import reach, windows

_BATCH = 2**15
_LEAST_ROOM = 2**12
_CONTEXT = np.dtype([("owner", "i4"), ("key", "u8"), ("start", "i4"), ("end", "i4")])
_BREAKS = re.compile(r"\n+")
_WORD = re.compile(r"[^\W_]+")
_CUE_REACH = 200
_HASH = np.uint64(UNFIT - 1)

_OPENERS, _OTHERS = (
    np.array([*texts]).view(np.uint32).reshape(len(texts), -1)
    for texts in (statements.OPENERS, statements.OTHERS)
)
_LONGEST_GAPS = np.array(list(statements.OPENERS.values()))


class Scanner:
    def __init__(self, lexicon: Lexicon, contexts: Contexts, seed: int) -> None:
        self._lexicon = lexicon
        self._matcher = Matcher(lexicon)
        self._contexts = contexts
        self._seed = np.uint64(xxh3_64_intdigest(str(seed).encode()))
        count = len(lexicon.keys)
        self._cues = lexicon.sense_cues()
        self._has_cues = np.isin(np.arange(count), list(self._cues))
        self._statements: dict[int, dict[int, Statement]] = defaultdict(dict)
        self._cutoffs = np.full(count, np.iinfo(np.uint64).max, np.uint64)
        self._pool = [np.empty(0, _CONTEXT)]
        self._texts: list[str] = []
        self._room = _LEAST_ROOM

    def scan(self, blocks: Iterable[str]) -> None:
        """Blocks overlap by a margin, so a term or a context may cross from one to the next."""
        margin = reach(self._contexts) + 2 * MAX_TERM_LENGTH
        text, done = "", 0
        for block in blocks:
            text += block
            if len(text) > _BATCH + 2 * margin:
                self._scan_part(text, done, len(text) - margin)
                text, done = text[-2 * margin :], margin
        self._scan_part(text, done, len(text))
        self._prune()

    def samples(self) -> dict[str, Sample]:
        miscased = self._matcher.seen_in_another_case()
        pool, samples = self._pool[0].tolist(), {}
        for owner, spellings in enumerate(self._matcher.spellings()):
            key = self._lexicon.keys[owner]
            rows = slice(self._firsts[owner], self._firsts[owner + 1])
            kept = zip(pool[rows], self._texts[rows], strict=True)
            doubts = script_doubts(key) if self._contexts.match != "substring" else ()
            samples[key] = Sample(
                tuple([_passage(text, start, end) for (_, _, start, end), text in kept]),
                spellings.total(),
                tuple([row[1] for row in pool[rows]]),
                spellings,
                tuple(self._statements.get(owner, {}).values()),
                (*doubts, CASE) if owner in miscased else doubts,
            )
        return samples

    def _scan_part(self, text: str, start: int, stop: int) -> None:
        codes = code_points(text)
        found = self._matcher.find(text, codes, start, stop)
        first, last = np.searchsorted(found[:, 1], [start, stop])
        for row in _may_open_statements(
            codes, found, first, last, _OPENERS, _LONGEST_GAPS, _OTHERS
        ):
            self._read_statement(text, found[row:])
        found = found[first:last]
        edges, keys = windows(codes, found, self._contexts, self._seed)
        keys &= _HASH
        rows = np.flatnonzero(keys < self._cutoffs[found[:, 0]])
        if self._cues:
            for row in rows[self._has_cues[found[rows, 0]]]:
                keys[row] |= self._misfit(text, *found[row].tolist())
            rows = rows[keys[rows] < self._cutoffs[found[rows, 0]]]
        found, edges = found[rows], edges[rows]
        new = np.empty(len(rows), _CONTEXT)
        new["owner"], new["key"] = found[:, 0], keys[rows]
        new["start"], new["end"] = (found[:, 1:] - edges[:, :1]).T
        self._texts += [text[low:high] for low, high in zip(*edges.T.tolist(), strict=True)]
        self._pool.append(new)
        self._room -= len(new)
        if self._room < 0:
            self._prune()

    def _misfit(self, text: str, owner: int, start: int, end: int) -> np.uint64:
        """What to add to a context's hash: all bits if the words nearby mean another sense."""
        before = text[max(start - _CUE_REACH, 0) : start].rpartition(DOCUMENT_BREAK)[2]
        after = text[end : end + _CUE_REACH].partition(DOCUMENT_BREAK)[0]
        own, any_sense = self._cues[owner]
        # The nearest cue decides.
        sides = _WORD.findall(before.lower())[::-1], _WORD.findall(after.lower())
        for words in zip_longest(*sides):
            if not own.isdisjoint(words):
                return np.uint64(0)
            if not any_sense.isdisjoint(words):
                return np.uint64(2**64 - 1)
        return np.uint64(UNFIT)

    def _read_statement(self, text: str, found: np.ndarray) -> None:
        """Take any statement that the first of these occurrences opens."""
        first = int(found[0, 1]), int(found[0, 2])
        owners: dict[Span, list[int]] = defaultdict(list)

        def spans() -> Iterator[Span]:  # most candidates fail before they need these
            near = found[:, 1].searchsorted(first[1] + statements.REACH)
            for owner, start, end in found[:near].tolist():
                owners[start, end].append(owner)
            yield from owners

        for above, below in statements.stated_pairs(text, first, spans()):
            quote = statements.quote(text, first, max(above, below))
            parents, children = owners[above], owners[below]
            for parent, child in (
                product(parents, children) if {*parents}.isdisjoint(children) else ()
            ):
                new = Statement(self._lexicon.keys[parent], 1, (quote,))
                known = self._statements[child].get(parent)
                self._statements[child][parent] = known + new if known else new

    def _prune(self) -> None:
        """Sort the pool by owner and hash, drop repeats and surplus, and lower the cut-offs."""
        pool = np.concatenate(self._pool)
        # Two copies of a context may differ in their fit, which is the top bit. The better stays.
        order = _sorted(pool["owner"], pool["key"] << 1 | pool["key"] >> 63)
        owners, keys = pool["owner"][order], pool["key"][order] & _HASH
        is_new = np.ones(len(order), bool)
        is_new[1:] = (keys[1:] != keys[:-1]) | (owners[1:] != owners[:-1])
        order = order[is_new]
        if self._cues:
            order = order[_sorted(pool["owner"][order], pool["key"][order])]
        owners, keys = pool["owner"][order], pool["key"][order]
        if limit := self._contexts.max:
            ranks = np.arange(len(order)) - np.searchsorted(owners, owners)
            self._cutoffs[owners[ranks == limit - 1]] = keys[ranks == limit - 1]
            order, owners = order[ranks < limit], owners[ranks < limit]
        self._pool = [pool.take(order)]
        self._room = max(len(order) // 2, _LEAST_ROOM)
        self._texts = [self._texts[row] for row in order.tolist()]
        self._firsts = np.searchsorted(owners, np.arange(len(self._cutoffs) + 1))


def _sorted(owners: np.ndarray, keys: np.ndarray) -> np.ndarray:
    order = np.argsort(keys)
    return order[np.argsort(owners[order], kind="stable")]


@numba.njit(cache=True, nogil=True)
def _may_open_statements(
    codes: np.ndarray,
    found: np.ndarray,
    first: int,
    last: int,
    openers: np.ndarray,
    longest_gaps: np.ndarray,
    others: np.ndarray,
) -> list[int]:
    """The rows that an opener follows, or that come before "other" and a concept."""
    rows, after_other, following = [], -1, len(found)
    other = _three(others[0], 4)
    for row in range(len(found) - 1, first - 1, -1):
        start, end = found[row, 1], found[row, 2]
        if row and found[row - 1, 1] == start and found[row - 1, 2] == end:
            continue  # the same occurrence, for another owner
        gap = found[following, 1] - end if following < len(found) else len(codes)
        may_open = False
        if 5 <= gap <= longest_gaps[0]:
            ahead = _three(codes, end)
            for n in range(len(openers)):
                if ahead == _three(openers[n], 0) and gap <= longest_gaps[n]:
                    may_open |= _starts(codes, end, openers[n])
            for place in range(max(end, end + gap - 40), end + gap - 9):
                if _three(codes, place + 4) == other:
                    for n in range(len(others)):
                        after_other = place if _starts(codes, place, others[n]) else after_other
        if row < last and (may_open or 0 <= after_other - end < 100):
            rows.append(row)
        following = row
    return rows


@numba.njit(_nrt=False, forceinline=True)  # type: ignore[call-overload]
def _three(codes: np.ndarray, place: int) -> np.int64:
    """Three characters as one number, for a test that seldom passes."""
    at = np.uint64(place)
    return np.int64(codes[at] + (codes[at + np.uint64(1)] << 8) + (codes[at + np.uint64(2)] << 16))


@numba.njit(_nrt=False, forceinline=True)  # type: ignore[call-overload]
def _starts(codes: np.ndarray, place: int, words: np.ndarray) -> bool:
    """Whether `words`, padded with zeros, stand at `place`."""
    for step in range(len(words)):
        if words[step] and (place + step >= len(codes) or codes[place + step] != words[step]):
            return False
    return True


def _passage(text: str, start: int, end: int) -> Passage:
    if "\n" in text:
        before, after = _BREAKS.sub(" ", text[:start]), _BREAKS.sub(" ", text[end:])
        text, start, end = before + text[start:end] + after, len(before), len(before) + end - start
    return Passage(text, ((start, end),))
