"""A benchmark's answers from gathered clouds, through the same steps as a run."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from nsc.clouds.cloud_set import CloudSet
from nsc.evaluation.benchmark import Benchmark, PairBenchmark, Tree
from nsc.evaluation.outcomes import Drawing, Outcome, PairOutcome, TreeOutcome
from nsc.graph.metrics import Arc
from nsc.graph.solve import Solution, asked_by, solve
from nsc.options.run import Options
from nsc.scoring.score import prepared, score, score_pairs


def predict(
    benchmark: Benchmark,
    clouds: CloudSet,
    options: Options,
    *,
    advance: Callable[[float], None] = lambda share: None,
) -> Outcome:
    """`advance` is told each share of the work as it is done."""
    clouds = prepared(clouds, options)
    # A term that the corpus lacks may have been dropped. Its pairs then have no score.
    rows = {term: row for row, term in enumerate(clouds.terms)}
    if isinstance(benchmark, PairBenchmark):
        arcs = [(pair.parent, pair.child) for pair in benchmark.pairs]
        forward, backward = _both_ways(arcs, clouds, options)
        advance(1)
        return PairOutcome(benchmark, forward, backward)
    drawings = []
    for tree in benchmark.trees:
        drawing = Drawing(tree, {}, frozenset())
        if len(present := [rows[term] for term in tree.terms if term in rows]) > 1:
            own = clouds.take(np.array(present))
            table = score(own, options, **asked_by(options.constraints, own.terms))
            drawn = _named(solve(table, own.terms, options), own.terms)
            drawing = Drawing(tree, drawn, _directed(tree, own, options))
        drawings.append(drawing)
        advance(1 / len(benchmark.trees))
    return TreeOutcome(benchmark, tuple(drawings))


def measure(
    benchmark: Benchmark, clouds: CloudSet, options: Options, units: np.ndarray | None = None
) -> dict[str, float]:
    """The metrics on some of the benchmark's units, or on all."""
    if units is None:
        units = np.arange(benchmark.units)
    elif not isinstance(benchmark, PairBenchmark) and len(benchmark.trees) > 1:
        chosen = tuple(benchmark.trees[unit] for unit in units)
        return measure(replace(benchmark, trees=chosen), clouds, options)
    weights = np.bincount(units, minlength=benchmark.units)
    return predict(benchmark, clouds, options).metrics(weights)


def _named(solution: Solution, terms: Sequence[str]) -> dict[Arc, float]:
    values = solution.table.values[solution.arcs].tolist()
    return {
        (terms[p], terms[c]): value for (p, c), value in zip(solution.ends, values, strict=True)
    }


def _directed(tree: Tree, clouds: CloudSet, options: Options) -> frozenset[Arc]:
    forward, backward = _both_ways(tree.gold.arcs, clouds, options)
    right = zip(tree.gold.arcs, forward > backward, strict=True)
    return frozenset(arc for arc, is_right in right if is_right)


def _both_ways(arcs: Sequence[Arc], clouds: CloudSet, options: Options) -> np.ndarray:
    """[2, m]: each arc's score and its reverse's, or -inf where a term has no cloud."""
    rows = {term: row for row, term in enumerate(clouds.terms)}
    ends = np.array([[rows.get(term, -1) for term in arc] for arc in arcs]).T
    known = (ends >= 0).all(axis=0)
    values = np.full(ends.shape, -np.inf)
    if known.any():
        parents, children = ends[:, known].ravel(), ends[::-1, known].ravel()
        values[:, known] = score_pairs(clouds, parents, children, options).reshape(2, -1)
    return values
