import subprocess
import sys

import networkx as nx
import numpy as np
import pytest
from numba.core import caching

from nsc.graph import anneal_moves
from nsc.options.search import SCHEDULES, Anneal, Exact, Objective, Tree
from tests.graph import plain

THESIS = Objective("published")


@pytest.mark.parametrize("schedule", SCHEDULES)
def test_the_default_objective_never_gives_a_cycle_or_an_implied_arc(schedule):
    random = np.random.default_rng(0)
    for seed in range(30):
        size = int(random.integers(2, 25))
        matrix = random.normal(1, 1, (size, size))
        objective = plain.random_objective("hierarchy", random)
        solver = Anneal(steps=int(random.integers(1, 5000)), schedule=schedule)
        assert plain.is_hierarchy(plain.run(matrix, objective, solver, seed)[1])


@pytest.mark.parametrize("steps", [1, 300, None])
def test_the_best_state_is_kept(steps):
    random = np.random.default_rng(1)
    for _ in range(10):
        matrix = random.normal(0.2, 0.4, (30, 30))
        objective = plain.random_objective("hierarchy", random)
        solution, _ = plain.run(matrix, objective, Anneal(steps=steps))
        assert solution.objective >= solution.curve["objective"].max() - 1e-9
        assert solution.objective >= plain.run(matrix, objective, Tree())[0].objective - 1e-9


def test_the_seed_decides_the_search():
    matrix = np.random.default_rng(2).normal(size=(40, 40))
    first, again, other = (plain.run(matrix, THESIS, Anneal(steps=5000), s)[0] for s in (0, 0, 1))
    assert np.array_equal(first.arcs, again.arcs)
    assert np.array_equal(first.curve["objective"], again.curve["objective"])
    assert not np.array_equal(first.arcs, other.arcs)


def test_the_temperature_follows_the_scale_of_the_objective():
    matrix = np.random.default_rng(3).normal(size=(20, 20))
    scaled = Objective(abstraction=1024, children_error=0.02 * 1024, parent_error=1024)
    small, large = plain.run(matrix)[0], plain.run(matrix, scaled)[0]
    assert large.curve["temperature"] == pytest.approx(1024 * small.curve["temperature"])
    assert np.array_equal(small.arcs, large.arcs)


def test_it_nearly_reaches_the_exact_optimum_and_polishing_alone_does_not():
    random = np.random.default_rng(4)
    breadth, topic = random.normal(size=(2, 60))
    matrix = 0.1 * (breadth[:, None] - breadth) * np.exp(-abs(topic[:, None] - topic))
    exact, arcs = plain.run(matrix, THESIS, Exact())
    parents, children = np.array(list(arcs)).T
    rewired = matrix[np.ix_(parents, children)].mean() * len(arcs)
    gap = (matrix[parents, children].sum() - rewired) / 60**2
    assert exact.objective - plain.run(matrix, THESIS)[0].objective < 0.01 * gap
    assert exact.objective - plain.run(matrix, THESIS, Anneal(steps=1))[0].objective > 0.01 * gap


def test_the_published_schedule_starts_empty_cools_linearly_and_flips_one_arc_a_step():
    matrix = np.random.default_rng(5).normal(size=(10, 10))
    solution, arcs = plain.run(matrix, THESIS, Anneal(steps=100, schedule="published"))
    curve = solution.curve
    assert curve["step"].tolist() == list(range(101))
    assert curve["temperature"] == pytest.approx(1 - np.arange(101) / 100)
    assert curve["objective"][0] == pytest.approx(-0.31)
    assert set(np.diff(curve["arc_density"] * 100).round(6)) <= {-1, 0, 1}
    assert solution.objective == pytest.approx(curve["objective"][-1])
    assert solution.objective < curve["objective"].max()
    assert not nx.is_directed_acyclic_graph(nx.DiGraph(list(arcs)))


def test_the_published_schedule_ends_where_a_literal_version_does():
    random = np.random.default_rng(6)
    matrix, steps, runs = random.normal(size=(5, 5)), 150, 600
    objective = Objective("published", abstraction=10, children_error=1, parent_error=0.5)
    parents, children = np.nonzero(~np.eye(5, dtype=bool))
    graphs = np.zeros((runs, 5, 5))
    for step in range(steps):
        flipped, arc = graphs.copy(), random.integers(20, size=runs)
        cells = np.arange(runs), parents[arc], children[arc]
        flipped[cells] = 1 - flipped[cells]
        change = plain.value(flipped, matrix, objective) - plain.value(graphs, matrix, objective)
        taken = np.log(random.uniform(size=runs)) < change / (1 - step / steps)
        graphs[taken] = flipped[taken]
    literal = plain.value(graphs, matrix, objective)
    solver = Anneal(steps=steps, schedule="published")
    ours = [plain.run(matrix, objective, solver, seed)[0].objective for seed in range(runs)]
    assert np.mean(ours) == pytest.approx(literal.mean(), abs=4 * literal.std() * (2 / runs) ** 0.5)


@pytest.mark.parametrize("name", ["hierarchy", "published", "published_code"])
def test_the_compiled_loop_records_the_same_four_terms_as_the_solution(name):
    matrix = np.random.default_rng(7).normal(size=(6, 6))
    solution, _ = plain.run(matrix, Objective(name), Anneal(steps=100_000))
    assert list(solution.curve) == ["step", "temperature", "objective", *solution.components]
    # By its last sample the search has frozen, in the graph that it returns.
    for term, final in solution.components.items():
        assert solution.curve[term][-2:] == pytest.approx([final, final])


def test_it_compiles_where_no_folder_can_hold_the_cache(monkeypatch):
    def refuse(self):
        raise PermissionError

    def double(number):
        return 2 * number

    monkeypatch.setattr(caching._CacheLocator, "ensure_cache_path", refuse)
    assert anneal_moves._compiled(double)(2) == 4


def test_importing_the_solvers_does_not_load_numba():
    code = "import sys, nsc.graph.solve; sys.exit('numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
