"""The annealer's speed beside plain NumPy, and its result beside the exact optimum.

Times are the processor seconds of one thread.
"""

import math
import time

import numpy as np

from nsc.graph.solve import Solution, solve
from nsc.options.run import Options
from nsc.options.search import Anneal, Exact, Objective, Solver, Tree
from nsc.scoring.arc_table import ArcTable
from nsc.storage.old_runs import FixedGains

PUBLISHED = Objective("published")


def measure() -> dict[str, float]:
    random = np.random.default_rng(0)
    figures = _speed(_structured(100, random))
    for size in (100, 1_000):
        for kind, make in (("random", _antisymmetric), ("structured", _structured)):
            closed = _gap_closed(make(size, random))
            figures |= {f"{kind}_{size}_{key}": value for key, value in closed.items()}
    for size in (100, 1_000, 10_000):
        scores = _shortlisted(size, random)
        for solver in (Tree(), Anneal()):
            figures[f"hierarchy_{size}_{solver.name}_s"] = _timed(scores, Objective(), solver)[1]
    return figures


def _speed(matrix: np.ndarray) -> dict[str, float]:
    scores = _all_pairs(matrix)
    _timed(scores, PUBLISHED, Anneal(steps=1))
    baseline = max(_numpy_steps_per_second(matrix, 10_000) for _ in range(3))
    figures = {"numpy_steps_per_s": baseline}
    for schedule in ("published", "geometric"):
        solver = Anneal(steps=10_000_000, schedule=schedule)
        rate = 10_000_000 / min(_timed(scores, PUBLISHED, solver)[1] for _ in range(3))
        figures |= {f"{schedule}_steps_per_s": rate, f"{schedule}_speedup": rate / baseline}
    return figures


def _numpy_steps_per_second(matrix: np.ndarray, steps: int) -> float:
    """The published procedure, rescoring the whole graph at each step."""
    size, random = len(matrix), np.random.default_rng(0)

    def rescore(graph: np.ndarray) -> float:
        return float(
            (graph * matrix).sum() / size**2
            - 0.1 * graph.sum() / size**2
            - 0.1 * np.abs(graph.sum(axis=1) - 3).mean()
            - 0.01 * np.abs(graph.sum(axis=0) - 1).mean()
        )

    graph = np.zeros_like(matrix)
    current, started = rescore(graph), time.process_time()
    for step in range(steps):
        arc = divmod(int(random.integers(size**2)), size)
        graph[arc] = 1 - graph[arc]
        proposed = rescore(graph)
        if random.random() < math.exp(min(0, proposed - current) / (1 - step / steps)):
            current = proposed
        else:
            graph[arc] = 1 - graph[arc]
    return steps / (time.process_time() - started)


def _gap_closed(matrix: np.ndarray) -> dict[str, float]:
    """How far each search gets from a graph that ignores the scores (0) to the optimum (1)."""
    scores = _all_pairs(matrix)
    exact, exact_seconds = _timed(scores, PUBLISHED, Exact())
    parents, children = scores.parents[exact.arcs], scores.children[exact.arcs]
    # Pairing the optimum's parents and children at random keeps every degree, and so every
    # penalty. This is the mean expressed abstraction over all such pairings.
    rewired = matrix[np.ix_(parents, children)].mean() * len(parents) / matrix.size
    gap = exact.components["abstraction"] - rewired
    annealed, anneal_seconds = _timed(scores, PUBLISHED, Anneal())
    greedy, _ = _timed(scores, PUBLISHED, Anneal(steps=1))
    return {
        "gap_closed": 1 - (exact.objective - annealed.objective) / gap,
        "gap_closed_by_polishing_alone": 1 - (exact.objective - greedy.objective) / gap,
        "anneal_s": anneal_seconds,
        "exact_s": exact_seconds,
    }


def _timed(scores: ArcTable, objective: Objective, solver: Solver) -> tuple[Solution, float]:
    terms, started = [str(i) for i in range(scores.size)], time.process_time()
    solution = solve(scores, terms, Options(objective=objective, solver=solver))
    return solution, time.process_time() - started


def _antisymmetric(size: int, random: np.random.Generator) -> np.ndarray:
    noise = random.normal(0, 0.1, (size, size))
    return noise - noise.T


def _structured(size: int, random: np.random.Generator) -> np.ndarray:
    """A difference in breadth times a relatedness, so that many terms want the same children."""
    topics = random.normal(size=(size, 4))
    topics /= np.linalg.norm(topics, axis=1, keepdims=True)
    breadth = random.normal(0, 0.1, size)
    return (breadth[:, None] - breadth) * np.maximum(topics @ topics.T, 0) ** 4


def _all_pairs(matrix: np.ndarray) -> ArcTable:
    parents, children = np.nonzero(~np.eye(len(matrix), dtype=bool))
    return ArcTable(len(matrix), parents, children, "custom", matrix[parents, children])


def _shortlisted(size: int, random: np.random.Generator) -> ArcTable:
    """50 candidate parents a term. Gains are nearly symmetric, which makes many cycles."""
    first = np.repeat(np.arange(size), 25)
    second = (first + np.tile(random.permutation(size // 2 - 1)[:25] + 1, size)) % size
    shared = np.tile(random.uniform(-0.2, 0.8, len(first)), 2)
    gains = shared + random.normal(0, 0.1, len(shared))
    parents, children = np.concatenate([first, second]), np.concatenate([second, first])
    return ArcTable(
        size, parents, children, "custom", gains, readings={"gain": gains}, reranker=FixedGains()
    )
