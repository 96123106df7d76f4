from dataclasses import replace

import numpy as np
import pytest

import nsc
from nsc.clouds.gather import gather
from nsc.evaluation.baselines import run_baselines
from nsc.evaluation.benchmark import Pair, PairBenchmark, Tree, TreeBenchmark
from nsc.evaluation.predict import predict
from nsc.evaluation.predictions import measure
from nsc.options.run import Options
from nsc.scoring.heuristics import Scorer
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
    for drawing, weights in zip(outcome.graphs, np.eye(3), strict=True):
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
        some = TreeBenchmark(tuple(TREES.trees[unit] for unit in units))
        assert measure(predict(some, clouds, options)) == pytest.approx(whole.metrics(weights))
    apples = replace(PAIRS, pairs=tuple(pair for pair in PAIRS.pairs if pair.child == "apple"))
    first = predict(PAIRS, clouds, options).metrics(np.eye(PAIRS.units)[0])
    assert first == measure(predict(apples, clouds, options))


@pytest.mark.parametrize(("value", "share"), [(0.0, 0), (1.0, 1), (-1.0, 0)])
def test_direction_compares_an_arc_with_its_reverse_and_a_tie_is_wrong(clouds, value, share):
    def score(clouds, pairs, options):
        ends = zip(pairs.parents, pairs.children, strict=True)
        return [value * ((clouds.terms[p], clouds.terms[c]) in ARCS) for p, c in ends]

    options = Options(heuristic=Scorer(score), solver="tree")
    found = measure(predict(TreeBenchmark(TREES.trees[:1]), clouds, options))
    assert found["direction_accuracy"] == share


def test_a_baseline_is_at_its_best_and_the_same_in_every_command(tiny_model, tmp_path):
    (tmp_path / "nouns.txt").write_text("river\nhammer\nidea\nuncle\n")
    (tree,), contexts = TREES.trees[:1], nsc.Contexts(reference=tmp_path / "nouns.txt")
    keys = {"model": tiny_model, "contexts": contexts, "cache_dir": tmp_path, "resamples": 0}
    options, benchmark = Options(**keys), TreeBenchmark((tree,))
    ((_, rival),) = run_baselines(["cosine"], benchmark, gather(tree.terms, options), options)
    figure = measure(rival)["edge_f1"]
    rows = nsc.layer_profile(tree.terms, gold=tree.gold, untrained=False, **keys)
    assert (
        rows.query("layer == 2 & system == 'cosine' & metric == 'edge_f1'").value.item() == figure
    )
    alone = []
    for relatedness in (True, False):
        for solver in ("tree", "anneal"):
            own = keys | {"gold": tree.gold, "relatedness": relatedness, "solver": solver}
            assert nsc.discover(tree.terms, **own).baselines["cosine"]["edge_f1"] == figure
            alone.append(nsc.discover(tree.terms, heuristic="cosine", **own).metrics["edge_f1"])
    assert figure == max(alone) > min(alone)


def test_a_dropped_term_loses_its_arcs_and_ranks_last(clouds):
    fewer = clouds.take(np.flatnonzero(np.array(clouds.terms) != "apple"))
    scores = predict(PAIRS, fewer, Options()).forward
    assert list(np.isneginf(scores)) == [pair.child == "apple" for pair in PAIRS.pairs]
    rows = predict(TREES, fewer, Options(solver="tree")).rows()
    assert {verdict for _, _, child, _, verdict, _ in rows if child == "apple"} == {"miss"}
