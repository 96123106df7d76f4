"""A fair sample of each term's contexts, from one pass over a corpus.

Every context gets a seeded hash of its text, and a term keeps those with the lowest. So each
distinct context is equally likely, a repeated one counts once, and neither the order of the files
nor their division among machines changes the sample.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from xxhash import xxh3_64_intdigest

from nsc.errors import NSCError
from nsc.progress import progress
from nsc.text.corpus import corpus_files, read_blocks
from nsc.text.matching import Matcher, code_points
from nsc.text.options import Contexts, Corpus
from nsc.text.passage import Passage
from nsc.text.terms import MAX_TERM_LENGTH
from nsc.text.windows import reach, windows

_BATCH = 2**15
_BREAKS = re.compile(r"\n+")


@dataclass(frozen=True)
class Sample:
    """A term's contexts in random order, with one span each. `keys` are their hashes, rising."""

    passages: tuple[Passage, ...]
    occurrences: int
    keys: tuple[int, ...] = ()


def sample_contexts(
    corpus: Corpus, terms: Sequence[str], contexts: Contexts, seed: int
) -> dict[str, Sample]:
    files = corpus_files(corpus)
    sampler = _Sampler(terms, contexts, seed)
    size = sum(file.stat().st_size for file in files if file.exists())
    with progress("Reading the corpus", size) as advance:
        sampler.scan(_blocks(files, corpus, advance))
    if not sampler.has_text:
        raise NSCError(f"corpus.path={corpus.path} holds no text; check the path.")
    return sampler.samples()


def sample_files(
    files: Iterable[Path], corpus: Corpus, terms: Sequence[str], contexts: Contexts, seed: int
) -> dict[str, Sample]:
    """The samples of one shard of a corpus."""
    sampler = _Sampler(terms, contexts, seed)
    sampler.scan(_blocks(files, corpus, lambda _: None))
    return sampler.samples()


def merge(shards: Iterable[Mapping[str, Sample]], contexts: Contexts) -> dict[str, Sample]:
    """What one pass over all the shards would have given, whatever their order."""
    merged: dict[str, Sample] = {}
    for shard in shards:
        for term, sample in shard.items():
            known = merged.get(term, Sample((), 0))
            both = dict(
                zip(known.keys + sample.keys, known.passages + sample.passages, strict=True)
            )
            keys = tuple(sorted(both)[: contexts.max])
            passages = tuple(both[key] for key in keys)
            merged[term] = Sample(passages, known.occurrences + sample.occurrences, keys)
    return merged


def _blocks(
    files: Iterable[Path], corpus: Corpus, advance: Callable[[float], None]
) -> Iterator[str]:
    return (block for file in files for block in read_blocks(file, corpus, advance))


class _Sampler:
    def __init__(self, terms: Sequence[str], contexts: Contexts, seed: int) -> None:
        self.has_text = False
        self._matcher = Matcher(terms, verbatim=contexts.match == "verbatim")
        self._contexts = contexts
        self._seed = np.uint64(xxh3_64_intdigest(str(seed).encode()))
        count = len(self._matcher.forms)
        self._occurrences = np.zeros(count, np.int64)
        self._cutoffs = np.full(count, np.iinfo(np.uint64).max, np.uint64)
        self._kept: list[dict[int, tuple[str, int, int]]] = [{} for _ in range(count)]

    def scan(self, blocks: Iterable[str]) -> None:
        """Blocks overlap by a margin, so a term or a context may cross from one to the next."""
        margin = reach(self._contexts) + 2 * MAX_TERM_LENGTH
        text, done = "", 0
        for block in blocks:
            self.has_text = True
            text += block
            if len(text) > _BATCH + 2 * margin:
                self._scan_part(text, done, len(text) - margin)
                text, done = text[-2 * margin :], margin
        self._scan_part(text, done, len(text))

    def samples(self) -> dict[str, Sample]:
        samples = []
        for kept, occurrences in zip(self._kept, self._occurrences.tolist(), strict=True):
            keys = tuple(sorted(kept)[: self._contexts.max])
            samples.append(Sample(tuple(_passage(*kept[key]) for key in keys), occurrences, keys))
        return {term: samples[owner] for term, owner in self._matcher.owner_of.items()}

    def _scan_part(self, text: str, start: int, stop: int) -> None:
        codes = code_points(text)
        found = self._matcher.find(text, codes)
        found = found.take((found.starts >= start) & (found.starts < stop))
        if not len(found.owners):
            return
        np.add.at(self._occurrences, found.owners, 1)
        low, high = windows(codes, found, self._contexts)
        # The term's place is part of the context: the second "the cat" is not the first.
        seeds = self._seed + (found.starts - low).astype(np.uint64)
        points = codes.data
        parts = map(points.__getitem__, map(slice, low.tolist(), high.tolist()))
        keys = np.fromiter(map(xxh3_64_intdigest, parts, seeds.tolist()), np.uint64, len(low))
        rows = np.flatnonzero(keys < self._cutoffs[found.owners])
        columns = (found.owners, keys, low, high, found.starts - low, found.ends - low)
        limit = self._contexts.max
        for owner, key, first, last, begin, end in zip(
            *(c[rows].tolist() for c in columns), strict=True
        ):
            kept = self._kept[owner]
            kept[key] = (text[first:last], begin, end)
            if limit is not None and 2 * len(kept) > 3 * limit:
                lowest = sorted(kept)[:limit]
                self._kept[owner] = {key: kept[key] for key in lowest}
                self._cutoffs[owner] = lowest[-1]


def _passage(text: str, start: int, end: int) -> Passage:
    if "\n" in text:
        before, after = _BREAKS.sub(" ", text[:start]), _BREAKS.sub(" ", text[end:])
        text, start, end = before + text[start:end] + after, len(before), len(before) + end - start
    return Passage(text, ((start, end),))
