"""A fair sample of each term's contexts, from one pass over a corpus.

Every context gets a seeded hash of its text, and a term keeps those with the lowest. So each
distinct context is equally likely, a repeated one counts once, and neither the order of the files
nor their division among machines changes the sample.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import astuple
from pathlib import Path

from nsc.concept import Concept
from nsc.files import digest
from nsc.options.contexts import Contexts, Corpus
from nsc.text.corpus import fingerprint, read_blocks, read_corpus
from nsc.text.lexicon import Lexicon
from nsc.text.samples import Sample, merge, sample_warnings

__all__ = [
    "Concepts",
    "Sample",
    "merge",
    "sample_contexts",
    "sample_files",
    "sample_key",
    "sample_warnings",
]

MATCHER_VERSION = 2
"""Part of `sample_key`: raise it when the same clean text would give other samples."""

Concepts = Mapping[str, Concept] | Sequence[str]
"""Concepts under the keys that their samples will have, or bare labels."""


def sample_contexts(
    corpus: Corpus, concepts: Concepts, contexts: Contexts, seed: int
) -> dict[str, Sample]:
    lexicon = Lexicon(_keyed(concepts), contexts.match, corpus.language)
    blocks = read_corpus(corpus, "Reading the corpus", lexicon.compounds)
    return _sample(blocks, lexicon, contexts, seed)


def sample_files(
    files: Iterable[Path], corpus: Corpus, concepts: Concepts, contexts: Contexts, seed: int
) -> dict[str, Sample]:
    """The samples of one shard of a corpus."""
    lexicon = Lexicon(_keyed(concepts), contexts.match, corpus.language)
    blocks = (b for file in files for b in read_blocks(file, corpus, compounds=lexicon.compounds))
    return _sample(blocks, lexicon, contexts, seed)


def sample_key(corpus: Corpus, concepts: Concepts, contexts: Contexts, seed: int) -> str:
    """A name for all that decides the samples. A longer term claims matches, so the list is in."""
    listed = sorted((key, astuple(concept)) for key, concept in _keyed(concepts).items())
    options = contexts.max, contexts.window, contexts.unit, contexts.match, corpus.language, seed
    return digest(MATCHER_VERSION, fingerprint(corpus), listed, options)


def _keyed(concepts: Concepts) -> Mapping[str, Concept]:
    return concepts if isinstance(concepts, Mapping) else {term: Concept(term) for term in concepts}


def _sample(
    blocks: Iterable[str], lexicon: Lexicon, contexts: Contexts, seed: int
) -> dict[str, Sample]:
    from nsc.text.scanner import Scanner  # numba, which a cached run can do without

    scanner = Scanner(lexicon, contexts, seed)
    scanner.scan(blocks)
    return scanner.samples()
