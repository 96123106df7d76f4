"""Metrics of scores and probabilities, and their intervals. Graphs have `graph_metrics`.

Every metric takes a weight for each item, so that a bootstrap or a holdout only changes weights.
"""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

_DRAWS = 1000
_CALIBRATION_BINS = 5


class Estimate(NamedTuple):
    """A metric, and the ends of its 95% interval."""

    value: float
    low: float
    high: float


def bootstrap(
    metrics: Callable[[np.ndarray], Mapping[str, float]], units: int, seed: int
) -> dict[str, Estimate]:
    """Percentile intervals for metrics that are a function of the units' weights."""
    rng = np.random.default_rng(seed)
    draws = [
        metrics(np.bincount(rng.integers(units, size=units), minlength=units))
        for _ in range(_DRAWS)
    ]
    return {
        name: Estimate(value, *np.percentile([d[name] for d in draws], [2.5, 97.5]).tolist())
        for name, value in metrics(np.ones(units)).items()
    }


def mean(values: np.ndarray, weights: np.ndarray) -> float:
    """The weighted mean, or 0 of nothing."""
    return float(values @ weights / weights.sum()) if weights.any() else 0.0


def levels(scores: np.ndarray) -> np.ndarray:
    """0 for the highest score, 1 for the next, and so on. A missing score (NaN) ranks last."""
    known = np.where(np.isnan(scores), -np.inf, scores)
    return np.unique_inverse(-known).inverse_indices


def average_precision(level: np.ndarray, true: np.ndarray, weights: np.ndarray) -> float:
    """Average precision. Tied items are retrieved together, so a file's order earns nothing."""
    found = np.bincount(level, weights * true)
    gains = found > 0
    retrieved = np.bincount(level, weights).cumsum()
    return mean(found.cumsum()[gains] / retrieved[gains], found[gains])


def spearman(level: np.ndarray, other: np.ndarray, weights: np.ndarray) -> float:
    """The correlation of mid-ranks; 0 when either side is constant."""

    def centred_ranks(side: np.ndarray) -> np.ndarray:
        sizes = np.bincount(side, weights)
        return (sizes.cumsum() - sizes / 2 - sizes.sum() / 2)[side]

    x, y = centred_ranks(level), centred_ranks(other)
    spread = np.sqrt(np.sum(weights * x * x) * np.sum(weights * y * y))
    return float(np.sum(weights * x * y) / spread) if spread else 0.0


def calibration_metrics(
    stated: np.ndarray, right: np.ndarray, weights: np.ndarray | None = None
) -> dict[str, float]:
    """The calibration error over bins of equal count, and the precision of the surest quarter."""
    order = np.argsort(stated, kind="stable")
    order = order if weights is None else np.repeat(order, weights[order].astype(int))
    if not len(order):
        return {"calibration_error": 0.0, "surest_precision": 0.0}
    gaps = [abs((stated - right)[some].sum()) for some in np.array_split(order, _CALIBRATION_BINS)]
    return {
        "calibration_error": float(sum(gaps) / len(order)),
        "surest_precision": float(right[order[3 * len(order) // 4 :]].mean()),
    }
