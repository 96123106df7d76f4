"""Branches of a real taxonomy, as lists to rebuild."""

from collections.abc import Sequence

import networkx as nx

from nsc.concept import Concept
from nsc.errors import NSCError, require_integer
from nsc.evaluation.benchmark import Tree, TreeBenchmark
from nsc.evaluation.graph_metrics import Arc
from nsc.taxonomy.taxonomy import Taxonomy

BRANCH_SIZE = 100
# A branch may be this many times smaller or larger than the size that was asked for.
_SLACK = 1.5


def branch_benchmark(
    taxonomy: Taxonomy,
    *,
    tops: Sequence[str] = (),
    size: int = BRANCH_SIZE,
    limit: int | None = None,
    seed: int = 0,
) -> TreeBenchmark:
    """The branches under `tops`, or else the `limit` whose size is nearest to `size`."""
    require_integer("benchmark.size", size, least=3)
    if limit is not None:
        require_integer("benchmark.limit", limit, least=1)
    keys, graph = taxonomy.keys(), keyed_graph(taxonomy)
    found = {} if tops else branches(taxonomy, size)
    for name in tops:
        if (id_ := taxonomy.find(name)) is None or not taxonomy.graph.out_degree(id_):
            raise NSCError(f"benchmark.tops names {name!r}, which heads no branch; check it.")
        found[keys[id_]] = _branch(graph, keys[id_])
    if not found:
        raise NSCError(f"No branch has about {size} concepts; change benchmark.size.")
    trees = tuple(Tree.of(top, found[top], seed) for top in list(found)[:limit])
    concepts = keyed_concepts(taxonomy)
    return TreeBenchmark(trees, "all", {key: concepts[key] for one in trees for key in one.terms})


def branches(taxonomy: Taxonomy, size: int = BRANCH_SIZE) -> dict[str, list[Arc]]:
    """Whole branches that share no concept, by their top's key, the nearest to `size` first."""
    graph = keyed_graph(taxonomy)
    whole = {top: nx.descendants(graph, top) | {top} for top in graph if graph.out_degree(top)}
    found: dict[str, list[Arc]] = {}
    taken: set[str] = set()
    for top in sorted(whole, key=lambda top: (abs(len(whole[top]) - size), top)):
        if size / _SLACK <= len(whole[top]) <= size * _SLACK and taken.isdisjoint(whole[top]):
            found[top] = _branch(graph, top)
            taken |= whole[top]
    return found


def _branch(graph: nx.DiGraph, top: str) -> list[Arc]:
    return sorted(graph.out_edges([top, *nx.descendants(graph, top)]))


def keyed_graph(taxonomy: Taxonomy) -> nx.DiGraph:
    return nx.relabel_nodes(taxonomy.graph, taxonomy.keys())


def keyed_concepts(taxonomy: Taxonomy) -> dict[str, Concept]:
    return {key: taxonomy.concepts[id_] for id_, key in taxonomy.keys().items()}
