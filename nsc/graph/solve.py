"""From scores to a graph, by the chosen objective and solver."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from nsc.errors import NSCError
from nsc.graph.choice import Choice, choose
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
from nsc.scoring.shortlist import ALL_PAIRS_UP_TO


@dataclass(frozen=True)
class Solution:
    """A graph, as rows of the table.

    Attributes:
        table: the one that was solved, with a row for every arc that a constraint names.
        components: the objective's four terms, unweighted.
        curve: the annealer's trace; empty for other solvers.
    """

    table: ArcTable
    choice: Choice
    arcs: np.ndarray  # [k]
    objective: float
    components: dict[str, float]
    curve: dict[str, np.ndarray]

    @property
    def ends(self) -> list[tuple[int, int]]:
        """Each arc's parent and child."""
        parents, children = self.table.parents[self.arcs], self.table.children[self.arcs]
        return list(zip(parents.tolist(), children.tolist(), strict=True))


def check(
    objective: Objective, solver: Solver, constraints: Constraints, terms: Sequence[str]
) -> None:
    """Refuse options that contradict each other. It needs no scores, so it can come first."""
    _checked_pins(objective, solver, constraints, terms)


def required_pairs(constraints: Constraints, terms: Sequence[str]) -> np.ndarray:
    """[2, k]: the (parents, children) that a table must hold to be solved."""
    pins = pin(constraints, terms)
    pairs = set(pins.required)
    if pins.root is not None:
        pairs |= {(pins.root, term) for term in range(len(terms)) if term != pins.root}
    return np.array(sorted(pairs), dtype=np.int64).reshape(-1, 2).T


def asked_by(constraints: Constraints, terms: Sequence[str]) -> dict[str, Any]:
    """The arguments of `score` that give the pairs which these constraints leave in question."""
    asked: dict[str, Any] = {"also": required_pairs(constraints, terms)}
    old = pin(constraints, terms).closed if constraints.taxonomy else ()
    if old and len(terms) > ALL_PAIRS_UP_TO:
        asked["children"] = np.setdiff1d(np.arange(len(terms)), list(old))
    return asked


def solve(table: ArcTable, terms: Sequence[str], options: Options) -> Solution:
    objective, solver, seed = options.objective, options.solver, options.seed
    pins = _checked_pins(objective, solver, options.constraints, terms)
    table = table.including(*required_pairs(options.constraints, terms))
    choice = choose(table, pins)
    problem = pose(table, choice, terms, objective, pins)
    curve: dict[str, np.ndarray] = {}
    if isinstance(solver, Anneal):
        # Imported here, so that the other solvers do not wait for numba.
        from nsc.graph.anneal import anneal

        arcs, curve = anneal(problem, solver, seed)
    else:
        arcs = best_forest(problem) if isinstance(solver, Tree) else optimum(problem)
    components = problem.components(arcs)
    return Solution(
        table=table,
        choice=choice,
        arcs=np.sort(problem.positions[arcs]),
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
    if pins.required and (hierarchy or isinstance(solver, Tree)):
        require_acyclic(pins, terms)
        require_one_top(pins, terms)
    if isinstance(solver, Tree):
        require_single_parents(pins, terms)
    return pins
