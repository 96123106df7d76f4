"""Heuristics that compare two conceptors: how each kind is applied to many pairs."""

from collections.abc import Callable, Sequence

import numpy as np

from nsc.conceptor import Conceptor
from nsc.errors import NSCError
from nsc.scoring.arc_table import Scoring
from nsc.scoring.measures import Differences, Measure
from nsc.scoring.spectra import difference_spectra

Comparison = Callable[[Sequence[Conceptor], Sequence[Conceptor]], np.ndarray]
"""[2, m]: the score of each first over its second, then of each second over its first."""

UserHeuristic = Callable[[Conceptor, Conceptor], float]
"""A user's own heuristic: (parent, child) to a score."""


def mean(firsts: Sequence[Conceptor], seconds: Sequence[Conceptor]) -> np.ndarray:
    """The mean eigenvalue of a difference is the difference of the quotas."""
    gaps = np.array([a.quota - b.quota for a, b in zip(firsts, seconds, strict=True)])
    return np.stack([gaps, -gaps])


def by_spectrum(measure: Measure, scoring: Scoring) -> Comparison:
    def compare(firsts: Sequence[Conceptor], seconds: Sequence[Conceptor]) -> np.ndarray:
        spectra = difference_spectra(firsts, seconds, scoring.eigenvalues)
        ranks = np.array([[len(c.values) for c in side] for side in (firsts, seconds)]).max(axis=0)

        def over(children: Sequence[Conceptor], eigenvalues: np.ndarray) -> np.ndarray:
            norms = np.sqrt([child.values @ child.values for child in children])
            return measure(Differences(eigenvalues, ranks, norms, firsts[0].width))

        return np.stack([over(seconds, spectra), over(firsts, -spectra)])

    return compare


def by_function(function: UserHeuristic) -> Comparison:
    def compare(firsts: Sequence[Conceptor], seconds: Sequence[Conceptor]) -> np.ndarray:
        pairs = zip(firsts, seconds, strict=True)
        values = np.array([(float(function(a, b)), float(function(b, a))) for a, b in pairs]).T
        if not np.isfinite(values).all():
            raise NSCError("The heuristic returned NaN or infinity; make it return a finite score.")
        return values

    return compare
