"""The baselines that read no model: chance, frequency, spelling and the gold root."""

from collections import Counter
from collections.abc import Callable, Mapping

import numpy as np

from nsc.evaluation.benchmark import Benchmark, PairBenchmark, Tree, TreeBenchmark
from nsc.evaluation.outcomes import Drawing, Outcome, PairOutcome, TreeOutcome
from nsc.files import digest
from nsc.graph.metrics import Arc


def at_random(benchmark: Benchmark, seed: int) -> Outcome:
    """Random scores. In a tree, terms join in random order, each under a random earlier one."""
    rng = np.random.default_rng(seed)

    def score(parent: str, child: str) -> float:
        return int(digest(seed, parent, child)[:12], 16) / 16**12

    def arcs(tree: Tree) -> list[Arc]:
        terms = tree.terms
        return [(terms[rng.integers(place)], terms[place]) for place in range(1, len(terms))]

    return _outcome(benchmark, score, arcs)


def by_frequency(benchmark: Benchmark, counts: Mapping[str, int]) -> Outcome:
    """The commoner term is the broader, so the best tree hangs all terms from the commonest."""

    def score(parent: str, child: str) -> float:
        return float(np.log1p(counts[parent]) - np.log1p(counts[child]))

    return _outcome(benchmark, score, lambda t: _star(t, max(t.terms, key=counts.__getitem__)))


def ends_in_parent(benchmark: Benchmark) -> Outcome:
    """Each term hangs from the longest term that it ends in: `watchdog` from `dog`."""

    def score(parent: str, child: str) -> float:
        return float(len(child) > len(parent) and child.casefold().endswith(parent.casefold()))

    def arcs(tree: Tree) -> list[Arc]:
        terms = {term.casefold(): term for term in tree.terms}
        parents: dict[str, str] = {}
        for folded, child in terms.items():
            endings = (folded[start:] for start in range(1, len(folded)))
            if longest := next((ending for ending in endings if ending in terms), None):
                parents[child] = terms[longest]
        return [(parent, child) for child, parent in parents.items()]

    return _outcome(benchmark, score, arcs)


def under_gold_root(benchmark: TreeBenchmark) -> Outcome:
    """Every term hangs from the gold root; in a forest, from the root with most children."""
    drawings = []
    for tree in benchmark.trees:
        fan_out = Counter(parent for parent, _ in tree.gold.arcs)
        star = dict.fromkeys(
            _star(tree, max(tree.roots or tree.terms, key=fan_out.__getitem__)), 1.0
        )
        drawings.append(Drawing(tree, star, frozenset(star.keys() & tree.gold.arcs)))
    return TreeOutcome(benchmark, tuple(drawings))


def _star(tree: Tree, root: str) -> list[Arc]:
    return [(root, term) for term in tree.terms if term != root]


def _outcome(
    benchmark: Benchmark, score: Callable[[str, str], float], arcs: Callable[[Tree], list[Arc]]
) -> Outcome:
    if isinstance(benchmark, PairBenchmark):
        forward = [score(pair.parent, pair.child) for pair in benchmark.pairs]
        backward = [score(pair.child, pair.parent) for pair in benchmark.pairs]
        return PairOutcome(benchmark, np.array(forward), np.array(backward))
    drawings = (
        Drawing(
            tree,
            {arc: score(*arc) for arc in arcs(tree)},
            frozenset(arc for arc in tree.gold.arcs if score(*arc) > score(*arc[::-1])),
        )
        for tree in benchmark.trees
    )
    return TreeOutcome(benchmark, tuple(drawings))
