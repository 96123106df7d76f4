"""Each child's candidate parents, and the softmax over them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

NEVER = -30.0
"""Log-odds that leave an arc no chance."""

# Up to here, setting a sparse matrix up takes longer than a dense product.
_DENSE_TERMS = 150


@dataclass(frozen=True)
class Candidates:
    """The m arcs that compete for n children, and how constraints have settled some of them.

    Attributes:
        reverse: [m], the place of each arc's reverse.
        open: [m], the arcs that may still be drawn; None for all.
        given: [m], the arcs that must be; None for none.
        root: a pinned root, which takes the probability of having no parent.
        corrected: [m], those of the given arcs that a person decided on; None for none.
    """

    parents: np.ndarray
    children: np.ndarray
    size: int
    reverse: np.ndarray
    open: np.ndarray | None = None
    given: np.ndarray | None = None
    root: int | None = None
    corrected: np.ndarray | None = None

    @property
    def to_root(self) -> np.ndarray | None:
        """[m]: the arcs from the root."""
        return None if self.root is None else self.parents == self.root

    def bounded(self, odds: np.ndarray) -> np.ndarray:
        """The odds as the constraints leave them."""
        odds = odds.astype(float).clip(NEVER, -NEVER / 2)
        if self.to_root is not None:
            odds = np.where(self.to_root, np.logaddexp(odds, 0), odds)
        if self.open is not None:
            odds = np.where(self.open, odds, NEVER)
        return odds if self.given is None else np.where(self.given, -NEVER, odds)

    def chances(self, odds: np.ndarray) -> np.ndarray:
        """[m]: a softmax over each child's candidates, and over having none, at log-odds 0."""
        weights = np.exp(self.bounded(odds))
        none = 1.0 if self.to_root is None else np.exp(NEVER / 2)
        return weights / (none + np.bincount(self.children, weights, self.size))[self.children]

    def matrix(self, values: np.ndarray, least: float) -> Any:
        """[n, n] of the values above `least`, which keeps products sparse on a long list."""
        kept, shape = values > least, (self.size, self.size)
        places = self.parents[kept], self.children[kept]
        if self.size > _DENSE_TERMS:
            return sparse.csr_array((values[kept], places), shape)
        dense = np.zeros(shape, values.dtype)
        dense[places] = values[kept]
        return dense


def entries(matrix: Any, parents: np.ndarray, children: np.ndarray) -> np.ndarray:
    if isinstance(matrix, sparse.csr_array):
        # Unsorted, each look-up would go through its whole row.
        matrix.sort_indices()
    return matrix[parents, children]
