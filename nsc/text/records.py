"""Corpora that hold one document a record: JSON Lines, CSV and Parquet."""

import csv
import io
import json
import re
from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import IO

from nsc.text.tables import (
    HEADER_DEPTH,
    MAX_LINE,
    Header,
    OpenQuoteError,
    Row,
    find_header,
    heading,
    overflows,
    read_rows,
)

MAX_RECORD = 32_000_000
"""Characters in one record, after decompression."""

TEXT_COLUMNS = ("text", "content", "body", "document", "article", "sentence", "abstract")
_OPENING_QUOTE = re.compile(r'(?:^|\t) *"')
_MOST_PACKING = 100
"""Prose packs to a tenth at best. What packs a hundredfold is read a record at a time."""


class BadFile(Exception):
    """What is wrong with a corpus file, worded to follow its name."""


def json_records(
    pieces: Iterable[str], column: str | None, warn: Callable[[str], None]
) -> Iterator[str]:
    """The texts of JSON Lines, or of one JSON array of records."""
    lines = enumerate(_lines(pieces), 1)
    found, lacking, skipped = False, None, 0
    for number, line in lines:
        if not line.strip():
            continue
        try:
            value = _parse_json(line, None if found else lines, number)
        except (ValueError, RecursionError):
            raise _not_json(number) from None
        for record in value if isinstance(value, list) else [value]:
            fields = record if isinstance(record, dict) else {column or "text": record}
            name = _text_column(list(fields), column)
            if name is None or (name != column and isinstance(fields[name], int | float)):
                lacking, skipped = _no_column(list(fields), column), skipped + 1
            elif isinstance(fields[name], str):
                # The first record settles the column, so that a corpus never mixes two.
                found, column = True, name
                yield str(fields[name])
            elif fields[name] is not None:
                raise BadFile(f"holds no text in {name!r} at line {number}; set corpus.column.")
    if lacking and not found:
        raise lacking
    if skipped:
        warn(f"has {skipped:,} records with no {column!r}, which are skipped.")


def csv_records(pieces: Iterable[str], column: str | None) -> Iterator[str]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD))
    lines = _lines(pieces)
    top, length = [], 0
    for text in islice(lines, HEADER_DEPTH):
        top.append(text)
        if (length := length + len(text)) > MAX_LINE:
            break
    for name in _wanted(column):
        if header := find_header("".join(top), [name]):
            break
    else:
        raise _no_column([line.strip()[:100] for line in top[:1]], column)
    index, body = header.names.index(name), chain(top[header.line :], lines)
    line = header.line + 1
    try:
        tabbed = header.delimiter == "\t"
        for row in _tab_rows(body, header) if tabbed else read_rows(body, header.delimiter, line):
            if overflows(row.cells, header):
                raise BadFile(f"has more cells at line {line} than its header; quote the text.")
            yield "".join(row.cells[index : index + 1])
            line += row.more + 1
    except OpenQuoteError:
        problem = f"opens a quote at line {line} and never closes it; close or remove it."
        raise BadFile(problem) from None
    except csv.Error:
        raise _too_long(line) from None


def _tab_rows(lines: Iterator[str], header: Header) -> Iterator[Row]:
    """Rows of TSV, in which a quote is text unless it closes as a spreadsheet's would, in its row.

    Spreadsheets quote cells, but most tools that write tabs do not.
    """
    width = len(header.names)
    unread: deque[str] = deque()
    taken: list[str] = []

    def is_row(line: str) -> bool:
        return width > 1 and line.count("\t") == width - 1

    def row_lines() -> Iterator[str]:
        yield taken[0]
        length = 0
        while length < MAX_RECORD and (line := unread.popleft() if unread else next(lines, "")):
            taken.append(line)
            length += len(line)
            if is_row(taken[0]) and is_row(line):
                return
            yield line

    number = header.line + 1
    while line := unread.popleft() if unread else next(lines, ""):
        taken[:], row = [line], Row(number, tuple(line.rstrip("\n").split("\t")))
        if '"' in line and _OPENING_QUOTE.search(line):
            try:
                row = next(read_rows(row_lines(), "\t", number, strict=True))
            except csv.Error:
                unread.extendleft(reversed(taken[1:]))
        number += row.more + 1
        yield row


def sheet_records(sheets: Collection[str], column: str | None) -> Iterator[str]:
    """The records of every sheet that has a column of text."""
    chosen = [s for s in sheets if any(find_header(s, [name]) for name in _wanted(column))]
    return (text for sheet in chosen or sheets for text in csv_records([sheet], column))


def parquet_records(file: IO[bytes], column: str | None) -> Iterator[str]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        table = pq.ParquetFile(file, buffer_size=2**20, pre_buffer=False)
        name = _text_column(table.schema_arrow.names, column)
        if name is None:
            raise _no_column(table.schema_arrow.names, column)
        is_dense = False
        for index in range(table.num_row_groups):
            group = table.metadata.row_group(index)
            chunks = [group.column(place) for place in range(group.num_columns)]
            chunks = [chunk for chunk in chunks if chunk.path_in_schema == name]
            size = sum(chunk.total_uncompressed_size for chunk in chunks)
            is_packed = size > _MOST_PACKING * sum(c.total_compressed_size for c in chunks)
            most = MAX_RECORD * max(group.num_rows, 1)
            # A character takes up to four bytes, and a page is unpacked whole.
            if size > (min(most, 4 * MAX_RECORD) if is_packed else 4 * most):
                raise _too_long(None)
            is_dense |= is_packed
        for batch in table.iter_batches(1 if is_dense else 32, columns=[name], use_threads=False):
            for text in batch.column(0).to_pylist():
                if text is None:
                    continue
                if not isinstance(text, str):
                    raise BadFile(f"holds no text in {name!r}; set corpus.column.")
                if len(text) > MAX_RECORD:
                    raise _too_long(None)
                yield text
    except pa.ArrowException as error:
        raise BadFile("is not a readable Parquet file; copy or export it again.") from error


def _parse_json(line: str, rest: Iterator[tuple[int, str]] | None, number: int) -> object:
    try:
        return json.loads(line, strict=False)
    except json.JSONDecodeError as error:
        if rest is None or error.pos < len(line.rstrip()):
            raise
    # The first line ends early, so the file may be one value over many lines.
    whole = "".join(_bounded(chain([line], (more for _, more in rest)), number))
    try:
        return json.loads(whole, strict=False)
    except json.JSONDecodeError as error:
        raise _not_json(number + error.lineno - 1) from None


def _not_json(line: int) -> BadFile:
    return BadFile(f"is not JSON at line {line}; write one record a line, or one array of them.")


def _lines(pieces: Iterable[str]) -> Iterator[str]:
    newlines = io.IncrementalNewlineDecoder(None, translate=True)
    started: list[str] = []
    length, number = 0, 1
    for piece in pieces:
        *ended, rest = newlines.decode(piece).split("\n")
        if ended:
            ended[0] = "".join([*started, ended[0]])
            started, length = [], 0
        started.append(rest)
        length += len(rest)
        if length > MAX_RECORD:
            raise _too_long(number + len(ended))
        number += len(ended)
        yield from (line + "\n" for line in ended)
    yield "".join(started) + "\n"


def _bounded(lines: Iterable[str], number: int) -> Iterator[str]:
    length = 0
    for line in lines:
        length += len(line)
        if length > MAX_RECORD:
            raise _too_long(number)
        yield line


def _wanted(column: str | None) -> Sequence[str]:
    return [heading(column)] if column else TEXT_COLUMNS


def _text_column(names: Sequence[str], column: str | None) -> str | None:
    if column in names:
        return column
    spelt = {heading(name): name for name in names}
    only = names[0] if len(names) == 1 and not column else None
    return next((spelt[name] for name in _wanted(column) if name in spelt), only)


def _no_column(names: Sequence[str], column: str | None) -> BadFile:
    listed = ", ".join(map(repr, names[:10])) or "nothing"
    return BadFile(
        f"has no column named {column or 'text'!r} (it has {listed}); "
        "name the one that holds the text with corpus.column."
    )


def _too_long(line: int | None) -> BadFile:
    place = f" at line {line}" if line else ""
    return BadFile(
        f"has a record above the limit of {MAX_RECORD:,} characters{place}; "
        "split it, or save it as plain text."
    )
