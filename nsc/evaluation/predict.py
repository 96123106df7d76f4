"""A benchmark's answers from gathered clouds, through the same steps as a run."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from nsc.clouds.cloud_set import CloudSet
from nsc.evaluation.benchmark import Benchmark, PairBenchmark, RootedBenchmark, Tree
from nsc.evaluation.outcomes import Drawing, Outcome, PairOutcome, TreeOutcome
from nsc.graph.metrics import Arc
from nsc.graph.solve import asked_by, solve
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
            told = options
            if isinstance(benchmark, RootedBenchmark) and tree.root in own.rows:
                told = replace(options, constraints=replace(options.constraints, root=tree.root))
            drawing = _drawing(tree, own, told)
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


def _drawing(tree: Tree, clouds: CloudSet, options: Options) -> Drawing:
    terms = clouds.terms
    table = score(clouds, options, **asked_by(options.constraints, terms))
    solution = solve(table, terms, options)
    arcs = [(terms[parent], terms[child]) for parent, child in solution.ends]

    def named(values: np.ndarray) -> dict[Arc, float]:
        return dict(zip(arcs, values[solution.arcs].tolist(), strict=True))

    probabilities = solution.choice.probabilities
    return Drawing(
        tree,
        named(solution.table.values),
        _directed(tree, clouds, options),
        None if probabilities is None else named(probabilities),
    )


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
