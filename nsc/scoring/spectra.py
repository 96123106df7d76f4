"""The spectrum of parent − child without its d × d matrix, and the measures that grade it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from nsc.conceptor import Conceptor

ZERO = 1e-5
"""An eigenvalue this small beside the largest of the two conceptors' is rounding error."""

# Keeps the Cholesky factor defined when two conceptors share a direction.
_JITTER = 1e-12


def difference_spectra(
    firsts: Sequence[Conceptor],
    seconds: Sequence[Conceptor],
    eigenvalues: Callable[[np.ndarray], np.ndarray] = np.linalg.eigvalsh,
) -> np.ndarray:
    """[m, k]: for each pair the non-zero eigenvalues of first − second, padded with zeros."""
    rank = max(1, *(len(conceptor.values) for conceptor in (*firsts, *seconds)))
    if 2 * rank >= firsts[0].width:
        differences = np.stack([a.matrix - b.matrix for a, b in zip(firsts, seconds, strict=True)])
    else:
        differences = _in_joint_span(firsts, seconds, rank)
    spectra = eigenvalues(differences)
    largest = [
        max(a.values.max(initial=0), b.values.max(initial=0))
        for a, b in zip(firsts, seconds, strict=True)
    ]
    return np.where(np.abs(spectra) > ZERO * np.array(largest)[:, None], spectra, 0.0)


def difference_spectrum(first: Conceptor, second: Conceptor) -> np.ndarray:
    """The non-zero eigenvalues of first − second, in ascending order."""
    spectrum = difference_spectra([first], [second])[0]
    return spectrum[spectrum != 0]


def _in_joint_span(
    firsts: Sequence[Conceptor], seconds: Sequence[Conceptor], rank: int
) -> np.ndarray:
    """The differences in a basis that starts with the first's eigenvectors: [m, 2r, 2r]."""
    overlap = np.zeros((len(firsts), rank, rank))
    values = np.zeros((2, len(firsts), rank))
    for pair, (a, b) in enumerate(zip(firsts, seconds, strict=True)):
        overlap[pair, : len(a.values), : len(b.values)] = a.basis.T @ b.basis
        values[0, pair, : len(a.values)], values[1, pair, : len(b.values)] = a.values, b.values
    outside = np.linalg.cholesky((1 + _JITTER) * np.eye(rank) - overlap.mT @ overlap).mT
    second = np.concatenate([overlap, outside], axis=1)
    differences = -(second * values[1, :, None, :]) @ second.mT
    differences[:, np.arange(rank), np.arange(rank)] += values[0]
    return differences


@dataclass(frozen=True)
class Differences:
    """The spectra of m differences, in a space of `width` dimensions."""

    eigenvalues: np.ndarray  # [m, k]; those left out are zero
    ranks: np.ndarray  # [m], the larger rank of the two conceptors
    child_norms: np.ndarray  # [m], Frobenius
    width: int
    plain: bool = False  # whether every non-zero eigenvalue counts, as for member clouds


Measure = Callable[[Differences], np.ndarray]


def median(differences: Differences) -> np.ndarray:
    leading = counted(differences)
    counts = np.count_nonzero(~np.isnan(leading), axis=1)
    ordered, rows = np.sort(leading, axis=1), np.arange(len(leading))
    return np.nan_to_num((ordered[rows, (counts - 1) // 2] + ordered[rows, counts // 2]) / 2)


def sign_ratio(differences: Differences) -> np.ndarray:
    signs = np.sign(np.nan_to_num(counted(differences)))
    return _ratio(signs.sum(axis=1), np.abs(signs).sum(axis=1))


def k_ba(differences: Differences) -> np.ndarray:
    """Lewis's Σλ / Σ|λ|: 1 when the parent contains the child, −1 for the reverse."""
    return _ratio(differences.eigenvalues.sum(axis=1), np.abs(differences.eigenvalues).sum(axis=1))


def k_e(differences: Differences) -> np.ndarray:
    """Lewis's 1 − ‖E‖ / ‖child‖, where E is the part of the child that the parent lacks."""
    lacking = np.linalg.norm(np.minimum(differences.eigenvalues, 0), axis=1)
    return 1 - _ratio(lacking, differences.child_norms)


MEASURES = {"median": median, "sign_ratio": sign_ratio, "k_ba": k_ba, "k_e": k_e}


def counted(differences: Differences) -> np.ndarray:
    """The eigenvalues that count, the largest in size first, with NaN for the rest.

    For member clouds they are the non-zero ones. For samples of one size, at full rank they all
    count. Below it, most are zero and the rest split evenly by sign, so only
    the largest count: as many as one cloud's rank, and an odd number, so that signs cannot tie.
    """
    eigenvalues = differences.eigenvalues
    by_size = np.take_along_axis(eigenvalues, np.argsort(-np.abs(eigenvalues), axis=1), axis=1)
    if differences.plain:
        return np.where(by_size != 0, by_size, np.nan)
    counts = np.minimum(differences.ranks, np.count_nonzero(eigenvalues, axis=1))
    counts = np.where(differences.ranks >= differences.width, differences.width, (counts - 1) | 1)
    return np.where(np.arange(by_size.shape[1]) < counts[:, None], by_size, np.nan)


def _ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    return np.divide(top, bottom, out=np.zeros(len(top)), where=bottom > 0)
