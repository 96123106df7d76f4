"""The best forest: one parent a term at most, and none where no arc is worth drawing."""

import numpy as np

from nsc.errors import NSCError
from nsc.graph.arborescence import maximum_arborescence
from nsc.graph.problem import IN, Problem


def best_forest(problem: Problem, excluded: np.ndarray | None = None) -> np.ndarray:
    """The forest with the highest objective, leaving the children error aside.

    It holds every required arc, so a term has several parents if they are all required.
    """
    size, (parents, children) = problem.size, problem.ends
    weights = problem.worth - (problem.costs[IN, 1] - problem.costs[IN, 0])
    placed = np.zeros(size, dtype=bool)
    placed[children[problem.required]] = True
    usable = ~placed[children] if excluded is None else ~placed[children] & ~excluded
    if problem.root is None:
        usable &= weights > 0
        tops = np.flatnonzero(~placed)
    else:
        tops = np.array([problem.root])
    arcs = np.flatnonzero(usable | problem.required)
    if problem.root is not None:
        _require_reachable(problem, arcs, problem.root)

    # A virtual root, above every term that may go without a parent, turns forests into trees.
    chosen = maximum_arborescence(
        size + 1,
        np.concatenate([np.full(len(tops), size), parents[arcs]]),
        np.concatenate([tops, children[arcs]]),
        np.concatenate([np.zeros(len(tops)), weights[arcs]]),
        root=size,
    ) - len(tops)
    return np.union1d(arcs[chosen[chosen >= 0]], np.flatnonzero(problem.required))


def _require_reachable(problem: Problem, arcs: np.ndarray, root: int) -> None:
    from scipy.sparse import csgraph, csr_array

    graph = csr_array((np.ones(len(arcs)), problem.ends[:, arcs]), shape=(problem.size,) * 2)
    reached = csgraph.breadth_first_order(graph, root, return_predecessors=False)
    if len(reached) < problem.size:
        stranded = problem.terms[np.setdiff1d(np.arange(problem.size), reached)[0]]
        raise NSCError(
            f"No allowed arc leads from the root {problem.terms[root]!r} down to {stranded!r}; "
            "forbid fewer arcs, or require a parent for it."
        )
