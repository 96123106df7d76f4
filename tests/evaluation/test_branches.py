import numpy as np
import pytest

import nsc
from nsc.evaluation import rules
from nsc.evaluation.benchmark import Tree, TreeBenchmark
from nsc.evaluation.branches import branch_benchmark
from nsc.evaluation.metrics import calibration_metrics
from nsc.options.run import Options

ARCS = [(f"n{(child - 1) // 3}", f"n{child}") for child in range(1, 40)]
TAXONOMY = nsc.Taxonomy([f"n{number}" for number in range(40)], ARCS)


def test_branches_are_whole_and_share_no_concept():
    benchmark = branch_benchmark(TAXONOMY, size=12)
    assert [(tree.root, len(tree.terms)) for tree in benchmark.trees] == [
        (top, 13) for top in ("n1", "n2", "n3")
    ]
    assert benchmark.arcs == {arc for arc in ARCS if arc[0] != "n0"}


@pytest.mark.parametrize(
    ("asked", "message"), [({"size": 500}, "No branch"), ({"tops": ["n39"]}, "heads no branch")]
)
def test_a_branch_that_is_not_there_is_refused(asked, message):
    with pytest.raises(nsc.NSCError, match=message):
        branch_benchmark(TAXONOMY, **asked)


def test_the_spelling_rule_takes_the_longest_ending_in_whole_words():
    arcs = [("Home", "Beds"), ("Beds", "Bunk Bed"), ("Bunk Bed", "Oak Bunk Beds")]
    arcs += [("Home", "Flatbeds")]
    (drawing,) = rules.ends_in_or_root(TreeBenchmark((Tree.of("", arcs, 0),))).graphs
    assert set(drawing.arcs) == set(arcs)


def test_nearest_neighbours_grow_from_the_root():
    arcs = [("animal", "dog"), ("dog", "dog puppy"), ("animal", "animal farm")]
    (graph,) = rules.spanning_tree(TreeBenchmark((Tree.of("", arcs, 0),)), Options()).graphs
    assert set(graph.arcs) == set(arcs)


def test_calibration_error_is_the_mean_gap_over_five_bins():
    stated = np.repeat([0.9, 0.1, 0.5, 0.7, 0.3], 4)
    right = np.array([1, 1, 1, 1, 0, 0, 0, 0, 1, 1, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0])
    found = calibration_metrics(stated, right)
    assert found["calibration_error"] == pytest.approx((0.1 + 0.1 + 0 + 0.7 + 0.05) / 5)
    assert found["surest_precision"] == pytest.approx(4 / 5)
