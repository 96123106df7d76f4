"""Users' small tables and lists, as people and spreadsheets save them."""

import csv
import gzip
import io
import logging
import re
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from nsc.errors import NSCError
from nsc.files import unguarded
from nsc.text.decoding import decode
from nsc.text.workbooks import CUT, UNUSABLE, read_sheets, too_large

MAX_BYTES = 32 * 2**20
MAX_ROWS = 1_000_000
MAX_LINE = 10_000
"""The characters of a cell that is read, or of a list's line."""

MAX_COLUMNS = 16_384
HEADER_DEPTH = 30
"""How many rows a title and notes may take above the header."""

DELIMITERS = "\t,;|"
WORKBOOKS = (".xlsx", ".xlsm")
TABLES = (".csv", ".tsv", *WORKBOOKS)
_COMMENT = re.compile(r"#(\s|#|$)|```")
_INVISIBLE = re.compile("[\u200b\ufeff\u00ad\x1a]")
_MARKUP = re.compile(r"\s*(<(?:!doctype|\?xml|html|head|body|meta|table|div|p|[ou]l|li)\b)", re.I)
# A run's own tables have no comments, and in version 1 no guard against being taken for one.
_RUN_HEADERS = ("parent\tchild\tscore\tconfidence", "term\toccurrences\tused\t", "term\trank\t")

Naming = Callable[[tuple[str, ...]], tuple[str, ...] | None]
"""From a row's headings to its columns' names, or to None if the row is not the header."""

logger = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Row:
    """A row that starts at `line` and takes `more` further lines. `indent` is for outlines."""

    line: int
    cells: tuple[str, ...]
    more: int = 0
    indent: str = ""


class OpenQuoteError(csv.Error):
    """A quoted cell runs on to the end of the file."""


def read_rows(
    lines: Iterable[str], delimiter: str, first_line: int = 1, *, strict: bool = False
) -> Iterator[Row]:
    """The rows of delimited text, with their line numbers. `strict` is as for `csv.reader`."""
    has_ended = False

    def source() -> Iterator[str]:
        nonlocal has_ended
        yield from lines
        has_ended = True

    csv.field_size_limit(max(csv.field_size_limit(), MAX_BYTES))
    reader = csv.reader(source(), delimiter=delimiter, skipinitialspace=True, strict=strict)
    done = 0
    for cells in reader:
        if has_ended:
            raise OpenQuoteError
        yield Row(first_line + done, tuple(cells), reader.line_num - done - 1)
        done = reader.line_num


def tidy(text: str) -> str:
    """Text without stray spaces and invisible marks."""
    return " ".join(_INVISIBLE.sub("", text).split()) if text else text


def heading(cell: str) -> str:
    """A column's name, whatever its case and decoration."""
    return tidy(cell).casefold().strip("#*: ")


@dataclass(frozen=True)
class Header:
    """A header that ends at `line`, with `above` filled rows before it."""

    names: tuple[str, ...]
    delimiter: str
    line: int
    above: int
    cells: tuple[str, ...] = ()


@dataclass(frozen=True)
class Grid:
    """A header and the rows under it, with their cells as saved."""

    header: Header
    rows: list[Row]


def find_header(text: str, wanted: Sequence[str]) -> Header | None:
    """The row near the top that names the wanted columns, under the separator that fits best."""
    return _find_header(text, _naming(wanted))


def overflows(cells: Sequence[str], header: Header) -> bool:
    return any(map(tidy, cells[len(header.names) :]))


def format_suffix(path: str | Path) -> str:
    """The suffix that names a file's format, which stands before any `.gz`."""
    return Path(Path(path).name.lower().removesuffix(".gz")).suffix


def whole_suffix(path: str | Path) -> str:
    """The format's suffix, with `.gz` if the file has it."""
    return format_suffix(path) + ".gz" * Path(path).name.lower().endswith(".gz")


def read_bytes(path: Path, name: str, limit: int = MAX_BYTES) -> bytes:
    """A file's bytes, unpacked if it is gzipped. The limit holds for the unpacked size."""
    try:
        with path.open("rb") as file:
            is_packed = file.peek(2).startswith(b"\x1f\x8b")
            data = (gzip.GzipFile(fileobj=file) if is_packed else file).read(limit + 1)
    except (gzip.BadGzipFile, zlib.error, EOFError):
        raise NSCError(f"{name} is a damaged gzip file; fetch or pack it again.") from None
    except OSError as error:
        raise NSCError(f"Cannot read {name}: {error.strerror}; check the path.") from None
    if len(data) > limit:
        state = " when unpacked" * is_packed
        raise NSCError(f"{name} is above the limit of {limit >> 20} MB{state}; shorten it.")
    return data


def delimited(
    rows: Iterable[Sequence[str]], delimiter: str, quoting: Any = csv.QUOTE_MINIMAL
) -> str:
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, lineterminator="\n", quoting=quoting).writerows(rows)
    return text.getvalue()


class Table:
    """A text file or workbook.

    Args:
        key: the config key that named the file, for messages.
        sheet: the sheet to read, if the file is a workbook that has it.
    """

    def __init__(
        self,
        path: str | Path,
        key: str,
        encoding: str | None = None,
        data: bytes | None = None,
        sheet: str | None = None,
    ) -> None:
        self.path = Path(path).expanduser()
        self.name = f"{key}={path}"
        self.suffix = format_suffix(path)
        self.data = read_bytes(self.path, self.name) if data is None else data
        self.encoding = encoding
        if self.suffix in WORKBOOKS:
            self._saved = read_sheets(self.data, self.name, MAX_BYTES, title=sheet)
        else:
            self._saved = {"": decode(self.data, encoding, self.name)}
        self._checked_sheets: dict[str, str] = {}

    def sheets(self) -> list["Table"]:
        """A table for each filled sheet, starting with the one that the workbook opens on."""
        if len(self._saved) == 1:
            return [self]
        tables = [copy(self) for _ in self._saved]
        for table, (title, text) in zip(tables, self._saved.items(), strict=True):
            table._saved, table.name = {title: text}, f"{self.name}, sheet {title!r}"
        return tables

    @property
    def sheet(self) -> str:
        """The first sheet's title, which is empty for a text file."""
        return next(iter(self._saved))

    def saved_text(self) -> str:
        return self._saved[self.sheet]

    @property
    def first_line(self) -> str:
        return self._text(self.sheet).lstrip().partition("\n")[0].strip()

    @property
    def last_line(self) -> int:
        """The number of the last filled row."""
        return self._text(self.sheet).rstrip('\t\n"').count("\n") + 1

    def header(self, naming: Naming) -> Header | None:
        """The first sheet's header, if `naming` accepts one."""
        # A workbook's limits hold only for the sheet that is read.
        is_text = self.suffix not in WORKBOOKS
        return _find_header(self._text("") if is_text else self.saved_text(), naming)

    def error(self, line: int, problem: str) -> NSCError:
        return NSCError(f"{self.name}, line {line}: {problem}")

    def cell(self, line: int, saved: str) -> str:
        """The text that a cell stands for."""
        if saved.startswith(UNUSABLE):
            raise self.error(line, saved[1:])
        if len(saved) > MAX_LINE:
            raise self.error(line, f"above the limit of {MAX_LINE:,} characters; shorten it.")
        return tidy(unguarded(saved.strip()))

    def columns(self, *names: str) -> list[Row] | None:
        """These columns of the rows under their header; None if there is no such header."""
        if (grid := self.grid(_naming(names))) is None:
            return None
        places = [self.place(grid, name) for name in names]
        rows = (
            Row(row.line, tuple(self.cell(row.line, row.cells[place]) for place in places))
            for row in grid.rows
        )
        return [row for row in rows if any(row.cells)]

    def place(self, grid: Grid, name: str) -> int:
        names = grid.header.names
        if names.count(name) > 1:
            spelt = heading(grid.header.cells[names.index(name)])
            raise NSCError(f"{self.name} has two columns named {spelt}; rename one.")
        return names.index(name)

    def grid(self, naming: Naming) -> Grid | None:
        """The first sheet's header that `naming` accepts, and its rows at the header's width."""
        headers = ((table.sheet, table.header(naming)) for table in self.sheets())
        title, header = next((found for found in headers if found[1]), ("", None))
        if header is None:
            return None
        width, text = len(header.names), self._text(title)
        if header.above and width == 1:
            # In a plain list, a line that reads "term" further down is one of the terms.
            if self.suffix not in TABLES:
                return None
            logger.warning("%s: the %d rows above the header are skipped.", self.name, header.above)
        has_comments = not "\t".join(header.cells).startswith(_RUN_HEADERS)
        headings, rows = list(map(heading, header.cells)), []
        for row in self._rows(text, header.delimiter, header.line, has_comments, width):
            if overflows(row.cells, header):
                raise self.error(row.line, "more cells than the header has; quote the text.")
            cells = (row.cells + ("",) * width)[:width]
            # Joined exports repeat their header.
            if width == 1 or any(heading(c) != h for c, h in zip(cells, headings, strict=True)):
                rows.append(Row(row.line, cells, row.more))
        return Grid(header, rows)

    def lines(self) -> list[Row]:
        """The filled cells of each line of a file that has no header."""
        if len(self._saved) > 1:
            raise NSCError(f"{self.name} has several sheets, and none has the header; add it.")
        text = self._text(self.sheet)
        if delimiter := self.bare_delimiter():
            rows: Iterable[Row] = self._rows(text, delimiter, 0)
        else:
            lines = enumerate(text.split("\n"), 1)
            rows = (Row(number, tuple(line.split("\t"))) for number, line in lines)
        return [self._line(row) for row in rows if _is_filled(row.cells)]

    def bare_delimiter(self) -> str:
        """The separator of a table without a header, or nothing for plain text."""
        if self.suffix == ".csv":
            return max(",;\t", key=self.saved_text().count)
        return "\t" if self.suffix in TABLES else ""

    def _line(self, row: Row) -> Row:
        joined = "\t".join(row.cells)
        cells = tuple(filter(None, (self.cell(row.line, cell) for cell in row.cells)))
        return Row(row.line, cells, row.more, joined[: len(joined) - len(joined.lstrip())])

    def _rows(
        self, text: str, delimiter: str, skipped: int, has_comments: bool = True, width: int = 0
    ) -> Iterator[Row]:
        saved = io.StringIO(text).readlines()
        line, commented = skipped + 1, []
        try:
            for row in read_rows(saved[skipped:], delimiter, line):
                cells, line = row.cells, row.line + row.more + 1
                if _is_filled(cells) if has_comments else any(cells):
                    start = saved[row.line - 1]
                    indent = start[: len(start) - len(start.lstrip(" "))]
                    yield Row(row.line, (indent + cells[0], *cells[1:]), row.more)
                elif len(cells) == width > 1 and any(cells[1:]) and cells[0].strip():
                    commented.append(row.line)
        except csv.Error:
            raise self.error(line, "a quote is never closed; close or remove it.") from None
        if commented:
            logger.warning(
                "%s, line %d: rows that start with # are skipped as comments; "
                "to keep one, put an apostrophe before it.",
                self.name,
                commented[0],
            )

    def _text(self, title: str) -> str:
        if title not in self._checked_sheets:
            self._checked_sheets[title] = self._checked(self._saved[title])
        return self._checked_sheets[title]

    def _checked(self, text: str) -> str:
        if self.suffix in WORKBOOKS and text.endswith(CUT):
            raise too_large(self.name, MAX_BYTES)
        if "\0" in text:
            raise NSCError(f"{self.name} is not a text file; save it as UTF-8 text, CSV or .xlsx.")
        text = text.replace("\r\n", "\n").replace("\r", "\n")
        if (tag := _MARKUP.match(text)) and "</" in text:
            raise self.error(
                tag[0].count("\n") + 1,
                "this is HTML or XML markup; save a list as text, CSV or .xlsx, and RDF as .rdf.",
            )
        if text.count("\n") > MAX_ROWS:
            raise NSCError(f"{self.name} is above the limit of {MAX_ROWS:,} lines; shorten it.")
        # Excel names its separator on a line of its own.
        return re.sub(r"\A\"?sep=.\"?(?=\n)", "", text) + "\n"


def _naming(wanted: Sequence[str]) -> Naming:
    def name(headings: tuple[str, ...]) -> tuple[str, ...] | None:
        names = tuple(n[:-1] if n[:-1] in wanted and n[-1] == "s" else n for n in headings)
        return names if set(wanted) <= set(names) else None

    return name


def _find_header(text: str, naming: Naming) -> Header | None:
    found = []
    for delimiter in DELIMITERS:
        lines = (line[0] for line in re.finditer(".*\n|.+", text))
        filled = (row for row in read_rows(lines, delimiter) if _is_filled(row.cells))
        with suppress(csv.Error):
            for above, row in enumerate(islice(filled, HEADER_DEPTH)):
                if len(row.cells) > MAX_COLUMNS:
                    break
                if names := naming(tuple(heading(cell[:MAX_LINE]) for cell in row.cells)):
                    found.append(Header(names, delimiter, row.line + row.more, above, row.cells))
                    break
    return min(found, key=lambda header: (header.line, -len(header.names)), default=None)


def _is_filled(cells: Sequence[str]) -> bool:
    """Whether a row is neither blank nor a comment. "#" alone may head a column of numbers."""
    if not any(map(tidy, cells)):
        return False
    first = cells[0].strip()
    return not _COMMENT.match(first) or (first == "#" and len(cells) > 1)
