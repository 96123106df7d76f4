"""Simulated annealing: where it starts, how hot, and for how long."""

import networkx as nx
import numpy as np

from nsc.graph import anneal_moves
from nsc.graph.problem import COMPONENTS, OUT, Problem
from nsc.graph.tree import best_forest
from nsc.options.search import Anneal

_CURVE_POINTS = 200
_PUBLISHED_STEPS = 10_000
_PILOT_STEPS = 4_000
_POLISH_ROUNDS = 8


def anneal(problem: Problem, solver: Anneal, seed: int) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """The arcs found, and the curve. Its last row describes those arcs."""
    published = solver.schedule == "published"
    steps = solver.steps or (_PUBLISHED_STEPS if published else _default_steps(problem))
    search = _Search(problem, _first_graph(problem, published), seed)
    if published:
        rows, cold = search.run(anneal_moves.PUBLISHED, steps, 1.0, 0.0, _CURVE_POINTS), 0.0
        arcs = search.arcs()
    else:
        search.polish()
        hot, cold = search.temperatures()
        schedule = anneal_moves.GEOMETRIC if solver.schedule == "geometric" else anneal_moves.LINEAR
        rows = search.run(schedule, steps, hot, cold, _CURVE_POINTS)
        search.polish()
        arcs = np.flatnonzero(search.state.best)

    rows[:, 3] *= problem.density
    rows = np.vstack([rows, [steps, cold, *problem.components(arcs)]])
    curve = {"step": rows[:, 0].astype(np.int64), "temperature": rows[:, 1]}
    curve["objective"] = problem.total(rows[:, 2:])
    return arcs, curve | dict(zip(COMPONENTS, rows[:, 2:].T, strict=True))


def _default_steps(problem: Problem) -> int:
    """A hierarchy starts from the best forest, and so has less far to go."""
    return 20_000 + problem.size * (400 if problem.hierarchy else 10_000)


def _first_graph(problem: Problem, published: bool) -> np.ndarray:
    if not problem.hierarchy or (published and problem.root is None):
        return np.flatnonzero(problem.required)
    excluded = np.zeros(len(problem.worth), dtype=bool)
    while True:
        arcs = best_forest(problem, excluded)
        # The forest follows one required parent a term, so a second one can close a cycle.
        cycle = _free_arcs_of_a_cycle(problem, arcs) if problem.required.any() else []
        if not cycle:
            return arcs
        excluded[min(cycle, key=lambda arc: problem.worth[arc])] = True


def _free_arcs_of_a_cycle(problem: Problem, arcs: np.ndarray) -> list[int]:
    arc_of = dict(zip(map(tuple, problem.ends[:, arcs].T.tolist()), arcs.tolist(), strict=True))
    graph = nx.DiGraph(list(arc_of))
    cycle = [] if nx.is_directed_acyclic_graph(graph) else nx.find_cycle(graph)
    return [arc_of[pair] for pair in cycle if not problem.required[arc_of[pair]]]


class _Search:
    """The compiled state of one search, and its stream of seeds."""

    def __init__(self, problem: Problem, arcs: np.ndarray, seed: int) -> None:
        self.state = _lay_out(problem, arcs)
        self._random = np.random.default_rng(seed)

    def run(
        self,
        schedule: int,
        steps: int,
        hot: float = 0.0,
        cold: float = 0.0,
        points: int = 0,
        losses: np.ndarray | None = None,
    ) -> np.ndarray:
        if not len(self.state.worth):
            return np.zeros((0, 6))
        rows = np.zeros((min(points, steps), 6))
        seed = self._random.integers(2**64, dtype=np.uint64)
        losses = np.zeros(0) if losses is None else losses
        anneal_moves.search(self.state, schedule, int(steps), hot, cold, seed, rows, losses)
        return rows

    def polish(self) -> None:
        """Offer every arc in turn, and take only what helps, until nothing does."""
        for _ in range(_POLISH_ROUNDS):
            before = self.arcs()
            self.run(anneal_moves.SWEEP, anneal_moves.SWEPT_KINDS * len(self.state.worth))
            if np.array_equal(before, self.arcs()):
                return

    def arcs(self) -> np.ndarray:
        return np.flatnonzero(self.state.slot[OUT] >= 0)

    def temperatures(self) -> tuple[float, float]:
        """Hot enough to take the milder of the losses on offer, and too cold for the mildest."""
        losses = np.zeros(_PILOT_STEPS)
        self.run(anneal_moves.LINEAR, _PILOT_STEPS, losses=losses)
        losses = losses[losses > self.state.tolerance]
        if not len(losses):
            return self.state.tolerance, self.state.tolerance
        median, tenth, mildest = np.quantile(losses, [0.5, 0.1, 0.02]).tolist()
        # Most moves on a published objective change a degree, whose cost dwarfs any arc's worth.
        return (median, mildest / 20) if self.state.hierarchy else (tenth / 2, mildest / 80)


def _lay_out(problem: Problem, arcs: np.ndarray) -> anneal_moves.State:
    size, count = problem.size, len(problem.worth)
    by_worth = np.argsort(-problem.worth, kind="stable")
    start = np.zeros((2, size + 1), np.int32)
    ranked, drawn = np.zeros((2, 2, count), np.int32)
    slot = np.full((2, count), -1, np.int32)
    degree = np.zeros((2, size), np.int32)
    for side, ends in enumerate(problem.ends):
        start[side, 1:] = np.bincount(ends, minlength=size).cumsum()
        ranked[side] = by_worth[np.argsort(ends[by_worth], kind="stable")]
        degree[side] = np.bincount(ends[arcs], minlength=size)
        present = arcs[np.argsort(ends[arcs], kind="stable")]
        owners = ends[present]
        places = start[side, owners] + np.arange(len(arcs)) - np.searchsorted(owners, owners)
        drawn[side, places], slot[side, present] = present, places
    scale = max(np.abs(problem.worth).max(initial=0.0), problem.density)
    return anneal_moves.State(
        hierarchy=problem.hierarchy,
        rooted=problem.root is not None,
        tolerance=1e-9 * float(scale),
        ends=problem.ends,
        worth=problem.worth,
        values=problem.values,
        required=problem.required,
        costs=problem.costs,
        errors=problem.errors,
        start=start,
        ranked=ranked,
        drawn=drawn,
        slot=slot,
        degree=degree,
        best=slot[OUT] >= 0,
        lead=np.zeros(1),
        changed=np.zeros(count + 1, np.int32),
        listed=np.zeros(count, bool),
        move=np.zeros(anneal_moves.LONGEST_MOVE, np.int32),
        reached=np.zeros((2, size), np.int32),
        seen=np.zeros((2, size), bool),
    )
