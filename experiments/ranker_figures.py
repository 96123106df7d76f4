"""The figures of the learned heuristic in docs/accuracy.md.

python -m experiments.ranker_figures DATA [branches flat bansal lists leaves others models]
"""

import logging
import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from experiments.study import read_trees
from nsc import Concept, Constraints, Heuristic, Model, NSCError, read_taxonomy
from nsc.clouds.gather import gather
from nsc.evaluation.baselines import run_baselines
from nsc.evaluation.benchmark import (
    Benchmark,
    RootedBenchmark,
    Tree,
    TreeBenchmark,
    concepts_in,
    shuffled,
)
from nsc.evaluation.benchmark_files import read_benchmark
from nsc.evaluation.branches import branch_benchmark
from nsc.evaluation.predict import predict
from nsc.evaluation.predictions import (
    PredictedGraph,
    Predictions,
    TreePredictions,
    estimate,
    measure,
)
from nsc.evaluation.rules import ends_in_or_root
from nsc.options import search
from nsc.options.run import Options
from nsc.taxonomy.gold import Gold, builtin_gold
from nsc.text.terms import builtin_terms

LISTS = Path(__file__).with_name("data")
OPTIONS = Options(
    model=Model(quantize="int8"), heuristic=Heuristic("learned"), solver=search.Tree()
)
RULES = ("ends_in_or_root", "nearest_embedding", "gold_root")
_HIDDEN = ("edge_precision", "edge_recall")


def answer(benchmark: Benchmark, **changes: Any) -> Any:
    options = replace(OPTIONS, **changes)
    return predict(benchmark, gather(concepts_in(benchmark), options), options)


def rooted(benchmark: TreeBenchmark) -> TreeBenchmark:
    return RootedBenchmark(benchmark.trees, described=benchmark.described)


def show(title: str, system: str, predictions: Predictions) -> None:
    figures = (
        f"{name} {100 * value:.1f} [{100 * low:.0f}, {100 * high:.0f}]"
        for name, (value, low, high) in estimate(predictions, 0).items()
        if name not in _HIDDEN
    )
    print(title, system, *figures, sep="\t", flush=True)


def beside_rules(title: str, benchmark: TreeBenchmark) -> None:
    show(title, "learned", answer(benchmark))
    if all(len(tree.roots) == 1 for tree in benchmark.trees):
        show(title, "root given", answer(rooted(benchmark)))
    for name, predictions in run_baselines(RULES, benchmark, None, OPTIONS):
        print(title, name, f"edge_f1 {100 * measure(predictions)['edge_f1']:.1f}", sep="\t")


def dev_branches(data: Path, size: int, limit: int | None) -> Iterator[TreeBenchmark]:
    """Whole branches of the taxonomies that only judge, as bare labels, one at a time."""
    for path in sorted((data / "collection" / "dev").glob("*.tsv")):
        try:
            found = branch_benchmark(read_taxonomy(path), size=size, limit=limit)
        except NSCError:  # it has no branch of that size
            continue
        for tree in found.trees:
            bare = {key: Concept(found.described[key].label) for key in tree.terms}
            yield RootedBenchmark((tree,), described=bare)


def flat_branches(data: Path) -> list[TreeBenchmark]:
    """Those of about 60 concepts on which the spelling rule gets over 60; at most eight."""
    found = [
        b for b in dev_branches(data, 60, None) if measure(ends_in_or_root(b))["edge_f1"] > 0.6
    ]
    return shuffled(found, 0)[:8]


def a_fifth(tree: Tree) -> list[tuple[str, str]]:
    """One parent for each of a fifth of the children."""
    arcs = sorted({child: (parent, child) for parent, child in reversed(tree.gold.arcs)}.values())
    return shuffled(arcs, 0)[: len(arcs) // 5]


def on(title: str, branches: Sequence[TreeBenchmark]) -> None:
    found: dict[str, list[PredictedGraph]] = {}
    for one in branches:
        known = Constraints(require=a_fifth(one.trees[0]))
        systems = {"learned": answer(one), "a fifth known": answer(one, constraints=known)}
        systems |= run_baselines(RULES, one, None, OPTIONS)
        print(
            one.trees[0].name, *(f"{measure(p)['edge_f1']:.2f}" for p in systems.values()), sep="\t"
        )
        for name, predictions in systems.items():
            found.setdefault(name, []).extend(predictions.graphs)
    whole = TreeBenchmark(tuple(one.trees[0] for one in branches))
    for name, graphs in found.items():
        show(f"{len(graphs)} {title}", name, TreePredictions(whole, tuple(graphs)))


def on_bansal(data: Path) -> None:
    path = data / "bansal" / "dev.tsv"
    beside_rules("dev", read_trees(path))
    defined = read_trees(path, definitions=path.with_suffix(".definitions.tsv"))
    show("dev, definitions", "learned", answer(defined))
    show("dev, definitions", "root given", answer(rooted(defined)))


def leaves_of(arcs: Sequence[tuple[str, str]]) -> list[str]:
    return sorted({child for _, child in arcs} - {parent for parent, _ in arcs})


def flat_list(name: str, leaves: Sequence[str]) -> Tree:
    """Only the drawn arcs are counted, so its one gold arc is a placeholder."""
    return Tree(name, tuple(leaves), Gold(((leaves[0], leaves[1]),), True))


def on_lists(_: Path) -> None:
    """Lists made of the common words: as they are, flat, and several at once; and the built-in."""
    common, rng = read_trees(LISTS / "common_test.tsv"), np.random.default_rng(0)
    beside_rules("common words", common)
    beside_rules("fields", read_trees(LISTS / "fields_test.tsv"))
    flat, mixed = [], []
    for number in range(20):
        some = [common.trees[at] for at in rng.permutation(len(common.trees))]
        leaves = leaves_of([arc for tree in some[:7] for arc in tree.gold.arcs])
        flat.append(flat_list(str(number), rng.permutation(leaves)[:30].tolist()))
        mixed.append(Tree.of(str(number), [arc for one in some[:4] for arc in one.gold.arcs], 0))
    counts = [len(one.arcs) for one in answer(TreeBenchmark(tuple(flat))).graphs]
    print("arcs in flat lists of 30", sorted(counts), sep="\t")
    domains = {term: tree.name for tree in common.trees for term in tree.terms}
    graphs = answer(TreeBenchmark(tuple(mixed))).graphs
    across = [sum(domains[a] != domains[b] for a, b in one.arcs) for one in graphs]
    print("arcs across four domains", sorted(across), sep="\t")
    for name in ("seed", "everyday"):
        tree = Tree(name, tuple(builtin_terms(name)), builtin_gold(name))
        show(name, "learned", found := answer(TreeBenchmark((tree,))))
        print(name, "wrong", sorted(found.graphs[0].arcs.keys() - tree.gold.arcs), sep="\t")


def on_few_leaves(_: Path) -> None:
    """Four to eight leaves of each training tree, among which every arc is false."""
    trees = read_trees(LISTS / "common_train.tsv").trees
    few = {tree.name: leaves_of(tree.gold.arcs)[:8] for tree in trees}
    lists = [flat_list(name, leaves) for name, leaves in few.items() if len(leaves) >= 4]
    drawn = sum(bool(one.arcs) for one in answer(TreeBenchmark(tuple(lists))).graphs)
    print("short lists of leaves with an arc", f"{drawn} of {len(lists)}", sep="\t")


def on_others(data: Path) -> None:
    beside_rules("science", read_trees(data / "texeval" / "science.taxo", "taxonomy"))
    show("bibless", "learned", answer(read_benchmark("pairs", data / "hypernymy" / "bibless.tsv")))


def on_models(_: Path) -> None:
    common = read_trees(LISTS / "common_test.tsv")
    for name in ("FacebookAI/roberta-base", "openai-community/gpt2"):
        show("common words", name, answer(common, model=Model(name)))


PARTS = {
    "branches": lambda data: on("branches", [*dev_branches(data, 100, 2)]),
    "flat": lambda data: on("flat branches", flat_branches(data)),
    "bansal": on_bansal,
    "lists": on_lists,
    "leaves": on_few_leaves,
    "others": on_others,
    "models": on_models,
}

if __name__ == "__main__":
    logging.disable(logging.WARNING)
    for part in sys.argv[2:] or PARTS:
        PARTS[part](Path(sys.argv[1]))
