"""Lists of 30 leaves: how many false arcs they get, and how well `propose` names their parents.

The leaves are those of `everyday` and of our test lists, which no weight was fitted on. A name is
right if it is the last word of one of the leaf's gold ancestors, so a fair synonym counts as wrong.

    python -m experiments.flat_lists [heuristic ...]
"""

import logging
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import networkx as nx
import numpy as np

import nsc
from nsc.evaluation.benchmark_files import read_benchmark
from nsc.evaluation.graph_metrics import Arc
from nsc.taxonomy.gold import builtin_gold

LISTS, SIZE = 10, 30


def leaf_lists(gold: nx.DiGraph) -> Iterator[list[str]]:
    """Whole families of two leaves or more, drawn until the list is full."""
    leaves = [sorted(c for c in gold[parent] if not gold.out_degree(c)) for parent in sorted(gold)]
    families, rng = [family for family in leaves if len(family) > 1], np.random.default_rng(0)
    for _ in range(LISTS):
        yield [leaf for place in rng.permutation(len(families)) for leaf in families[place]][:SIZE]


def rightly_named(graph: nx.DiGraph, leaf: str, gold: nx.DiGraph) -> bool:
    """Whether the nearest invented term above the leaf is right."""
    above = nx.single_source_shortest_path_length(graph.reverse(), leaf)
    nearest = next((node for node in above if graph.nodes[node].get("proposed")), None)
    return nearest in {ancestor.split()[-1] for ancestor in nx.ancestors(gold, leaf)}


def measure(name: str, arcs: Sequence[Arc], heuristic: str) -> None:
    gold, found = nx.DiGraph(arcs), Counter[str]()
    encoder = nsc.Encoder(nsc.Model(quantize="int8"), heuristic=heuristic, resamples=0)
    for leaves in leaf_lists(gold):
        clouds = encoder.clouds(leaves)
        found["false arcs"] += clouds.score().solve().graph.size()
        found["false arcs of cosine"] += clouds.score(heuristic="cosine").solve().graph.size()
        proposed = clouds.score(propose=True).solve()
        for leaf in leaves:
            words = {ancestor.split()[-1] for ancestor in nx.ancestors(gold, leaf)}
            found["rightly named"] += rightly_named(proposed.graph, leaf, gold)
            found["by the likeliest up word"] += (
                proposed.slot_words[leaf]["up"][0][0].removesuffix("s") in words
            )
    print(name, heuristic, {key: round(count / LISTS, 1) for key, count in found.items()})


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    common = read_benchmark("trees", Path(__file__).parent / "data" / "common_test.tsv")
    for heuristic in sys.argv[1:] or ["containment"]:
        measure("everyday", builtin_gold("everyday").arcs, heuristic)
        measure("common words", sorted(common.arcs), heuristic)
