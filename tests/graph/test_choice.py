from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

import nsc
from nsc.graph.choice import choose
from nsc.graph.constraints import Pins
from nsc.graph.solve import solve
from nsc.options.run import Options
from nsc.options.search import Constraints
from nsc.scoring.arc_table import ArcTable
from nsc.scoring.candidates import Candidates
from nsc.scoring.containment import ContainmentReranker
from nsc.scoring.family import family_evidence
from nsc.scoring.reranker import LinearReranker
from tests.graph.plain import names


def table_of(odds, **more):
    """Every pair of a list, with the log-odds of a matrix."""
    parents, children = np.nonzero(1 - np.eye(len(odds)))
    values = np.asarray(odds, float)[parents, children]
    return ArcTable(len(odds), parents, children, "planted", values, log_odds=values, **more)


def arcs(odds, solver="tree", **constraints):
    options = Options(solver=solver, constraints=Constraints(**constraints))
    return set(solve(table_of(odds), names(len(odds)), options).ends)


def unlikely(size, **cells):
    odds = np.full((size, size), -8.0)
    for name, value in cells.items():
        odds[int(name[1]), int(name[2])] = value
    return odds


@pytest.mark.parametrize("seed", range(5))
def test_family_evidence_equals_its_definition(seed):
    odds = np.random.default_rng(seed).normal(0, 3, (6, 6))
    table = table_of(odds)
    candidates = Candidates(table.parents, table.children, 6, table.reverse)
    weights = np.exp(odds) * (1 - np.eye(6))
    chances = weights / (1 + weights.sum(axis=0))
    assert_allclose(candidates.chances(table.log_odds), chances[table.parents, table.children])
    found = family_evidence(table.log_odds, table, candidates)
    for arc, (parent, child) in enumerate(zip(table.parents, table.children, strict=True)):
        others = np.delete(chances[parent], child).sum()
        assert found["siblings"][arc] == pytest.approx(np.log1p(others))
        assert found["depth"][arc] == pytest.approx(np.log1p(chances[child].sum()))
        assert found["reversed"][arc] == pytest.approx(chances[child, parent])
        assert found["skipped"][arc] == pytest.approx(chances[parent] @ chances[:, child], abs=0.02)


def test_two_equally_sure_parents_both_pay():
    table = table_of(unlikely(3, a02=6, a12=6))
    gains = choose(table, Pins()).gains
    assert (gains[table.children == 2] > 1).all()
    assert (gains[table.children != 2] < 0).all()


@pytest.mark.parametrize("solver", ["tree", "anneal"])
def test_a_child_whose_best_arc_is_forbidden_gets_its_runner_up(solver):
    odds = unlikely(3, a02=9, a12=3)
    assert arcs(odds, solver) == {(0, 2)}
    assert arcs(odds, solver, forbid=["t0>t2"]) == {(1, 2)}


def test_a_parent_that_would_close_a_cycle_takes_no_chance_from_the_rest():
    odds = unlikely(4, a20=9, a30=3)
    assert arcs(odds, require=["t0>t1", "t1>t2"]) == {(0, 1), (1, 2), (3, 0)}


def test_under_a_root_a_term_with_no_likely_parent_hangs_from_the_root():
    assert arcs(unlikely(4, a01=3, a12=-3, a32=-20, a03=2), root="t0") == {(0, 1), (0, 2), (0, 3)}


@pytest.mark.parametrize("seed", range(3))
def test_the_parts_add_up_to_the_odds_that_decided(seed):
    odds = np.random.default_rng(seed).normal(2, 3, (20, 20))
    odds[0] += 9
    weights = LinearReranker(family={"odds": 0.9, "siblings": 0.3, "depth": -1})
    choice = choose(table := table_of(odds, reranker=weights), Pins())
    assert choice.parts["crowding"].min() < 0
    assert_allclose(sum(choice.parts.values()), choice.odds)
    for child in range(20):
        rivals = table.children == child
        assert choice.odds[rivals].argmax() == choice.chances[rivals].argmax()


def test_dense_family_evidence_equals_the_sparse(monkeypatch):
    weights = LinearReranker(family={"odds": 1, "inherited": 0.5, "skipped": -1})
    table = table_of(np.random.default_rng(0).normal(0, 3, (20, 20)), reranker=weights)
    dense = choose(table, Pins()).parts["list"]
    monkeypatch.setattr("nsc.scoring.candidates._DENSE_TERMS", 0)
    assert np.ptp(dense) > 0.1
    assert_allclose(choose(table, Pins()).parts["list"], dense, atol=1e-12)


@pytest.mark.parametrize("seed", range(3))
def test_the_order_of_the_terms_changes_no_annealed_graph(seed):
    rng = np.random.default_rng(seed)
    odds, terms, order = rng.normal(0, 2, (40, 40)), np.array(names(40)), rng.permutation(40)
    graphs = [
        {(listed[p], listed[c]) for p, c in solve(table_of(cells), listed, Options()).ends}
        for cells, listed in ((odds, list(terms)), (odds[np.ix_(order, order)], list(terms[order])))
    ]
    assert graphs[0] == graphs[1]


def test_only_candidates_are_drawn():
    table = table_of(unlikely(3, a01=5, a12=5))
    solution = solve(replace(table, candidate=table.children == 2), names(3), Options())
    assert solution.ends == [(1, 2)]


@pytest.mark.parametrize("heuristic", ["mean", "median", "sign_ratio", "k_ba"])
def test_twin_clouds_get_no_arc(heuristic):
    states = np.random.default_rng(0).normal(size=(6, 8))
    twins = {"a": states, "b": states}
    result = nsc.discover(twins, heuristic=heuristic, resamples=0)
    assert not result.graph.edges


def test_containment_draws_doubtful_arcs_only_in_one_domains_hierarchy():
    def least(related, chance, **more):
        table = table_of(np.zeros((11, 11)), **more)
        shares = None if related is None else (np.arange(110) < 110 * related) * 0.9
        table = replace(table, relatedness=shares)
        return ContainmentReranker().thresholds(table, np.full(110, chance))[0]

    assert least(1.0, 0.09) == pytest.approx(0.05)
    # Several domains, a flat list, no relatedness, and a shortlist of the related pairs.
    assert least(0.6, 0.09) == least(1.0, 0.01) == least(None, 0.09) == pytest.approx(0.1)
    assert least(1.0, 0.09, candidate=np.ones(110, bool)) == pytest.approx(0.1)
