"""The files of a corpus, read as a stream of clean text."""

import bz2
import glob
import gzip
import logging
import lzma
import os
import zlib
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from functools import lru_cache
from itertools import chain
from pathlib import Path
from typing import IO, Any

import xxhash

from nsc.errors import NSCError
from nsc.files import digest
from nsc.options.contexts import Corpus
from nsc.progress import progress
from nsc.text import markup, records
from nsc.text.boilerplate import drop_boilerplate
from nsc.text.cleaning import PAGE_BREAK, Compounds, clean_blocks
from nsc.text.decoding import decode_stream
from nsc.text.records import BadFile
from nsc.text.tables import MAX_BYTES
from nsc.text.terms import name_some
from nsc.text.workbooks import sheets_as_text

READER_VERSION = 3
"""Part of the fingerprint: raise it when the same files would give other contexts."""

_COMPRESSION: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_FORMATS = {
    **dict.fromkeys(("", ".txt", ".text", ".rst"), "text"),
    **dict.fromkeys((".md", ".markdown"), "markdown"),
    **dict.fromkeys((".html", ".htm", ".xhtml"), "html"),
    **dict.fromkeys((".jsonl", ".ndjson", ".json"), "json"),
    **dict.fromkeys((".csv", ".tsv"), "csv"),
    ".xlsx": "workbook",
    ".parquet": "parquet",
}
_STRAY_NULS = 3
_SUPPORTED = "text, Markdown, HTML, JSON Lines, CSV, TSV, .xlsx or Parquet"

logger = logging.getLogger(__name__)


def corpus_files(corpus: Corpus) -> list[Path]:
    """The corpus's files, in a fixed order. Hidden ones are left out."""
    path = Path(corpus.path).expanduser()
    if not str(corpus.path).strip():
        raise NSCError("corpus.path is empty; give a file, a folder or a glob.")
    # Unlike Path's own tests, these do not raise on a name that is too long or not allowed.
    if os.path.isfile(path):  # noqa: PTH113
        return [path]
    is_folder = os.path.isdir(path)  # noqa: PTH112
    matches = [path] if is_folder else map(Path, glob.glob(str(path), recursive=True))  # noqa: PTH207
    found = sorted({file for match in matches for file in _files_in(match) if file.is_file()})
    if not found:
        problem = "holds no files" if is_folder else "does not exist or matches no file"
        raise NSCError(f"corpus.path={corpus.path} {problem}; check the path.")
    # A glob such as *.log asks for its kind of file by name.
    wanted = {*_FORMATS, "" if is_folder else _suffix(path)}
    files = [file for file in found if _suffix(file) in wanted]
    skipped = name_some(file.name for file in found if _suffix(file) not in wanted)
    if not files:
        raise NSCError(f"corpus.path={corpus.path} holds only {skipped}; give {_SUPPORTED} files.")
    if skipped:
        _warn_once(f"corpus.path={corpus.path}: files of other kinds are skipped: {skipped}.")
    return files


def fingerprint(corpus: Corpus) -> str:
    """A name for the corpus's content, which moving or renaming the files does not change."""
    contents = []
    for file in corpus_files(corpus):
        content = xxhash.xxh3_128()
        try:
            with file.open("rb") as stream:
                while chunk := stream.read(2**20):
                    content.update(chunk)
        except OSError as error:
            raise _unreadable(file, error) from error
        contents.append((_format(file), content.hexdigest()))
    return digest(READER_VERSION, corpus.column, corpus.encoding, contents)


def read_corpus(corpus: Corpus, description: str, compounds: Compounds = ()) -> Iterator[str]:
    """The blocks of every file, under a progress bar."""
    files = corpus_files(corpus)
    is_empty = True
    with progress(description, sum(file.stat().st_size for file in files)) as advance:
        for file in files:
            for block in read_blocks(file, corpus, advance, compounds):
                is_empty = False
                yield block
    if is_empty:
        raise NSCError(f"corpus.path={corpus.path} holds no text; check the path.")


def read_blocks(
    file: Path,
    corpus: Corpus,
    advance: Callable[[float], None] = lambda _: None,
    compounds: Compounds = (),
) -> Iterator[str]:
    """A file's clean text (see `cleaning`) in bounded blocks. `advance` is told of bytes read."""
    try:
        with (
            file.open("rb") as raw,
            _COMPRESSION.get(file.suffix.lower(), nullcontext)(raw) as data,
        ):
            done = 0
            for block in drop_boilerplate(clean_blocks(_raw_text(file, data, corpus), compounds)):
                yield block
                advance(raw.tell() - done)
                done = raw.tell()
            advance(file.stat().st_size - done)
    except BadFile as error:
        raise NSCError(f"The corpus file {file} {error}") from None
    except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        raise _unreadable(file, error) from error


def _raw_text(file: Path, data: IO[bytes], corpus: Corpus) -> Iterator[str]:
    column = corpus.column
    match _format(file):
        case "markdown":
            return markup.markdown_text(_characters(file, data, corpus))
        case "html":
            return markup.html_text(_characters(file, data, corpus))
        case "json":
            documents = records.json_records(_characters(file, data, corpus), column)
        case "csv":
            documents = records.csv_records(_characters(file, data, corpus), column)
        case "workbook":
            sheets = sheets_as_text(data.read(MAX_BYTES), f"The corpus file {file}", MAX_BYTES)
            documents = records.sheet_records(sheets, column)
        case "parquet":
            documents = records.parquet_records(data, column)
        case _:
            return _characters(file, data, corpus)
    return (document + PAGE_BREAK for document in documents)


def _characters(file: Path, data: IO[bytes], corpus: Corpus) -> Iterator[str]:
    name = f"The corpus file {file}"
    pieces = decode_stream(data, corpus.encoding, name, html=_format(file) == "html")
    first = next(pieces, "")
    if first.count("\0") > _STRAY_NULS or first.startswith(("%PDF", "{\\rtf")):
        raise BadFile(f"is not plain text; convert it to UTF-8 {_SUPPORTED}.")
    return chain([first], pieces)


def _files_in(path: Path) -> Iterator[Path]:
    if path.is_file():
        yield path
    for folder, folders, names in os.walk(path, onerror=_refuse_folder, followlinks=True):
        here = Path(folder).resolve()
        folders[:] = [
            name
            for name in folders
            if not name.startswith((".", "__MACOSX"))
            and not here.is_relative_to((here / name).resolve())  # a link back up never ends
        ]
        yield from (Path(folder, name) for name in names if not name.startswith((".", "~$")))


def _refuse_folder(error: OSError) -> None:
    if not isinstance(error, NotADirectoryError):
        raise _unreadable(Path(error.filename), error)


def _suffix(file: Path) -> str:
    inner = file.with_suffix("") if file.suffix.lower() in _COMPRESSION else file
    return inner.suffix.lower()


def _format(file: Path) -> str:
    return _FORMATS.get(_suffix(file), "text")


def _unreadable(file: Path, error: Exception) -> NSCError:
    reason = getattr(error, "strerror", None) or error
    return NSCError(f"Cannot read the corpus file {file}: {reason}; replace or remove it.")


@lru_cache(maxsize=16)
def _warn_once(message: str) -> None:
    logger.warning(message)
