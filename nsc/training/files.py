"""The relations that `nsc.fit` trains on, from their file to branches."""

from pathlib import Path

import networkx as nx
import numpy as np

from nsc.concept import Concept
from nsc.errors import NSCError
from nsc.evaluation.benchmark_tables import read_definitions, read_one_tree, read_trees
from nsc.options.run import Options
from nsc.taxonomy.reading import check_columns
from nsc.text.tables import Table, format_suffix
from nsc.training.lists import LONGEST, Branch, branches

LEAST_ARCS = 10


def read_branches(path: str, definitions: str | None, options: Options) -> list[Branch]:
    """From a table's trees where it has a `tree` column, and else from a taxonomy in any format."""
    concepts: dict[str, Concept] = {}
    if table := _table_of_trees(path, options):
        check_columns({}, **options.reading)
        trees = read_trees(table)
    else:
        whole = read_one_tree(path, "train", **options.reading)
        trees, concepts = {Path(path).stem: list(whole.arcs)}, dict(whole.concepts)
    if (count := sum(map(len, trees.values()))) < LEAST_ARCS:
        raise NSCError(f"train={path} has {count} relations; give {LEAST_ARCS} or more.")
    defined = {}
    if definitions is not None:
        if any(key != concept.label for key, concept in concepts.items()):
            raise NSCError(f"train={path} has ids; put the definitions in that file.")
        defined = read_definitions(Table(definitions, "definitions", options.encoding), trees)
    rng, found = np.random.default_rng(options.seed), list[Branch]()
    for name, arcs in trees.items():
        graph, own = nx.DiGraph(arcs), defined.get(name, {})
        named = {key: own.get(key) or concepts.get(key) or Concept(key) for key in graph}
        found += branches(graph, named, rng, shortest=2)
    return found


def with_mixtures(found: list[Branch], rng: np.random.Generator) -> list[Branch]:
    """The branches, and some of them side by side, as a list often has several domains."""
    terms = [{one.label for one in branch.concepts} for branch in found]
    pairs = rng.integers(len(found), size=(-(-len(found) // 2), 2))
    return found + [
        found[a].beside(found[b])
        for a, b in pairs
        if terms[a].isdisjoint(terms[b]) and len(found[a]) + len(found[b]) <= LONGEST
    ]


def _table_of_trees(path: str, options: Options) -> Table | None:
    from nsc.taxonomy.formats import FORMATS, TEXT

    if FORMATS.get(format_suffix(path), TEXT).read is not TEXT.read:
        return None
    table = Table(path, "train", options.encoding, sheet=options.sheet)
    return None if table.columns("tree", "child", "parent") is None else table
