"""Users' small tables and lists, as people and spreadsheets save them."""

import csv
import io
import logging
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from nsc.errors import NSCError
from nsc.text.decoding import decode

MAX_BYTES = 32 * 2**20
MAX_ROWS = 1_000_000
MAX_LINE = 10_000
HEADER_DEPTH = 30
"""How many rows a title and notes may take above the header."""

DELIMITERS = "\t,;|"
_WORKBOOKS = (".xlsx", ".xlsm")
_TABLES = (".csv", ".tsv", *_WORKBOOKS)
_COMMENT = re.compile(r"#(\s|#|$)")
_INVISIBLE = re.compile("[\u200b\ufeff\u00ad\x1a]")
# The apostrophe that keeps a spreadsheet from running a cell as a formula.
_FORMULA_GUARD = re.compile(r"^'(?=[=+\-@\t\r])")

logger = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Row:
    line: int
    cells: tuple[str, ...]


def tidy(cell: str) -> str:
    """A cell without stray spaces and invisible marks."""
    return " ".join(_INVISIBLE.sub("", _FORMULA_GUARD.sub("", cell.strip())).split())


def heading(cell: str) -> str:
    """A column's name, whatever its case and decoration."""
    return tidy(cell).casefold().strip("#*: ")


class Table:
    """A text file or workbook. `key` is the config key that named it, for messages."""

    def __init__(self, path: str | Path, key: str) -> None:
        self.path = Path(path).expanduser()
        self.name = f"{key}={path}"
        self._text = self._read()

    def error(self, line: int, problem: str) -> NSCError:
        return NSCError(f"{self.name}, line {line}: {problem}")

    def columns(self, *names: str) -> list[Row] | None:
        """The rows under a header that has these names; None if there is no such header."""
        found = []
        for delimiter in DELIMITERS:
            for above, row in enumerate(islice(self._rows(delimiter), HEADER_DEPTH)):
                headings = [heading(cell) for cell in row.cells]
                headings = [text[:-1] if text[:-1] in names else text for text in headings]
                if set(names) <= set(headings):
                    found.append((-len(headings), above, delimiter, headings))
                    break
        if not found:
            return None
        _, above, delimiter, headings = min(found)
        if above and len(headings) == 1:
            # In a plain list, a line that reads "term" further down is one of the terms.
            if self.path.suffix.lower() not in _TABLES:
                return None
            logger.warning("%s: skipped %d rows above the header.", self.name, above)
        if repeated := [name for name in names if headings.count(name) > 1]:
            raise NSCError(f"{self.name} has two columns named {repeated[0]}; rename one.")
        rows = self._rows(delimiter, strict=True, above=above + 1)
        picked = (self._pick(row, headings, names) for row in rows)
        return [row for row in picked if any(row.cells)]

    def lines(self) -> list[Row]:
        """The filled cells of each line of a file that has no header."""
        if self.path.suffix.lower() in _TABLES:
            rows: Iterable[Row] = self._rows(self._delimiter(), strict=True)
        else:
            lines = enumerate(self._text.split("\n"), 1)
            rows = _filled(Row(number, tuple(line.split("\t"))) for number, line in lines)
        return [Row(row.line, tuple(filter(None, map(tidy, row.cells)))) for row in rows]

    def _delimiter(self) -> str:
        if self.path.suffix.lower() != ".csv":
            return "\t"
        return max(",;\t", key=self._text.count)

    def _pick(self, row: Row, headings: list[str], names: Sequence[str]) -> Row:
        if any(map(tidy, row.cells[len(headings) :])):
            raise self.error(
                row.line, "more cells than the header has; put quotes around text with a separator."
            )
        cells = dict(zip(headings, row.cells, strict=False))
        return Row(row.line, tuple(tidy(cells.get(name, "")) for name in names))

    def _rows(self, delimiter: str, *, strict: bool = False, above: int = 0) -> Iterator[Row]:
        return islice(_filled(self._parse(delimiter, strict)), above, None)

    def _parse(self, delimiter: str, strict: bool) -> Iterator[Row]:
        reader = csv.reader(io.StringIO(self._text), delimiter=delimiter, skipinitialspace=True)
        line = 1
        try:
            for cells in reader:
                # A quote left open swallows the rows below it, and leaves their last line end.
                if strict and cells and cells[-1].endswith("\n\n\n"):
                    raise csv.Error
                yield Row(line, tuple(cells))
                line = reader.line_num + 1
        except csv.Error:
            if strict:
                raise self.error(line, "a quote is never closed; close or remove it.") from None

    def _read(self) -> str:
        try:
            with self.path.open("rb") as file:
                data = file.read(MAX_BYTES + 1)
        except OSError as error:
            raise NSCError(f"Cannot read {self.name}: {error.strerror}; check the path.") from None
        if len(data) > MAX_BYTES:
            raise NSCError(f"{self.name} is above the limit of {MAX_BYTES >> 20} MB; shorten it.")
        if self.path.suffix.lower() in _WORKBOOKS:
            from nsc.text.workbooks import sheet_as_text

            text = sheet_as_text(data, self.name, MAX_BYTES)
        else:
            text = decode(data)
        if "\0" in text:
            raise NSCError(f"{self.name} is not a text file; save it as UTF-8 text, CSV or .xlsx.")
        text = text.replace("\r\n", "\n").replace("\r", "\n")
        if text.count("\n") > MAX_ROWS:
            raise NSCError(f"{self.name} is above the limit of {MAX_ROWS:,} lines; shorten it.")
        for number, line in enumerate(text.split("\n"), 1):
            if len(line) > MAX_LINE:
                raise self.error(number, f"above the limit of {MAX_LINE:,} characters; shorten it.")
        # Excel names its separator on a line of its own.
        return re.sub(r"\A\"?sep=.\"?(?=\n)", "", text) + "\n\n\n"


def _filled(rows: Iterable[Row]) -> Iterator[Row]:
    """The rows that are neither blank nor a comment."""
    for row in rows:
        if any(map(tidy, row.cells)) and not _is_comment(row):
            yield row


def _is_comment(row: Row) -> bool:
    first = row.cells[0].strip()
    # "#" alone also heads a column of row numbers.
    return bool(_COMMENT.match(first)) and not (first == "#" and len(row.cells) > 1)
