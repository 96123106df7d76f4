"""Scores of ordered pairs of terms, and what a heuristic must provide."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

LEAST_RELATEDNESS = 0.35
"""Below this factor two terms count as unrelated."""


@dataclass(frozen=True, kw_only=True)
class Scoring:
    """What every heuristic is told.

    Attributes:
        correlation: may be `auto`.
        balance: whether two sampled clouds are cut to one size before they are compared.
        frames_as_fallback: whether frames stand in only for the terms that the corpus lacks.
        lifted: whether a kernel has put frame clouds and corpus clouds in different spaces.
        eigenvalues: solves a batch of symmetric matrices, on the CPU or a GPU.
    """

    aperture: float = 1.0
    correlation: str = "auto"
    balance: bool = True
    frames_as_fallback: bool = False
    lifted: bool = False
    seed: int = 0
    eigenvalues: Callable[[np.ndarray], np.ndarray] = np.linalg.eigvalsh


@dataclass(frozen=True)
class PairScores:
    """One value a pair, high when the first term is the broader, and the evidence behind it."""

    values: np.ndarray  # [m]
    parts: dict[str, np.ndarray] = field(default_factory=dict)
    clues: np.ndarray | None = None  # [m, k], which a calibrated heuristic's `gains` reads


Scorer = Callable[[np.ndarray, np.ndarray], PairScores]
"""Scores (parents [m], children [m]), given as term indices, whatever the other pairs are."""


@dataclass(frozen=True)
class ArcTable:
    """The m candidate arcs over `size` terms. With (i, j), the list always holds (j, i).

    Attributes:
        heuristic: its name, or `custom`.
        order: the heuristic's value.
        relatedness: the symmetric factor in [0, 1]; None when it is switched off.
        parts: named parts of the evidence, whose sum gives `order`.
        gains: each arc's worth to the hierarchy objective, from a heuristic that is calibrated
            to give it. Otherwise the objective derives it from the scores.
    """

    size: int
    parents: np.ndarray  # [m]
    children: np.ndarray  # [m]
    heuristic: str
    order: np.ndarray  # [m]
    relatedness: np.ndarray | None = None  # [m]
    parts: dict[str, np.ndarray] = field(default_factory=dict)
    gains: np.ndarray | None = None  # [m]

    @property
    def values(self) -> np.ndarray:
        return self.order if self.relatedness is None else self.order * self.relatedness

    def dense(self) -> np.ndarray:
        """[n, n], with 0 on the diagonal and -inf off the shortlist."""
        matrix = np.full((self.size, self.size), -np.inf)
        np.fill_diagonal(matrix, 0.0)
        matrix[self.parents, self.children] = self.values
        return matrix

    def find(self, parents: np.ndarray, children: np.ndarray) -> np.ndarray:
        """The position of each pair in the list, or -1 off the shortlist."""
        keys = self.parents.astype(np.int64) * self.size + self.children
        wanted = np.asarray(parents, dtype=np.int64) * self.size + np.asarray(children, np.int64)
        ranks = np.argsort(keys)
        found = ranks[np.searchsorted(keys, wanted, sorter=ranks).clip(max=len(keys) - 1)]
        return np.where(keys[found] == wanted, found, -1)
