"""Users' small tables and lists, as people and spreadsheets save them."""

import csv
import io
import logging
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice, zip_longest
from pathlib import Path

from nsc.errors import NSCError
from nsc.files import guarded, unguarded
from nsc.text.decoding import decode
from nsc.text.workbooks import UNUSABLE, edited_workbook, read_sheets

MAX_BYTES = 32 * 2**20
MAX_ROWS = 1_000_000
MAX_LINE = 10_000
HEADER_DEPTH = 30
"""How many rows a title and notes may take above the header."""

DELIMITERS = "\t,;|"
WORKBOOKS = (".xlsx", ".xlsm")
_TABLES = (".csv", ".tsv", *WORKBOOKS)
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
    """`more` counts the further lines that a quoted cell takes. `indent` is in an outline."""

    line: int
    cells: tuple[str, ...]
    more: int = 0
    indent: str = ""


def tidy(text: str) -> str:
    """Text without stray spaces and invisible marks."""
    return " ".join(_INVISIBLE.sub("", text).split()) if text else text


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
    cells: tuple[str, ...] = ()


@dataclass(frozen=True)
class Grid:
    """A header and the rows under it, with their cells as saved."""

    sheet: str
    header: Header
    rows: list[Row]


def find_header(text: str, wanted: Sequence[str]) -> Header | None:
    """The row near the top that names the wanted columns, under the separator that fits best."""
    return _find_header(text, _naming(wanted))


def overflows(cells: Sequence[str], header: Header) -> bool:
    return any(map(tidy, cells[len(header.names) :]))


def read_bytes(path: Path, name: str, limit: int = MAX_BYTES) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise NSCError(f"Cannot read {name}: {error.strerror}; check the path.") from None
    if len(data) > limit:
        raise NSCError(f"{name} is above the limit of {limit >> 20} MB; shorten it.")
    return data


def delimited(rows: Iterable[Sequence[str]], delimiter: str) -> str:
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, lineterminator="\n").writerows(rows)
    return text.getvalue()


class Table:
    """A text file or workbook. `key` is the config key that named it, for messages."""

    def __init__(
        self, path: str | Path, key: str, encoding: str | None = None, data: bytes | None = None
    ) -> None:
        self.path = Path(path).expanduser()
        self.name = f"{key}={path}"
        self.suffix = self.path.suffix.lower()
        self._encoding = encoding
        self._data = read_bytes(self.path, self.name) if data is None else data
        if self.suffix in WORKBOOKS:
            sheets = read_sheets(self._data, self.name, MAX_BYTES)
        else:
            sheets = {"": decode(self._data, encoding, self.name)}
        self._sheets = {title: self._checked(text) for title, text in sheets.items()}

    @property
    def first_line(self) -> str:
        return next(iter(self._sheets.values())).lstrip().partition("\n")[0].strip()

    def error(self, line: int, problem: str) -> NSCError:
        return NSCError(f"{self.name}, line {line}: {problem}")

    def cell(self, line: int, saved: str) -> str:
        """The text that a cell stands for."""
        if saved.startswith(UNUSABLE):
            raise self.error(line, saved[1:])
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
        headers = ((title, _find_header(text, naming)) for title, text in self._sheets.items())
        title, header = next((found for found in headers if found[1]), ("", None))
        if header is None:
            return None
        width, text = len(header.names), self._sheets[title]
        if header.above and width == 1:
            # In a plain list, a line that reads "term" further down is one of the terms.
            if self.suffix not in _TABLES:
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
        return Grid(title, header, rows)

    def lines(self) -> list[Row]:
        """The filled cells of each line of a file that has no header."""
        if len(self._sheets) > 1:
            raise NSCError(f"{self.name} has several sheets, and none has the header; add it.")
        (text,) = self._sheets.values()
        if delimiter := self._bare_delimiter():
            rows: Iterable[Row] = self._rows(text, delimiter, 0)
        else:
            lines = enumerate(text.split("\n"), 1)
            rows = (Row(number, tuple(line.split("\t"))) for number, line in lines)
        return [self._line(row) for row in rows if _is_filled(row.cells)]

    def edited(
        self,
        grid: Grid | None,
        changes: Mapping[Row, Sequence[Sequence[str] | None]],
        added: Sequence[Sequence[str]],
    ) -> bytes:
        """The file with some rows replaced by any number of others, and more at its end.

        None among a row's replacements keeps the row itself.
        """
        title = grid.sheet if grid else next(iter(self._sheets))
        if self.suffix in WORKBOOKS:
            end = self._sheets[title].rstrip('\t\n"').count("\n") + 1
            return edited_workbook(self._data, title, _changed_cells(changes, added, end))
        delimiter = grid.header.delimiter if grid else self._bare_delimiter()
        text = decode(self._data, self._encoding, self.name)
        lines = io.StringIO(text, newline="").readlines()
        ending = found[0] if (found := re.search("\r\n?|\n", text)) else "\n"
        lines[-1] = lines[-1].rstrip("\r\n") + ending

        def line(cells: Sequence[str], old: Sequence[str] = ()) -> str:
            safe = [cell if cell in old or not delimiter else guarded(cell) for cell in cells]
            return (delimited([safe], delimiter)[:-1] if delimiter else "\t".join(safe)) + ending

        for row, others in changes.items():
            span = slice(row.line - 1, row.line + row.more)
            kept = "".join(lines[span])
            new = "".join(kept if cells is None else line(cells, row.cells) for cells in others)
            lines[span] = [new] + [""] * row.more
        # Spreadsheets need the mark to know UTF-8 from the encoding that the file had.
        marked = text.encode() != self._data
        return "".join([*lines, *map(line, added)]).encode("utf-8-sig" if marked else "utf-8")

    def _bare_delimiter(self) -> str:
        """The separator of a table without a header, or nothing for plain text."""
        if self.suffix == ".csv":
            return max(",;\t", key=self._sheets[""].count)
        return "\t" if self.suffix in _TABLES else ""

    def _line(self, row: Row) -> Row:
        joined = "\t".join(row.cells)
        cells = tuple(filter(None, (self.cell(row.line, cell) for cell in row.cells)))
        return Row(row.line, cells, row.more, joined[: len(joined) - len(joined.lstrip())])

    def _rows(
        self, text: str, delimiter: str, skipped: int, has_comments: bool = True, width: int = 0
    ) -> Iterator[Row]:
        # A quote that is left open swallows the last line, which is one of our own.
        saved = io.StringIO(text).readlines()[skipped:]
        reader = csv.reader(chain(saved, ["\0"]), delimiter=delimiter, skipinitialspace=True)
        done, commented = 0, list[int]()
        with suppress(csv.Error):
            for cells in reader:
                if cells == ["\0"]:
                    if commented:
                        logger.warning(
                            "%s, line %d: rows that start with # are skipped as comments; "
                            "to keep one, put an apostrophe before it.",
                            self.name,
                            commented[0],
                        )
                    return
                if cells and cells[-1].endswith("\0"):
                    break
                if _is_filled(cells) if has_comments else any(cells):
                    spaces = " " * (len(saved[done]) - len(saved[done].lstrip(" ")))
                    cells[0] = spaces + cells[0]
                    yield Row(skipped + done + 1, tuple(cells), reader.line_num - done - 1)
                elif len(cells) == width > 1 and any(cells[1:]) and cells[0].strip():
                    commented.append(skipped + done + 1)
                done = reader.line_num
        raise self.error(skipped + done + 1, "a quote is never closed; close or remove it.")

    def _checked(self, text: str) -> str:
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
        for number, line in enumerate(text.split("\n"), 1):
            if len(line) > MAX_LINE:
                raise self.error(number, f"above the limit of {MAX_LINE:,} characters; shorten it.")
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
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
        with suppress(csv.Error):
            for above, cells in enumerate(islice(filter(_is_filled, reader), HEADER_DEPTH)):
                if names := naming(tuple(map(heading, cells))):
                    found.append(Header(names, delimiter, reader.line_num, above, tuple(cells)))
                    break
    return min(found, key=lambda header: (header.line, -len(header.names)), default=None)


def _changed_cells(
    changes: Mapping[Row, Sequence[Sequence[str] | None]], added: Sequence[Sequence[str]], end: int
) -> dict[tuple[int, int], str]:
    """A sheet's rows stay where they are, as formulas point at them. Further ones go below."""
    below = [cells for others in changes.values() for cells in others[1:] if cells] + [*added]
    rows = [(row.line, row.cells, others[0] if others else ()) for row, others in changes.items()]
    rows += [(line, (), cells) for line, cells in enumerate(below, end + 1)]
    return {
        (line, column): "" if new.startswith(UNUSABLE) else new
        for line, before, after in rows
        if after is not None
        for column, (old, new) in enumerate(zip_longest(before, after, fillvalue=""), 1)
        if old != new
    }


def _is_filled(cells: Sequence[str]) -> bool:
    """Whether a row is neither blank nor a comment. "#" alone may head a column of numbers."""
    if not any(map(tidy, cells)):
        return False
    first = cells[0].strip()
    return not _COMMENT.match(first) or (first == "#" and len(cells) > 1)
