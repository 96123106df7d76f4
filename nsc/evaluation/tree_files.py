"""Files of gold arcs: Bansal's many small trees, and one large taxonomy in any format."""

import logging
from collections.abc import Mapping, Sequence
from pathlib import Path

import networkx as nx

from nsc.concept import Concept
from nsc.errors import NSCError
from nsc.evaluation.spelling import respell
from nsc.graph.metrics import Arc
from nsc.taxonomy.contents import Contents
from nsc.taxonomy.reading import open_source, read_contents
from nsc.taxonomy.taxonomy import Taxonomy
from nsc.text.tables import Row, Table
from nsc.text.terms import term_key

logger = logging.getLogger(__name__)


def read_trees(table: Table) -> dict[str, list[Arc]]:
    """Each tree's arcs, from a table with `tree`, `child` and `parent` columns."""
    rows = table.columns("tree", "child", "parent")
    if rows is None:
        raise table.error(1, "no header with `tree`, `child` and `parent`; add one.")
    arcs = _arcs(table, [Row(row.line, row.cells[1:]) for row in rows])
    trees: dict[str, dict[Arc, int]] = {}
    for row, arc in zip(rows, arcs, strict=True):
        if not row.cells[0]:
            raise table.error(row.line, "the `tree` cell is empty; fill it in.")
        trees.setdefault(row.cells[0], {}).setdefault(arc, row.line)
    for lines in trees.values():
        graph = nx.DiGraph()
        graph.add_edges_from(lines)
        if not nx.is_directed_acyclic_graph(graph):
            line = max(lines[arc] for arc in nx.find_cycle(graph))
            raise table.error(line, "this arc closes a cycle; reverse or drop it.")
        _warn_of_parts(table, graph, lines)
    return {name: list(lines) for name, lines in trees.items()}


def read_definitions(table: Table, trees: Mapping[str, list[Arc]]) -> dict[str, dict[str, Concept]]:
    """Each tree's defined terms. With no `tree` column, a definition holds in every tree."""
    rows = table.columns("term", "definition", "tree") or table.columns("term", "definition")
    if rows is None:
        raise table.error(1, "no header with `term` and `definition`; add one.")
    rows = [row for row in rows if row.cells[1]]
    terms = respell(table, [Row(row.line, row.cells[:1]) for row in rows])
    given: dict[tuple[str, ...], str] = {}
    for row, (term,) in zip(rows, terms, strict=True):
        if given.setdefault((term_key(term), *row.cells[2:]), row.cells[1]) != row.cells[1]:
            raise table.error(row.line, f"{term!r} has a second definition; keep one.")
    defined = {
        name: {
            term: Concept(term, definition=definition)
            for term in dict.fromkeys(term for arc in arcs for term in arc)
            if (definition := given.get((term_key(term), name)) or given.get((term_key(term),)))
        }
        for name, arcs in trees.items()
    }
    if not any(defined.values()):
        raise NSCError(f"{table.name} defines none of the benchmark's terms; check the file.")
    return defined


def read_one_tree(
    path: str | Path, key: str, language: str | None = None, encoding: str | None = None
) -> Contents:
    """A taxonomy in any format. The published benchmarks' own layouts have their terms respelt."""
    from nsc.taxonomy.formats import FORMATS, TEXT

    source = open_source(path, key, language, encoding)
    if FORMATS.get(source.suffix, TEXT).read is TEXT.read:
        table = Table(path, key, encoding, source.data)
        if (rows := _published_rows(table)) is not None:
            arcs = _arcs(table, rows)
            return Contents({term: Concept(term) for arc in arcs for term in arc}, arcs)
    contents = read_contents(source)
    Taxonomy.of(contents).without_cycles(source.name)
    return contents


def _published_rows(table: Table) -> list[Row] | None:
    """From lines of a number, a child and a parent, or from bare `child` and `parent` columns."""
    if (rows := table.columns("child", "parent")) is not None:
        says_more = any(table.columns("child", more) for more in ("child_id", "definition"))
        return None if says_more or not all(row.cells[1] for row in rows) else rows
    try:
        lines = table.lines()
    except NSCError:  # such a file may yet have another header
        return None
    if not lines or len(lines[0].cells) != 3 or not lines[0].cells[0].isdecimal():
        return None
    rows = []
    for row in lines:
        if len(row.cells) != 3 or not row.cells[0].isdecimal():
            raise table.error(
                row.line,
                "write a number, the child and the parent with tabs between, "
                "or give the table the header `child`, `parent`.",
            )
        rows.append(Row(row.line, row.cells[1:]))
    return rows


def _warn_of_parts(table: Table, graph: nx.DiGraph, lines: dict[Arc, int]) -> None:
    """A misspelt parent cuts a tree in two, and would silently change every figure."""
    largest = max(nx.weakly_connected_components(graph), key=len)
    if apart := [line for (parent, _), line in lines.items() if parent not in largest]:
        logger.warning(
            "%s, line %d: this arc is not joined to the rest of its tree; check its spelling.",
            table.name,
            min(apart),
        )


def _arcs(table: Table, rows: Sequence[Row]) -> list[Arc]:
    arcs = []
    for row, (child, parent) in zip(rows, respell(table, rows), strict=True):
        if child == parent:
            raise table.error(row.line, f"{child!r} is its own parent; drop the row.")
        arcs.append((parent, child))
    return arcs
