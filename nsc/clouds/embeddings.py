"""Sentence embeddings through the cache.

An embedding is too small for a file of its own, so texts share 256 entries by their digest's first
byte. Two runs that add to one entry at once can lose a row, which is then encoded again.
"""

import hashlib
from collections.abc import Iterator, Sequence

import numpy as np

from nsc.clouds.cache import Cache, Entry
from nsc.clouds.vectors import unit
from nsc.errors import require_integer
from nsc.files import digest
from nsc.models.engines import choose_engine
from nsc.models.sentences import MAX_TOKENS, pinned, sentence_model
from nsc.options.run import Options

_KIND = "embeddings"
_DIGEST = np.dtype("V16")
_LEAST_FOR_A_BAR = 1024
# A save rewrites whole entries, so a long job saves a fixed number of times.
_SAVES, _LEAST_A_SAVE = 8, 8192


def embed(texts: Sequence[str], options: Options, *, max_tokens: int = MAX_TOKENS) -> np.ndarray:
    """[n, d]: each text's unit-length embedding. Only texts not seen before are encoded.

    A text is cut to `max_tokens`, of which two are special.
    """
    require_integer("max_tokens", max_tokens, least=3)
    info = sentence_model(options)
    store = _Store(Cache(options.cache_dir), digest(info.revision, max_tokens))
    places = {text: place for place, text in enumerate(dict.fromkeys(texts))}
    distinct = list(places)
    keys = np.frombuffer(b"".join(map(_digest, distinct)), _DIGEST)
    vectors = np.empty((len(distinct), info.width), np.float32)
    missing = np.flatnonzero(~store.fill(keys, vectors))
    step = max(_LEAST_A_SAVE, -(-len(missing) // _SAVES))

    def receive(index: int, mean: np.ndarray) -> None:
        vectors[missing[index]] = unit(mean)
        if (index + 1) % step == 0 or index + 1 == len(missing):
            rows = missing[index - index % step : index + 1]
            store.add(keys[rows], vectors[rows])

    if len(missing):
        choose_engine(options.engine, options.model, options.trainer).embed(
            [distinct[row] for row in missing],
            receive,
            model=pinned(info),
            revision=info.revision,
            max_tokens=max_tokens,
            description=f"Embedding ({len(missing):,})"
            if len(missing) > _LEAST_FOR_A_BAR
            else None,
        )
    return vectors if len(distinct) == len(texts) else vectors[[places[text] for text in texts]]


class _Store:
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
