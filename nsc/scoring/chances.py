"""From the odds of single arcs to each arc's chance, given the rest of the list."""

import numpy as np
from scipy.special import expit

from nsc.scoring.arc_table import LEAST_RELATEDNESS, ArcTable

LEAST_CHANCE = 0.1
"""An arc is worth drawing from this chance on."""

UNRELATED_CHANCE = 0.5
"""Between unrelated terms, it takes this much."""

FURTHER_CHANCE = 0.4
"""From this chance on it is worth drawing beside another parent, if it is sure in itself too."""

_FULL_FAMILY = 10
_CROWDING = 2.0
_SETTLING_ROUNDS = 8


def parent_chances(odds: np.ndarray, children: np.ndarray, size: int) -> np.ndarray:
    """[m]: a softmax over each child's candidate parents, and over having none, at log-odds 0."""
    weights = np.exp(odds.astype(float).clip(max=50))
    return weights / (1 + np.bincount(children, weights, size))[children]


def gains_of(odds: np.ndarray, scores: ArcTable) -> np.ndarray:
    """[m]: above 0 for an arc worth drawing, and above 1 if worth drawing as a further parent."""
    chances = parent_chances(odds - _crowding(odds, scores), scores.children, scores.size)
    related = True if scores.relatedness is None else scores.relatedness >= LEAST_RELATEDNESS
    least = np.where(related, LEAST_CHANCE, UNRELATED_CHANCE)
    return expit(odds) * (chances - least) / (FURTHER_CHANCE - LEAST_CHANCE)


def _crowding(odds: np.ndarray, scores: ArcTable) -> np.ndarray:
    """[m]: the price of a parent with very many children, at the family size that it leads to.

    In a long list the broadest term is a fair parent of everything, and would flatten the graph.
    """
    prices = np.zeros(scores.size)
    for _ in range(_SETTLING_ROUNDS):
        chances = parent_chances(odds - prices[scores.parents], scores.children, scores.size)
        families = np.bincount(scores.parents, chances, scores.size)
        prices = (prices + _CROWDING * np.log(np.maximum(families / _FULL_FAMILY, 1))) / 2
    return prices[scores.parents]


def family_evidence(odds: np.ndarray, scores: ArcTable) -> dict[str, np.ndarray]:
    """What the other likely arcs say about each one.

    `siblings`: the parent has other children. `depth`: the child has some itself, and so
    belongs near the top. `reversed`: the child is a likely parent of the parent.
    """
    parents, children, size = scores.parents, scores.children, scores.size
    chances = parent_chances(odds, children, size)
    families = np.bincount(parents, chances, size)
    return {
        "siblings": np.log1p(families[parents] - chances),
        "depth": np.log1p(families[children]),
        "reversed": chances[scores.find(children, parents)],
    }
