"""What a sweep maximises: a user's known relations, or a benchmark."""

from collections import OrderedDict
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from nsc.clouds.cloud_set import CloudSet
from nsc.clouds.gather import Terms, as_concepts
from nsc.concept import Concept
from nsc.evaluation.benchmark import Benchmark, PairBenchmark, concepts_in
from nsc.evaluation.predict import measure
from nsc.graph.metrics import Arc, graph_metrics
from nsc.graph.solve import asked_by, solve
from nsc.options.run import Options
from nsc.scoring.arc_table import ArcTable
from nsc.scoring.score import score
from nsc.taxonomy.gold import Gold
from nsc.tuning.holdout import GoldSplit, held_out

Part = Literal["tuned", "held_out", "all"]

# Candidate arcs whose scores are kept for later trials: some 250 MB.
_REMEMBERED_PAIRS = 5_000_000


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

    def members(self, part: Part) -> list[str]:
        sides = {"tuned": [False], "held_out": [True], "all": [False, True]}[part]
        return sorted(child for held in sides for child in self.split.children(held=held))

    def measure(self, clouds: CloudSet, options: Options, part: Part) -> float:
        scores = self._score(clouds, options)
        words = clouds.words
        arcs = sorted({(words[p], words[c]) for p, c in solve(scores, clouds.terms, options).ends})
        if part == "all":
            return graph_metrics(arcs, self.split.gold, self.split.given)["edge_f1"]
        return self.split.edge_f1(arcs, held=part == "held_out")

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

    def measure(self, clouds: CloudSet, options: Options, part: Part) -> float:
        return measure(self.benchmark, clouds, options, self._units(part))[self.metric]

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
