"""Users' small tables and lists, as people and spreadsheets save them."""

import csv
import io
import logging
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

from nsc.errors import NSCError
from nsc.text.decoding import decode
from nsc.text.workbooks import sheets_as_text

MAX_BYTES = 32 * 2**20
MAX_ROWS = 1_000_000
MAX_LINE = 10_000
HEADER_DEPTH = 30
"""How many rows a title and notes may take above the header."""

DELIMITERS = "\t,;|"
_WORKBOOKS = (".xlsx", ".xlsm")
_TABLES = (".csv", ".tsv", *_WORKBOOKS)
_COMMENT = re.compile(r"#(\s|#|$)|```")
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


@dataclass(frozen=True)
class Header:
    """`line` is the header's last line, and `above` counts the filled rows before it."""

    names: tuple[str, ...]
    delimiter: str
    line: int
    above: int


def find_header(text: str, wanted: Sequence[str]) -> Header | None:
    """The row near the top that names the wanted columns, under the separator that fits best."""
    found = []
    for delimiter in DELIMITERS:
        reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
        with suppress(csv.Error):
            for above, cells in enumerate(islice(filter(_is_filled, reader), HEADER_DEPTH)):
                names = tuple(
                    n[:-1] if n[:-1] in wanted and n[-1] == "s" else n for n in map(heading, cells)
                )
                if set(wanted) <= set(names):
                    found.append(Header(names, delimiter, reader.line_num, above))
                    break
    return min(found, key=lambda header: (header.line, -len(header.names)), default=None)


def overflows(cells: Sequence[str], header: Header) -> bool:
    return any(map(tidy, cells[len(header.names) :]))


class Table:
    """A text file or workbook. `key` is the config key that named it, for messages."""

    def __init__(self, path: str | Path, key: str) -> None:
        self.path = Path(path).expanduser()
        self.name = f"{key}={path}"
        self._sheets = [self._checked(text) for text in self._read()]

    def error(self, line: int, problem: str) -> NSCError:
        return NSCError(f"{self.name}, line {line}: {problem}")

    def columns(self, *names: str) -> list[Row] | None:
        """These columns of the rows under their header; None if there is no such header."""
        for text in self._sheets:
            if header := find_header(text, names):
                break
        else:
            return None
        if header.above and len(header.names) == 1:
            # In a plain list, a line that reads "term" further down is one of the terms.
            if self.path.suffix.lower() not in _TABLES:
                return None
            logger.warning("%s: the %d rows above the header are skipped.", self.name, header.above)
        if repeated := [name for name in names if header.names.count(name) > 1]:
            raise NSCError(f"{self.name} has two columns named {repeated[0]}; rename one.")
        rows = []
        for row in self._rows(text, header.delimiter, header.line):
            if overflows(row.cells, header):
                raise self.error(row.line, "more cells than the header has; quote the text.")
            cells = dict(zip(header.names, row.cells, strict=False))
            rows.append(Row(row.line, tuple(tidy(cells.get(name, "")) for name in names)))
        # Joined exports repeat their header.
        again = names if len(header.names) > 1 else None
        return [row for row in rows if any(row.cells) and tuple(map(heading, row.cells)) != again]

    def lines(self) -> list[Row]:
        """The filled cells of each line of a file that has no header."""
        if len(self._sheets) > 1:
            raise NSCError(f"{self.name} has several sheets, and none has the header; add it.")
        text, suffix = self._sheets[0], self.path.suffix.lower()
        if suffix in _TABLES:
            delimiter = max(",;\t", key=text.count) if suffix == ".csv" else "\t"
            rows = self._rows(text, delimiter, 0)
        else:
            lines = enumerate(text.split("\n"), 1)
            rows = (Row(number, tuple(line.split("\t"))) for number, line in lines)
        filled = (row for row in rows if _is_filled(row.cells))
        return [Row(row.line, tuple(filter(None, map(tidy, row.cells)))) for row in filled]

    def _rows(self, text: str, delimiter: str, skipped: int) -> Iterator[Row]:
        # A quote that is left open swallows the last line, which is one of our own.
        lines = chain(islice(io.StringIO(text), skipped, None), ["\0"])
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
        line = skipped + 1
        with suppress(csv.Error):
            for cells in reader:
                if cells == ["\0"]:
                    return
                if cells and cells[-1].endswith("\0"):
                    break
                if _is_filled(cells):
                    yield Row(line, tuple(cells))
                line = skipped + reader.line_num + 1
        raise self.error(line, "a quote is never closed; close or remove it.")

    def _read(self) -> list[str]:
        try:
            with self.path.open("rb") as file:
                data = file.read(MAX_BYTES + 1)
        except OSError as error:
            raise NSCError(f"Cannot read {self.name}: {error.strerror}; check the path.") from None
        if len(data) > MAX_BYTES:
            raise NSCError(f"{self.name} is above the limit of {MAX_BYTES >> 20} MB; shorten it.")
        if self.path.suffix.lower() in _WORKBOOKS:
            return sheets_as_text(data, self.name, MAX_BYTES)
        return [decode(data)]

    def _checked(self, text: str) -> str:
        if "\0" in text:
            raise NSCError(f"{self.name} is not a text file; save it as UTF-8 text, CSV or .xlsx.")
        text = text.replace("\r\n", "\n").replace("\r", "\n")
        if text.count("\n") > MAX_ROWS:
            raise NSCError(f"{self.name} is above the limit of {MAX_ROWS:,} lines; shorten it.")
        for number, line in enumerate(text.split("\n"), 1):
            if len(line) > MAX_LINE:
                raise self.error(number, f"above the limit of {MAX_LINE:,} characters; shorten it.")
        # Excel names its separator on a line of its own.
        return re.sub(r"\A\"?sep=.\"?(?=\n)", "", text) + "\n"


def _is_filled(cells: Sequence[str]) -> bool:
    """Whether a row is neither blank nor a comment. "#" alone may head a column of numbers."""
    if not any(map(tidy, cells)):
        return False
    first = cells[0].strip()
    return not _COMMENT.match(first) or (first == "#" and len(cells) > 1)
