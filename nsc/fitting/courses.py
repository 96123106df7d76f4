"""The gold trees that a scorer is fitted to, from their files to numbered terms."""

from collections import ChainMap
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from nsc.concept import Concept
from nsc.errors import NSCError
from nsc.evaluation.benchmark import TreeBenchmark, concepts_in
from nsc.evaluation.tree_files import read_definitions, read_one_tree, read_trees
from nsc.graph.metrics import Arc
from nsc.text.tables import Table

LEAST_ARCS = 10

Arcs = Sequence[tuple[int, int]]


@dataclass(frozen=True)
class Course:
    """Gold trees of one kind, whose terms may be mixed in one list.

    Attributes:
        trees: their arcs, as places among the terms.
        fold: the one fold that holds them all; None to share them out.
        repeats: how many times each counts.
        mixed: how many lists of several domains are made for each tree.
    """

    trees: Sequence[Arcs]
    fold: int | None = None
    repeats: int = 1
    mixed: float = 0.08


@dataclass
class Terms:
    """Numbers the terms of one tree after another. Those that the model reads must come first."""

    concepts: list[Concept] = field(default_factory=list)

    def number(self, arcs: Collection[Arc], concepts: Mapping[str, Concept]) -> Arcs:
        keys = dict.fromkeys(key for arc in arcs for key in arc)
        rows = {key: row for row, key in enumerate(keys, len(self.concepts))}
        self.concepts += [concepts[key] for key in keys]
        return [(rows[parent], rows[child]) for parent, child in arcs]

    def of(self, benchmark: TreeBenchmark) -> list[Arcs]:
        concepts = concepts_in(benchmark)
        return [self.number(tree.gold.arcs, concepts) for tree in benchmark.trees]


def read_course(
    path: str, definitions: str | None, language: str | None, encoding: str | None
) -> tuple[Course, list[Concept]]:
    """A table's trees where it has a `tree` column, and else a taxonomy in any format."""
    concepts: dict[str, Concept] = {}
    if table := _table_of_trees(path, encoding):
        trees = read_trees(table)
    else:
        whole = read_one_tree(path, "train", language, encoding)
        trees, concepts = {Path(path).stem: list(whole.arcs)}, dict(whole.concepts)
    if (count := sum(map(len, trees.values()))) < LEAST_ARCS:
        raise NSCError(f"train={path} has {count} relations; give {LEAST_ARCS} or more.")
    concepts = {
        end: concepts.get(end) or Concept(end) for arcs in trees.values() for a in arcs for end in a
    }
    defined: Mapping[str, Mapping[str, Concept]] = {}
    if definitions is not None:
        if any(key != concept.label for key, concept in concepts.items()):
            raise NSCError(f"train={path} has ids; put the definitions in that file.")
        defined = read_definitions(Table(definitions, "definitions", encoding), trees)
    terms = Terms()
    numbered = [
        terms.number(arcs, ChainMap(dict(defined.get(name, {})), concepts))
        for name, arcs in trees.items()
    ]
    return Course(numbered), terms.concepts


def _table_of_trees(path: str, encoding: str | None) -> Table | None:
    from nsc.taxonomy.formats import FORMATS, TEXT

    if FORMATS.get(Path(path).suffix.lower(), TEXT).read is not TEXT.read:
        return None
    table = Table(path, "train", encoding)
    return None if table.columns("tree", "child", "parent") is None else table
