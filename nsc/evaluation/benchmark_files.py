"""From a benchmark's name and path to its questions."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from nsc.errors import NSCError, require_choice, require_integer
from nsc.evaluation.benchmark import Benchmark, PairBenchmark, Tree, TreeBenchmark, shuffled
from nsc.evaluation.pair_files import read_pairs
from nsc.evaluation.tree_files import read_taxonomy, read_trees
from nsc.evaluation.wordnet import subtrees
from nsc.graph.metrics import Arc
from nsc.text.tables import Table
from nsc.text.terms import term_key


def read_benchmark(
    name: str,
    path: str | Path | None,
    *,
    fold: str = "auto",
    pos: str = "auto",
    limit: int | None = None,
    seed: int = 0,
    relation: str = "is_a",
    tuning: bool = False,
) -> Benchmark:
    """Read a benchmark, or a seeded sample of `limit` of its pairs, trees or taxonomy's terms.

    When `tuning`, `fold="auto"` takes the validation fold where there is one.
    """
    require_choice("benchmark", name, ("pairs", "trees", "taxonomy", "wordnet"))
    if limit is not None:
        require_integer("benchmark.limit", limit, least=2 if name == "taxonomy" else 1)
    if path is None:
        raise NSCError(f"benchmark={name} needs its data; give benchmark.path.")
    if name == "pairs":
        table = Table(path, "benchmark.path")
        return _sample_pairs(read_pairs(table, fold, pos, tuning), limit, seed, table.name)
    require_choice("benchmark.pos", pos, ("auto", "all"))
    if name == "wordnet":
        require_choice("benchmark.fold", fold, ("auto", "val", "test", "all"))
        fold = ("val" if tuning else "test") if fold == "auto" else fold
        found = list(subtrees(Path(path).expanduser(), relation).items())
        trees = dict({"val": found[::2], "test": found[1::2], "all": found}[fold])
    else:
        require_choice("benchmark.fold", fold, ("auto", "all"))
        fold, table = "all", Table(path, "benchmark.path")
        if name == "trees":
            trees = read_trees(table)
        else:
            trees = {table.path.stem: _sample_arcs(read_taxonomy(table), limit, seed)}
    if not any(trees.values()):
        raise NSCError(f"benchmark.path={path} holds no trees; check the file.")
    chosen = set(shuffled(sorted(trees), seed)[:limit])
    kept = (Tree.of(label, arcs, seed) for label, arcs in trees.items() if label in chosen)
    return TreeBenchmark(tuple(kept), fold)


def training_overlap(benchmark: Benchmark, path: str | Path) -> dict[str, float]:
    """The shares of the benchmark's terms and true arcs that a training file also holds."""
    arcs = read_taxonomy(Table(path, "benchmark.train"))
    seen_arcs = {(term_key(parent), term_key(child)) for parent, child in arcs}
    seen_terms = {term for arc in seen_arcs for term in arc}
    seen = {
        "terms_in_training": [term_key(term) in seen_terms for term in benchmark.terms],
        "arcs_in_training": [tuple(map(term_key, arc)) in seen_arcs for arc in benchmark.arcs],
    }
    return {name: float(np.mean(flags)) for name, flags in seen.items() if flags}


def _sample_pairs(whole: PairBenchmark, limit: int | None, seed: int, name: str) -> PairBenchmark:
    pairs = whole.pairs
    places = sorted(range(len(pairs)), key=lambda i: (pairs[i].child, pairs[i].parent))
    kept = tuple(pairs[place] for place in sorted(shuffled(places, seed)[:limit]))
    grades = {pair.grade for pair in kept}
    if len(grades) < 2 if whole.graded else 1 not in grades:
        lack = "two different scores" if whole.graded else "a true pair"
        raise NSCError(
            f"The pairs chosen from {name} lack {lack}; "
            "check the file, benchmark.fold and benchmark.limit."
        )
    return replace(whole, pairs=kept)


def _sample_arcs(arcs: list[Arc], limit: int | None, seed: int) -> list[Arc]:
    """The arcs among random terms and their ancestors, so that no term loses its parent."""
    if limit is None:
        return arcs
    parents: dict[str, list[str]] = {}
    for parent, child in sorted(arcs):
        parents.setdefault(child, []).append(parent)
    kept: dict[str, None] = {}
    for term in shuffled(sorted(parents), seed):
        line: dict[str, None] = {}
        while term not in kept and term not in line:
            line[term] = None
            term = parents.get(term, [term])[0]
        kept.update(dict.fromkeys(reversed(line)))
    inside = set(list(kept)[:limit])
    return [arc for arc in arcs if inside.issuperset(arc)]
