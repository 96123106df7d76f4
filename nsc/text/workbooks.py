"""Excel workbooks."""

import csv
import io
import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from nsc.errors import NSCError
from nsc.files import guarded

UNUSABLE = "\uffff"
"""Opens the text that stands in for a cell which cannot be a term. No workbook can hold it."""

# A sheet's XML is several times the size of its cells as text.
_MARKUP_FACTOR = 4
_FORMULA = re.compile(rb"<(?:\w+:)?f[ >]")
_STORED_CONTROL = re.compile("_x(?!0000)(00[01][0-9A-Fa-f])_")


def sheets_as_text(data: bytes, name: str, limit: int) -> list[str]:
    """Each filled sheet as tab-separated text, starting with the one that the workbook opens on."""
    return list(read_sheets(data, name, limit, as_terms=False).values())


def read_sheets(data: bytes, name: str, limit: int, *, as_terms: bool = True) -> dict[str, str]:
    """The same by title. `as_terms` keeps each row on one line, and marks unusable cells."""
    too_large = NSCError(f"{name} holds more than the limit of {limit >> 20} MB; shorten it.")
    texts: dict[str, str] = {}
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if sum(member.file_size for member in archive.infolist()) > _MARKUP_FACTOR * limit:
                raise too_large
            parts = (archive.read(part) for part in archive.namelist() if "sheet" in part)
            has_formulas = as_terms and any(map(_FORMULA.search, parts))
        with warnings.catch_warnings(action="ignore"):
            book = _open(data, read_only=True, data_only=True)
            formulas = _open(data, read_only=True) if has_formulas else None
            for sheet in sorted(book.worksheets, key=lambda sheet: sheet is not book.active):
                text, room = io.StringIO(), limit - sum(map(len, texts.values()))
                writer = csv.writer(text, delimiter="\t", lineterminator="\n")
                rows = _terms(sheet, formulas) if as_terms else _values(sheet)
                for cells in rows:
                    writer.writerow(cells)
                    if text.tell() > room:
                        raise too_large
                texts[sheet.title] = text.getvalue()
    except NSCError:
        raise
    except Exception as error:  # a damaged workbook fails in many ways
        raise NSCError(f"{name} is not a readable workbook; save it again as .xlsx.") from error
    return {title: text for title, text in texts.items() if text.strip('\t\n"')} or {"": ""}


def new_workbook(rows: Iterable[Sequence[str]]) -> bytes:
    import openpyxl

    book = openpyxl.Workbook()
    cells = {(r, c): text for r, row in enumerate(rows, 1) for c, text in enumerate(row, 1)}
    return _saved(book, book.worksheets[0], cells)


def edited_workbook(data: bytes, title: str, cells: Mapping[tuple[int, int], str]) -> bytes:
    """The workbook with other text in these (row, column) cells of one sheet."""
    with warnings.catch_warnings(action="ignore"):
        book = _open(data, keep_vba=b"vbaProject" in data, rich_text=True)
    return _saved(book, book[title], cells)


def _saved(book: Any, sheet: Any, cells: Mapping[tuple[int, int], str]) -> bytes:
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, Cell

    for (row, column), text in cells.items():
        # The rest of a merged range has no value of its own.
        if isinstance(cell := sheet.cell(row, column), Cell):
            # A cell of the type "s" is never run, so only what looks like a comment needs a guard.
            safe = guarded(text) if text.startswith(("'", "#", "`")) else text
            cell.value = ILLEGAL_CHARACTERS_RE.sub(lambda m: f"_x{ord(m[0]):04X}_", safe) or None
            cell.data_type = "s"
    saved = io.BytesIO()
    book.save(saved)
    return saved.getvalue()


def _open(data: bytes, **how: bool) -> Any:
    import openpyxl

    return openpyxl.load_workbook(io.BytesIO(data), **how)


def _rows(sheet: Any) -> Iterator[Sequence[Any]]:
    sheet.reset_dimensions()  # some programs record a wrong size
    return sheet.iter_rows()


def _values(sheet: Any) -> Iterator[list[str]]:
    return ([_text(cell.value) for cell in row] for row in _rows(sheet))


def _terms(sheet: Any, formulas: Any) -> Iterator[list[str]]:
    twins = _rows(formulas[sheet.title]) if formulas else None
    for row in _rows(sheet):
        pairs = zip(row, next(twins) if twins else row, strict=True)
        yield [_term(cell, twin.data_type == "f") for cell, twin in pairs]


def _term(cell: Any, is_formula: bool) -> str:
    if is_formula and cell.value is None and cell.data_type != "str":
        problem = "a formula with no stored value; open the workbook and save it again."
    elif cell.data_type == "e":
        problem = f"the error {cell.value}; correct it."
    elif cell.data_type == "d":
        problem = f"the date {cell.value}; format the column as text, and type the term again."
    else:
        return re.sub("[\r\n]", " ", _text(cell.value))
    return f"{UNUSABLE}cell {cell.coordinate} holds {problem}"


def _text(value: object) -> str:
    return "" if value is None else _STORED_CONTROL.sub(lambda m: chr(int(m[1], 16)), str(value))
