"""Changing the cells of one sheet in its XML. A workbook's other parts are copied as they are."""

import io
import re
import zipfile
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from lxml import etree
from openpyxl.formula.translate import Translator
from openpyxl.utils import coordinate_to_tuple, get_column_letter
from openpyxl.worksheet.cell_range import CellRange

from nsc.taxonomy.contents import LossyWriteError
from nsc.taxonomy.safe_xml import add_child
from nsc.text.workbooks import FORMULA, parse_part, related_parts, sheet_parts, stored_text

Cells = Mapping[int, str]
"""Text by column, counted from 1."""

_MAX_ROW = 2**20
_INTEGER = re.compile(r"0|[1-9][0-9]{0,14}")
_XML_SPACE = "{http://www.w3.org/XML/1998/namespace}space"
# The schema fixes the order of a workbook's elements, and `calcPr` comes after these.
_BEFORE_CALCULATION = ("sheets", "functionGroups", "externalReferences", "definedNames")


def edited_workbook(
    data: bytes,
    title: str,
    changed: Mapping[int, Cells],
    added: Sequence[Cells],
    *,
    last_row: int,
    read_columns: Collection[int],
) -> bytes:
    """The workbook with `changed` cells, by row, and `added` rows below the sheet's `last_row`.

    No formula is ever replaced, and no row moves, since formulas point at rows.
    """
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        book, sheets = sheet_parts(archive)
        part = sheets[title]
        trees = {part: parse_part(archive, part)}
        sheet = _Sheet(trees[part], read_columns)
        for row, cells in changed.items():
            sheet.change(row, cells)
        new_rows = sheet.append(added, last_row)
        for kind, name in related_parts(archive, part).values():
            if kind == "table":
                trees[name] = parse_part(archive, name)
                _grow_table(trees[name], sheet, changed, last_row, new_rows)
        sheet.finish(last_row, new_rows)
        if any(FORMULA.search(archive.read(name)) for name in sheets.values()):
            trees |= _recalculating(archive, book)
        written = io.BytesIO()
        with zipfile.ZipFile(written, "w") as copy:
            for member in archive.infolist():
                tree = trees.get(member.filename)
                copy.writestr(member, archive.read(member) if tree is None else _xml(tree))
    return written.getvalue()


class _Sheet:
    """A worksheet's rows and cells, by their numbers."""

    def __init__(self, root: Any, read_columns: Collection[int]) -> None:
        self._root, self._read_columns = root, read_columns
        self._data = root.find("{*}sheetData")
        self._rows: dict[int, Any] = {}
        self._cells: dict[tuple[int, int], Any] = {}
        self._touched: set[int] = set()
        number = 0
        for row in self._data.iterfind("{*}row"):
            # A row or a cell without an address follows the one before it.
            number, column = int(row.get("r", number + 1)), 0
            row.set("r", str(number))
            self._rows[number] = row
            for cell in row.iterfind("{*}c"):
                column = coordinate_to_tuple(cell.get("r"))[1] if cell.get("r") else column + 1
                cell.set("r", _address(number, column))
                self._cells[number, column] = cell
        self.merged = [CellRange(merge.get("ref")) for merge in root.iter("{*}mergeCell")]
        formulas = {place: cell.find("{*}f") for place, cell in self._cells.items()}
        self._formulas = {place for place, formula in formulas.items() if formula is not None}
        arrays = (f for f in root.iterfind(".//{*}c/{*}f") if f.get("t") in ("array", "dataTable"))
        self._arrays = [CellRange(formula.get("ref")) for formula in arrays]
        self._numeric = {
            column
            for (_, column), cell in self._cells.items()
            if cell.get("t", "n") == "n" and cell.findtext("{*}v")
        }

    def change(self, row: int, cells: Cells) -> None:
        filled = (c for c in self._read_columns if len(self._cells.get((row, c), ())))
        removes_row = not any(cells.values()) and all(column in cells for column in filled)
        if removes_row and (read := [p for p in self._formulas if p[1] in self._read_columns]):
            raise LossyWriteError(f"the formula in {_address(*min(read))} may depend on row {row}")
        for column, text in cells.items():
            if self._is_computed(row, column):
                if column in self._read_columns or text:
                    raise LossyWriteError(f"cell {_address(row, column)} holds a formula")
            elif not self._repeats_above(row, column):
                self._write(row, column, text)

    def append(self, added: Sequence[Cells], last_row: int) -> list[int]:
        """Write each row into the next one that is free, in the style of the last."""
        numbers = [last_row]
        for cells in added:
            numbers.append(self._free_row(numbers[-1] + 1, cells.keys()))
            for column, text in cells.items():
                self._write(numbers[-1], column, text, like=self._cells.get((last_row, column)))
        return numbers[1:]

    def add_formula(self, row: int, column: int, formula: str) -> None:
        if column not in self._read_columns and len(cell := self._cell(row, column)) == 0:
            add_child(cell, "f").text = formula

    def finish(self, last_row: int, new_rows: Sequence[int]) -> None:
        """Put rows and cells in order, and extend the ranges that cover the data."""
        self._data[:] = [self._rows[number] for number in sorted(self._rows)]
        for row in map(self._rows.__getitem__, self._touched):
            cells = sorted(
                row.iterfind("{*}c"), key=lambda cell: coordinate_to_tuple(cell.get("r"))
            )
            row[:] = [*cells, *row.iterfind("{*}extLst")]
            row.attrib.pop("spans", None)
        if (dimension := self._root.find("{*}dimension")) is not None:
            dimension.set("ref", f"A1:{_address(*map(max, zip(*self._cells, strict=True)))}")
        if (filtered := self._root.find("{*}autoFilter[@ref]")) is not None and new_rows:
            filtered.set(
                "ref", re.sub(rf"(?<=\D){last_row}$", str(new_rows[-1]), filtered.get("ref"))
            )

    def _is_computed(self, row: int, column: int) -> bool:
        return (row, column) in self._formulas or bool(_holding(self._arrays, row, column))

    def _repeats_above(self, row: int, column: int) -> bool:
        """Whether the cell is merged with a filled one above it, whose text it shows."""
        merge = _holding(self.merged, row, column)
        if merge is None or (row, column) == (merge.min_row, merge.min_col):
            return False
        if column > merge.min_col or len(self._cells.get((merge.min_row, column), ())) == 0:
            raise LossyWriteError(f"cell {_address(row, column)} is merged into {merge.coord}")
        return True

    def _free_row(self, row: int, columns: Collection[int]) -> int:
        while row <= _MAX_ROW:
            merges = [m for column in columns if (m := _holding(self.merged, row, column))]
            if not merges and not any(self._is_computed(row, column) for column in columns):
                return row
            row = max((merge.max_row for merge in merges), default=row) + 1
        raise LossyWriteError("the sheet has no free row below its last")

    def _cell(self, row: int, column: int) -> Any:
        if row not in self._rows:
            self._rows[row] = add_child(self._data, "row", r=str(row))
        if (row, column) not in self._cells:
            self._cells[row, column] = add_child(self._rows[row], "c", r=_address(row, column))
        self._touched.add(row)
        return self._cells[row, column]

    def _write(self, row: int, column: int, text: str, like: Any = None) -> None:
        cell = self._cell(row, column)
        style = cell.get("s") or (None if like is None else like.get("s"))
        cell.clear()
        cell.attrib.update({"r": _address(row, column)} | ({"s": style} if style else {}))
        # An id among numbers must be a number too, or a lookup would not find it.
        if column in self._numeric and _INTEGER.fullmatch(text):
            add_child(cell, "v").text = text
        elif text:
            cell.set("t", "inlineStr")
            add_child(add_child(cell, "is"), "t", **{_XML_SPACE: "preserve"}).text = stored_text(
                text
            )


def _grow_table(
    table: Any, sheet: _Sheet, changed: Mapping[int, Cells], last_row: int, new_rows: Sequence[int]
) -> None:
    """Make an Excel table take in the columns beside it and the rows below it."""
    area, columns = CellRange(table.get("ref")), table.find("{*}tableColumns")
    name, totals = table.get("displayName"), int(table.get("totalsRowCount", 0))
    while heading := changed.get(area.min_row, {}).get(area.max_col + 1):
        number = max(int(column.get("id")) for column in columns) + 1
        add_child(columns, "tableColumn", id=str(number), name=heading)
        columns.set("count", str(len(columns)))
        area.max_col += 1
    if new_rows and area.min_row <= last_row <= area.max_row:
        if totals and new_rows[-1] >= area.max_row:
            raise LossyWriteError(f"the table {name!r} ends in a row of totals")
        area.max_row = max(area.max_row, new_rows[-1])
        for number, column in enumerate(columns, area.min_col):
            formula = column.findtext("{*}calculatedColumnFormula")
            for row in new_rows if formula else ():
                moved = Translator(f"={formula}", _address(area.min_row + 1, number))
                sheet.add_formula(row, number, moved.translate_formula(_address(row, number))[1:])
    if merge := next((merge for merge in sheet.merged if not merge.isdisjoint(area)), None):
        raise LossyWriteError(f"the table {name!r} would grow over the merged cells {merge.coord}")
    table.set("ref", area.coord)
    if (filtered := table.find("{*}autoFilter")) is not None:
        area.shrink(bottom=totals)
        filtered.set("ref", area.coord)


def _recalculating(archive: zipfile.ZipFile, book: str) -> dict[str, Any]:
    """The workbook's part, set to compute its formulas anew on opening, unless it is already."""
    root = parse_part(archive, book)
    if (settings := root.find("{*}calcPr")) is None:
        before = [part for tag in _BEFORE_CALCULATION for part in root.iterfind("{*}" + tag)]
        before[-1].addnext(settings := add_child(root, "calcPr"))
    if settings.get("fullCalcOnLoad") in ("1", "true"):
        return {}
    settings.set("fullCalcOnLoad", "1")
    return {book: root}


def _holding(ranges: Sequence[CellRange], row: int, column: int) -> CellRange | None:
    inside = (
        r for r in ranges if r.min_row <= row <= r.max_row and r.min_col <= column <= r.max_col
    )
    return next(inside, None)


def _address(row: int, column: int) -> str:
    return f"{get_column_letter(column)}{row}"


def _xml(root: Any) -> bytes:
    return etree.tostring(root.getroottree(), encoding="UTF-8", standalone=True)
