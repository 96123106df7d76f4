"""Conceptors: soft projections onto the space that a cloud fills, and their algebra."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from nsc.errors import NSCError, require_choice, require_number

_ZERO = 1e-12
_CLOUDS_AT_ONCE = 512
CORRELATIONS = ("pearson", "centered", "uncentered")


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

    def factor(self, correlation: str) -> np.ndarray:
        """A matrix F with R = F.T @ F."""
        require_choice("correlation", correlation, CORRELATIONS)
        spread = self.root / np.sqrt(self.count)
        if correlation == "centered":
            return spread
        if correlation == "uncentered":
            return np.vstack([spread, self.mean])
        deviation = np.linalg.norm(spread, axis=0)
        # Scaling would blow a constant dimension's rounding error up to unit variance.
        varies = deviation > 1e-12 * np.abs(self.mean)
        return np.divide(spread, deviation, out=np.zeros_like(spread), where=varies)


def _compress(root: np.ndarray) -> np.ndarray:
    return np.asarray(np.linalg.qr(root, mode="r")) if len(root) > root.shape[1] else root


@dataclass(frozen=True, eq=False)
class Conceptor:
    """C = R (R + aperture⁻² I)⁻¹, held as its eigenvectors and non-zero eigenvalues.

    A cloud of N < d states has at most N of them, so nothing of size d × d is stored.
    """

    basis: np.ndarray  # [d, rank], orthonormal columns
    values: np.ndarray  # [rank], in (0, 1]

    @classmethod
    def fit(
        cls, states: ArrayLike, *, aperture: float = 1.0, correlation: str = "uncentered"
    ) -> "Conceptor":
        """The conceptor of states [N, d], with `pearson`, `centered` or `uncentered` R."""
        array = np.asarray(states, dtype=np.float64)
        if array.ndim != 2 or not array.size:
            raise NSCError(f"States have shape {array.shape}; give a non-empty [N, d] array.")
        if not np.isfinite(array).all():
            raise NSCError("States hold NaN or infinity; remove those rows.")
        return from_moments(Moments.of(array), aperture, correlation)

    @property
    def width(self) -> int:
        return len(self.basis)

    @property
    def matrix(self) -> np.ndarray:
        """[d, d]"""
        return (self.basis * self.values) @ self.basis.T

    @property
    def quota(self) -> float:
        """The share of the space that the cloud fills: trace / d."""
        return float(self.values.sum() / self.width)

    def __invert__(self) -> "Conceptor":
        complete = np.linalg.qr(self.basis, mode="complete").Q
        rest = complete[:, len(self.values) :]
        values = np.concatenate([1 - self.values, np.ones(rest.shape[1])])
        return _trimmed(np.hstack([self.basis, rest]), values)

    def __and__(self, other: "Conceptor") -> "Conceptor":
        """(A⁻¹ + B⁻¹ − I)⁻¹, in the limit: only directions in both ranges survive."""
        if other.width != self.width:
            raise NSCError(f"Conceptors of widths {self.width} and {other.width} do not combine.")
        # Sines of the principal angles tell shared directions apart far better than cosines.
        outside = self.basis - other.basis @ (other.basis.T @ self.basis)
        _, sines, directions = np.linalg.svd(outside, full_matrices=False)
        shared = self.basis @ directions[sines < 1e-7].T
        # The inverse is I + S.T @ S; working on S keeps tiny eigenvalues from swamping the rest.
        stacked = np.vstack(
            [np.sqrt(1 / c.values - 1)[:, None] * (c.basis.T @ shared) for c in (self, other)]
        )
        _, singular, rotation = np.linalg.svd(stacked, full_matrices=False)
        return _trimmed(shared @ rotation.T, 1 / (1 + singular**2))

    def __or__(self, other: "Conceptor") -> "Conceptor":
        return ~(~self & ~other)


class Conceptors:
    """The conceptors of n clouds of one size, from factors F [n, k, d] with R = Fᵀ F."""

    def __init__(self, factors: np.ndarray, aperture: float) -> None:
        require_number("aperture", aperture, positive=True)
        count, rows, width = factors.shape
        self.bases = np.empty((count, width, min(rows, width)), factors.dtype)
        singular = np.empty((count, min(rows, width)))
        for start in range(0, count, _CLOUDS_AT_ONCE):
            some = slice(start, start + _CLOUDS_AT_ONCE)
            # LAPACK is quicker on a tall matrix than on a wide one.
            self.bases[some], singular[some], _ = np.linalg.svd(factors[some].mT, False)
        real = singular > singular[:, :1] * max(rows, width) * np.finfo(float).eps
        self.values = real * singular**2 / (singular**2 + float(aperture) ** -2)

    def __getitem__(self, index: int) -> Conceptor:
        kept = self.values[index] > 0
        return Conceptor(self.bases[index][:, kept], self.values[index, kept])

    def passed(self, index: int, directions: np.ndarray) -> np.ndarray:
        """√(hᵀ C h) for unit directions h [m, d]: 1 inside the conceptor, and 0 outside it."""
        return np.sqrt(np.square(directions @ self.bases[index]) @ self.values[index])


def from_moments(moments: Moments, aperture: float, correlation: str) -> Conceptor:
    return Conceptors(moments.factor(correlation)[None], aperture)[0]


def _trimmed(basis: np.ndarray, values: np.ndarray) -> Conceptor:
    kept = values > _ZERO
    return Conceptor(basis[:, kept], values[kept])
