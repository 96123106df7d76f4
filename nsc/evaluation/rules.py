"""The baselines that read no clouds: spelling, sentence embeddings and the gold root."""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from itertools import islice

import networkx as nx
import numpy as np

from nsc.clouds.embeddings import embed
from nsc.clouds.vectors import unit
from nsc.concept import Concept
from nsc.evaluation.benchmark import (
    PairBenchmark,
    PlacingBenchmark,
    Tree,
    TreeBenchmark,
    concepts_in,
)
from nsc.evaluation.graph_metrics import Arc
from nsc.evaluation.predictions import (
    PairPredictions,
    PlacingPredictions,
    PredictedGraph,
    Predictions,
    TreePredictions,
)
from nsc.options.run import Options
from nsc.text.labels import plain
from nsc.text.wording import Wording

_RANKED = 64
_LABEL_TOKENS = 32


class _Endings:
    """Finds the concepts whose label a label ends in, as `spell` cuts it into letters or words."""

    def __init__(self, concepts: Mapping[str, Concept], spell: Callable[[Concept], Sequence]):
        self._spell = spell
        self._keys: dict[Hashable, list[str]] = {}
        for key, concept in concepts.items():
            self._keys.setdefault(spell(concept), []).append(key)

    def of(self, concept: Concept) -> list[str]:
        """The longest first."""
        label = self._spell(concept)
        endings = (label[start:] for start in range(1, len(label)))
        return [key for ending in endings for key in self._keys.get(ending, ())]


def _letters(concept: Concept) -> str:
    return concept.label.casefold()


def _words(concept: Concept) -> tuple[str, ...]:
    return Wording(concept).label


def ends_in_parent(benchmark: PairBenchmark | TreeBenchmark | PlacingBenchmark) -> Predictions:
    """Each term hangs from the longest term that its letters end in: `watchdog` from `dog`."""
    if isinstance(benchmark, PlacingBenchmark):
        endings = _Endings(benchmark.taxonomy.concepts, _letters)
        return PlacingPredictions(benchmark, {k: endings.of(c) for k, c in benchmark.new.items()})
    concepts = concepts_in(benchmark)
    endings = _Endings(concepts, _letters)
    above = {key: endings.of(concept) for key, concept in concepts.items()}
    if isinstance(benchmark, PairBenchmark):
        scores = [(p.parent in above[p.child], p.child in above[p.parent]) for p in benchmark.pairs]
        return PairPredictions(benchmark, *np.array(scores, float).T)
    graphs = []
    for tree in benchmark.trees:
        terms = set(tree.terms)
        parents = {child: [p for p in above[child] if p in terms] for child in tree.terms}
        arcs = {(found[0], child): 1.0 for child, found in parents.items() if found}
        directed = frozenset(arc for arc in tree.gold.arcs if arc[0] in parents[arc[1]])
        graphs.append(PredictedGraph(tree, arcs, directed))
    return TreePredictions(benchmark, tuple(graphs))


def ends_in_or_root(benchmark: TreeBenchmark | PlacingBenchmark) -> Predictions:
    """Each term hangs from the longest label that its words end in, and else from the root."""
    if isinstance(benchmark, PlacingBenchmark):
        graph, endings = benchmark.taxonomy.graph, _Endings(benchmark.taxonomy.concepts, _words)
        roots = [node for node in graph if not graph.pred[node]]
        roots.sort(key=lambda root: -len(nx.descendants(graph, root)))
        return _ranked(benchmark, {k: [*endings.of(c), *roots] for k, c in benchmark.new.items()})
    concepts = concepts_in(benchmark)

    def arcs(tree: Tree) -> list[Arc]:
        endings, root = _Endings({term: concepts[term] for term in tree.terms}, _words), tree.root
        return [([*endings.of(concepts[t]), root][0], t) for t in tree.terms if t != root]

    return _drawn(benchmark, arcs)


def under_gold_root(benchmark: TreeBenchmark) -> Predictions:
    """Every term hangs from the gold root."""
    return _drawn(benchmark, lambda tree: [(tree.root, t) for t in tree.terms if t != tree.root])


def spanning_tree(benchmark: TreeBenchmark, options: Options) -> Predictions:
    """The maximum spanning tree of the labels' sentence embeddings, hung from the gold root."""
    concepts = concepts_in(benchmark)
    labels = [plain(concept.label) for concept in concepts.values()]
    embedded = embed(labels, options, max_tokens=_LABEL_TOKENS)
    vectors = dict(zip(concepts, embedded, strict=True))

    def arcs(tree: Tree) -> list[Arc]:
        # Prim's algorithm, which needs no [n, n] matrix.
        terms, own = tree.terms, np.array([vectors[term] for term in tree.terms])
        last, found = terms.index(tree.root), []
        best, closest = np.full(len(terms), -np.inf), np.zeros(len(terms), int)
        free = np.ones(len(terms), bool)
        for _ in terms[1:]:
            free[last], cosines = False, own @ own[last]
            closest[cosines > best], best = last, np.maximum(best, cosines)
            last = int(np.where(free, best, -np.inf).argmax())
            found.append((terms[closest[last]], terms[last]))
        return found

    return _drawn(benchmark, arcs)


def nearest(benchmark: PlacingBenchmark, options: Options) -> Predictions:
    """The concepts nearest to a new term in the sentence encoder, with their definitions."""
    return PlacingPredictions(benchmark, dict(_neighbours(benchmark, options)))


def parent_of_nearest(benchmark: PlacingBenchmark, options: Options) -> Predictions:
    """The parents of those concepts."""
    parents, neighbours = benchmark.taxonomy.graph.pred, _neighbours(benchmark, options)
    return _ranked(
        benchmark, {k: [p for id_ in ids for p in parents[id_]] for k, ids in neighbours}
    )


def _neighbours(benchmark: PlacingBenchmark, options: Options) -> Iterator[tuple[str, list[str]]]:
    old, new = benchmark.taxonomy.concepts, benchmark.new
    concepts = [*old.values(), *new.values()]
    labels = [concept.label.replace("_", " ") for concept in concepts]
    vectors = embed(labels, options)
    if rows := [row for row, concept in enumerate(concepts) if concept.definition]:
        vectors[rows] += embed([f"{labels[r]}: {concepts[r].definition}" for r in rows], options)
    (known, asked), ids = np.split(unit(vectors), [len(old)]), list(old)
    for key, vector in zip(new, asked, strict=True):
        yield key, [ids[row] for row in np.argsort(-(known @ vector), kind="stable")[:_RANKED]]


def _ranked(benchmark: PlacingBenchmark, rankings: Mapping[str, list[str]]) -> Predictions:
    cut = {key: list(islice(dict.fromkeys(ids), _RANKED)) for key, ids in rankings.items()}
    return PlacingPredictions(benchmark, cut)


def _drawn(benchmark: TreeBenchmark, arcs: Callable[[Tree], list[Arc]]) -> Predictions:
    """For a rule that scores no pairs, a gold arc points the right way only if it was drawn."""
    graphs = []
    for tree in benchmark.trees:
        drawn = dict.fromkeys(arcs(tree), 1.0)
        graphs.append(PredictedGraph(tree, drawn, frozenset(drawn.keys() & tree.gold.arcs)))
    return TreePredictions(benchmark, tuple(graphs))
