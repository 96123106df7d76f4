"""A fair sample of each term's contexts, from one pass over a corpus.

Every context gets a seeded hash of its text, and a term keeps those with the lowest. So each
distinct context is equally likely, a repeated one counts once, and neither the order of the files
nor their division among machines changes the sample.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from nsc.options.contexts import Contexts, Corpus
from nsc.text.corpus import read_blocks, read_corpus
from nsc.text.passage import Passage


@dataclass(frozen=True)
class Sample:
    """A term's contexts in random order, with one span each. `keys` are their hashes, rising."""

    passages: tuple[Passage, ...]
    occurrences: int
    keys: tuple[int, ...] = ()


def sample_contexts(
    corpus: Corpus, terms: Sequence[str], contexts: Contexts, seed: int
) -> dict[str, Sample]:
    return _sample(read_corpus(corpus, "Reading the corpus"), terms, contexts, seed)


def sample_files(
    files: Iterable[Path], corpus: Corpus, terms: Sequence[str], contexts: Contexts, seed: int
) -> dict[str, Sample]:
    """The samples of one shard of a corpus."""
    blocks = (block for file in files for block in read_blocks(file, corpus))
    return _sample(blocks, terms, contexts, seed)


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


def _sample(
    blocks: Iterable[str], terms: Sequence[str], contexts: Contexts, seed: int
) -> dict[str, Sample]:
    from nsc.text.scanner import Scanner  # numba, which a cached run can do without

    scanner = Scanner(terms, contexts, seed)
    scanner.scan(blocks)
    samples = {}
    for term in terms:
        kept = scanner.contexts(term)
        samples[term] = Sample(tuple(kept.values()), scanner.occurrences(term), tuple(kept))
    return samples
