"""The files of a corpus, read as a stream of clean text."""

import bz2
import glob
import gzip
import lzma
import os
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Any

import xxhash

from nsc.errors import NSCError
from nsc.files import digest
from nsc.options.contexts import Corpus
from nsc.progress import progress
from nsc.text.boilerplate import drop_boilerplate
from nsc.text.cleaning import Compounds, clean_blocks
from nsc.text.decoding import warn_once
from nsc.text.formats import FORMATS, CorpusFile, Format, supported
from nsc.text.records import BadFile
from nsc.text.terms import name_some

READER_VERSION = 4
"""Part of the fingerprint: raise it when the same files would give other contexts."""

_COMPRESSION: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_PACKED_SLOWNESS = 3
_BYTES_A_SECOND = 20e6

Warn = Callable[[Path, str], None]
"""Takes a file and what is doubtful about it, worded to follow its name."""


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
    wanted = {*FORMATS, "" if is_folder else _suffix(path)}
    files = [file for file in found if _suffix(file) in wanted]
    skipped = name_some(file.name for file in found if _suffix(file) not in wanted)
    if not files:
        raise NSCError(f"corpus.path={corpus.path} holds only {skipped}; give {supported()} files.")
    if skipped:
        warn_once(f"corpus.path={corpus.path}: files of other kinds are skipped: {skipped}.")
    return files


def fingerprint(corpus: Corpus) -> str:
    """A hash of the corpus's content, which moving or renaming the files does not change."""
    contents = []
    for file in corpus_files(corpus):
        content = xxhash.xxh3_128()
        try:
            with file.open("rb") as stream:
                while chunk := stream.read(2**20):
                    content.update(chunk)
        except OSError as error:
            raise _unreadable(file, error) from error
        contents.append((_format(file).name, content.hexdigest()))
    return digest(READER_VERSION, corpus.column, corpus.encoding, contents)


def reading_seconds(file: Path) -> float:
    """An estimate of the time to read a file, by which files are shared among cores."""
    packing = _PACKED_SLOWNESS if file.suffix.lower() in _COMPRESSION else 1
    return file.stat().st_size * packing * _format(file).slowness / _BYTES_A_SECOND


def file_warnings(doubtful: Iterable[tuple[str, str]]) -> list[str]:
    """One line for each problem, from pairs of a problem and a file's name."""
    files = defaultdict(list)
    for problem, name in sorted(doubtful):
        files[problem].append(name)
    return [
        f"The corpus file {name_some(names)} {problem}"
        if len(names) == 1
        else f"Each of {len(names):,} corpus files ({name_some(names, 3)}) {problem}"
        for problem, names in files.items()
    ]


def _log(file: Path, problem: str) -> None:
    warn_once(f"The corpus file {file} {problem}")


def read_corpus(
    corpus: Corpus, description: str, compounds: Compounds = (), warn: Warn | None = None
) -> Iterator[str]:
    """The blocks of every file, under a progress bar. Without `warn`, doubts are logged last."""
    doubtful: set[tuple[str, str]] = set()
    warn = warn or (lambda file, problem: doubtful.add((problem, file.name)))
    files = corpus_files(corpus)
    is_empty = True
    with progress(description, sum(file.stat().st_size for file in files)) as advance:
        for file in files:
            for block in read_blocks(file, corpus, advance, compounds, warn):
                is_empty = False
                yield block
    for warning in file_warnings(doubtful):
        warn_once(warning)
    if is_empty:
        raise NSCError(
            f"corpus.path={corpus.path} holds no text; check the path, or OCR any scans."
        )


def read_blocks(
    file: Path,
    corpus: Corpus,
    advance: Callable[[float], None] = lambda _: None,
    compounds: Compounds = (),
    warn: Warn = _log,
) -> Iterator[str]:
    """A file's clean text (see `cleaning`) in bounded blocks. `advance` is told of bytes read."""
    try:
        with (
            file.open("rb") as raw,
            _COMPRESSION.get(file.suffix.lower(), nullcontext)(raw) as data,
        ):
            pieces = _format(file).read(CorpusFile(file, data, corpus, partial(warn, file)))
            done = 0
            for block in drop_boilerplate(clean_blocks(pieces, compounds)):
                yield block
                advance(raw.tell() - done)
                done = raw.tell()
            advance(file.stat().st_size - done)
    except BadFile as error:
        raise NSCError(f"The corpus file {file} {error}") from None
    except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        raise _unreadable(file, error) from error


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


def _format(file: Path) -> Format:
    return FORMATS.get(_suffix(file), FORMATS[""])


def _unreadable(file: Path, error: Exception) -> NSCError:
    reason = getattr(error, "strerror", None) or error
    return NSCError(f"Cannot read the corpus file {file}: {reason}; replace or remove it.")
