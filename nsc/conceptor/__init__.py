"""Conceptors, their algebra, and their place in a model."""

from nsc.conceptor.algebra import Conceptor, Conceptors, from_moments
from nsc.conceptor.moments import Moments
from nsc.options.heuristic import CORRELATIONS

__all__ = ["CORRELATIONS", "Conceptor", "Conceptors", "Moments", "from_moments"]
