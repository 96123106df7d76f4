"""The reranker of every heuristic that brings none of its own."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np
from scipy.special import expit, logit

from nsc.scoring.arc_table import LEAST_RELATEDNESS, ArcTable
from nsc.scoring.candidates import Candidates
from nsc.scoring.family import family_parts
from nsc.scoring.readings import weighted

# The constants of this file were chosen by hand.
LEAST_CHANCE = 0.1
"""An arc is worth drawing from this softmax probability on."""

UNRELATED_CHANCE = 0.5
"""Between unrelated terms, or above a term of very many children, it takes this much."""

# From this probability on, an arc that is sure in itself is worth a further parent.
_FURTHER_CHANCE = 0.4
_FULL_FAMILY = 10
_LEAST_TO_CALIBRATE = 20
_CROWDING = 2.0
_SETTLING_ROUNDS = 8
_FULL_RELATEDNESS = 0.999
_DIRECTION_POWER = 0.2


@dataclass(frozen=True)
class LinearReranker:
    """A weighted sum of what a child's and a parent's other likely arcs say.

    Attributes:
        family: the weight of each feature of `nsc.scoring.family`; empty to read none.
        calibration: the weights of the logistic function that gives an arc's probability; empty
            for a heuristic that has none.
        crowding: whether a parent pays for a very large family. Odds that were calibrated with no
            list in mind, as a placement's are, would lose that.
    """

    family: Mapping[str, float] = field(default_factory=dict)
    calibration: Mapping[str, float] = field(default_factory=dict)
    crowding: bool = True

    kind: ClassVar[str] = "linear"

    def revise(self, table: ArcTable, candidates: Candidates) -> dict[str, np.ndarray]:
        assert table.log_odds is not None
        odds = table.log_odds.astype(float)
        parts = family_parts(odds, table, candidates, self.family) if self.family else {}
        if self.crowding:
            parts["crowding"] = -crowding(sum(parts.values(), odds), candidates)
        return parts

    def follow(self, table: ArcTable, candidates: Candidates, odds: np.ndarray) -> np.ndarray:
        return np.zeros(len(odds))

    def thresholds(self, table: ArcTable, chances: np.ndarray) -> np.ndarray:
        return thresholds(table, chances)

    def probabilities(
        self, table: ArcTable, odds: np.ndarray, chances: np.ndarray
    ) -> np.ndarray | None:
        if not self.calibration:
            return None
        return expit(
            weighted(calibration_inputs(table, odds, chances), self.calibration) + 0 * odds
        )

    def gains(
        self, table: ArcTable, odds: np.ndarray | None, chances: np.ndarray | None
    ) -> np.ndarray:
        if odds is None or chances is None:
            return _directed_gains(table)
        least = self.thresholds(table, chances)
        # A shortfall is not scaled, or the least likely arcs would cost least to draw under a root.
        gains = np.where(chances > least, expit(odds), 1) * (chances - least)
        return gains / (_FURTHER_CHANCE - LEAST_CHANCE)

    def stored(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        return {name: getattr(self, name) for name in ("family", "calibration", "crowding")}, {}


def calibration_inputs(
    table: ArcTable, odds: np.ndarray, chances: np.ndarray
) -> Mapping[str, np.ndarray]:
    """What an arc's probability is a logistic function of."""
    terms = np.full(len(odds), np.log(min(table.size, 100)))
    return table.readings | softmax_inputs(chances) | {"odds": odds, "terms": terms}


def softmax_inputs(chances: np.ndarray) -> dict[str, np.ndarray]:
    return {"level": np.ones(len(chances)), "chance": logit(chances.clip(1e-6, 0.999))}


def fit_calibration(
    inputs: Mapping[str, np.ndarray], right: np.ndarray, weights: np.ndarray | None = None
) -> dict[str, float]:
    """A logistic regression of whether arcs were right. Too few of either kind give none."""
    from sklearn.linear_model import LogisticRegression

    if min(right.sum(), (~right).sum()) < _LEAST_TO_CALIBRATE:
        return {}
    model = LogisticRegression(C=1e4, fit_intercept=False, max_iter=1000)
    model.fit(np.column_stack([*inputs.values()]), right, weights)
    return dict(zip(inputs, model.coef_[0].round(3).tolist(), strict=True))


def thresholds(
    table: ArcTable, chances: np.ndarray, floor: float = LEAST_CHANCE, caution: float = 1.0
) -> np.ndarray:
    """[m]: the softmax probability from which an arc is drawn.

    It rises with the child's own sure children, as a wrong parent gives them all wrong ancestors.
    """
    sure = np.bincount(table.parents, chances > 0.5, table.size)[table.children]
    related = True if table.relatedness is None else table.relatedness >= LEAST_RELATEDNESS
    least = floor + (UNRELATED_CHANCE - floor) * caution * sure / (sure + 1)
    return np.where(related, least, UNRELATED_CHANCE)


def crowding(odds: np.ndarray, candidates: Candidates) -> np.ndarray:
    """[m]: the price of a parent with very many children, at the family size that it leads to.

    In a long list the broadest term is a fair parent of everything, and would flatten the graph.
    """
    prices = np.zeros(candidates.size)
    # A large family that the user gave is no mistake to be priced.
    counted = 1.0 if candidates.given is None else ~candidates.given
    for _ in range(_SETTLING_ROUNDS):
        chances = candidates.chances(odds - prices[candidates.parents]) * counted
        families = np.bincount(candidates.parents, chances, candidates.size)
        prices = (prices + _CROWDING * np.log(np.maximum(families / _FULL_FAMILY, 1))) / 2
    return prices[candidates.parents]


def _directed_gains(table: ArcTable) -> np.ndarray:
    """A heuristic without log-odds gives a direction, and relatedness picks among the broader
    terms. The size of the gap counts for little, or the broadest term would take every child.
    """
    forward = np.where(table.order == -np.inf, 0.0, table.order)
    backward = forward[table.reverse]
    gaps, shared = forward - backward, forward + backward
    gains = np.ones(len(gaps))
    # A symmetric heuristic knows no direction, and leaves it to the objective.
    if gaps.any():
        gains *= np.tanh(np.abs(gaps) / (2 * np.sqrt(np.mean(gaps**2)))) ** _DIRECTION_POWER
    if shared.std() > 1e-9 * np.abs(forward).max():
        gains *= expit((shared - shared.mean()) / shared.std())
    if table.relatedness is not None:
        # In log-odds, since all the terms of one family have a factor near 1.
        odds = logit(table.relatedness.clip(1 - _FULL_RELATEDNESS, _FULL_RELATEDNESS))
        gains *= (odds - logit(LEAST_RELATEDNESS)) / np.ptp(
            logit([LEAST_RELATEDNESS, _FULL_RELATEDNESS])
        )
    return np.where(gaps > 0 if gaps.any() else forward != 0, gains, -1.0)
