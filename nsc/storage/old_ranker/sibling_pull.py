"""How a corrected child pulls its likely siblings to its new parent."""

from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np
from scipy import sparse
from scipy.special import expit

from nsc.scoring.arc_table import ArcTable
from nsc.scoring.candidates import Candidates
from nsc.scoring.reranker import LinearReranker

# These two were tuned on reviews of branches of IAB's taxonomy and the Sequence Ontology.
_PULL = 10.0
_SHARPNESS = 3
# The rest were chosen by hand.
_FAINT_LIKENESS = 0.05
_LARGE_FAMILY = 200
_UNHEARD_OF = 0.01
_NEGLIGIBLE = 0.01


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
    chances = Candidates(parents, children, table.size, table.reverse).chances(odds)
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


@dataclass(frozen=True)
class Pulling(LinearReranker):
    """The linear reranker, which follows a person's decisions by that pull."""

    _found: list[tuple[ArcTable, np.ndarray, Kinship]] = field(
        default_factory=list, init=False, compare=False, repr=False
    )

    kind: ClassVar[str] = "pulling"

    def follow(self, table: ArcTable, candidates: Candidates, odds: np.ndarray) -> np.ndarray:
        if (corrected := candidates.corrected) is None or not corrected.any():
            return np.zeros(len(odds))
        if not any(one is table and np.array_equal(same, odds) for one, same, _ in self._found):
            self._found[:] = [(table, odds, kinship(table, odds))]
        arcs = np.array([table.parents[corrected], table.children[corrected]])
        return self._found[0][2].pull(table, arcs)
