"""From the odds of single arcs to each arc's chance, given the rest of the list."""

import numpy as np
from scipy import sparse
from scipy.special import expit

from nsc.order.scores import Scores

LEAST_CHANCE = 0.1
"""An arc is worth drawing from this chance on."""

FURTHER_CHANCE = 0.4
"""From this chance on it is worth drawing beside another parent, if it is sure in itself too."""

FAMILY_WEIGHTS = {"children": 0.0, "siblings": 0.0, "skipped": 0.0, "reversed": 0.0}

# Dropping chances below this keeps the products sparse on a long list.
_NEGLIGIBLE = 0.02


def parent_chances(odds: np.ndarray, children: np.ndarray, size: int) -> np.ndarray:
    """[m]: a softmax over each child's candidate parents, and over having none, at log-odds 0."""
    weights = np.exp(odds.astype(float).clip(max=50))
    return weights / (1 + np.bincount(children, weights, size))[children]


def gains_of(odds: np.ndarray, children: np.ndarray, size: int) -> np.ndarray:
    """[m]: above 0 for an arc worth drawing, and above 1 if worth drawing as a further parent."""
    chances = parent_chances(odds, children, size)
    return expit(odds) * (chances - LEAST_CHANCE) / (FURTHER_CHANCE - LEAST_CHANCE)


def with_family(odds: np.ndarray, scores: Scores) -> np.ndarray:
    """The log-odds of each candidate arc, revised by its sibling and depth evidence."""
    evidence = family_evidence(odds, scores)
    return odds + sum(weight * evidence[name] for name, weight in FAMILY_WEIGHTS.items())


def family_evidence(odds: np.ndarray, scores: Scores) -> dict[str, np.ndarray]:
    """What the other likely arcs say about each one.

    `children`: the parent has others. `siblings`: those are related to this child. `skipped`: a
    third term lies between the two. `reversed`: the child is a likely parent of the parent.
    """
    parents, children, size = scores.parents, scores.children, scores.size
    chances = parent_chances(odds, children, size)
    arcs = as_matrix(chances, parents, children, size)
    others = np.bincount(parents, chances, size)[parents] - chances
    related = np.full(len(odds), 0.5) if scores.relatedness is None else scores.relatedness
    kin = (arcs @ as_matrix(related, parents, children, size))[parents, children]
    return {
        "children": np.log1p(others),
        "siblings": np.log1p(kin),
        "skipped": np.sqrt((arcs @ arcs)[parents, children]),
        "reversed": arcs[children, parents],
    }


def as_matrix(
    values: np.ndarray, parents: np.ndarray, children: np.ndarray, size: int
) -> sparse.csr_array:
    kept = values > _NEGLIGIBLE
    return sparse.csr_array((values[kept], (parents[kept], children[kept])), (size, size))
