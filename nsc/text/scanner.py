"""One pass over clean text, which counts every term and keeps its lowest-hashed contexts."""

import re
from collections.abc import Iterable, Sequence

import numpy as np
from xxhash import xxh3_64_intdigest

from nsc.options.contexts import Contexts
from nsc.text.matching import Matcher, code_points
from nsc.text.passage import Passage
from nsc.text.terms import MAX_TERM_LENGTH
from nsc.text.windows import reach, windows

_BATCH = 2**15
_LEAST_ROOM = 2**12
_CONTEXT = np.dtype([("owner", "i4"), ("key", "u8"), ("start", "i4"), ("end", "i4")])
_BREAKS = re.compile(r"\n+")


class Scanner:
    def __init__(self, terms: Sequence[str], contexts: Contexts, seed: int) -> None:
        self._matcher = Matcher(terms, verbatim=contexts.match == "verbatim")
        self._contexts = contexts
        self._seed = np.uint64(xxh3_64_intdigest(str(seed).encode()))
        count = self._matcher.owner_count
        self._occurrences = np.zeros(count, np.int64)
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

    def occurrences(self, term: str) -> int:
        return int(self._occurrences[self._matcher.owner_of[term]])

    def contexts(self, term: str) -> dict[int, Passage]:
        """The term's contexts by rising hash."""
        owner = self._matcher.owner_of[term]
        rows = slice(self._firsts[owner], self._firsts[owner + 1])
        kept = zip(self._pool[0][rows].tolist(), self._texts[rows], strict=True)
        return {key: _passage(text, start, end) for (_, key, start, end), text in kept}

    def _scan_part(self, text: str, start: int, stop: int) -> None:
        codes = code_points(text)
        found = self._matcher.find(codes)
        found = found[slice(*np.searchsorted(found[:, 1], [start, stop]))]
        np.add.at(self._occurrences, found[:, 0], 1)
        edges, keys = windows(codes, found, self._contexts, self._seed)
        rows = np.flatnonzero(keys < self._cutoffs[found[:, 0]])
        found, edges = found[rows], edges[rows]
        new = np.empty(len(rows), _CONTEXT)
        new["owner"], new["key"] = found[:, 0], keys[rows]
        new["start"], new["end"] = (found[:, 1:] - edges[:, :1]).T
        self._texts += [text[low:high] for low, high in zip(*edges.T.tolist(), strict=True)]
        self._pool.append(new)
        self._room -= len(new)
        if self._room < 0:
            self._prune()

    def _prune(self) -> None:
        """Sort the pool by owner and hash, drop repeats and surplus, and lower the cut-offs."""
        pool = np.concatenate(self._pool)
        order = np.argsort(pool["key"])
        order = order[np.argsort(pool["owner"][order], kind="stable")]
        owners, keys = pool["owner"][order], pool["key"][order]
        is_new = np.ones(len(order), bool)
        is_new[1:] = (keys[1:] != keys[:-1]) | (owners[1:] != owners[:-1])
        order, owners, keys = order[is_new], owners[is_new], keys[is_new]
        if limit := self._contexts.max:
            ranks = np.arange(len(order)) - np.searchsorted(owners, owners)
            self._cutoffs[owners[ranks == limit - 1]] = keys[ranks == limit - 1]
            order, owners = order[ranks < limit], owners[ranks < limit]
        self._pool = [pool.take(order)]
        self._room = max(len(order) // 2, _LEAST_ROOM)
        self._texts = [self._texts[row] for row in order.tolist()]
        self._firsts = np.searchsorted(owners, np.arange(len(self._cutoffs) + 1))


def _passage(text: str, start: int, end: int) -> Passage:
    if "\n" in text:
        before, after = _BREAKS.sub(" ", text[:start]), _BREAKS.sub(" ", text[end:])
        text, start, end = before + text[start:end] + after, len(before), len(before) + end - start
    return Passage(text, ((start, end),))
