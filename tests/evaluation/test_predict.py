from dataclasses import replace

import numpy as np
import pytest

import nsc
from nsc.clouds.gather import gather
from nsc.evaluation.benchmark import Pair, PairBenchmark, Tree, TreeBenchmark
from nsc.evaluation.predict import measure, predict
from nsc.options.run import Options
from nsc.taxonomy.gold import builtin_gold

ARCS = builtin_gold("seed").arcs
TREES = TreeBenchmark(
    (
        Tree.of("all", ARCS, seed=0),
        Tree.of("fruit", [arc for arc in ARCS if "fruit" in arc], seed=0),
        Tree.of("upside down", [arc[::-1] for arc in ARCS if "vegetable" in arc], seed=0),
    )
)
PAIRS = PairBenchmark(
    (*(Pair(*arc, 1) for arc in ARCS), Pair("onion", "apple", 0), Pair("food", "food", 0)), False
)


@pytest.fixture(scope="module")
def clouds():
    return gather(TREES.terms, Options())


@pytest.mark.parametrize("solver", ["tree", "anneal"])
def test_each_tree_gets_the_graph_and_metrics_of_discover(clouds, solver):
    outcome = predict(TREES, clouds, Options(solver=solver))
    for drawing, weights in zip(outcome.drawings, np.eye(3), strict=True):
        tree = drawing.tree
        result = nsc.discover(tree.terms, gold=tree.gold, solver=solver, resamples=0)
        assert drawing.arcs.keys() == set(result.graph.edges)
        metrics = outcome.metrics(weights)
        del metrics["calibration_error"], metrics["surest_precision"]
        assert metrics == pytest.approx({name: result.metrics[name] for name in metrics})


def test_pairs_get_the_scores_of_score_pairs(clouds):
    outcome = predict(PAIRS, clouds, Options())
    pairs = [(pair.parent, pair.child) for pair in PAIRS.pairs]
    assert outcome.forward == pytest.approx(nsc.score_pairs(pairs), abs=1e-4)
    assert outcome.backward == pytest.approx(nsc.score_pairs(p[::-1] for p in pairs), abs=1e-4)


def test_some_units_measure_as_a_benchmark_of_them_alone(clouds):
    options = Options(solver="tree")
    whole = predict(TREES, clouds, options)
    for units in ([2], [0, 2]):
        weights = np.bincount(units, minlength=3)
        assert measure(TREES, clouds, options, np.array(units)) == whole.metrics(weights)
    apples = replace(PAIRS, pairs=tuple(pair for pair in PAIRS.pairs if pair.child == "apple"))
    assert measure(PAIRS, clouds, options, np.array([0])) == measure(apples, clouds, options)


def test_a_dropped_term_loses_its_arcs_and_ranks_last(clouds):
    fewer = clouds.take(np.flatnonzero(np.array(clouds.terms) != "apple"))
    scores = predict(PAIRS, fewer, Options()).forward
    assert list(np.isneginf(scores)) == [pair.child == "apple" for pair in PAIRS.pairs]
    rows = predict(TREES, fewer, Options(solver="tree")).rows()
    assert {verdict for _, _, child, _, verdict, _ in rows if child == "apple"} == {"miss"}
