import numpy as np
import pytest

from nsc.evaluation.benchmark import Pair, PairBenchmark, Tree, TreeBenchmark
from nsc.evaluation.benchmark_files import read_benchmark
from nsc.evaluation.predictions import PairPredictions, PredictedGraph, TreePredictions, estimate
from nsc.evaluation.rules import ends_in_parent, under_gold_root

DOGS = Tree.of("dogs", [("dog", "sled dog"), ("sled dog", "Arctic sled dog"), ("dog", "pug")], 0)
CATS = Tree.of("cats", [("cat", "lynx")], 0)


def test_a_term_hangs_from_the_longest_term_that_it_ends_in():
    (drawing,) = ends_in_parent(TreeBenchmark((DOGS,))).graphs
    assert set(drawing.arcs) == {("dog", "sled dog"), ("sled dog", "Arctic sled dog")}


def test_f1_is_averaged_over_trees_and_direction_over_arcs():
    metrics = ends_in_parent(TreeBenchmark((DOGS, CATS))).metrics(np.ones(2))
    assert metrics["edge_f1"] == pytest.approx((0.8 + 0) / 2)
    assert metrics["direction_accuracy"] == pytest.approx(2 / 4)


def test_an_arc_that_was_given_does_not_flatter_the_calibration():
    stated = {("dog", "sled dog"): 1.0, ("sled dog", "pug"): 0.8}

    def error(*given):
        graph = PredictedGraph(DOGS, stated, frozenset(), stated, frozenset(given))
        metrics = TreePredictions(TreeBenchmark((DOGS,)), (graph,)).metrics(np.ones(4))
        return metrics.get("calibration_error")

    assert error() == pytest.approx(0.4)
    assert error(("dog", "sled dog")) == pytest.approx(0.8)
    assert error(*stated) is None


def test_the_units_of_one_taxonomy_are_its_children():
    outcome = under_gold_root(TreeBenchmark((DOGS,)))
    deepest = np.array([term == "Arctic sled dog" for term in DOGS.terms], dtype=float)
    assert outcome.metrics(np.ones(4))["edge_f1"] == pytest.approx(2 / 3)
    assert outcome.metrics(1 - deepest)["edge_f1"] == 1
    assert outcome.metrics(deepest)["ancestor_f1"] == pytest.approx(2 / 3)


@pytest.mark.parametrize("pairs_a_child", [1, 4])
def test_an_interval_has_the_binomial_width_of_its_children(pairs_a_child):
    pairs = tuple(Pair(f"p{j}", f"c{i}", 1) for i in range(400) for j in range(pairs_a_child))
    forward = np.repeat(np.tile([1.0, -1.0], 200), pairs_a_child)
    outcome = PairPredictions(PairBenchmark(pairs, graded=False), forward, -forward)
    found = estimate(outcome, seed=0)["direction_accuracy"]
    assert found == pytest.approx((0.5, 0.5 - 1.96 * 0.025, 0.5 + 1.96 * 0.025), abs=0.006)


def test_the_gold_root_scores_its_known_figures_on_bansal_dev(shared_data):
    benchmark = read_benchmark("trees", shared_data / "bansal" / "dev.tsv")
    metrics = under_gold_root(benchmark).metrics(np.ones(114))
    assert (metrics["edge_f1"], metrics["ancestor_f1"]) == pytest.approx((0.37, 0.72), abs=0.005)
