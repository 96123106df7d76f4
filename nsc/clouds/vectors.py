"""Lengths and inner products of many states, in little memory."""

import numpy as np

_CLOUDS_AT_ONCE = 64


def unit(vectors: np.ndarray, out: np.ndarray | None = None) -> np.ndarray:
    """`out=vectors` spares a copy, which on a long list takes hundreds of megabytes."""
    lengths = np.sqrt(np.vecdot(vectors, vectors))[..., None]
    return np.divide(vectors, lengths.clip(min=1e-30), out=out)


def grams(clouds: np.ndarray) -> np.ndarray:
    """From [n, k, d] to [n, k, k]. In float64, as a Gram matrix squares the condition number."""
    found = np.empty((*clouds.shape[:2], clouds.shape[1]))
    for start in range(0, len(clouds), _CLOUDS_AT_ONCE):
        some = clouds[start : start + _CLOUDS_AT_ONCE].astype(float)
        np.matmul(some, some.mT, out=found[start : start + _CLOUDS_AT_ONCE])
    return found
