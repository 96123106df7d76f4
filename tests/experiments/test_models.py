import numpy as np

from experiments.models import best_ancestor
from nsc.scoring.arc_table import ArcTable
from nsc.taxonomy.gold import Gold


def test_best_ancestor_counts_children_and_a_tie_is_wrong():
    terms = ["food", "fruit", "apple", "pear"]
    matrix = np.array([[0, -1, 1, 2], [-5, 0, 3, 2], [-5, -2, 0, 2], [-5, -3, 0, 0]], dtype=float)
    parents, children = np.nonzero(~np.eye(4, dtype=bool))
    scores = ArcTable(4, parents, children, "custom", matrix[parents, children])
    gold = Gold((("food", "fruit"), ("fruit", "apple"), ("fruit", "pear")))
    assert best_ancestor(scores, terms, gold) == 2 / 3
