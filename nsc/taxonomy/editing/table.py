"""Replacing and adding rows of a table or list, in a text file or a workbook."""

import csv
import io
import re
from collections.abc import Collection, Mapping, Sequence
from itertools import zip_longest

from nsc.files import guarded
from nsc.text.decoding import encode_like
from nsc.text.tables import WORKBOOKS, Grid, Row, Table, delimited

RowChanges = Mapping[Row, Sequence[Sequence[str] | None]]
"""The rows that replace each row. None among them keeps the row itself."""


def edited_table(
    table: Table,
    changes: RowChanges,
    added: Sequence[Sequence[str]] = (),
    *,
    grid: Grid | None = None,
    read_columns: Collection[int] | None = None,
    headings: Sequence[str] = (),
) -> bytes:
    """The file with some rows replaced, and `added` at its end.

    Args:
        grid: the header and its rows, if the file has one.
        read_columns: the places of the columns that NSC reads, if not all.
        headings: those of further columns.
    """
    if grid and headings:
        header = grid.header
        changes = {**changes, Row(header.line, header.cells): [[*header.cells, *headings]]}
    if table.suffix in WORKBOOKS:
        width = max((len(row.indent) + len(row.cells) for row in changes), default=1)
        return _edited_sheet(table, changes, added, read_columns or range(width))
    delimiter = grid.header.delimiter if grid else table.bare_delimiter()
    text = table.saved_text()
    lines = io.StringIO(text, newline="").readlines()
    ending = found[0] if (found := re.search("\r\n?|\n", text)) else "\n"
    lines[-1] = lines[-1].rstrip("\r\n") + ending
    for row in grid.rows if grid and headings else ():
        last = row.line - 1 + row.more
        lines[last] = lines[last].rstrip("\r\n") + delimiter * len(headings) + ending

    last_row = lines[grid.rows[-1].line - 1] if grid and grid.rows else ""
    quotes_all = grid and grid.rows and last_row.count('"') >= 2 * len(grid.header.cells) > 2
    quoting = csv.QUOTE_ALL if quotes_all and last_row.startswith('"') else csv.QUOTE_MINIMAL

    def line(cells: Sequence[str], old: Sequence[str] = ()) -> str:
        safe = [cell if cell in old or not delimiter else guarded(cell) for cell in cells]
        return (
            delimited([safe], delimiter, quoting)[:-1] if delimiter else "\t".join(safe)
        ) + ending

    for row, others in changes.items():
        span = slice(row.line - 1, row.line + row.more)
        kept = "".join(lines[span])
        new = "".join(kept if cells is None else line(cells, row.cells) for cells in others)
        lines[span] = [new] + [""] * row.more
    return encode_like("".join([*lines, *map(line, added)]), table.data, table.encoding)


def holds_only(table: Table, row_count: int) -> bool:
    """Whether the file is text with this many filled lines, and so has no title or comment."""
    if table.suffix in WORKBOOKS:
        return False
    return sum(bool(line.strip()) for line in table.saved_text().splitlines()) == row_count


def _edited_sheet(
    table: Table, changes: RowChanges, added: Sequence[Sequence[str]], read: Collection[int]
) -> bytes:
    """A row's first replacement takes its place, and any others go below the last row."""
    from nsc.taxonomy.editing.workbook import edited_workbook

    def differences(old: Sequence[str], new: Sequence[str]) -> dict[int, str]:
        pairs = enumerate(zip_longest(old, new, fillvalue=""), 1)
        return {column: after for column, (before, after) in pairs if before != after}

    firsts = {row: others[0] if others else () for row, others in changes.items()}
    below = [cells for others in changes.values() for cells in others[1:] if cells]
    return edited_workbook(
        table.data,
        table.sheet,
        {row.line: differences(row.cells, new) for row, new in firsts.items() if new is not None},
        [differences((), cells) for cells in (*below, *added)],
        last_row=table.last_line,
        read_columns={place + 1 for place in read},
    )
