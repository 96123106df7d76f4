"""Baselines that read no model: one goes by spelling, the other is told the root."""

from collections.abc import Callable

import numpy as np

from nsc.evaluation.benchmark import Benchmark, PairBenchmark, Tree, TreeBenchmark
from nsc.evaluation.outcomes import Drawing, Outcome, PairOutcome, TreeOutcome


def ends_in_parent(benchmark: Benchmark) -> Outcome:
    """Each term hangs from the longest term that it ends in: `watchdog` from `dog`."""
    if isinstance(benchmark, PairBenchmark):
        forward = [_ends_in(pair.parent, pair.child) for pair in benchmark.pairs]
        backward = [_ends_in(pair.child, pair.parent) for pair in benchmark.pairs]
        return PairOutcome(benchmark, np.array(forward, float), np.array(backward, float))
    return TreeOutcome(benchmark, tuple(_by_ending(tree) for tree in benchmark.trees))


def under_gold_root(benchmark: TreeBenchmark) -> Outcome:
    """Every term hangs from the gold root; in a forest, from the root with most children."""
    return TreeOutcome(benchmark, tuple(_star(tree) for tree in benchmark.trees))


def _ends_in(parent: str, child: str) -> bool:
    return len(child) > len(parent) and child.casefold().endswith(parent.casefold())


def _by_ending(tree: Tree) -> Drawing:
    terms = {term.casefold(): term for term in tree.terms}
    arcs = {}
    for folded, child in terms.items():
        endings = (folded[start:] for start in range(1, len(folded)))
        if parent := next((terms[ending] for ending in endings if ending in terms), None):
            arcs[parent, child] = 1.0
    return Drawing(tree, arcs, _directed(tree, _ends_in))


def _star(tree: Tree) -> Drawing:
    parents = [parent for parent, _ in tree.gold.arcs]
    root = max(tree.roots or tree.terms, key=parents.count)
    arcs = {(root, term): 1.0 for term in tree.terms if term != root}
    return Drawing(tree, arcs, _directed(tree, lambda parent, _: parent == root))


def _directed(tree: Tree, above: Callable[[str, str], bool]) -> frozenset[tuple[str, str]]:
    return frozenset(arc for arc in tree.gold.arcs if above(*arc))
