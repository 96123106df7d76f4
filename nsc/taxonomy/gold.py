"""Known relations: gold for evaluating a graph, and constraints that are fixed in it."""

import logging
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

import networkx as nx

from nsc.concept import Concept
from nsc.errors import NSCError
from nsc.taxonomy.contents import Arc, Contents, identified
from nsc.taxonomy.keys import SENSE, Names
from nsc.taxonomy.reading import announced, cycle_in, open_source, read_contents, require_arcs
from nsc.taxonomy.taxonomy import Taxonomy
from nsc.text.tables import Table
from nsc.text.terms import builtin_path, name_some

_ARROW = re.compile(r"\s*(?:-?>|→)\s*")

Pairs = Iterable[str | Sequence[str]]
Relations = str | Path | Taxonomy | Pairs
"""A file in any format, a Taxonomy, (parent, child) pairs, or strings such as "fruit>apple"."""

Terms = Mapping[str, Concept] | Iterable[str]
"""A run's concepts by key, or bare terms."""

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Gold:
    """Known (parent, child) arcs. When `complete`, every other arc is known to be wrong."""

    arcs: tuple[tuple[str, str], ...]
    complete: bool = False


def read_gold(path: str | Path, terms: Terms, complete: bool = False, **reading: Any) -> Gold:
    """The arcs of a file in any format, by the terms' keys. `reading` is as for `open_source`."""
    contents = _file_relations(path, "gold.file", **reading)
    return Gold(_arcs(contents.concepts, contents.arcs, terms, f"gold.file={path}"), complete)


def gold_from_pairs(pairs: Pairs | Taxonomy, terms: Terms, complete: bool = False) -> Gold:
    """Take a Taxonomy, (parent, child) pairs, or strings such as "fruit>apple"."""
    if isinstance(pairs, Taxonomy):
        return Gold(_arcs(pairs.concepts, list(pairs.graph.edges), terms, "gold"), complete)
    return Gold(_arcs({}, _given_pairs(pairs, "gold"), terms, "gold"), complete)


def builtin_gold(name: str) -> Gold:
    """The model-labelled relations of a built-in list."""
    rows = Table(builtin_path(name), "terms").columns("parent", "term") or []
    return Gold(tuple((row.cells[0], row.cells[1]) for row in rows if row.cells[0]), complete=True)


def is_file(given: object) -> bool:
    """Whether relations are given as a path, and not as one string such as "fruit>apple"."""
    if isinstance(given, str):
        return not _ARROW.search(given) or Path(given[:255]).exists()
    return isinstance(given, Path)


def read_relations(given: Relations, key: str, **reading: Any) -> Contents:
    """The concepts and arcs of a file, a Taxonomy or a list, whatever terms they name."""
    if isinstance(given, Taxonomy):
        return Contents(given.concepts, list(given.graph.edges))
    if is_file(given):
        contents, name = _file_relations(str(given), key, **reading), f"{key}={given}"
    else:
        ends = [Concept(end) for arc in _given_pairs(given, key) for end in arc]  # type: ignore[arg-type]
        concepts, ids = identified(ends, key)
        contents, name = Contents(concepts, list(zip(ids[::2], ids[1::2], strict=True))), key
    return Contents(contents.concepts, _checked(contents.arcs, contents.concepts, name))


def relations(given: Relations, key: str, **reading: Any) -> tuple[Arc, ...]:
    """The arcs of `read_relations`, as (parent, child) labels."""
    contents = read_relations(given, key, **reading)
    labels = {id_: concept.label for id_, concept in contents.concepts.items()}
    return tuple(dict.fromkeys((labels[parent], labels[child]) for parent, child in contents.arcs))


def _file_relations(path: str | Path, key: str, **reading: Any) -> Contents:
    source = open_source(path, key, **reading)
    contents = read_contents(source)
    if contents.names and contents.concepts:
        require_arcs(source, contents)
    announced(source, contents)
    joined = {end for arc in contents.arcs for end in arc}
    kept = {id_: c for id_, c in contents.concepts.items() if c.id or id_ in joined}
    # A root has an empty parent cell. So has a cell that a spreadsheet merged with the one above.
    if joined and (alone := [c.label for id_, c in contents.concepts.items() if id_ not in kept]):
        logger.warning("%s: rows with no parent are skipped: %s.", source.name, name_some(alone))
    return Contents(kept, contents.arcs)


def _given_pairs(pairs: Pairs, key: str) -> list[Arc]:
    arcs: list[Arc] = []
    for pair in [pairs] if isinstance(pairs, str) else pairs:
        chain = _ARROW.split(pair.strip()) if isinstance(pair, str) else pair
        named = isinstance(chain, Collection) and all(isinstance(n, str) and n for n in chain)
        if not named or len(chain) < 2 or (len(chain) > 2 and chain is pair):
            raise NSCError(f"{key} holds {pair!r}; give (parent, child) pairs or 'parent>child'.")
        arcs += pairwise(chain)
    return arcs


def _arcs(
    described: Mapping[str, Concept], arcs: Sequence[Arc], terms: Terms, name: str
) -> tuple[Arc, ...]:
    """The arcs by the terms' keys. Each end is one of the `described` concepts, or a name."""
    concepts = terms if isinstance(terms, Mapping) else {term: Concept(term) for term in terms}
    names = Names(concepts)
    keys, unknown = {}, []
    for end in dict.fromkeys(end for arc in arcs for end in arc):
        label = described[end].label if end in described else end
        # graph.tsv names a sense as "plant#2".
        found = names.find(described.get(end, end), name) or names.find(SENSE.sub("", label), name)
        if found is None:
            unknown.append(label)
        else:
            keys[end] = found
    if unknown:
        raise NSCError(
            f"{name} names terms that are not in the list: {name_some(unknown)}; "
            "add them to the terms or drop their relations."
        )
    return _checked([(keys[parent], keys[child]) for parent, child in arcs], concepts, name)


def _checked(given: Sequence[Arc], concepts: Mapping[str, Concept], name: str) -> tuple[Arc, ...]:
    arcs = dict.fromkeys(given)
    if loops := [concepts[parent].label for parent, child in arcs if parent == child]:
        raise NSCError(f"{name} makes {name_some(loops)} its own parent; drop that relation.")
    if not arcs:
        raise NSCError(f"{name} holds no relations; write `parent>child`, such as fruit>apple.")
    if both := [f"{parent}>{child}" for parent, child in arcs if (child, parent) in arcs]:
        logger.warning("%s lists relations in both directions: %s.", name, name_some(both))
    elif cycle := cycle_in(nx.DiGraph(list(arcs)), concepts):
        logger.warning("%s has a cycle: %s.", name, cycle)
    return tuple(arcs)
