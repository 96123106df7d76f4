"""A system's answers to a benchmark, and their metrics under any weighting of the units."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from nsc.evaluation.benchmark import PairBenchmark, Tree, TreeBenchmark
from nsc.evaluation.calibration import calibration_metrics
from nsc.evaluation.ranking import average_precision, levels, spearman
from nsc.graph.metrics import (
    TALLIES,
    Arc,
    child_tallies,
    graph_metrics,
    judge_arcs,
    tally_metrics,
)


@dataclass(frozen=True)
class PairOutcome:
    """Each pair's score, and its reverse's. A pair without a score has -inf."""

    benchmark: PairBenchmark
    forward: np.ndarray  # [m]
    backward: np.ndarray  # [m]

    header: ClassVar = ("parent", "child", "gold", "score", "reverse_score")

    def metrics(self, weights: np.ndarray) -> dict[str, float]:
        weights = weights[self.benchmark.pair_units]
        if self.benchmark.graded:
            return {"spearman": spearman(self._levels, self._grade_levels, weights)}
        true = self._grades
        return {
            "average_precision": average_precision(self._levels, true, weights),
            "direction_accuracy": _mean(self.forward > self.backward, weights * true),
        }

    def rows(self) -> Iterator[Sequence[object]]:
        for pair, *scores in zip(self.benchmark.pairs, self.forward, self.backward, strict=True):
            yield pair.parent, pair.child, pair.grade, *map(float, scores)

    @cached_property
    def _grades(self) -> np.ndarray:
        return np.array([pair.grade for pair in self.benchmark.pairs])

    @cached_property
    def _levels(self) -> np.ndarray:
        return levels(self.forward)

    @cached_property
    def _grade_levels(self) -> np.ndarray:
        return levels(self._grades)


@dataclass(frozen=True)
class Drawing:
    """The arcs drawn over one tree's terms, and the gold arcs that outscore their reverse."""

    tree: Tree
    arcs: dict[Arc, float]
    directed: frozenset[Arc]
    probabilities: dict[Arc, float] | None = None


@dataclass(frozen=True)
class TreeOutcome:
    """Graph metrics are averaged over trees, and direction over all their arcs."""

    benchmark: TreeBenchmark
    drawings: tuple[Drawing, ...]

    @property
    def header(self) -> tuple[str, ...]:
        return ("tree", "parent", "child", "score", "verdict", "probability")[
            : 5 + self._calibrated
        ]

    def metrics(self, weights: np.ndarray) -> dict[str, float]:
        if len(self.drawings) > 1:
            graph = {name: _mean(values, weights) for name, values in self._by_tree.items()}
        else:
            graph = tally_metrics(dict(zip(TALLIES, weights @ self._by_child, strict=True)))
        units, right = self._directions
        graph["direction_accuracy"] = _mean(right, weights[units])
        if self._calibrated:
            units, stated, right = self._claims
            graph |= calibration_metrics(stated, right, weights[units.astype(int)])
        return graph

    def rows(self) -> Iterator[Sequence[object]]:
        for drawing in self.drawings:
            for arc, verdict in judge_arcs(drawing.arcs, drawing.tree.gold).items():
                row = drawing.tree.name, *arc, drawing.arcs.get(arc, ""), verdict
                yield (*row, (drawing.probabilities or {}).get(arc, ""))[: len(self.header)]

    @cached_property
    def _calibrated(self) -> bool:
        return any(drawing.probabilities for drawing in self.drawings)

    @cached_property
    def _claims(self) -> np.ndarray:
        """[3, k]: each drawn arc's unit, its probability, and whether it is right."""
        claims = []
        for number, drawing in enumerate(self.drawings):
            place, true = (
                {t: i for i, t in enumerate(drawing.tree.terms)},
                set(drawing.tree.gold.arcs),
            )
            for arc, stated in (drawing.probabilities or {}).items():
                unit = number if len(self.drawings) > 1 else place[arc[1]]
                claims.append((unit, stated, arc in true))
        return np.array(claims).T

    @cached_property
    def _by_tree(self) -> dict[str, np.ndarray]:
        trees = [graph_metrics(drawing.arcs, drawing.tree.gold) for drawing in self.drawings]
        return {name: np.array([tree[name] for tree in trees]) for name in trees[0]}

    @cached_property
    def _by_child(self) -> np.ndarray:
        (drawing,) = self.drawings
        tallies = child_tallies(drawing.arcs, drawing.tree.gold)
        children = [tallies.get(term, Counter()) for term in drawing.tree.terms]
        return np.array([[child[kind] for kind in TALLIES] for child in children])

    @cached_property
    def _directions(self) -> tuple[np.ndarray, np.ndarray]:
        """Each gold arc's unit, and whether its direction is right."""
        units, right = [], []
        for number, drawing in enumerate(self.drawings):
            place = {term: i for i, term in enumerate(drawing.tree.terms)}
            for arc in drawing.tree.gold.arcs:
                units.append(number if len(self.drawings) > 1 else place[arc[1]])
                right.append(arc in drawing.directed)
        return np.array(units), np.array(right)


Outcome = PairOutcome | TreeOutcome


def _mean(values: np.ndarray, weights: np.ndarray) -> float:
    return float(np.average(values, weights=weights)) if weights.any() else 0.0
