"""An objective laid out on the arcs that a solver may draw.

Every objective is a sum over arcs, less a cost for each term's number of children and another for
its number of parents. They differ in the value of an arc and in those two tables.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nsc.errors import NSCError
from nsc.graph.choice import Choice
from nsc.graph.constraints import Pins
from nsc.options.search import Objective, Weights
from nsc.scoring.arc_table import ArcTable

COMPONENTS = ("abstraction", "arc_density", "children_error", "parent_error")
OUT, IN = 0, 1
"""The two sides of a term: its arcs to children, and its arcs from parents."""


@dataclass(frozen=True)
class Problem:
    """The m allowed arcs over n terms, sorted by parent and then child.

    Attributes:
        positions: each arc's place in the `ArcTable`.
        ends: each arc's parent, at `OUT`, and child, at `IN`.
        values: each arc's share of the expressed abstraction.
        density: every arc's share of the arc density.
        errors: a term's share of the children error, at `OUT`, and of the parent error, at `IN`,
            by its degree on that side.
        hierarchy: whether cycles, and arcs that a path implies, are ruled out.
        root: the term that all others must descend from.
    """

    terms: Sequence[str]
    weights: Weights
    positions: np.ndarray  # [m]
    ends: np.ndarray  # [2, m]
    required: np.ndarray  # [m]
    values: np.ndarray  # [m]
    density: float
    errors: np.ndarray  # [2, n + 1]
    hierarchy: bool
    root: int | None

    @property
    def size(self) -> int:
        return len(self.terms)

    @cached_property
    def worth(self) -> np.ndarray:
        """[m]; what each arc adds to the objective, degrees aside."""
        return self.weights.abstraction * self.values - self.weights.arc_density * self.density

    @cached_property
    def costs(self) -> np.ndarray:
        """[2, n + 1]; the weighted `errors`."""
        return self.errors * [[self.weights.children_error], [self.weights.parent_error]]

    def components(self, arcs: np.ndarray) -> np.ndarray:
        """The objective's four terms, unweighted, for the graph with these arcs."""
        degrees = [np.bincount(ends[arcs], minlength=self.size) for ends in self.ends]
        errors = [self.errors[side, degrees[side]].sum() for side in (OUT, IN)]
        return np.array([self.values[arcs].sum(), len(arcs) * self.density, *errors])

    def total(self, components: np.ndarray) -> np.ndarray:
        """The objective, from its terms along the last axis."""
        return components @ (np.array(self.weights[:4]) * [1, -1, -1, -1])


def pose(
    table: ArcTable, choice: Choice, terms: Sequence[str], objective: Objective, pins: Pins
) -> Problem:
    """The terms are numbered in sorted order, so that the order they came in changes no search."""
    size, weights, hierarchy = table.size, objective.weights, objective.name == "hierarchy"
    values = np.asarray(choice.gains if hierarchy else table.values, dtype=np.float64)
    if (np.isnan(values) | (values == np.inf)).any():
        raise NSCError(
            f"heuristic={table.heuristic} gave a score that is NaN or infinite; "
            "make it return finite numbers."
        )
    values, allowed, required = (
        np.where(np.isfinite(values), values, 0.0),
        choice.open.copy(),
        choice.given,
    )
    ranks = np.argsort(sorted(range(size), key=terms.__getitem__))
    ends = ranks[np.array([table.parents, table.children])]
    if hierarchy and pins.root is None:
        # No arc is drawn for the sake of a degree target alone.
        allowed &= weights.abstraction * values > weights.arc_density
    positions = np.flatnonzero(allowed | required)
    positions = positions[np.lexsort(ends[::-1, positions])]

    # Dividing by n² makes the arcs' terms vanish beside the degrees' as n grows.
    density = 1 / size if hierarchy else 1 / size**2
    return Problem(
        terms=sorted(terms),
        weights=weights,
        positions=positions,
        ends=np.ascontiguousarray(ends[:, positions], dtype=np.int32),
        required=required[positions],
        values=values[positions] * density,
        density=density,
        errors=_degree_errors(objective, np.arange(size + 1)) / size,
        hierarchy=hierarchy,
        root=None if pins.root is None else int(ranks[pins.root]),
    )


def _degree_errors(objective: Objective, degrees: np.ndarray) -> np.ndarray:
    weights = objective.weights
    excess = degrees - np.array([[weights.target_children], [weights.target_parents]])
    if objective.name == "published":
        return np.abs(excess)
    errors = np.maximum(excess, 0.0)
    if objective.name == "hierarchy":
        # On a log scale a thirtieth child costs next to nothing, and an only child costs most.
        errors[OUT, 1:] = np.abs(np.log(degrees[1:] / weights.target_children))
    return errors
