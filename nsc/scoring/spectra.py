"""The eigenvalues of the difference of two conceptors, without their d × d matrices."""

from collections.abc import Callable, Sequence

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
