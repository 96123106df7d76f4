"""The figures of docs/learned.md, from the weights that `experiments.learned_weights` wrote.

python -m experiments.learned_figures ../shared/data fitted [bansal branches lists others]
"""

import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from experiments.learned_weights import (
    ALSO_READ,
    OPTIONS,
    READ_BRANCHES,
    SHIPPED,
    TAXONOMIES,
    bansal,
    own_lists,
    trees_of,
)
from nsc.clouds.gather import gather
from nsc.evaluation import systems
from nsc.evaluation.benchmark import Benchmark, RootedBenchmark, Tree, TreeBenchmark, concepts_in
from nsc.evaluation.benchmark_files import read_benchmark
from nsc.evaluation.branches import branch_benchmark, branches
from nsc.evaluation.intervals import estimate
from nsc.evaluation.outcomes import Outcome, TreeOutcome
from nsc.evaluation.predict import predict
from nsc.options import search
from nsc.options.heuristic import Heuristic
from nsc.options.run import Options
from nsc.taxonomy.gold import Gold, builtin_gold
from nsc.taxonomy.taxonomy import read_taxonomy
from nsc.text.terms import builtin_terms

RULES = ("ends_in_or_root", "nearest_embedding", "gold_root")
_HIDDEN = ("edge_precision", "edge_recall")


def using(weights: Path) -> Options:
    return replace(OPTIONS, heuristic=Heuristic("learned", weights=weights), solver=search.Tree())


def answer(benchmark: Benchmark, options: Options) -> Outcome:
    return predict(benchmark, gather(concepts_in(benchmark), options), options)


def drawn(benchmark: TreeBenchmark, options: Options) -> TreeOutcome:
    outcome = answer(benchmark, options)
    assert isinstance(outcome, TreeOutcome)
    return outcome


def beside_rules(benchmark: TreeBenchmark, options: Options) -> dict[str, Outcome]:
    clouds = gather(concepts_in(benchmark), options)
    rooted = RootedBenchmark(benchmark.trees, described=benchmark.described)
    return {
        "learned": predict(benchmark, clouds, options),
        "learned, root given": predict(rooted, clouds, options),
        **dict(systems.cheap_baselines(RULES, benchmark, clouds, options)),
    }


def show(title: str, outcomes: dict[str, Outcome]) -> None:
    for system, outcome in outcomes.items():
        figures = (
            f"{name} {value:.3f} [{low:.2f}, {high:.2f}]"
            for name, (value, low, high) in estimate(outcome, 0).items()
            if name not in _HIDDEN
        )
        print(title, system, *figures, sep="\t", flush=True)


def pooled(outcomes: Sequence[Outcome], only: str | None = None) -> TreeOutcome:
    every = [d for one in outcomes if isinstance(one, TreeOutcome) for d in one.drawings]
    drawings = tuple(drawing for drawing in every if only in (None, drawing.tree.name))
    return TreeOutcome(TreeBenchmark(tuple(drawing.tree for drawing in drawings)), drawings)


def on_bansal(data: Path, folder: Path) -> None:
    options = using(folder / SHIPPED)
    show("dev, definitions", beside_rules(bansal(data, "dev"), options))
    show("dev", beside_rules(trees_of("trees", data / "bansal" / "dev.tsv"), options))


def on_branches(data: Path, folder: Path) -> None:
    found = []
    for name in TAXONOMIES:
        taxonomy = read_taxonomy(data / "taxonomies" / name)
        tops = [
            t for at, t in enumerate(branches(taxonomy)) if at < READ_BRANCHES or t == ALSO_READ
        ]
        options = using(folder / f"without-{name}.safetensors")
        found.append(beside_rules(branch_benchmark(taxonomy, tops=tops), options))
        show(f"{name} ({', '.join(tops)})", found[-1])
    for only in (None, "Galaxies", ALSO_READ):
        together = {system: pooled([one[system] for one in found], only) for system in found[0]}
        show(only or "all branches", dict(together))


def on_lists(_: Path, folder: Path) -> None:
    """Lists made of the common words: as they are, flat, and several at once; and the built-in."""
    options, common, rng = (
        using(folder / SHIPPED),
        own_lists("common_test"),
        np.random.default_rng(0),
    )
    show("common words", beside_rules(common, options))
    show("fields", beside_rules(own_lists("fields_test"), options))
    flat, mixed = [], []
    for number in range(20):
        trees = [common.trees[at] for at in rng.permutation(len(common.trees))]
        arcs = [arc for tree in trees[:7] for arc in tree.gold.arcs]
        leaves = sorted({child for _, child in arcs} - {parent for parent, _ in arcs})
        chosen = tuple(rng.permutation(leaves)[:30].tolist())
        flat.append(Tree(str(number), chosen, Gold((chosen[:2],), True)))
        mixed.append(Tree.of(str(number), [arc for one in trees[:4] for arc in one.gold.arcs], 0))
    counts = [len(one.arcs) for one in drawn(TreeBenchmark(tuple(flat)), options).drawings]
    print("arcs in flat lists of 30", sorted(counts), sep="\t")
    domains = {term: tree.name for tree in common.trees for term in tree.terms}
    outcome = drawn(TreeBenchmark(tuple(mixed)), options)
    across = [sum(domains[a] != domains[b] for a, b in one.arcs) for one in outcome.drawings]
    print("arcs across four domains", sorted(across), sep="\t")
    show("four domains", {"learned": outcome})
    for name in ("seed", "everyday"):
        tree = Tree(name, tuple(builtin_terms(name)), builtin_gold(name))
        outcome = drawn(TreeBenchmark((tree,)), options)
        show(name, {"learned": outcome})
        print(name, "wrong", sorted(outcome.drawings[0].arcs.keys() - tree.gold.arcs), sep="\t")


def on_others(data: Path, folder: Path) -> None:
    options = using(folder / SHIPPED)
    show("science", beside_rules(trees_of("taxonomy", data / "texeval" / "science.taxo"), options))
    for name in ("wbless", "bibless"):
        benchmark = read_benchmark("pairs", data / "hypernymy" / f"{name}.tsv")
        show(name, {"learned": answer(benchmark, options)})


PARTS = {"bansal": on_bansal, "branches": on_branches, "lists": on_lists, "others": on_others}

if __name__ == "__main__":
    for part in sys.argv[3:] or PARTS:
        PARTS[part](Path(sys.argv[1]), Path(sys.argv[2]))
