import numpy as np

from nsc.graph.choice import choose
from nsc.graph.constraints import pin
from nsc.graph.ranking import new_terms, rank_parents
from nsc.options.search import Constraints
from tests.graph import plain

TERMS = plain.names(4)
MATRIX = np.zeros((4, 4))
MATRIX[:3, 3] = 0.2, 0.9, -0.4
MATRIX[:2, 2] = 0.5, -np.inf


def ranked(children, k, constraints):
    table = plain.scores_of(MATRIX)
    return rank_parents(table, choose(table, pin(constraints, TERMS)), TERMS, children, k)


def test_parents_come_best_first_and_only_from_the_shortlist():
    rows = ranked(["t3", "t2"], 3, Constraints())
    assert [row[:4] for row in rows] == [
        ("t3", 1, "t1", 0.9),
        ("t3", 2, "t0", 0.2),
        ("t3", 3, "t2", -0.4),
        ("t2", 1, "t0", 0.5),
        ("t2", 2, "t3", 0.0),
    ]


def test_only_new_terms_are_ranked_and_never_under_a_forbidden_parent():
    constraints = Constraints(taxonomy=["t0>t1", "t0>t2"], forbid=["t1>t3"])
    children = new_terms(constraints, TERMS)
    rows = ranked(children, 1, constraints)
    assert [(row.child, row.parent) for row in rows] == [("t3", "t0")]
