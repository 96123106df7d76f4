"""A cloud's first and second moments, accumulated a batch at a time."""

from dataclasses import dataclass

import numpy as np

from nsc.errors import require_choice
from nsc.options.heuristic import CORRELATIONS


@dataclass(frozen=True)
class Moments:
    """A cloud's size, mean and scatter.

    The scatter about the mean is kept as `root.T @ root`. The root has at most d rows, and no
    more than the cloud has states, so a small cloud stays low-rank and a large one stays bounded.
    """

    count: int
    mean: np.ndarray  # [d]
    root: np.ndarray  # [rows, d]

    @classmethod
    def of(cls, states: np.ndarray) -> "Moments":
        states = np.asarray(states, dtype=np.float64)
        mean = states.mean(axis=0)
        return cls(len(states), mean, _compress(states - mean))

    def merge(self, other: "Moments") -> "Moments":
        count = self.count + other.count
        gap = other.mean - self.mean
        between = np.sqrt(self.count * other.count / count) * gap
        root = _compress(np.vstack([self.root, other.root, between]))
        return Moments(count, self.mean + gap * other.count / count, root)

    def update(self, states: np.ndarray) -> "Moments":
        return self.merge(Moments.of(states))

    @property
    def deviation(self) -> np.ndarray:
        """[d]: each dimension's standard deviation."""
        return np.linalg.norm(self.root / np.sqrt(self.count), axis=0)

    def factor(self, correlation: str) -> np.ndarray:
        """A matrix F with R = F.T @ F."""
        require_choice("correlation", correlation, CORRELATIONS)
        spread = self.root / np.sqrt(self.count)
        if correlation == "centered":
            return spread
        if correlation == "uncentered":
            return np.vstack([spread, self.mean])
        deviation = self.deviation
        # Scaling would blow a constant dimension's rounding error up to unit variance.
        varies = deviation > 1e-12 * np.abs(self.mean)
        return np.divide(spread, deviation, out=np.zeros_like(spread), where=varies)


def _compress(root: np.ndarray) -> np.ndarray:
    return np.asarray(np.linalg.qr(root, mode="r")) if len(root) > root.shape[1] else root
