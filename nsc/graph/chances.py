"""From the odds of single arcs to each child's chances among its candidate parents."""

from dataclasses import dataclass

import numpy as np

from nsc.scoring.arc_table import NEVER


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


def family_evidence(odds: np.ndarray, contest: Contest) -> dict[str, np.ndarray]:
    """What the other likely arcs say about each one.

    `siblings`: the parent has other children. `depth`: the child has some itself, and so
    belongs near the top. `reversed`: the child is a likely parent of the parent.
    """
    chances = contest.chances(odds)
    families = np.bincount(contest.parents, chances, contest.size)
    return {
        "siblings": np.log1p((families[contest.parents] - chances).clip(min=0)),
        "depth": np.log1p(families[contest.children]),
        "reversed": chances[contest.reverse],
    }
