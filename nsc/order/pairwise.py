"""Applying a measure to a list of pairs, in little memory."""

from collections.abc import Iterator

import numpy as np


def by_first(firsts: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    """Each distinct value, with the positions where it stands."""
    order = np.argsort(firsts, kind="stable")
    values, starts = np.unique(firsts[order], return_index=True)
    return zip(values.tolist(), np.split(order, starts[1:]), strict=False)


def dots(left: np.ndarray, right: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """[m]: `left[rows[k]] @ right[columns[k]]`."""
    if len(left) * len(right) <= 30 * len(rows):
        return (left @ right.T)[rows, columns].astype(float)
    values = np.empty(len(rows))
    for row, where in by_first(rows):
        values[where] = right[columns[where]] @ left[row]
    return values


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(min=1e-30)
