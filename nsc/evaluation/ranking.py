"""Metrics of a ranking, with weighted items.

A bootstrap only changes the weights, so scores are sorted once, into levels of tied scores.
"""

import numpy as np


def levels(scores: np.ndarray) -> np.ndarray:
    """0 for the highest score, 1 for the next, and so on. A missing score (NaN) ranks last."""
    known = np.where(np.isnan(scores), -np.inf, scores)
    return np.unique_inverse(-known).inverse_indices


def average_precision(level: np.ndarray, true: np.ndarray, weights: np.ndarray) -> float:
    """Tied items are retrieved together, so their order in a file earns nothing."""
    found = np.bincount(level, weights * true)
    if not found.any():
        return 0.0
    retrieved = np.bincount(level, weights).cumsum()
    gains = found > 0
    return float(np.average(found.cumsum()[gains] / retrieved[gains], weights=found[gains]))


def spearman(level: np.ndarray, other: np.ndarray, weights: np.ndarray) -> float:
    """The correlation of mid-ranks; 0 when either side is constant."""

    def centred_ranks(side: np.ndarray) -> np.ndarray:
        sizes = np.bincount(side, weights)
        return (sizes.cumsum() - sizes / 2 - sizes.sum() / 2)[side]

    x, y = centred_ranks(level), centred_ranks(other)
    spread = np.sqrt(np.sum(weights * x * x) * np.sum(weights * y * y))
    return float(np.sum(weights * x * y) / spread) if spread else 0.0
