"""Applying a measure to a list of pairs, in little memory."""

from collections.abc import Iterator

import numpy as np

# A matrix product makes about this many dot products in the time that gathering makes one.
_DENSE_SPEEDUP = 30


def by_first(indices: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    """Each distinct index, with the positions where it stands."""
    order = np.argsort(indices, kind="stable")
    values, starts = np.unique(indices[order], return_index=True)
    return zip(values.tolist(), np.split(order, starts[1:]), strict=False)


def dots(left: np.ndarray, right: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """[m]: `left[rows[k]] @ right[columns[k]]`."""
    if len(left) * len(right) <= _DENSE_SPEEDUP * len(rows):
        return (left @ right.T)[rows, columns].astype(float)
    values = np.empty(len(rows))
    for row, where in by_first(rows):
        values[where] = right[columns[where]] @ left[row]
    return values


def unit(vectors: np.ndarray, out: np.ndarray | None = None) -> np.ndarray:
    """`out=vectors` spares a copy, which on a long list takes hundreds of megabytes."""
    lengths = np.sqrt(np.vecdot(vectors, vectors))[..., None]
    return np.divide(vectors, lengths.clip(min=1e-30), out=out)
