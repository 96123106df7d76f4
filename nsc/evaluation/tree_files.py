"""Files of gold arcs: Bansal's many small trees, and TExEval's one large taxonomy."""

import logging
from collections.abc import Sequence
from pathlib import Path

import networkx as nx

from nsc.errors import NSCError
from nsc.evaluation.spelling import respell
from nsc.graph.metrics import Arc
from nsc.taxonomy.gold import relations
from nsc.text.tables import Row, Table

LEAST_TRAINING_ARCS = 10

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


def read_taxonomy(table: Table) -> list[Arc]:
    """Lines of id, child and parent, or a table with `child` and `parent` columns."""
    rows = table.columns("child", "parent")
    if rows is None:
        rows = []
        for row in table.lines():
            if len(row.cells) != 3 or not row.cells[0].isdecimal():
                raise table.error(
                    row.line,
                    "write a number, the child and the parent with tabs between, "
                    "or give the table the header `child`, `parent`.",
                )
            rows.append(Row(row.line, row.cells[1:]))
    return _arcs(table, rows)


def read_training_trees(path: str) -> list[list[Arc]]:
    """A table's trees where it has a `tree` column, and else one graph in the gold format."""
    table = Table(path, "train")
    if table.columns("tree", "child", "parent") is not None:
        trees = list(read_trees(table).values())
    else:
        trees = [list(relations(Path(path), "train"))]
        if not nx.is_directed_acyclic_graph(graph := nx.DiGraph(trees[0])):
            cycle = ", ".join(f"{parent}>{child}" for parent, child in nx.find_cycle(graph))
            raise NSCError(f"{table.name} has a cycle: {cycle}; reverse or drop one of these.")
    if (count := sum(map(len, trees))) < LEAST_TRAINING_ARCS:
        raise NSCError(f"{table.name} has {count} relations; give {LEAST_TRAINING_ARCS} or more.")
    return trees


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
