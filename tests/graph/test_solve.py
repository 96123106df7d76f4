"""Each solver against brute force, on objectives written out anew in `plain`."""

import numpy as np
import pytest

from nsc.errors import NSCError
from nsc.graph.solve import check, solve
from nsc.options.run import Options
from nsc.options.search import Anneal, Constraints, Exact, Objective, Tree
from nsc.scoring.arc_table import ArcTable
from tests.graph import plain

PUBLISHED = ("published", "published_code")


def test_published_objective_on_a_worked_example():
    matrix = np.array([[0, 0.9, 0.6], [-0.9, 0, 0.3], [-0.6, -0.3, 0]])
    solution, arcs = plain.run(matrix, Objective("published"), Tree())
    assert arcs == {(0, 1), (0, 2)}
    assert solution.components == pytest.approx(
        {"abstraction": 1.5 / 9, "arc_density": 2 / 9, "children_error": 7 / 3}
        | {"parent_error": 1 / 3}
    )
    assert solution.objective == pytest.approx(1.5 / 9 - 0.2 / 9 - 0.7 / 3 - 0.01 / 3)


@pytest.mark.parametrize("name", PUBLISHED)
@pytest.mark.parametrize("solver", [Exact(), Anneal(steps=20_000)], ids=lambda s: s.name)
def test_published_optimum_equals_brute_force(name, solver):
    random = np.random.default_rng(0)
    graphs = plain.all_graphs(np.ones((4, 4), dtype=bool))
    for _ in range(25):
        matrix, objective = random.normal(size=(4, 4)), plain.random_objective(name, random)
        solution, arcs = plain.run(matrix, objective, solver)
        assert solution.objective == pytest.approx(plain.value(graphs, matrix, objective).max())
        assert solution.objective == pytest.approx(
            plain.value(plain.adjacency(arcs, 4), matrix, objective)
        )


@pytest.mark.parametrize("schedule", ["geometric", "linear"])
def test_best_hierarchy_equals_brute_force(schedule):
    random = np.random.default_rng(1)
    beyond_a_tree = 0
    for _ in range(40):
        matrix = random.normal(0.5, 0.7, (4, 4))
        objective = plain.random_objective("hierarchy", random)
        worthy = objective.abstraction * matrix > objective.arc_density
        best = plain.value(plain.hierarchies(plain.all_graphs(worthy)), matrix, objective).max()
        solution, arcs = plain.run(matrix, objective, Anneal(schedule=schedule))
        assert solution.objective == pytest.approx(best)
        beyond_a_tree += arcs != plain.run(matrix, objective, Tree())[1]
    assert beyond_a_tree > 15


@pytest.mark.parametrize("name", ["hierarchy", *PUBLISHED])
def test_tree_is_the_best_forest_when_children_are_free(name):
    random = np.random.default_rng(2)
    graphs = plain.hierarchies(plain.all_graphs(np.ones((4, 4), dtype=bool)))
    forests = graphs[graphs.sum(axis=1).max(axis=1) <= 1]
    objective = Objective(name, children_error=0, arc_density=0.1)
    for _ in range(25):
        matrix = random.normal(size=(4, 4))
        solution, _ = plain.run(matrix, objective, Tree())
        assert solution.objective == pytest.approx(plain.value(forests, matrix, objective).max())


def test_exact_takes_in_arcs_that_it_first_left_out(monkeypatch):
    random = np.random.default_rng(3)
    breadth = random.normal(size=40)
    matrix = (breadth[:, None] - breadth) * random.uniform(size=(40, 40))
    objective = Objective("published", parent_error=0.2, target_parents=2.5)
    monkeypatch.setattr("nsc.graph.exact._FIRST_CANDIDATES", 40)
    whole = plain.run(matrix, objective, Exact())[0].objective
    monkeypatch.setattr("nsc.graph.exact._FIRST_CANDIDATES", 1)
    assert plain.run(matrix, objective, Exact())[0].objective == pytest.approx(whole, abs=1e-10)


@pytest.mark.parametrize("size", [5, 50, 600])
@pytest.mark.parametrize("solver", [Anneal(), Tree()], ids=lambda s: s.name)
def test_one_set_of_weights_recovers_a_planted_tree_at_any_size(size, solver):
    matrix, tree = plain.planted(size, np.random.default_rng(size), candidates=40)
    assert plain.run(matrix, solver=solver)[1] == tree


def test_a_category_keeps_thirty_weakly_scored_children():
    matrix = np.full((31, 31), 0.09)
    matrix[:, 0], matrix[0] = -1, 0.1
    assert plain.run(matrix)[1] == {(0, child) for child in range(1, 31)}


@pytest.mark.parametrize(("gain", "parents"), [(0.9, {0}), (1.2, {0, 1})])
def test_a_second_parent_needs_a_strong_gain(gain, parents):
    matrix = np.full((3, 3), -1.0)
    matrix[0, 2], matrix[1, 2] = 2, gain
    assert {parent for parent, _ in plain.run(matrix)[1]} == parents


def test_no_gain_buys_an_arc_that_a_path_implies():
    matrix = np.full((3, 3), -1.0)
    matrix[0, 1], matrix[1, 2], matrix[0, 2] = 9, 9, 8
    assert plain.run(matrix)[1] == {(0, 1), (1, 2)}


@pytest.mark.parametrize("solver", [Anneal(), Tree()], ids=lambda s: s.name)
@pytest.mark.parametrize("gain", [0.0, -0.001])
def test_an_unrelated_term_is_not_drawn_in_to_fill_a_degree_target(solver, gain):
    matrix = np.full((3, 3), gain)
    matrix[0, 1] = 1
    assert plain.run(matrix, solver=solver)[1] == {(0, 1)}


@pytest.mark.parametrize(
    "change",
    [
        {"abstraction": 0.05},
        {"arc_density": 0.7},
        {"children_error": 0.5},
        {"parent_error": 0.1},
        {"target_children": 1},
        {"target_parents": 2},
    ],
    ids=lambda change: next(iter(change)),
)
def test_every_weight_and_target_shapes_the_hierarchy(change):
    matrix = np.random.default_rng(4).uniform(0, 0.8, (20, 20))
    usual = plain.run(matrix, Objective(children_error=0.1))[0]
    changed = plain.run(matrix, Objective(**{"children_error": 0.1} | change))[0]
    assert not np.array_equal(usual.arcs, changed.arcs)


@pytest.mark.parametrize("solver", [Anneal(), Anneal(schedule="published"), Tree()])
def test_no_arc_worth_drawing_gives_the_empty_graph(solver):
    solution, arcs = plain.run(np.full((2, 2), -1.0), solver=solver)
    assert (arcs, solution.objective) == (set(), 0)


def test_exact_refuses_the_hierarchy_objective():
    with pytest.raises(NSCError, match="objective=published"):
        check(Objective(), Exact(), Constraints(), ["a", "b"])


def test_a_score_that_is_not_a_number_is_refused():
    scores = ArcTable(2, np.array([0, 1]), np.array([1, 0]), "custom", np.array([np.nan, 1.0]))
    with pytest.raises(NSCError, match="NaN"):
        solve(scores, ["a", "b"], Options(objective="published", solver="tree"))
