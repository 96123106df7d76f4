"""The reranker of an extension, whose first q terms are the new ones."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from scipy import sparse

from nsc.scoring.arc_table import ArcTable
from nsc.scoring.candidates import Candidates
from nsc.scoring.reranker import LEAST_CHANCE, LinearReranker

TEMPERATURE = 0.1
"""That of the network's feature `children.vote_contrast`."""

_FLOOR = 1e-3


@dataclass(frozen=True, kw_only=True)
class PlacingReranker(LinearReranker):
    """It draws the arcs that placing attaches, and counts a decided term as its parent's child.

    Attributes:
        contrasts: [q, d], the new terms' embeddings, less what the taxonomy has in common.
        totals: [q], each one's sum of exp(cosine / TEMPERATURE) over the taxonomy's concepts.
    """

    contrasts: np.ndarray
    totals: np.ndarray

    kind: ClassVar[str] = "placing"

    def revise(self, table: ArcTable, candidates: Candidates) -> dict[str, np.ndarray]:
        return {}

    def follow(self, table: ArcTable, candidates: Candidates, odds: np.ndarray) -> np.ndarray:
        """A decided term votes for its parent, with its share of a softmax over another term's
        neighbours. The votes are added to the probabilities.
        """
        is_new, votes = table.children < len(self.totals), np.zeros(len(odds))
        if candidates.given is None or not (decided := candidates.given & is_new).any():
            return votes
        contrasts, voters = self.contrasts.astype(np.float32), table.children[decided]
        shares = np.exp(contrasts[voters] @ contrasts.T / TEMPERATURE) / self.totals
        shares[np.arange(len(voters)), voters] = 0
        parents, places = np.unique_inverse(table.parents[decided])
        by_parent = sparse.csr_array((np.ones(len(places)), (places, np.arange(len(places)))))
        rows = is_new & np.isin(table.parents, parents)
        ends = np.searchsorted(parents, table.parents[rows]), table.children[rows]
        votes[rows] = (by_parent @ shares)[ends]
        return np.log1p(votes / (candidates.chances(odds) + _FLOOR))

    def thresholds(self, table: ArcTable, chances: np.ndarray) -> np.ndarray:
        """An arc must be likelier than no good parent."""
        none = 1 - np.bincount(table.children, chances, table.size)
        return none[table.children].clip(min=LEAST_CHANCE)

    def probabilities(self, table: ArcTable, odds: np.ndarray, chances: np.ndarray) -> np.ndarray:
        return chances

    def stored(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        return {}, {"contrasts": self.contrasts, "totals": self.totals}

    @classmethod
    def restored(cls, _: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> "PlacingReranker":
        return cls(contrasts=arrays["contrasts"], totals=arrays["totals"])
