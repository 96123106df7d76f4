"""Graded Löwner orders: one number from the spectrum of parent − child."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Differences:
    """The spectra of m differences, in a space of `width` dimensions."""

    eigenvalues: np.ndarray  # [m, k]; those left out are zero
    ranks: np.ndarray  # [m], the larger rank of the two conceptors
    child_norms: np.ndarray  # [m], Frobenius
    width: int


Measure = Callable[[Differences], np.ndarray]


def median(differences: Differences) -> np.ndarray:
    leading = _leading(differences)
    counts = np.count_nonzero(~np.isnan(leading), axis=1)
    ordered, rows = np.sort(leading, axis=1), np.arange(len(leading))
    return np.nan_to_num((ordered[rows, (counts - 1) // 2] + ordered[rows, counts // 2]) / 2)


def sign_ratio(differences: Differences) -> np.ndarray:
    signs = np.sign(np.nan_to_num(_leading(differences)))
    return _ratio(signs.sum(axis=1), np.abs(signs).sum(axis=1))


def k_ba(differences: Differences) -> np.ndarray:
    """Lewis's Σλ / Σ|λ|: 1 when the parent contains the child, −1 for the reverse."""
    return _ratio(differences.eigenvalues.sum(axis=1), np.abs(differences.eigenvalues).sum(axis=1))


def k_e(differences: Differences) -> np.ndarray:
    """Lewis's 1 − ‖E‖ / ‖child‖, where E is the part of the child that the parent lacks."""
    lacking = np.linalg.norm(np.minimum(differences.eigenvalues, 0), axis=1)
    return 1 - _ratio(lacking, differences.child_norms)


MEASURES = {"median": median, "sign_ratio": sign_ratio, "k_ba": k_ba, "k_e": k_e}


def _leading(differences: Differences) -> np.ndarray:
    """The eigenvalues that count, with NaN for the rest.

    At full rank they all do. Below it, most are zero and the rest split evenly by sign, so only
    the largest count: as many as one cloud's rank, and an odd number, so that signs cannot tie.
    """
    eigenvalues = differences.eigenvalues
    by_size = np.take_along_axis(eigenvalues, np.argsort(-np.abs(eigenvalues), axis=1), axis=1)
    counts = np.minimum(differences.ranks, np.count_nonzero(eigenvalues, axis=1))
    counts = np.where(differences.ranks >= differences.width, differences.width, (counts - 1) | 1)
    return np.where(np.arange(by_size.shape[1]) < counts[:, None], by_size, np.nan)


def _ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    return np.divide(top, bottom, out=np.zeros(len(top)), where=bottom > 0)
