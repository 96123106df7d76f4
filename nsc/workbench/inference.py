"""From the terms' outcomes to a profile's tables: intervals, differences and the best layers."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations

import numpy as np
import pandas as pd

from nsc.evaluation.metrics import Estimate, bootstrap
from nsc.workbench.outcomes import Outcomes

LEVEL = 0.05
_FLIPS = 999
_KEY = ["model", "layer", "system", "metric"]


class Inference:
    """All the tables come from one bootstrap over the terms, so every difference is paired.

    A curve is the outcomes of one model, system and metric, by layer.
    """

    def __init__(self, by_model: Mapping[str, Sequence[Outcomes]], seed: int) -> None:
        self._seed = seed
        self._all = [(model, one) for model, found in by_model.items() for one in found]
        self._earned = np.array([one.earned for _, one in self._all], float)
        self._possible = np.array([one.possible for _, one in self._all], float)
        self._values = self._metrics(np.ones(self._earned.shape[1]))
        self._curves: dict[tuple[str, str, str], list[int]] = {}
        for row, (model, one) in enumerate(self._all):
            self._curves.setdefault((model, one.system, one.metric), []).append(row)
        # The heuristic and the probes: those that are set against shuffled labels.
        systems = {one.system for _, one in self._all if one.shuffled is not None}
        self._studied = {key: rows for key, rows in self._curves.items() if key[1] in systems}
        self._untrained = {
            (model, one.control_of, one.metric): self._curves[model, one.system, one.metric]
            for model, one in self._all
            if one.control_of
        }
        self._pairs = list(self._compared())
        self._estimates = bootstrap(self._statistics, self._earned.shape[1], seed)

    def profile(self) -> pd.DataFrame:
        rows = [
            (*self._key(row), *self._estimate(row), one.position)
            for row, (_, one) in enumerate(self._all)
        ]
        return _table(rows, [*_KEY, *Estimate._fields, "position"])

    def terms(self, terms: Sequence[str]) -> pd.DataFrame:
        """A metric is the mean of its terms' values, by their weights."""
        rows = [
            (*self._key(row), terms[term], one.earned[term] / weight, weight)
            for row, (_, one) in enumerate(self._all)
            for term, weight in enumerate(one.possible.tolist())
            if weight
        ]
        return _table(rows, [*_KEY, "term", "value", "weight"])

    def differences(self) -> pd.DataFrame:
        """The best layer less each other, a model less its untrained weights, and two models."""
        rows = []
        for key, curve in self._studied.items():
            # The bound holds for all pairs of layers at once, and so for a layer that was chosen.
            best, bound = self._best(curve), self._estimates[f"range {key}"].high
            for row in (row for row in curve if row != best):
                gap = self._values[best] - self._values[row]
                rows.append(("layers", best, row, gap, gap - bound, gap + bound))
        for place, (kind, first, second) in enumerate(self._pairs):
            ends = self._best(first), self._best(second)
            rows.append((kind, *ends, *self._estimates[f"pair {place}"]))
        other = [f"other_{name}" for name in _KEY[:3]]
        return _table(
            [(kind, *self._key(a), *self._key(b)[:3], *rest) for kind, a, b, *rest in rows],
            ["between", *_KEY, *other, "difference", "low", "high"],
        )

    def best(self) -> pd.DataFrame:
        """Whether each curve's best layer beats shuffled labels and untrained weights."""
        rows = []
        for key, curve in self._studied.items():
            if self._all[curve[0]][1].shuffled is None:
                continue
            best, controls = self._best(curve), self._untrained.get(key)
            shuffled = np.array([self._all[row][1].shuffled for row in curve])
            p_value = p_of_best(self._values[curve], shuffled)
            if controls:
                p_value = max(p_value, self._p_over(curve, controls))
            untrained = self._values[controls].max() if controls else np.nan
            figures = shuffled.max(axis=0).mean(), untrained, p_value
            rows.append((*self._key(best), *self._estimate(best), *figures))
        columns = [*_KEY, *Estimate._fields, "shuffled", "untrained", "p_value"]
        table = _table(rows, columns)
        # Bonferroni, over the curves of one model.
        tests = table.groupby("model").p_value.transform("size")
        return table.assign(significant=table.p_value * tests <= LEVEL)

    def _p_over(self, curve: list[int], controls: list[int]) -> float:
        """A paired sign-flip test of the best layer, against the control's own best."""
        gaps = self._earned[curve] - self._earned[self._best(controls)]
        signs = np.random.default_rng(self._seed).choice([-1, 1], (gaps.shape[1], _FLIPS))
        return p_of_best(gaps.sum(axis=1), gaps @ signs)

    def _compared(self) -> Iterator[tuple[str, list[int], list[int]]]:
        """Sets of rows whose best values are compared. Each draw chooses the best anew."""
        for key, controls in self._untrained.items():
            yield "untrained", self._curves[key], controls
        for (first, one), (second, other) in combinations(self._studied.items(), 2):
            if first[1:] == second[1:]:
                yield "best layers", one, other
                if len(one) == len(other):
                    yield from (("models", [a], [b]) for a, b in zip(one, other, strict=True))

    def _statistics(self, weights: np.ndarray) -> dict[str, float]:
        values = self._metrics(weights)
        errors, listed = values - self._values, values.tolist()
        found = {str(row): value for row, value in enumerate(listed)}
        for key, curve in self._studied.items():
            found[f"range {key}"] = np.ptp(errors[curve])
        for place, (_, *sides) in enumerate(self._pairs):
            first, second = (max(listed[row] for row in side) for side in sides)
            found[f"pair {place}"] = first - second
        return found

    def _metrics(self, weights: np.ndarray) -> np.ndarray:
        return self._earned @ weights / (self._possible @ weights).clip(min=1e-12)

    def _estimate(self, row: int) -> Estimate:
        """Where all terms agree, a bootstrap has no width, so the exact binomial bound is used."""
        value, low, high = self._estimates[str(row)]
        bound = 0.025 ** (1 / max(1, int(np.count_nonzero(self._possible[row]))))
        return Estimate(value, bound if value == 1 else low, 1 - bound if value == 0 else high)

    def _best(self, rows: list[int]) -> int:
        return rows[self._values[rows].argmax()]

    def _key(self, row: int) -> tuple[str, int | None, str, str]:
        model, one = self._all[row]
        return model, one.layer, one.system, one.metric


def p_of_best(observed: np.ndarray, shuffled: np.ndarray) -> float:
    """The max-statistic permutation test, of values [layers] against [layers, shuffles].

    Each shuffle picks its own best layer, which allows for having chosen one. Layers are put on
    one scale first, by their mean and spread over all the labellings.
    """
    values = np.column_stack([observed, shuffled])
    scores = (values - values.mean(axis=1, keepdims=True)) / (values.std(axis=1)[:, None] + 1e-9)
    return float(np.mean(scores.max(axis=0) >= scores[observed.argmax(), 0] - 1e-6))


def _table(rows: Sequence[tuple], columns: list[str]) -> pd.DataFrame:
    layers = {name: "Int64" for name in columns if name.endswith("layer")}
    return pd.DataFrame(rows, columns=columns).astype(layers)
