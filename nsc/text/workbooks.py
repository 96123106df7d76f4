"""Excel workbooks."""

import csv
import io
import posixpath
import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from nsc.errors import NSCError
from nsc.files import guarded

UNUSABLE = "\uffff"
"""Opens the text that stands in for a cell which cannot be a term. No workbook can hold it."""

CUT = "\ufffe"
"""Ends the start of a sheet that is above the limit, which is refused only if it is read."""

# A sheet's XML is several times the size of its cells as text.
_MARKUP_FACTOR = 4
FORMULA = re.compile(rb"<(?:\w+:)?f[ >]")
_PREVIEW = 2**16
_MAX_UNPACKED = 2**30
_SHARED = re.compile(r"(?!.*(?:sheets/|drawings/|pivot|calcChain)).*\.(?:xml|rels)")
_MAX_PART = 128 * 2**20
_CONTROL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f]")
_STORED_CONTROL = re.compile("_x(?!0000)(00[01][0-9A-Fa-f])_")


def read_sheets(
    data: bytes, name: str, limit: int, *, as_terms: bool = True, title: str | None = None
) -> dict[str, str]:
    """Each filled sheet as tab-separated text, starting with the one that the workbook opens on.

    Args:
        as_terms: keep each row on one line, and mark the cells that cannot be terms.
        title: the only sheet to read, in any case, if the workbook has it.
    """
    texts: dict[str, str] = {}
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            sizes = {member.filename: member.file_size for member in archive.infolist()}
            shared = sum(size for part, size in sizes.items() if _SHARED.fullmatch(part))
            if shared > _MARKUP_FACTOR * limit or sum(sizes.values()) > _MAX_UNPACKED:
                raise too_large(name, limit)
            parts = sheet_parts(archive)[1]
            named = [own for own in parts if is_titled(own, title)]
            small = [own for own in named or parts if sizes[parts[own]] <= _MARKUP_FACTOR * limit]
            has_formulas = as_terms and any(FORMULA.search(archive.read(parts[t])) for t in small)
        with warnings.catch_warnings(action="ignore"):
            book = _open(data, read_only=True, data_only=True)
            formulas = _open(data, read_only=True) if has_formulas else None
            sheets = [sheet for sheet in book.worksheets if sheet.title in named or not named]
            for sheet in sorted(sheets, key=lambda own: own is not book.active):
                rows = _terms(sheet, formulas) if as_terms else _values(sheet)
                texts[sheet.title] = _sheet_text(rows, limit if sheet.title in small else _PREVIEW)
                if not as_terms and (
                    CUT in texts[sheet.title] or sum(map(len, texts.values())) > limit
                ):
                    raise too_large(name, limit)
    except NSCError:
        raise
    except Exception as error:  # a damaged workbook fails in many ways
        raise _unreadable(name) from error
    return {own: text for own, text in texts.items() if text.strip('\t\n"')} or {"": ""}


def too_large(name: str, limit: int) -> NSCError:
    return NSCError(f"{name} holds more than the limit of {limit >> 20} MB; shorten it.")


def _sheet_text(rows: Iterable[Sequence[str]], limit: int) -> str:
    """Up to the last filled row. Of a longer text than `limit`, only the start and `CUT`."""
    text, blank = io.StringIO(), 0
    writer = csv.writer(text, delimiter="\t", lineterminator="\n")
    for cells in rows:
        if any(cells):
            text.write("\n" * blank)
            writer.writerow(cells)
        blank = 0 if any(cells) else blank + 1
        if text.tell() > limit:
            return text.getvalue()[:_PREVIEW] + CUT
    return text.getvalue()


def sheet_titles(data: bytes, name: str) -> list[str]:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            return list(sheet_parts(archive)[1])
    except Exception as error:
        raise _unreadable(name) from error


def is_titled(title: str, wanted: str | None) -> bool:
    return wanted is not None and title.strip().casefold() == str(wanted).strip().casefold()


def sheet_parts(archive: zipfile.ZipFile) -> tuple[str, dict[str, str]]:
    """The name of the workbook's part in the archive, and that of each sheet by title."""
    book = dict(related_parts(archive, "").values())["officeDocument"]
    related = related_parts(archive, book)
    return book, {
        sheet.get("name"): related[sheet.xpath("string(@*[local-name()='id'])")][1]
        for sheet in parse_part(archive, book).iterfind("{*}sheets/{*}sheet")
    }


def related_parts(archive: zipfile.ZipFile, part: str) -> dict[str, tuple[str, str]]:
    """The kind and the name of each part that this one refers to, by the reference's id."""
    folder, name = posixpath.split(part)
    listing = posixpath.join(folder, "_rels", f"{name}.rels")
    if listing not in archive.namelist():
        return {}
    return {
        link.get("Id"): (
            posixpath.basename(link.get("Type")),
            posixpath.normpath(posixpath.join(folder, link.get("Target"))).lstrip("/"),
        )
        for link in parse_part(archive, listing).iterfind("{*}Relationship")
    }


def parse_part(archive: zipfile.ZipFile, part: str) -> Any:
    from lxml import etree

    if archive.getinfo(part).file_size > _MAX_PART:
        raise NSCError(f"The workbook's part {part} is above the limit of {_MAX_PART >> 20} MB.")
    return etree.fromstring(archive.read(part), etree.XMLParser(resolve_entities=False))


def new_workbook(rows: Iterable[Sequence[str]]) -> bytes:
    import openpyxl

    book = openpyxl.Workbook()
    for row, texts in enumerate(rows, 1):
        for column, text in enumerate(texts, 1):
            book.worksheets[0].cell(row, column, stored_text(text) or None).data_type = "s"
    saved = io.BytesIO()
    book.save(saved)
    return saved.getvalue()


def stored_text(text: str) -> str:
    """Text as a cell holds it. A text cell is never run, so only a comment's mark is guarded."""
    safe = guarded(text) if text.startswith(("'", "#", "`")) else text
    return _CONTROL.sub(lambda match: f"_x{ord(match[0]):04X}_", safe)


def _unreadable(name: str) -> NSCError:
    return NSCError(f"{name} is not a readable workbook; save it again as .xlsx.")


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
    elif cell.data_type == "n" and cell.value is not None:
        return _shown(cell.value, cell.number_format)
    else:
        return re.sub("[\r\n]", " ", _text(cell.value))
    return f"{UNUSABLE}cell {cell.coordinate} holds {problem}"


def _shown(number: float, pattern: str | None) -> str:
    """A number with the zeros that a format such as `00.00` shows, since it may be a code."""
    if not (zeros := re.fullmatch(r"0+(?:\.(0+))?", pattern or "")):
        return str(number)
    text = f"{number:0{len(zeros[0])}.{len(zeros[1] or '')}f}"
    return text if float(text) == number else str(number)


def _text(value: object) -> str:
    return "" if value is None else _STORED_CONTROL.sub(lambda m: chr(int(m[1], 16)), str(value))
