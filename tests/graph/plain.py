"""The objectives and their optima, computed the slow and obvious way."""

import itertools

import networkx as nx
import numpy as np

from nsc.graph.solve import solve
from nsc.options.run import Options
from nsc.options.search import Anneal, Constraints, Objective
from nsc.scoring.arc_table import ArcTable
from nsc.storage.old_runs import FixedGains


def names(size):
    return [f"t{i}" for i in range(size)]


def scores_of(matrix):
    """Scores whose values and gains are the finite off-diagonal cells, in a shuffled order."""
    listed = np.isfinite(matrix) & ~np.eye(len(matrix), dtype=bool)
    parents, children = np.random.default_rng(0).permutation(np.argwhere(listed)).T
    values = matrix[parents, children]
    fixed = {"readings": {"gain": values}, "reranker": FixedGains()}
    return ArcTable(len(matrix), parents, children, "custom", values, **fixed)


def run(matrix, objective=None, solver=None, seed=0, **constraints):
    """The solution and its arcs, as a set of index pairs."""
    scores = scores_of(matrix)
    options = Options(
        objective=objective or Objective(),
        solver=solver or Anneal(),
        constraints=Constraints(**constraints),
        seed=seed,
    )
    solution = solve(scores, names(len(matrix)), options)
    return solution, set(solution.ends)


def adjacency(arcs, size):
    graph = np.zeros((size, size))
    for arc in arcs:
        graph[arc] = 1
    return graph


def value(graphs, matrix, objective):
    """The objective of each adjacency matrix in [..., n, n]."""
    size, weights = len(matrix), objective.weights
    children, parents = graphs.sum(axis=-1), graphs.sum(axis=-2)
    children_error = children - weights.target_children
    parent_error = parents - weights.target_parents
    if objective.name == "published":
        children_error, parent_error = abs(children_error), abs(parent_error)
    else:
        children_error, parent_error = children_error.clip(0), parent_error.clip(0)
    scale = size**2
    if objective.name == "hierarchy":
        scale = size
        children_error = abs(np.log(children.clip(1) / weights.target_children)) * (children > 0)
    return (
        weights.abstraction * np.where(graphs > 0, matrix, 0).sum(axis=(-1, -2)) / scale
        - weights.arc_density * graphs.sum(axis=(-1, -2)) / scale
        - weights.children_error * children_error.mean(axis=-1)
        - weights.parent_error * parent_error.mean(axis=-1)
    )


def all_graphs(allowed):
    """Every adjacency matrix over the allowed off-diagonal cells."""
    parents, children = np.nonzero(allowed & ~np.eye(len(allowed), dtype=bool))
    graphs = np.zeros((2 ** len(parents), *allowed.shape))
    graphs[:, parents, children] = list(itertools.product((0, 1), repeat=len(parents)))
    return graphs


def hierarchies(graphs):
    """Those graphs that have no cycle and no arc implied by a path."""
    longer, power = np.zeros_like(graphs), graphs
    for _ in range(graphs.shape[-1]):
        power = power @ graphs
        longer += power
    acyclic = np.trace(longer, axis1=-2, axis2=-1) == 0
    return graphs[acyclic & ~(longer * graphs).any(axis=(-1, -2))]


def is_hierarchy(arcs):
    graph = nx.DiGraph(list(arcs))
    return nx.is_directed_acyclic_graph(graph) and set(nx.transitive_reduction(graph).edges) == arcs


def random_objective(name, random):
    abstraction, density, children, parents = random.uniform(0, 1, 4) * [3, 0.3, 0.3, 0.6]
    return Objective(
        name,
        abstraction=abstraction,
        arc_density=density,
        children_error=children,
        parent_error=parents,
        target_children=random.choice([0.5, 1, 1.5, 2, 3, 7]),
        target_parents=random.choice([0.7, 1, 1, 1.4, 2]),
    )


def planted(size, random, noise=0.1, candidates=None):
    """Gains around a random tree, in which a grandparent is nearly as tempting as the parent."""
    parent = np.array([0, *(random.integers(max(i // 3, 1)) for i in range(1, size))])
    terms = np.arange(1, size)
    matrix = random.normal(-0.3, noise, (size, size))
    if candidates:
        dropped = random.uniform(size=(size, size)) > candidates / size
        matrix[dropped] = -np.inf
    matrix[terms, parent[terms]] = random.normal(0.1, noise, size - 1)
    matrix[parent[parent[terms]], terms] = random.normal(0.4, noise / 4, size - 1)
    matrix[parent[terms], terms] = random.normal(0.8, noise / 4, size - 1)
    return matrix, set(zip(parent[terms].tolist(), terms.tolist(), strict=True))
