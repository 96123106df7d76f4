"""From the odds of single arcs to each child's chances among its candidate parents."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import expit

from nsc.scoring.arc_table import NEVER, ArcTable

# These two were tuned on reviews of branches of IAB's taxonomy and the Sequence Ontology.
_PULL = 10.0
_SHARPNESS = 3
# The rest were chosen by hand.
_FAINT_LIKENESS = 0.05
_LARGE_FAMILY = 200
_UNHEARD_OF = 0.01
_NEGLIGIBLE = 0.01
# Up to here, setting a sparse matrix up takes longer than a dense product.
_DENSE_TERMS = 150


@dataclass(frozen=True)
class Contest:
    """The m arcs that compete for n children, and how constraints have settled some of them.

    Attributes:
        reverse: [m], the place of each arc's reverse.
        open: [m], the arcs that may still be drawn; None for all.
        given: [m], the arcs that must be; None for none.
        to_root: [m], the arcs from a pinned root, which take the chance of having no parent.
    """

    parents: np.ndarray
    children: np.ndarray
    size: int
    reverse: np.ndarray
    open: np.ndarray | None = None
    given: np.ndarray | None = None
    to_root: np.ndarray | None = None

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


@dataclass(frozen=True)
class Kinship:
    """Who is likely to share a parent with whom, before any constraint.

    Attributes:
        shares: [n, n]; at [c, s], the share of s's likely siblings that c makes up.
        chances: [m], each arc's chance.
    """

    shares: sparse.csr_array
    chances: np.ndarray

    def pull(self, table: ArcTable, corrected: np.ndarray) -> np.ndarray:
        """[m]: the log-odds that a parent gains with the siblings of the children it was given.

        The siblings' votes are added to the parent's chance. A child votes as far as its arc was
        a surprise, as an expected one is already in the odds.
        """
        rows = table.find(*corrected)
        surprise = 1 - np.where(rows >= 0, self.chances[rows], 0)
        votes = (sparse.csr_array((surprise, corrected), self.shares.shape) @ self.shares).tocoo()
        found = table.find(*votes.coords)
        rows, pull = found[found >= 0], np.zeros(len(self.chances))
        pull[rows] = np.log1p(_PULL * votes.data[found >= 0] / (self.chances[rows] + _UNHEARD_OF))
        return pull


def kinship(table: ArcTable, odds: np.ndarray) -> Kinship:
    """From the heuristic's `sibling` reading, or else from relatedness and from like odds."""
    parents, children, shape = table.parents, table.children, (table.size, table.size)
    chances = Contest(parents, children, table.size, table.reverse).chances(odds)
    if "sibling" in table.readings:
        logits = table.readings["sibling"].astype(float)
        alike = expit((logits + logits[table.reverse]) / 2)
    else:
        kept = chances > _NEGLIGIBLE
        if table.relatedness is None:
            # Sharing a very large family says little, and its pairs would fill memory.
            kept &= np.bincount(parents, kept, table.size)[parents] <= _LARGE_FAMILY
        likely = sparse.csr_array((chances[kept], (children[kept], parents[kept])), shape)
        if table.relatedness is None:
            shared = (likely @ likely.T).tocoo()
            parents, children = shared.coords
            alike = shared.data * (parents != children)
        else:
            alike = likely[parents].multiply(likely[children]).sum(axis=1) * table.relatedness
            # A term's own likely child is related to it too, and is no sibling.
            alike *= (1 - 2 * (chances + chances[table.reverse])).clip(min=0)
    # The term itself votes as its closest sibling would, so that a faint likeness stays faint.
    alike, own = alike**_SHARPNESS, np.full(table.size, _FAINT_LIKENESS**_SHARPNESS)
    np.maximum.at(own, children, alike)
    shares = alike / (own + np.bincount(children, alike, table.size))[children]
    kept = shares > _NEGLIGIBLE / 10
    return Kinship(
        sparse.csr_array((shares[kept], (parents[kept], children[kept])), shape), chances
    )
