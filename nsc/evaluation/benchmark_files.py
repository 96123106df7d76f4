"""From a benchmark's name and path to its questions."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from nsc.concept import Concept
from nsc.errors import NSCError, require_choice, require_integer
from nsc.evaluation.benchmark import (
    Benchmark,
    PairBenchmark,
    Tree,
    TreeBenchmark,
    concepts_in,
    shuffled,
)
from nsc.evaluation.benchmark_tables import read_definitions, read_one_tree, read_pairs, read_trees
from nsc.evaluation.graph_metrics import Arc
from nsc.evaluation.wordnet import subtrees
from nsc.taxonomy.keys import keys_of
from nsc.taxonomy.reading import check_columns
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
    definitions: str | Path | None = None,
    **reading: Any,
) -> Benchmark:
    """Read a benchmark, or a seeded sample of `limit` of its pairs, trees or taxonomy's terms.

    When `tuning`, `fold="auto"` takes the validation fold where there is one. Trees get their
    terms' definitions from the table `definitions`, and a taxonomy from its own file.
    """
    require_choice("benchmark", name, ("pairs", "trees", "taxonomy", "wordnet"))
    if limit is not None:
        require_integer("benchmark.limit", limit, least=2 if name == "taxonomy" else 1)
    if path is None:
        raise NSCError(f"benchmark={name} needs its data; give benchmark.path.")
    if definitions is not None and name != "trees":
        raise NSCError("benchmark.definitions goes with benchmark=trees; leave it out.")
    concepts: Mapping[str, Mapping[str, Concept]] = {}
    encoding, sheet = reading.get("encoding"), reading.get("sheet")
    if name != "taxonomy":
        check_columns({}, **reading)
    if name == "pairs":
        table = Table(path, "benchmark.path", encoding, sheet=sheet)
        return _sample_pairs(read_pairs(table, fold, pos, tuning), limit, seed, table.name)
    require_choice("benchmark.pos", pos, ("auto", "all"))
    if name == "wordnet":
        require_choice("benchmark.fold", fold, ("auto", "val", "test", "all"))
        fold = ("val" if tuning else "test") if fold == "auto" else fold
        found = list(subtrees(Path(path).expanduser(), relation).items())
        trees = dict({"val": found[::2], "test": found[1::2], "all": found}[fold])
    else:
        require_choice("benchmark.fold", fold, ("auto", "all"))
        fold = "all"
        if name == "trees":
            trees = read_trees(Table(path, "benchmark.path", encoding, sheet=sheet))
        else:
            whole, stem = read_one_tree(path, "benchmark.path", **reading), Path(path).stem
            trees = {stem: _sample_arcs(list(whole.arcs), limit, seed)}
            concepts = {stem: whole.concepts}
    if not any(trees.values()):
        raise NSCError(f"benchmark.path={path} holds no trees; check the file.")
    if definitions is not None:
        concepts = read_definitions(Table(definitions, "benchmark.definitions", encoding), trees)
    chosen = set(shuffled(sorted(trees), seed)[:limit])
    trees, described = _by_key({name: trees[name] for name in trees if name in chosen}, concepts)
    kept = tuple(Tree.of(label, arcs, seed) for label, arcs in trees.items())
    return TreeBenchmark(kept, fold, described)


def training_overlap(benchmark: Benchmark, path: str | Path) -> dict[str, float]:
    """The shares of the benchmark's terms and true arcs that a training file also holds."""
    train = read_one_tree(path, "benchmark.train")
    seen_arcs = {tuple(term_key(train.concepts[end].label) for end in arc) for arc in train.arcs}
    seen_terms = {term for arc in seen_arcs for term in arc}
    labels = {key: term_key(concept.label) for key, concept in concepts_in(benchmark).items()}
    seen = {
        "terms_in_training": [label in seen_terms for label in labels.values()],
        "arcs_in_training": [(labels[a], labels[b]) in seen_arcs for a, b in benchmark.arcs],
    }
    return {name: float(np.mean(flags)) for name, flags in seen.items() if flags}


def _by_key(
    trees: Mapping[str, list[Arc]], concepts: Mapping[str, Mapping[str, Concept]]
) -> tuple[dict[str, list[Arc]], dict[str, Concept]]:
    """The arcs by key, and the concepts that are more than a label.

    A term that two trees define differently is two concepts.
    """
    if not concepts:
        return dict(trees), {}
    ends = {
        (name, end): concepts[name].get(end) or Concept(end)
        for name, arcs in trees.items()
        for arc in arcs
        for end in arc
    }
    distinct = list(dict.fromkeys(ends.values()))
    keys = dict(zip(distinct, keys_of(distinct), strict=True))
    by_key = {
        name: [(keys[ends[name, parent]], keys[ends[name, child]]) for parent, child in arcs]
        for name, arcs in trees.items()
    }
    return by_key, {key: concept for concept, key in keys.items() if concept != Concept(key)}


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
