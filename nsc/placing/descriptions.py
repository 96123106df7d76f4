"""Concepts as numbers that depend on no other concept: sentence embeddings and hashed tokens."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from xxhash import xxh32_intdigest

from nsc.clouds.cache import Cache, Entry
from nsc.clouds.embeddings import embed
from nsc.clouds.vectors import unit
from nsc.concept import Concept
from nsc.files import digest
from nsc.options.run import Options
from nsc.text.wording import Wording, Words

VERSION = 1
"""Part of the cache's keys: raise it when the same concepts would give other tokens or evidence."""

_HASHES = 2**31 - 1
_STEM = 6
_OPENING = 8
# Tokens are cached by whole blocks of concepts, which outlast additions at a taxonomy's end.
_BLOCK = 512
_COMPARED_AT_ONCE = 64


@dataclass(frozen=True)
class Descriptions:
    """
    Attributes:
        labels: [n, d], the labels' unit embeddings.
        meanings: [n, d], the same joined with the definitions'.
        tokens: by kind, [n, hashes] counts.
    """

    concepts: Sequence[Concept]
    labels: np.ndarray
    meanings: np.ndarray
    tokens: dict[str, sparse.csr_array]

    def take(self, rows: np.ndarray) -> "Descriptions":
        tokens = {kind: counts[rows] for kind, counts in self.tokens.items()}
        concepts = [self.concepts[row] for row in rows]
        return Descriptions(concepts, self.labels[rows], self.meanings[rows], tokens)

    def blocks(self) -> list["Descriptions"]:
        """As many terms as are compared with a taxonomy at a time, which bounds memory."""
        rows = np.arange(len(self.concepts))
        return [*map(self.take, np.split(rows, rows[_COMPARED_AT_ONCE::_COMPARED_AT_ONCE]))]


def describe(concepts: Sequence[Concept], options: Options) -> Descriptions:
    texts = [concept.label.replace("_", " ") for concept in concepts]
    labels = embed(texts, options)
    meanings = labels.copy()
    if rows := [row for row, concept in enumerate(concepts) if concept.definition]:
        defined = [f"{texts[row]}: {concepts[row].definition}" for row in rows]
        meanings[rows] += embed(defined, options)
    tokens = _tokens(concepts, Cache(options.cache_dir))
    return Descriptions(concepts, labels, unit(meanings, meanings), tokens)


def fingerprint(concepts: Sequence[Concept]) -> str:
    return digest(VERSION, [(c.label, c.definition, c.synonyms) for c in concepts])


def hashed(tokens: Iterable[str | Words]) -> list[int]:
    texts = (token if isinstance(token, str) else " ".join(token) for token in tokens)
    return [xxh32_intdigest(text.encode()) % _HASHES for text in texts]


def _letters(wording: Wording) -> list[str]:
    text = f" {' '.join(wording.label)} "
    return [text[at : at + 4] for at in range(max(len(text) - 3, 1))]


def _endings(wording: Wording) -> list[str | Words]:
    core = wording.core
    return [*{core[-size:] for size in (1, 2, 3)}, "-" + core[-1][-4:]]


def _words(wording: Wording) -> list[str | Words]:
    texts = (*wording.names, wording.label, wording.definition)
    opening = zip(wording.definition[:_OPENING], wording.definition[1:], strict=False)
    return [*(word[:_STEM] for text in texts for word in text), *opening]


_KINDS: dict[str, Callable[[Wording], Iterable[str | Words]]] = {
    "letters": _letters,
    "endings": _endings,
    "words": _words,
    "names": lambda wording: wording.parts,
}
_CSR = ("data", "indices", "indptr")


def _tokens(concepts: Sequence[Concept], cache: Cache) -> dict[str, sparse.csr_array]:
    starts = range(0, len(concepts), _BLOCK)
    blocks = [_block_tokens(concepts[start : start + _BLOCK], cache) for start in starts]
    return {kind: sparse.vstack([block[kind] for block in blocks], "csr") for kind in _KINDS}


def _block_tokens(concepts: Sequence[Concept], cache: Cache) -> dict[str, sparse.csr_array]:
    key = fingerprint(concepts) if len(concepts) == _BLOCK else None
    shape = len(concepts), _HASHES
    if key and (entry := cache.read("tokens", key)):
        parts = {kind: tuple(entry.arrays[f"{kind}.{name}"] for name in _CSR) for kind in _KINDS}
        return {kind: sparse.csr_array(arrays, shape) for kind, arrays in parts.items()}
    found: dict[str, list[np.ndarray]] = {kind: [] for kind in _KINDS}
    for wording in map(Wording, concepts):
        for kind, split in _KINDS.items():
            found[kind].append(np.array(hashed(split(wording)), np.int32))
    tokens = {}
    for kind, rows in found.items():
        starts, indices = np.cumsum([0, *map(len, rows)]), np.concatenate(rows)
        tokens[kind] = sparse.csr_array((np.ones(len(indices), "f4"), indices, starts), shape)
        tokens[kind].sum_duplicates()
    if key:
        arrays = {f"{kind}.{name}": getattr(tokens[kind], name) for kind in _KINDS for name in _CSR}
        cache.write("tokens", key, Entry(arrays))
    return tokens
