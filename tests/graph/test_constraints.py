import networkx as nx
import numpy as np
import pytest

from nsc.errors import NSCError
from nsc.graph.constraints import pin
from nsc.graph.solve import check, required_pairs
from nsc.options.search import Anneal, Constraints, Exact, Objective, Tree
from tests.graph import plain

SETUPS = [
    (Objective(), Anneal(steps=2000)),
    (Objective(), Anneal(steps=2000, schedule="published")),
    (Objective(), Tree()),
    (Objective("published"), Anneal(steps=2000)),
    (Objective("published"), Anneal(steps=2000, schedule="published")),
    (Objective("published"), Tree()),
    (Objective("published"), Exact()),
    (Objective("published_code"), Exact()),
]


@pytest.mark.parametrize(("objective", "solver"), SETUPS)
def test_every_solver_obeys_a_root_and_required_and_forbidden_arcs(objective, solver):
    random = np.random.default_rng(0)
    for _ in range(10):
        matrix = random.normal(-0.5, 1, (8, 8))
        matrix[1, 2], matrix[3, 4], matrix[:, 5] = -9, 9, 9
        _, arcs = plain.run(
            matrix, objective, solver, root="t5", require=["t1>t2"], forbid=[("t3", "t4")]
        )
        assert (1, 2) in arcs and (3, 4) not in arcs
        assert all(child != 5 for _, child in arcs)
        if objective.name == "hierarchy" or solver == Tree():
            assert plain.is_hierarchy(arcs)
            assert len(nx.descendants(nx.DiGraph(list(arcs)), 5)) == 7


@pytest.mark.parametrize(("objective", "solver"), SETUPS)
def test_an_existing_taxonomy_is_kept_exactly(objective, solver):
    # It has a term with two parents, and an arc that a path implies.
    old = {(0, 1), (0, 2), (1, 3), (2, 3), (0, 3)}
    matrix = np.random.default_rng(1).uniform(2, 3, (7, 7))
    matrix[tuple(zip(*old, strict=True))] = -5
    _, arcs = plain.run(matrix, objective, solver, taxonomy=[f"t{a}>t{b}" for a, b in old])
    assert {(parent, child) for parent, child in arcs if child < 4} == old
    assert {child for _, child in arcs} >= {4, 5, 6}


@pytest.mark.parametrize("name", ["hierarchy", "published"])
def test_the_constrained_optimum_equals_brute_force(name):
    random = np.random.default_rng(2)
    allowed = np.ones((4, 4), dtype=bool)
    allowed[:, 0] = allowed[0, 3] = False
    graphs = plain.all_graphs(allowed)
    graphs = graphs[graphs[:, 1, 2] == 1]
    if name == "hierarchy":
        graphs = plain.hierarchies(graphs[graphs.sum(axis=1)[:, 1:].min(axis=1) > 0])
    solver = Anneal() if name == "hierarchy" else Exact()
    for _ in range(20):
        matrix, objective = random.normal(size=(4, 4)), plain.random_objective(name, random)
        solution, _ = plain.run(
            matrix, objective, solver, root="t0", require="t1>t2", forbid="t0>t3"
        )
        assert solution.objective == pytest.approx(plain.value(graphs, matrix, objective).max())


@pytest.mark.parametrize("root", [None, "t4"])
def test_two_required_parents_do_not_let_a_cycle_in(root):
    random = np.random.default_rng(3)
    for _ in range(10):
        matrix = random.normal(size=(5, 5))
        matrix[2, 0] = matrix[2, 1] = matrix[2, 3] = matrix[3, 1] = 9
        _, arcs = plain.run(matrix, root=root, require=["t0>t2", "t1>t2"])
        assert arcs >= {(0, 2), (1, 2)}
        assert nx.is_directed_acyclic_graph(nx.DiGraph(list(arcs)))


@pytest.mark.parametrize(
    ("constraints", "message"),
    [
        ({"root": "z"}, "constraints.root names 'z'"),
        ({"require": ["a>z"]}, "constraints.require names 'z'"),
        ({"forbid": ["z>a"]}, "constraints.forbid names 'z'"),
        ({"require": ["a>a"]}, "to itself"),
        ({"require": ["a>b"], "forbid": ["A > B"]}, "both required and forbidden"),
        ({"taxonomy": ["a>b"], "forbid": ["a>b"]}, "both required and forbidden"),
        ({"require": ["a>b"], "root": "b"}, "gives the root a parent"),
        ({"require": ["a>b", "b>c", "c>a"]}, "cycle, 'a' > 'b' > 'c' > 'a'"),
        ({"taxonomy": ["a>b", "b>a"]}, "cycle"),
        ({"taxonomy": ["a>b"], "require": ["c>b"]}, "new parent"),
        ({"taxonomy": ["a>b"], "root": "c"}, "'a' is a top"),
        ({"require": ["a>c", "b>c"]}, "two parents"),
    ],
)
def test_contradictions_are_refused_before_any_scoring(constraints, message):
    with pytest.raises(NSCError, match=message):
        check(Objective(), Tree(), Constraints(**constraints), ["a", "b", "c"])


def test_a_term_that_the_root_cannot_reach_is_named():
    with pytest.raises(NSCError, match="down to 't1'"):
        plain.run(np.ones((2, 2)), root="t0", forbid=["t0>t1"])


def test_a_name_is_found_in_any_case_or_as_its_first_sense():
    pins = pin(Constraints(require=["FOOD>plant", "food>plant#2"]), ["Food", "plant#1", "plant#2"])
    assert pins.required == ((0, 1), (0, 2))


def test_the_shortlist_is_asked_for_required_arcs_and_the_roots():
    parents, children = required_pairs(Constraints(root="a", require=["b>c"]), list("abcd"))
    pairs = {(0, 1), (0, 2), (0, 3), (1, 2)}
    assert set(zip(parents, children, strict=True)) == pairs
    assert required_pairs(Constraints(), list("ab"))[0].shape == (0,)
