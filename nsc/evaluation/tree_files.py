"""Files of gold arcs: Bansal's many small trees, and TExEval's one large taxonomy."""

from collections.abc import Sequence

from nsc.evaluation.metrics import Arc
from nsc.evaluation.spelling import respell
from nsc.text.tables import Row, Table


def read_trees(table: Table) -> dict[str, list[Arc]]:
    """Each tree's arcs, from a table with `tree`, `child` and `parent` columns."""
    rows = table.columns("tree", "child", "parent")
    if rows is None:
        raise table.error(1, "no header with `tree`, `child` and `parent`; add one.")
    arcs = _arcs(table, [Row(row.line, row.cells[1:]) for row in rows])
    trees: dict[str, list[Arc]] = {}
    for row, arc in zip(rows, arcs, strict=True):
        if not row.cells[0]:
            raise table.error(row.line, "the `tree` cell is empty; fill it in.")
        trees.setdefault(row.cells[0], []).append(arc)
    return trees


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


def _arcs(table: Table, rows: Sequence[Row]) -> list[Arc]:
    arcs = []
    for row, (child, parent) in zip(rows, respell(table, rows), strict=True):
        if child == parent:
            raise table.error(row.line, f"{child!r} is its own parent; drop the row.")
        arcs.append((parent, child))
    return arcs
