"""What a sweep maximises: a user's known relations, or a benchmark, with a part held out."""

from collections import OrderedDict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from nsc.clouds.cloud_set import CloudSet
from nsc.clouds.gather import Terms, as_concepts
from nsc.concept import Concept
from nsc.evaluation.benchmark import Benchmark, PairBenchmark, TreeBenchmark, concepts_in
from nsc.evaluation.graph_metrics import TALLIES, Arc, child_tallies, graph_metrics, tally_metrics
from nsc.evaluation.predict import predict, predicted_graph
from nsc.evaluation.predictions import Predictions, TreePredictions, measure
from nsc.files import digest
from nsc.graph.solve import asked_by, solve
from nsc.options.run import Options
from nsc.scoring.arc_table import ArcTable
from nsc.scoring.score import score
from nsc.taxonomy.gold import Gold

Part = Literal["tuned", "held_out", "all"]

# Candidate arcs whose scores are kept for later trials: some 250 MB.
_REMEMBERED_PAIRS = 5_000_000
# With fewer children, too little would be left to tune on.
_LEAST_TO_SPLIT = 4


def held_out(names: Iterable[str], share: float, seed: int) -> set[str]:
    """A seeded share of the names, whatever their order: at least one, and never all."""
    shuffled = sorted(set(names), key=lambda name: digest("holdout", seed, name))
    if share == 0 or len(shuffled) < _LEAST_TO_SPLIT:
        return set()
    return set(shuffled[: min(max(round(share * len(shuffled)), 1), len(shuffled) - 1)])


@dataclass(frozen=True)
class GoldSplit:
    """Known relations, split by child. Every term stays in the graph; only answers are hidden.

    A child whose parent is `given` is on neither side, as it cannot be got wrong.
    """

    gold: Gold
    held: frozenset[str]
    given: tuple[Arc, ...] = ()

    @classmethod
    def draw(
        cls, terms: Sequence[str], gold: Gold, share: float, seed: int, given: tuple[Arc, ...] = ()
    ) -> "GoldSplit":
        settled = {child for _, child in given}
        children = {child for _, child in gold.arcs} - settled
        held = held_out(children, share, seed)
        if held and gold.complete:
            # "This term has no parent" is an answer too.
            held |= held_out(set(terms) - children - settled, share, seed)
        return cls(gold, frozenset(held), given)

    def children(self, *, held: bool) -> set[str]:
        return self._side((child for _, child in self.gold.arcs), held)

    def edge_f1(self, arcs: Iterable[Arc], *, held: bool) -> float:
        if not self.gold.complete:
            # The other side's relations must not even mark a reversed arc as wrong.
            own = tuple(arc for arc in self.gold.arcs if (arc[1] in self.held) == held)
            return graph_metrics(arcs, Gold(own, complete=False), self.given)["edge_f1"]
        tallies = child_tallies(arcs, self.gold)
        side = [tallies[term] for term in self._side(tallies, held)]
        return tally_metrics([sum(t[kind] for t in side) for kind in TALLIES])["edge_f1"]

    def _side(self, terms: Iterable[str], held: bool) -> set[str]:
        return {t for t in terms if (t in self.held) == held} - {child for _, child in self.given}


@dataclass
class GoldTask:
    """Edge F1 of the graph over a list of terms."""

    concepts: dict[str, Concept]
    split: GoldSplit
    _scores: OrderedDict[tuple, ArcTable] = field(default_factory=OrderedDict, repr=False)

    metric = "edge_f1"
    graphs = True
    unit = "children"

    @classmethod
    def of(
        cls, terms: Terms, gold: Gold, holdout: float, seed: int, given: tuple[Arc, ...] = ()
    ) -> "GoldTask":
        return cls(as_concepts(terms), GoldSplit.draw(list(terms), gold, holdout, seed, given))

    @property
    def terms(self) -> list[str]:
        return list(self.concepts)

    @property
    def benchmark(self) -> TreeBenchmark:
        return TreeBenchmark.of(self.concepts, self.split.gold)

    def members(self, part: Part) -> list[str]:
        sides = {"tuned": [False], "held_out": [True], "all": [False, True]}[part]
        return sorted(child for held in sides for child in self.split.children(held=held))

    def predict(self, clouds: CloudSet, options: Options) -> Predictions:
        solution = solve(self._score(clouds, options), clouds.terms, options)
        graph = predicted_graph(self.benchmark.trees[0], solution, clouds.words, None, options)
        return TreePredictions(self.benchmark, (graph,))

    def scores(self, predictions: Predictions) -> dict[Part, float]:
        assert isinstance(predictions, TreePredictions)
        arcs = predictions.graphs[0].arcs
        scores: dict[Part, float] = {"tuned": self.split.edge_f1(arcs, held=False)}
        if self.split.held:
            scores["held_out"] = self.split.edge_f1(arcs, held=True)
        return scores | {"all": measure(predictions)[self.metric]}

    def _score(self, clouds: CloudSet, options: Options) -> ArcTable:
        """Scoring is most of a trial's time, and no weight or solver setting changes it."""
        key = (
            clouds.layer,
            options.heuristic_name,
            options.aperture,
            options.correlation,
            options.relatedness,
        )
        if key not in self._scores:
            self._scores[key] = score(
                clouds, options, **asked_by(options.constraints, clouds.terms)
            )
        self._scores.move_to_end(key)
        scores = self._scores[key]
        if len(self._scores) > max(1, _REMEMBERED_PAIRS // len(scores.order)):
            self._scores.popitem(last=False)
        return scores


@dataclass(frozen=True)
class BenchmarkTask:
    """A benchmark's leading metric. Its trees are held out whole, or else its children."""

    benchmark: Benchmark
    held: frozenset[int]

    @classmethod
    def of(cls, benchmark: Benchmark, holdout: float, seed: int) -> "BenchmarkTask":
        held = held_out(map(str, range(benchmark.units)), holdout, seed)
        return cls(benchmark, frozenset(map(int, held)))

    @property
    def terms(self) -> list[str]:
        return self.benchmark.terms

    @property
    def concepts(self) -> dict[str, Concept]:
        return concepts_in(self.benchmark)

    @property
    def metric(self) -> str:
        return self.benchmark.headline

    @property
    def graphs(self) -> bool:
        return not isinstance(self.benchmark, PairBenchmark)

    @property
    def unit(self) -> str:
        return "trees" if len(getattr(self.benchmark, "trees", ())) > 1 else "children"

    def members(self, part: Part) -> list[str]:
        names = self._unit_names()
        return [names[unit] for unit in self._units(part)]

    def predict(self, clouds: CloudSet, options: Options) -> Predictions:
        return predict(self.benchmark, clouds, options)

    def scores(self, predictions: Predictions) -> dict[Part, float]:
        parts: list[Part] = ["tuned", "held_out", "all"] if self.held else ["tuned", "all"]
        weights = {p: np.bincount(self._units(p), minlength=self.benchmark.units) for p in parts}
        return {part: predictions.metrics(weights[part])[self.metric] for part in parts}

    def _units(self, part: Part) -> np.ndarray:
        units = np.arange(self.benchmark.units)
        held = np.isin(units, list(self.held))
        return {"tuned": units[~held], "held_out": units[held], "all": units}[part]

    def _unit_names(self) -> list[str]:
        if isinstance(self.benchmark, PairBenchmark):
            return sorted({pair.child for pair in self.benchmark.pairs})
        trees = self.benchmark.trees
        return [tree.name for tree in trees] if len(trees) > 1 else list(trees[0].terms)


Task = GoldTask | BenchmarkTask
