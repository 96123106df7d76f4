"""How much of the variation in score each setting explains, where the trials can tell.

Settings enter a linear model one at a time, the most significant first. A setting enters only if
it beats the best of all settings on shuffled scores, so that few trials give no answer, and not a
wrong one. Effects that need two settings at once stay unexplained.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from scipy import linalg, stats

_SHUFFLES = 1000
_FALSE_ALARMS = 0.05


def explained_shares(
    params: Sequence[Mapping[str, Any]], scores: Sequence[float]
) -> dict[str, float]:
    """Each clear setting's gain in adjusted R², in the order that they entered."""
    rng = np.random.default_rng(0)
    left = np.array(scores) - np.mean(scores)
    total, free = left @ left, len(left) - 1
    columns = {key: _columns([trial[key] for trial in params]) for key in params[0]}
    shares: dict[str, float] = {}
    while np.ptp(scores) and left @ left > 1e-12 * total:
        bases = {key: _basis(design) for key, design in columns.items()}
        bases = {key: basis for key, basis in bases.items() if 0 < basis.shape[1] < free}
        if not bases:
            break
        rows = np.vstack([left, rng.permuted(np.tile(left, (_SHUFFLES, 1)), axis=1)])
        chances = np.array([_chance(rows, basis, free) for basis in bases.values()])
        least = chances.min(axis=0)
        if np.mean(least <= least[0] * (1 + 1e-9)) > _FALSE_ALARMS:
            break
        key = list(bases)[chances[:, 0].argmin()]
        basis = bases[key]
        left, free = left - basis @ (basis.T @ left), free - basis.shape[1]
        adjusted = 1 - (left @ left / free) / (total / (len(left) - 1))
        shares[key] = float(adjusted - sum(shares.values()))
        columns = {k: c - basis @ (basis.T @ c) for k, c in columns.items() if k != key}
    return shares


def _columns(values: list[Any]) -> np.ndarray:
    """[trials, k], centred: a parabola in a number's rank, or one column a choice."""
    if all(type(value) in (int, float) for value in values):
        rank = stats.rankdata(values) / len(values)
        design = np.column_stack([rank, rank**2])
    else:
        design = np.array(
            [[value == choice for choice in dict.fromkeys(values)] for value in values]
        )
    return design - design.mean(axis=0)


def _basis(design: np.ndarray) -> np.ndarray:
    directions, sizes, _ = linalg.svd(design, full_matrices=False)
    return directions[:, sizes > 1e-8]


def _chance(rows: np.ndarray, basis: np.ndarray, free: int) -> np.ndarray:
    """For each row of scores, the F-test's probability of so good a fit by chance."""
    fit = ((rows @ basis) ** 2).sum(axis=1) / (rows**2).sum(axis=1)
    size = basis.shape[1]
    return stats.beta.sf(fit.clip(max=1), size / 2, (free - size) / 2)
