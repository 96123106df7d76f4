"""Applying a measure to a list of pairs, in little memory."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from xxhash import xxh3_128_digest

from nsc.clouds.vectors import unit

__all__ = ["by_first", "dots", "pairs_key", "unit"]

# A matrix product makes about this many dot products in the time that gathering makes one.
_DENSE_SPEEDUP = 30


def by_first(indices: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    """Each distinct index, with the positions where it stands."""
    order = np.argsort(indices, kind="stable")
    values, starts = np.unique(indices[order], return_index=True)
    bounds = pairwise([*starts.tolist(), len(order)])
    return zip(values.tolist(), (order[start:stop] for start, stop in bounds), strict=True)


def pairs_key(firsts: np.ndarray, seconds: np.ndarray) -> bytes:
    """A short name for a list of pairs."""
    return xxh3_128_digest(np.array([firsts, seconds], np.int64).tobytes())


def dots(left: np.ndarray, right: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """`left[rows[i]] @ right[columns[i]]`: [m] for `left` [n, d], and [m, k] for [n, k, d]."""
    flat = left.reshape(-1, left.shape[-1])
    if len(flat) * len(right) <= _DENSE_SPEEDUP * len(rows):
        products = (right @ flat.T).reshape(len(right), *left.shape[:-1])
        return products[columns, rows].astype(float)
    values = np.empty((len(rows), *left.shape[1:-1]))
    for row, where in by_first(rows):
        # Rounding depends on a row's place, and a pair that is asked twice must tie with itself.
        distinct, places = np.unique_inverse(columns[where])
        values[where] = (right.take(distinct, axis=0) @ left[row].T)[places]
    return values
