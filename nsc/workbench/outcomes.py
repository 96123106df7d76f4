"""Each term's outcome at each layer of a model, for the heuristic, the probes and the baselines."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import networkx as nx
import numpy as np

from nsc.api.sources_read import describe_clouds, result_name
from nsc.clouds.cloud_set import CloudSet
from nsc.clouds.extraction import model_info
from nsc.clouds.gather import gather_layers
from nsc.concept import Concept
from nsc.errors import NSCError
from nsc.evaluation.baselines import run_baselines, untrained
from nsc.evaluation.benchmark import TreeBenchmark
from nsc.evaluation.predict import predict
from nsc.evaluation.predictions import Predictions, TreePredictions
from nsc.options.run import Options
from nsc.scoring.arc_table import ArcTable
from nsc.scoring.heuristics import reads_members
from nsc.scoring.score import with_members
from nsc.taxonomy.gold import Gold
from nsc.workbench.probes import PROBES, Families, cosines, shuffles

POSITIONS = {"own": "the term's own tokens", "slot": "the slot of a broader term"}


@dataclass(frozen=True, eq=False)
class Outcomes:
    """A metric of n terms, as `earned.sum() / possible.sum()`.

    Attributes:
        layer: None for a system that reads no layer.
        shuffled: the metric under each shuffle of the labels, where it is tested against them.
        control_of: the system that this is a control of, if it is one with untrained weights.
    """

    layer: int | None
    system: str
    metric: str
    position: str
    earned: np.ndarray  # [n]
    possible: np.ndarray  # [n]
    shuffled: np.ndarray | None = None
    control_of: str | None = None

    @property
    def value(self) -> float:
        return float(self.earned.sum() / (self.possible.sum() or 1))


class Measurer:
    """Measures models on the same terms and shuffles, so that their outcomes are paired."""

    def __init__(
        self, concepts: Mapping[str, Concept], gold: Gold | None, options: Options
    ) -> None:
        if not gold or not gold.arcs:
            raise NSCError("A profile judges each layer on known relations; give gold.file.")
        self._concepts, self._known = concepts, nx.DiGraph(gold.arcs)
        self._benchmark, self._options = TreeBenchmark.of(concepts, gold), options
        self.terms = self._benchmark.trees[0].terms

    def of_model(self, options: Options, with_untrained: bool) -> list[Outcomes]:
        """One pass gives every layer, and a second those of the untrained weights."""
        by_layer = self.clouds(options)
        found = list(self.of_layers(by_layer, options))
        for layer, clouds in by_layer.items():
            for name, rival in run_baselines(["cosine"], self._benchmark, clouds, options):
                found += self._of_graph(layer, name, POSITIONS["own"], rival, clouds)
        if options.modality == "text":
            # No token has seen another at layer 0, so a term's own states there are its embeddings.
            first = [one for one in found if (one.system, one.layer) == ("cosine", 0)]
            found += [replace(one, layer=None, system="static") for one in first]
        counted = run_baselines(
            ["frequency", "cooccurrence"], self._benchmark, by_layer[0], options
        )
        for name, rival in counted:
            found += self._of_graph(None, name, "", rival, by_layer[0])
        if with_untrained:
            options, heuristic = untrained(options), found[0].system
            for one in self.of_layers(self.clouds(options), options):
                name = "untrained" if one.system == heuristic else f"{one.system}_untrained"
                if not one.system.endswith("_shuffled"):
                    found.append(replace(one, system=name, shuffled=None, control_of=one.system))
        return found

    def clouds(self, options: Options) -> dict[int, CloudSet]:
        by_layer = gather_layers(self._concepts, options, range(model_info(options).depth + 1))
        members = reads_members(by_layer[0], options)
        return with_members(by_layer, options) if members else by_layer  # type: ignore[return-value]

    def of_layers(self, by_layer: dict[int, CloudSet], options: Options) -> Iterator[Outcomes]:
        """The heuristic's and the probes', with their shuffled labels."""
        first = by_layer[0]
        present = list(first.rows)
        name, position = (
            result_name(first, options),
            describe_clouds(first, options).get("position"),
        )
        children = [term for term in present if self._known.pred.get(term)]
        orders = self._shuffles(children)
        for layer, clouds in by_layer.items():
            predictions = predict(self._benchmark, clouds, options)
            yield from self._of_graph(layer, name, position or "", predictions, clouds, orders)
        families = Families.of(self._known, present)
        orders, counted = self._shuffles(families.children), self._spread(families.children, 1)
        for layer, clouds in by_layer.items() if families.children else ():
            for where, cosine in cosines(clouds, families.children).items():
                for name, (measure, metric) in PROBES.items():
                    own, *others = measure(cosine, families, orders)
                    for suffix, values in (("", own), ("_shuffled", np.mean(others, axis=0))):
                        yield Outcomes(
                            layer,
                            f"{name}_{where}{suffix}",
                            metric,
                            POSITIONS[where],
                            self._spread(families.children, values),
                            counted,
                            None if suffix else np.mean(others, axis=1),
                        )

    def _of_graph(
        self,
        layer: int | None,
        system: str,
        position: str,
        predictions: Predictions,
        clouds: CloudSet,
        orders: np.ndarray | None = None,
    ) -> Iterator[Outcomes]:
        assert isinstance(predictions, TreePredictions)
        (graph,) = predictions.graphs
        assert graph.table
        children, is_ancestor = top_is_ancestor(graph.table, clouds.rows, self._known)
        shuffled = None
        if orders is not None:
            shuffled = is_ancestor[orders[1:], np.arange(len(children))].mean(axis=1)
        # A child that the corpus lacked counts as wrong.
        judged = self._spread([child for _, child in graph.judged], 1)
        earned, possible = self._spread(children, is_ancestor.diagonal()), judged.clip(max=1)
        if shuffled is not None:
            shuffled *= len(children) / possible.sum()
        yield Outcomes(layer, system, "best_ancestor", position, earned, possible, shuffled)
        directed = self._spread([arc[1] for arc in graph.judged if arc in graph.directed], 1)
        yield Outcomes(layer, system, "direction_accuracy", position, directed, judged)
        hit, miss, extra = graph.tallies.T[:3]
        yield Outcomes(layer, system, "edge_f1", position, 2 * hit, 2 * hit + miss + extra)

    def _shuffles(self, terms: list[str]) -> np.ndarray:
        labels = [self._concepts[term].label for term in terms]
        return shuffles(labels, self._options.language, self._options.seed)

    def _spread(self, terms: list[str], values: np.ndarray | int) -> np.ndarray:
        """[n]: the sum of the values of each term."""
        places = {term: place for place, term in enumerate(self.terms)}
        weights = np.broadcast_to(values, len(terms))
        return np.bincount(np.array([places[t] for t in terms], int), weights, len(self.terms))


def top_is_ancestor(
    table: ArcTable, rows: dict[str, int], known: nx.DiGraph
) -> tuple[list[str], np.ndarray]:
    """The m terms with a known parent, and [m, m]: whether one's top candidate is above another.

    The diagonal judges each term's own. Of candidates that tie, all must be ancestors.
    """
    matrix = table.dense()
    np.fill_diagonal(matrix, -np.inf)
    children = [term for term in rows if known.pred.get(term)]
    scores = matrix[:, [rows[child] for child in children]]
    others = np.ones((len(rows), len(children)), np.float32)
    for column, child in enumerate(children):
        others[[rows[term] for term in nx.ancestors(known, child) if term in rows], column] = 0
    return children, (scores == scores.max(axis=0)).T @ others == 0
