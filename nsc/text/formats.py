"""The kinds of file that a corpus may hold. A new kind is one function under `@reads`."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import IO

from nsc.options.contexts import Corpus
from nsc.text import documents, records
from nsc.text.cleaning import PAGE_BREAK
from nsc.text.decoding import decode_stream
from nsc.text.records import BadFile
from nsc.text.tables import MAX_BYTES
from nsc.text.workbooks import read_sheets

_STRAY_NULS = 3


@dataclass(frozen=True)
class CorpusFile:
    """An open file. `data` is decompressed, and `warn` takes what is doubtful about it."""

    path: Path
    data: IO[bytes]
    corpus: Corpus
    warn: Callable[[str], None]

    @property
    def name(self) -> str:
        return f"The corpus file {self.path}"

    def characters(self) -> Iterator[str]:
        pieces = filter(None, decode_stream(self.data, self.corpus.encoding, self.name, self.warn))
        first = next(pieces, "")
        if first.count("\0") > _STRAY_NULS or first.startswith(("%PDF", "{\\rtf")):
            raise BadFile(f"is not plain text; give {supported()} files, under their own suffix.")
        return chain([first], pieces)


Reader = Callable[[CorpusFile], Iterable[str]]
"""Gives raw text in pieces, with a `PAGE_BREAK` between documents, or raises `BadFile`."""


@dataclass(frozen=True)
class Format:
    """A kind of corpus file, and its reader."""

    name: str
    read: Reader
    slowness: float
    """Roughly how many times as long a byte takes as one of plain text."""


FORMATS: dict[str, Format] = {}


def reads(name: str, *suffixes: str, slowness: float = 1) -> Callable[[Reader], Reader]:
    def register(reader: Reader) -> Reader:
        FORMATS.update(dict.fromkeys(suffixes, Format(name, reader, slowness)))
        return reader

    return register


def supported() -> str:
    *names, last = dict.fromkeys(kind.name for kind in FORMATS.values())
    return f"{', '.join(names)} or {last}"


@reads("text", "", ".txt", ".text", ".rst")
def _text(file: CorpusFile) -> Iterable[str]:
    return file.characters()


@reads("Markdown", ".md", ".markdown", slowness=2)
def _markdown(file: CorpusFile) -> Iterable[str]:
    return documents.markdown_text(file.characters())


@reads("HTML", ".html", ".htm", ".xhtml", slowness=8)
def _html(file: CorpusFile) -> Iterable[str]:
    return [documents.page_text(file.data, file.corpus.encoding, file.name, file.warn)]


@reads("PDF", ".pdf", slowness=8)
def _pdf(file: CorpusFile) -> Iterable[str]:
    return documents.pdf_text(file.data, file.warn)


@reads("DOCX", ".docx", slowness=4)
def _docx(file: CorpusFile) -> Iterable[str]:
    from nsc.text.word_files import docx_text

    return [docx_text(file.data, file.warn)]


@reads("JSON", ".jsonl", ".ndjson", ".json", slowness=2)
def _json(file: CorpusFile) -> Iterable[str]:
    return _apart(records.json_records(file.characters(), file.corpus.column, file.warn))


@reads("CSV, TSV", ".csv", ".tsv", slowness=2)
def _csv(file: CorpusFile) -> Iterable[str]:
    return _apart(records.csv_records(file.characters(), file.corpus.column))


@reads("XLSX", ".xlsx", slowness=50)
def _workbook(file: CorpusFile) -> Iterable[str]:
    sheets = read_sheets(file.data.read(MAX_BYTES), file.name, MAX_BYTES, as_terms=False)
    return _apart(records.sheet_records(sheets.values(), file.corpus.column))


@reads("Parquet", ".parquet", slowness=2)
def _parquet(file: CorpusFile) -> Iterable[str]:
    return _apart(records.parquet_records(file.data, file.corpus.column))


def _apart(texts: Iterable[str]) -> Iterator[str]:
    return (text + PAGE_BREAK for text in texts)
