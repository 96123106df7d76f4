"""From scores to a graph, by the chosen objective and solver."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from nsc.errors import NSCError
from nsc.graph.constraints import (
    Pins,
    pin,
    require_acyclic,
    require_one_top,
    require_single_parents,
)
from nsc.graph.exact import optimum
from nsc.graph.problem import COMPONENTS, pose
from nsc.graph.tree import best_forest
from nsc.options.run import Options
from nsc.options.search import Anneal, Constraints, Exact, Objective, Solver, Tree
from nsc.scoring.arc_table import ArcTable


@dataclass(frozen=True)
class Solution:
    """A graph, as positions in the `Scores`, sorted by parent and then child.

    Attributes:
        components: the objective's four terms, unweighted.
        curve: the annealer's trace; empty for other solvers.
    """

    arcs: np.ndarray  # [k]
    objective: float
    components: dict[str, float]
    curve: dict[str, np.ndarray]


def check(
    objective: Objective, solver: Solver, constraints: Constraints, terms: Sequence[str]
) -> None:
    """Refuse options that contradict each other. It needs no scores, so it can come first."""
    _checked_pins(objective, solver, constraints, terms)


def required_pairs(constraints: Constraints, terms: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """The (parents, children) that the shortlist must hold, each pair in both directions."""
    pins = pin(constraints, terms)
    pairs = set(pins.required)
    if pins.root is not None:
        pairs |= {(pins.root, term) for term in range(len(terms)) if term != pins.root}
    both = sorted(pairs | {(child, parent) for parent, child in pairs})
    parents, children = np.array(both, dtype=np.int64).reshape(-1, 2).T
    return parents, children


def solve(scores: ArcTable, terms: Sequence[str], options: Options) -> Solution:
    return search(
        scores, terms, options.objective, options.solver, options.constraints, options.seed
    )


def search(
    scores: ArcTable,
    terms: Sequence[str],
    objective: Objective,
    solver: Solver,
    constraints: Constraints,
    seed: int,
) -> Solution:
    problem = pose(scores, terms, objective, _checked_pins(objective, solver, constraints, terms))
    curve: dict[str, np.ndarray] = {}
    if isinstance(solver, Anneal):
        # Imported here, so that the other solvers do not wait for numba.
        from nsc.graph.anneal import anneal

        arcs, curve = anneal(problem, solver, seed)
    else:
        arcs = best_forest(problem) if isinstance(solver, Tree) else optimum(problem)
    components = problem.components(arcs)
    return Solution(
        arcs=problem.positions[arcs],
        objective=float(problem.total(components)),
        components=dict(zip(COMPONENTS, components.tolist(), strict=True)),
        curve=curve,
    )


def _checked_pins(
    objective: Objective, solver: Solver, constraints: Constraints, terms: Sequence[str]
) -> Pins:
    hierarchy = objective.name == "hierarchy"
    if hierarchy and isinstance(solver, Exact):
        raise NSCError(
            "solver=exact solves only the published objectives; "
            "add objective=published, or use solver=tree."
        )
    pins = pin(constraints, terms)
    if hierarchy or isinstance(solver, Tree):
        require_acyclic(pins, terms)
        require_one_top(pins, terms)
    if isinstance(solver, Tree):
        require_single_parents(pins, terms)
    return pins
