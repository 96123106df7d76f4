"""The baselines that read no clouds: chance, frequency, spelling, nearness and the gold root."""

from collections.abc import Callable, Mapping

import numpy as np

from nsc.evaluation.benchmark import Benchmark, PairBenchmark, Tree, TreeBenchmark, concepts_in
from nsc.evaluation.outcomes import Drawing, Outcome, PairOutcome, TreeOutcome
from nsc.files import digest
from nsc.graph.metrics import Arc
from nsc.text.wording import Wording, Words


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
    labels = {key: one.label.casefold() for key, one in concepts_in(benchmark).items()}

    def score(parent: str, child: str) -> float:
        above, below = labels[parent], labels[child]
        return float(len(below) > len(above) and below.endswith(above))

    def arcs(tree: Tree) -> list[Arc]:
        terms = {labels[term]: term for term in tree.terms}
        parents: dict[str, str] = {}
        for folded, child in terms.items():
            endings = (folded[start:] for start in range(1, len(folded)))
            if longest := next((ending for ending in endings if ending in terms), None):
                parents[child] = terms[longest]
        return [(parent, child) for child, parent in parents.items()]

    return _outcome(benchmark, score, arcs)


def under_gold_root(benchmark: TreeBenchmark) -> Outcome:
    """Every term hangs from the gold root."""
    return _drawn(benchmark, lambda tree: _star(tree, tree.root))


def ends_in_or_root(benchmark: TreeBenchmark) -> Outcome:
    """Each term hangs from the longest label that its words end in, and else from the gold root."""
    labels = {key: Wording(concept).label for key, concept in concepts_in(benchmark).items()}

    def arcs(tree: Tree) -> list[Arc]:
        terms, root = {labels[term]: term for term in tree.terms}, tree.root

        def parent(label: Words) -> str:
            endings = (label[start:] for start in range(1, len(label)))
            return next((terms[ending] for ending in endings if ending in terms), root)

        return [(parent(labels[term]), term) for term in tree.terms if term != root]

    return _drawn(benchmark, arcs)


def by_nearest(benchmark: TreeBenchmark, vectors: Mapping[str, np.ndarray]) -> Outcome:
    """From the gold root on, the term nearest to any that is placed hangs from that one."""

    def arcs(tree: Tree) -> list[Arc]:
        terms, own = tree.terms, np.array([vectors[term] for term in tree.terms])
        last, found = terms.index(tree.root), []
        best, nearest = np.full(len(terms), -np.inf), np.zeros(len(terms), int)
        free = np.ones(len(terms), bool)
        for _ in terms[1:]:
            free[last], cosines = False, own @ own[last]
            nearest[cosines > best], best = last, np.maximum(best, cosines)
            last = int(np.where(free, best, -np.inf).argmax())
            found.append((terms[nearest[last]], terms[last]))
        return found

    return _drawn(benchmark, arcs)


def _drawn(benchmark: TreeBenchmark, arcs: Callable[[Tree], list[Arc]]) -> Outcome:
    """For a rule that scores no pairs, a gold arc points the right way only if it was drawn."""
    drawings = []
    for tree in benchmark.trees:
        drawn = dict.fromkeys(arcs(tree), 1.0)
        drawings.append(Drawing(tree, drawn, frozenset(drawn.keys() & tree.gold.arcs)))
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
