import networkx as nx
import numpy as np
import pytest

from nsc.graph.arborescence import maximum_arborescence


@pytest.mark.parametrize("kind", ["random", "symmetric", "tied"])
def test_it_matches_networkx(kind):
    random = np.random.default_rng(0)
    for _ in range(30):
        size = int(random.integers(2, 16))
        matrix = random.normal(size=(size, size))
        # Nearly symmetric weights give deeply nested cycles.
        matrix = {"random": matrix, "symmetric": matrix + 0.9 * matrix.T, "tied": matrix.round()}[
            kind
        ]
        listed = random.uniform(size=(size, size)) < 0.6
        listed[0], listed[:, 0] = True, False
        matrix[0] -= 3
        parents, children = np.nonzero(listed & ~np.eye(size, dtype=bool))
        weights = matrix[parents, children]

        arcs = maximum_arborescence(size, parents, children, weights, root=0)

        tree = nx.DiGraph(list(zip(parents[arcs], children[arcs], strict=True)))
        assert nx.is_arborescence(tree) and len(tree) == size
        graph = nx.DiGraph()
        graph.add_weighted_edges_from(zip(parents, children, weights + 100, strict=True))
        best = nx.maximum_branching(graph).size(weight="weight") - 100 * (size - 1)
        assert weights[arcs].sum() == pytest.approx(best)


def test_cycles_nested_thousands_deep_need_no_recursion():
    size = 5000
    inner = np.arange(1, size - 1)
    parents = np.concatenate([inner, inner + 1, [0]])
    children = np.concatenate([inner + 1, inner, [size - 1]])
    weights = np.concatenate([-inner, -inner, [-1e9]]).astype(float)
    arcs = maximum_arborescence(size, parents, children, weights, root=0)
    assert arcs.tolist() == list(range(len(inner), len(parents)))
