"""Sentence embeddings through the cache.

An embedding is too small for a file of its own, so texts share 256 entries by their digest's first
byte. Two runs that add to one entry at once can lose a row, which is then encoded again.
"""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from functools import partial

import numpy as np

from nsc.clouds.cache import Cache, Entry
from nsc.files import digest
from nsc.models.engines.local import Spread
from nsc.models.sentences import MAX_TOKENS, encode_sentences, sentence_model
from nsc.progress import progress

_KIND = "embeddings"
_DIGEST = np.dtype("V16")
_STEP = 1024
# A save rewrites whole entries, so a long job saves a fixed number of times.
_SAVES = 8


def embed(
    texts: Sequence[str],
    cache: Cache | None = None,
    *,
    max_tokens: int = MAX_TOKENS,
    spread: Spread = map,
) -> np.ndarray:
    """[n, d]: each text's unit-length embedding. Only texts not seen before are encoded."""
    info = sentence_model()
    shelf = _Shelf(cache or Cache(), digest(info.revision, max_tokens))
    places = {text: place for place, text in enumerate(dict.fromkeys(texts))}
    distinct = list(places)
    keys = np.frombuffer(b"".join(map(_digest, distinct)), _DIGEST)
    vectors = np.empty((len(distinct), info.width), np.float32)
    missing = np.flatnonzero(~shelf.fill(keys, vectors))
    parts = _cut(missing, max(8 * _STEP, -(-len(missing) // _SAVES)))
    steps = ([distinct[row] for row in rows] for part in parts for rows in _cut(part, _STEP))
    encoded = spread(partial(encode_sentences, info=info, max_tokens=max_tokens), steps)
    bar = progress(f"Embedding ({len(missing):,})", len(missing))
    with bar if len(missing) > _STEP else nullcontext(lambda _: None) as advance:
        for part in parts:
            for rows in _cut(part, _STEP):
                vectors[rows] = next(encoded)
                advance(len(rows))
            shelf.add(keys[part], vectors[part])
    return vectors if len(distinct) == len(texts) else vectors[[places[text] for text in texts]]


class _Shelf:
    """The entries of one model and one length limit."""

    def __init__(self, cache: Cache, key: str) -> None:
        self._cache, self._key = cache, key

    def fill(self, keys: np.ndarray, vectors: np.ndarray) -> np.ndarray:
        """Copy in the rows that are cached, and say which they are."""
        found = np.zeros(len(keys), bool)
        for name, rows in self._entries(keys):
            if entry := self._cache.read(_KIND, name):
                stored = entry.arrays["keys"].view(_DIGEST).tolist()
                places = {key: place for place, key in enumerate(stored)}
                at = np.array([places.get(key, -1) for key in keys[rows].tolist()])
                found[rows] = at >= 0
                vectors[rows[at >= 0]] = entry.arrays["vectors"][at[at >= 0]]
        return found

    def add(self, keys: np.ndarray, vectors: np.ndarray) -> None:
        for name, rows in self._entries(keys):
            arrays = {"keys": keys[rows].view(np.uint8), "vectors": vectors[rows]}
            if entry := self._cache.read(_KIND, name):
                arrays = {n: np.concatenate([entry.arrays[n], new]) for n, new in arrays.items()}
            self._cache.write(_KIND, name, Entry(arrays))

    def _entries(self, keys: np.ndarray) -> Iterator[tuple[str, np.ndarray]]:
        first = keys.view(np.uint8)[:: _DIGEST.itemsize]
        for byte in np.unique(first):
            yield f"{self._key}-{byte:02x}", np.flatnonzero(first == byte)


def _digest(text: str) -> bytes:
    return hashlib.blake2b(text.encode(), digest_size=_DIGEST.itemsize).digest()


def _cut(rows: np.ndarray, size: int) -> list[np.ndarray]:
    return [rows[start : start + size] for start in range(0, len(rows), size)]
