"""A run's metrics on its gold relations, and the baselines' beside them."""

import logging
from collections.abc import Sequence

from nsc.clouds.cloud_set import CloudSet
from nsc.evaluation.baselines import OF_EVERY_RUN, run_baselines
from nsc.evaluation.benchmark import TreeBenchmark
from nsc.evaluation.predict import predicted_graph
from nsc.evaluation.predictions import Predictions, TreePredictions, measure
from nsc.graph.solve import Solution
from nsc.options.run import Options
from nsc.taxonomy.gold import Gold

_METRICS = ("edge_precision", "edge_recall", "edge_f1", "ancestor_f1", "direction_accuracy")

logger = logging.getLogger(__name__)


def run_metrics(
    solution: Solution, words: Sequence[str], gold: Gold, options: Options, clouds: CloudSet | None
) -> dict[str, float]:
    """The metrics of a solved graph. A term whose parent the constraints gave is not judged."""
    benchmark = TreeBenchmark.of(words, gold)
    graph = predicted_graph(benchmark.trees[0], solution, words, clouds, options)
    if not graph.judged:
        logger.warning(
            "The gold is only about terms whose parents were given, so it judges nothing."
        )
        return {}
    return _metrics(TreePredictions(benchmark, (graph,)))


def baseline_metrics(
    clouds: CloudSet, solution: Solution, gold: Gold, options: Options
) -> dict[str, dict[str, float]]:
    """Each baseline's metrics, on the same terms and under the same constraints."""
    names = [name for name in OF_EVERY_RUN if name != solution.table.heuristic]
    found = run_baselines(names, TreeBenchmark.of(clouds.words, gold), clouds, options)
    return {name: _metrics(predictions) for name, predictions in found}


def _metrics(predictions: Predictions) -> dict[str, float]:
    return {name: value for name, value in measure(predictions).items() if name in _METRICS}
