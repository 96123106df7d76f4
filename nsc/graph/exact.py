"""The optimum of a published objective, by linear program.

Choosing arcs under convex costs on the degrees is a flow problem, so the program's vertices are
whole graphs. An optimum draws few of the candidates, so the program starts from the likeliest and
takes in others only when its dual prices show that they would help.
"""

import numpy as np

from nsc.graph.problem import IN, OUT, Problem

_FIRST_CANDIDATES = 8
_TOLERANCE = 1e-7


def optimum(problem: Problem) -> np.ndarray:
    # The solver's tolerances are absolute, and an arc's worth shrinks as 1 / n².
    unit = float(np.abs(problem.worth).max(initial=0.0)) or problem.density
    worth = problem.worth / unit
    active = problem.required | _leaders(problem, worth, np.arange(len(worth)))
    while True:
        arcs = np.flatnonzero(active)
        drawn, prices = _solve_restricted(problem, arcs, unit)
        profit = worth + prices[OUT, problem.ends[OUT]] + prices[IN, problem.ends[IN]]
        wanted = np.flatnonzero(~active & (profit > _TOLERANCE))
        if not len(wanted):
            return arcs[drawn]
        active |= _leaders(problem, profit, wanted)


def _leaders(problem: Problem, merit: np.ndarray, arcs: np.ndarray) -> np.ndarray:
    """A mask of those `arcs` that are among the best few at either of their ends."""
    mask = np.zeros(len(merit), dtype=bool)
    # Many candidates can tie, and taking them in index order would pile them on a few terms.
    arcs = np.random.default_rng(0).permutation(arcs)
    arcs = arcs[np.argsort(-merit[arcs].round(9), kind="stable")]
    for ends in problem.ends:
        ranked = arcs[np.argsort(ends[arcs], kind="stable")]
        ranks = np.arange(len(ranked)) - np.searchsorted(ends[ranked], ends[ranked])
        mask[ranked[ranks < _FIRST_CANDIDATES]] = True
    return mask


def _solve_restricted(
    problem: Problem, arcs: np.ndarray, unit: float
) -> tuple[np.ndarray, np.ndarray]:
    """Which of `arcs` the best graph over them draws, and the prices [2, n] of the degrees."""
    from scipy import optimize, sparse

    size = problem.size
    rows = problem.ends[:, arcs] + [[0], [size]]
    columns = np.tile(np.arange(len(arcs)), 2)
    blocks = [
        sparse.csc_array((np.ones(rows.size), (rows.ravel(), columns)), (2 * size, len(arcs)))
    ]
    costs, upper = [-problem.worth[arcs]], [np.ones(len(arcs))]
    for side, target in enumerate(problem.weights[4:]):
        # A degree is the sum of three stretches with rising slopes: up to the target, across it
        # and beyond. Their ends are whole numbers, which keeps a fractional target integral.
        whole = min(int(target), size - 1)
        for start, length in ((0, whole), (whole, 1), (min(whole + 1, size - 1), np.inf)):
            slope = problem.costs[side, start + 1] - problem.costs[side, start]
            blocks.append(-sparse.eye_array(2 * size, size, k=-side * size).tocsr())
            costs.append(np.full(size, slope))
            upper.append(np.full(size, length))
    lower = np.concatenate([problem.required[arcs], np.zeros(6 * size)])
    result = optimize.linprog(
        np.concatenate(costs) / unit,
        A_eq=sparse.hstack(blocks),
        b_eq=np.zeros(2 * size),
        bounds=np.column_stack([lower, np.concatenate(upper)]),
        # The interior-point method ends with a crossover to a vertex.
        method="highs-ipm",
    )
    if not result.success or np.abs(result.x - result.x.round()).max() > 1e-4:
        raise RuntimeError(f"The linear program found no whole graph: {result.message}")
    return result.x[: len(arcs)] > 0.5, result.eqlin.marginals.reshape(2, size)
