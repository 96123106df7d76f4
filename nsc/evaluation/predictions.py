"""A system's predictions on a benchmark, and their metrics under any weighting of its units."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import networkx as nx
import numpy as np

from nsc.evaluation.benchmark import PairBenchmark, PlacingBenchmark, Tree, TreeBenchmark
from nsc.evaluation.graph_metrics import TALLIES, Arc, arc_verdicts, child_tallies, tally_metrics
from nsc.evaluation.metrics import (
    Estimate,
    average_precision,
    bootstrap,
    calibration_metrics,
    levels,
    mean,
    spearman,
)
from nsc.scoring.arc_table import ArcTable


@dataclass(frozen=True)
class PairPredictions:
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
            "direction_accuracy": mean(self.forward > self.backward, weights * true),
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
class PredictedGraph:
    """The graph that a system drew over one tree's terms.

    Attributes:
        arcs: each one's score.
        directed: the gold arcs that outscore their reverse. A tie is wrong.
        given: the arcs that constraints fixed. Their children are not judged.
        table: the scores that it was solved from, if there were any.
    """

    tree: Tree
    arcs: dict[Arc, float]
    directed: frozenset[Arc]
    probabilities: dict[Arc, float] | None = None
    given: frozenset[Arc] = frozenset()
    table: ArcTable | None = None

    @cached_property
    def judged(self) -> list[Arc]:
        """The gold arcs whose child was given no parent."""
        settled = {child for _, child in self.given}
        return [arc for arc in dict.fromkeys(self.tree.gold.arcs) if arc[1] not in settled]

    @cached_property
    def tallies(self) -> np.ndarray:
        """[terms, len(TALLIES)]"""
        found = child_tallies(self.arcs, self.tree.gold, self.given)
        children = [found.get(term, Counter()) for term in self.tree.terms]
        return np.array([[child[kind] for kind in TALLIES] for child in children])


@dataclass(frozen=True)
class TreePredictions:
    """One graph a tree. Graph metrics are averaged over trees, and direction over all arcs."""

    benchmark: TreeBenchmark
    graphs: tuple[PredictedGraph, ...]

    @property
    def header(self) -> tuple[str, ...]:
        columns = ("tree", "parent", "child", "score", "verdict")
        return (*columns, "probability") if self._calibrated else columns

    def metrics(self, weights: np.ndarray) -> dict[str, float]:
        if len(self.graphs) > 1:
            found = {name: mean(values, weights) for name, values in self._by_tree.items()}
        else:
            found = tally_metrics(weights @ self.graphs[0].tallies)
        units, right = self._directions
        found["direction_accuracy"] = mean(right, weights[units])
        if self._claims.size:
            units, stated, right = self._claims
            found |= calibration_metrics(stated, right, weights[units.astype(int)])
        return found

    def rows(self) -> Iterator[Sequence[object]]:
        for graph in self.graphs:
            for arc, verdict in arc_verdicts(graph.arcs, graph.tree.gold).items():
                row = graph.tree.name, *arc, graph.arcs.get(arc, ""), verdict
                yield (*row, (graph.probabilities or {}).get(arc, ""))[: len(self.header)]

    def _units(self) -> Iterator[tuple[PredictedGraph, dict[str, int]]]:
        """Each graph, with the unit that each of its terms belongs to."""
        many = len(self.graphs) > 1
        for number, graph in enumerate(self.graphs):
            yield graph, {t: number if many else place for place, t in enumerate(graph.tree.terms)}

    @cached_property
    def _calibrated(self) -> bool:
        return any(graph.probabilities for graph in self.graphs)

    @cached_property
    def _claims(self) -> np.ndarray:
        """[3, k]: each judged arc's unit, its probability, and whether it is right."""
        claims = []
        for graph, units in self._units():
            true, stated = set(graph.tree.gold.arcs), graph.probabilities or {}
            settled = {child for _, child in graph.given}
            judged = (arc for arc in stated if arc[1] not in settled)
            claims += [(units[arc[1]], stated[arc], arc in true) for arc in judged]
        return np.array(claims).reshape(-1, 3).T

    @cached_property
    def _by_tree(self) -> dict[str, np.ndarray]:
        trees = [tally_metrics(graph.tallies.sum(axis=0)) for graph in self.graphs]
        return {name: np.array([tree[name] for tree in trees]) for name in trees[0]}

    @cached_property
    def _directions(self) -> np.ndarray:
        """[2, k]: each gold arc's unit, and whether its direction is right."""
        arcs = [(u[arc[1]], arc in g.directed) for g, u in self._units() for arc in g.judged]
        return np.array(arcs, int).reshape(-1, 2).T


@dataclass(frozen=True)
class PlacingPredictions:
    """The ids of each new term's parents, the likeliest first. Any true parent is right."""

    benchmark: PlacingBenchmark
    rankings: Mapping[str, Sequence[str]]

    def metrics(self, weights: np.ndarray) -> dict[str, float]:
        return {
            "top1": mean(self.ranks == 1, weights),
            "top5": mean(self.ranks <= 5, weights),
            "mrr": mean(1 / self.ranks, weights),
            "wu_palmer": mean(self._wu_palmer, weights),
        }

    @cached_property
    def ranks(self) -> np.ndarray:
        """[q]: the rank of each term's first true parent, from 1; infinite if none is ranked."""
        return np.array(
            [
                next((at for at, id_ in enumerate(self.rankings[key], 1) if id_ in true), np.inf)
                for key, true in self.benchmark.answers.items()
            ]
        )

    @cached_property
    def _wu_palmer(self) -> np.ndarray:
        """[q]: of the first parent and the nearest true one. A root has depth 1."""
        graph = self.benchmark.taxonomy.graph
        generations = enumerate(nx.topological_generations(graph), 1)
        depths = {node: depth for depth, nodes in generations for node in nodes}

        def similarity(first: str, second: str) -> float:
            paths = [{node} | nx.ancestors(graph, node) for node in (first, second)]
            shared = max((depths[node] for node in paths[0] & paths[1]), default=0)
            return 2 * shared / (depths[first] + depths[second])

        return np.array(
            [
                max((similarity(a, b) for a in self.rankings[key][:1] for b in true), default=0.0)
                for key, true in self.benchmark.answers.items()
            ]
        )


Predictions = PairPredictions | TreePredictions | PlacingPredictions


def measure(predictions: Predictions) -> dict[str, float]:
    """The metrics on the whole benchmark."""
    return predictions.metrics(np.ones(predictions.benchmark.units))


def estimate(predictions: Predictions, seed: int) -> dict[str, Estimate]:
    """The same, with intervals over the benchmark's units."""
    return bootstrap(predictions.metrics, predictions.benchmark.units, seed)
