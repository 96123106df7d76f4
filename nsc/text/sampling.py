"""A fair sample of each term's contexts, from one pass over a corpus.

Every context gets a seeded hash of its text, and a term keeps those with the lowest. So each
distinct context is equally likely, a repeated one counts once, and neither the order of the files
nor their division among machines changes the sample.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import astuple, replace
from functools import partial
from pathlib import Path
from typing import Any

from nsc.concept import Concept
from nsc.files import digest
from nsc.options.contexts import Contexts, Corpus
from nsc.progress import progress
from nsc.text.cleaning import Compounds
from nsc.text.corpus import (
    Warn,
    corpus_files,
    fingerprint,
    read_blocks,
    read_corpus,
    reading_seconds,
)
from nsc.text.lexicon import Lexicon
from nsc.text.samples import Sample, merge
from nsc.text.scanner import Scanner

MATCHER_VERSION = 2
"""Part of `sample_key`: raise it when the same clean text would give other samples."""

# A worker takes about this long to start, and for each concept, so it must have more to read.
_START_SECONDS, _SECONDS_A_CONCEPT = 2.5, 5e-4
_SHARDS_A_WORKER = 2
_READING = "Reading the corpus"

Concepts = Mapping[str, Concept] | Sequence[str]
"""Concepts under the keys that their samples will have, or bare labels."""


def sample_contexts(
    corpus: Corpus, concepts: Concepts, contexts: Contexts, seed: int
) -> dict[str, Sample]:
    """Each concept's sample. A corpus of many files is read on several cores."""
    seconds = {file: reading_seconds(file) for file in corpus_files(corpus)}
    workers = sum(seconds.values()) / (_START_SECONDS + _SECONDS_A_CONCEPT * len(concepts))
    if (workers := min(int(workers), len(seconds))) > 1:
        from joblib import cpu_count

        workers = min(workers, cpu_count())
    if workers <= 1:
        return _sample(partial(read_corpus, corpus, _READING), corpus, concepts, contexts, seed)
    samples = merge(_in_parallel(seconds, workers, corpus, concepts, contexts, seed), contexts)
    if not any(sample.occurrences for sample in samples.values()):
        next(read_corpus(corpus, "Checking the corpus"))  # refuses one with no text
    return samples


def sample_files(
    files: Iterable[Path], corpus: Corpus, concepts: Concepts, contexts: Contexts, seed: int
) -> dict[str, Sample]:
    """The samples of one shard of a corpus."""

    def read(compounds: Compounds, warn: Warn) -> Iterator[str]:
        for file in files:
            yield from read_blocks(file, corpus, compounds=compounds, warn=warn)

    return _sample(read, corpus, concepts, contexts, seed)


def sample_key(corpus: Corpus, concepts: Concepts, contexts: Contexts, seed: int) -> str:
    """The samples' cache key. It covers all the concepts, as a longer term takes matches."""
    listed = sorted((key, astuple(concept)) for key, concept in _keyed(concepts).items())
    options = contexts.max, contexts.window, contexts.unit, contexts.match, corpus.language, seed
    return digest(MATCHER_VERSION, fingerprint(corpus), listed, options)


def _keyed(concepts: Concepts) -> Mapping[str, Concept]:
    return concepts if isinstance(concepts, Mapping) else {term: Concept(term) for term in concepts}


def _in_parallel(
    seconds: Mapping[Path, float], workers: int, corpus: Corpus, *options: Any
) -> Iterator[dict[str, Sample]]:
    from joblib import Parallel, delayed

    # A worker outlives the call, and keeps the working folder that it started in.
    files = [file.absolute() for file in sorted(seconds, key=seconds.__getitem__, reverse=True)]
    count = min(workers * _SHARDS_A_WORKER, len(files))
    jobs = (delayed(sample_files)(files[n::count], corpus, *options) for n in range(count))
    with progress(_READING, count) as advance:
        for samples in Parallel(workers, backend="loky", return_as="generator_unordered")(jobs):
            advance(1)
            yield samples


def _sample(
    read: Callable[[Compounds, Warn], Iterable[str]],
    corpus: Corpus,
    concepts: Concepts,
    contexts: Contexts,
    seed: int,
) -> dict[str, Sample]:
    lexicon = Lexicon(_keyed(concepts), contexts.match, corpus.language)
    scanner = Scanner(lexicon, contexts, seed)
    doubtful: set[tuple[str, Path]] = set()
    scanner.scan(read(lexicon.compounds, lambda file, problem: doubtful.add((problem, file))))
    samples = scanner.samples()
    if samples and doubtful:
        named = tuple((problem, file.name) for problem, file in doubtful)
        samples[min(samples)] = replace(samples[min(samples)], doubtful_files=named)
    return samples
