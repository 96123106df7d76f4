"""Conceptors: soft projections onto the space that a cloud fills, and their algebra."""

import warnings
from dataclasses import KW_ONLY, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from nsc.conceptor.moments import Moments
from nsc.conceptor.serialization import SINGLE, write_conceptors
from nsc.conceptor.space import Space, common_space
from nsc.errors import NSCError, require_integer, require_number

_ZERO = 1e-12
_CLOUDS_AT_ONCE = 512
_APERTURES_TRIED = 400


@dataclass(frozen=True, eq=False, repr=False)
class Conceptor:
    """C = R (R + aperture⁻² I)⁻¹, held as its eigenvectors and non-zero eigenvalues.

    A cloud of N < d states has at most N of them, so nothing of size d × d is stored.

    Attributes:
        space: where in a model its coordinates lie, if that is known.
        centre: the cloud's mean. A conceptor treats h and −h alike, and this tells them apart.
        aperture: None for one that was combined from others.
    """

    basis: np.ndarray  # [d, rank], orthonormal columns
    values: np.ndarray  # [rank], in (0, 1]
    _: KW_ONLY
    space: Space | None = None
    centre: np.ndarray | None = None  # [d]
    aperture: float | None = None

    @classmethod
    def fit(
        cls, states: ArrayLike, *, aperture: float | str = 1.0, correlation: str = "uncentered"
    ) -> "Conceptor":
        """The conceptor of states [N, d], with `pearson`, `centered` or `uncentered` R.

        `aperture="auto"` takes the one at which the conceptor is most sensitive to the data.
        """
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

    @property
    def layer(self) -> int | None:
        return self.space.layer if self.space else None

    @property
    def origin(self) -> np.ndarray | None:
        """[d]: the model's state that is 0 here."""
        return self.space.origin if self.space else None

    @property
    def scale(self) -> np.ndarray | None:
        """[d]: a point x here is the model's state `origin + scale * x`."""
        return self.space.scale if self.space else None

    def apply(self, points: np.ndarray) -> np.ndarray:
        """C x, for points [..., d]."""
        return (points @ self.basis * self.values) @ self.basis.T

    def adapted(self, factor: float) -> "Conceptor":
        """The conceptor of the same cloud, at `factor` times the aperture."""
        require_number("factor", factor, positive=True)
        values = self.values / (self.values + (1 - self.values) / factor**2)
        return replace(self, values=values, aperture=self.aperture and self.aperture * factor)

    def similarity(self, other: "Conceptor") -> float:
        """The cosine of the two matrices: 1 for the same, and 0 where no direction is shared."""
        self._require_width(other)
        sizes = np.linalg.norm(self.values) * np.linalg.norm(other.values)
        overlap = self.values @ np.square(self.basis.T @ other.basis) @ other.values
        return float(overlap / sizes) if sizes else 0.0

    def shared(self, other: "Conceptor") -> "Conceptor":
        """A graded AND: (√A B √A + √B A √B) / 2, so directions count by how closely they agree."""
        self._require_width(other)
        overlap = (self.basis * self.values**0.5).T @ (other.basis * other.values**0.5)
        root = np.hstack([self.basis @ overlap, other.basis @ overlap.T]) / 2**0.5
        return self._with(other, _of_root(root))

    def without(self, other: "Conceptor") -> "Conceptor":
        """This but not the other: √(I − B) A √(I − B). With `shared`, it makes up A's quota."""
        self._require_width(other)
        damping = Conceptor(other.basis, 1 - np.sqrt((1 - other.values).clip(min=0)))
        root = (self.basis * self.values**0.5).T
        found = self._with(other, _of_root((root - damping.apply(root)).T))
        centre = None if self.centre is None else self.centre - other.apply(self.centre)
        return replace(found, centre=centre)

    def words(self, count: int = 10) -> list[str]:
        """The words of the model's vocabulary that the conceptor stands for, the surest first."""
        require_integer("count", count, least=1)
        if self.space is None:
            raise NSCError(
                "This conceptor has no one place in a text model, so it cannot be read in words; "
                "use those of one encoder's frame clouds or concepts, at one layer."
            )
        if not len(self.values):
            return []
        if self.centre is None:
            return self.space.words((self.basis * self.values**0.5).T, count, signed=False)
        return self.space.words(self.apply(self.centre)[None], count, signed=True)

    def save(self, path: str | Path) -> None:
        """Write a safetensors file, which `nsc.load_conceptor` reads back."""
        write_conceptors({SINGLE: self}, path)

    def __repr__(self) -> str:
        facts = [f"rank {len(self.values)} of {self.width}", f"quota {self.quota:.3g}"]
        facts += [f"aperture {self.aperture:.3g}"] if self.aperture else []
        facts += [f"layer {self.layer} of {self.space.name}"] if self.space else []
        return f"<nsc.Conceptor: {', '.join(facts)}>"

    def __invert__(self) -> "Conceptor":
        complete = np.linalg.qr(self.basis, mode="complete").Q
        rest = complete[:, len(self.values) :]
        values = np.concatenate([1 - self.values, np.ones(rest.shape[1])])
        return replace(_trimmed(np.hstack([self.basis, rest]), values), space=self.space)

    def __and__(self, other: "Conceptor") -> "Conceptor":
        """(A⁻¹ + B⁻¹ − I)⁻¹, in the limit: only directions in both ranges survive."""
        found = self._meet(other)
        if not len(found.values):
            warnings.warn(
                "a & b is empty, as the two have no direction exactly in common, which is usual "
                "for small clouds; use a.shared(b) for a graded AND.",
                stacklevel=2,
            )
        return self._with(other, found)

    def __or__(self, other: "Conceptor") -> "Conceptor":
        return self._with(other, ~(~self)._meet(~other))

    def _meet(self, other: "Conceptor") -> "Conceptor":
        self._require_width(other)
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

    def _require_width(self, other: "Conceptor") -> None:
        if not isinstance(other, Conceptor):
            raise NSCError(f"A conceptor does not combine with {other!r}; give one conceptor.")
        if other.width != self.width:
            raise NSCError(f"Conceptors of widths {self.width} and {other.width} do not combine.")

    def _with(self, other: "Conceptor", combined: "Conceptor") -> "Conceptor":
        centres = [one.centre for one in (self, other) if one.centre is not None]
        centre = np.mean(centres, axis=0) if centres else None
        return replace(combined, space=common_space(self.space, other.space), centre=centre)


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


def from_moments(
    moments: Moments, aperture: float | str, correlation: str, space: Space | None = None
) -> Conceptor:
    """`space` is that of the states. The conceptor's own has the correlation's centring too."""
    factor = moments.factor(correlation)
    chosen: Any = best_aperture(factor) if aperture == "auto" else aperture
    found = replace(Conceptors(factor[None], chosen)[0], aperture=float(chosen))
    if correlation == "uncentered":
        return replace(found, space=space, centre=moments.mean)
    unit = moments.deviation if correlation == "pearson" else 1.0
    return replace(found, space=space and space.moved(moments.mean, unit))


def best_aperture(factor: np.ndarray) -> float:
    """Where ‖C‖² grows fastest with the log of the aperture (Jaeger 2014), for R = Fᵀ F."""
    singular = np.linalg.svd(factor, compute_uv=False)
    singular = singular[singular > singular[0] * 1e-6]
    if not len(singular):
        return 1.0
    apertures = np.geomspace(1 / singular[0], 2 / singular[-1], _APERTURES_TRIED)
    values = singular**2 / (singular**2 + apertures[:, None] ** -2)
    return float(apertures[(values**2 * (1 - values)).sum(axis=1).argmax()])


def _of_root(root: np.ndarray) -> Conceptor:
    """The conceptor `root @ root.T`."""
    basis, singular, _ = np.linalg.svd(root, full_matrices=False)
    return _trimmed(basis, np.square(singular).clip(max=1))


def _trimmed(basis: np.ndarray, values: np.ndarray) -> Conceptor:
    kept = values > _ZERO
    return Conceptor(basis[:, kept], values[kept])
