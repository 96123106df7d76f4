"""An output folder: held by one command, and replaced whole or not at all.

The folder may be the user's own, so it cannot be swapped for another. New files are staged inside
it, and renaming the staging folder is the commit. Then every old file leaves before any new one
arrives, so no moment shows a mix, and whoever opens the folder next finishes a move cut short.

NSC knows its own files by their checksums. One that has changed since is the user's.
"""

import hashlib
import json
import logging
import os
import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import NamedTuple

from filelock import BaseFileLock, FileLock, Timeout
from xxhash import xxh3_128

from nsc.errors import NSCError, require_version
from nsc.files import write_json
from nsc.storage.old_outputs import recognise

FORMAT_VERSION = 2
LISTING = ".nsc-files.json"
_LOCK, _STAGED, _COMMITTED = ".nsc-lock", ".nsc-staged", ".nsc-committed"
_JOB = re.compile(r"\d{1,3}(-.*)?")
_SCRATCH = re.compile(r"\.[0-9a-f]{32}\.partial.*")
_ELSEWHERE = "choose another output_dir"

logger = logging.getLogger(__name__)


class Listing(NamedTuple):
    """What a command wrote.

    Attributes:
        files: each one's checksum, or None where none was recorded.
        lasting: those that change in place, and outlive a commit.
    """

    command: str
    files: dict[str, str | None]
    lasting: list[str]


class OutputFolder:
    """Write files into `staging`, and `commit` moves them to `path`. Subfolders are scratch."""

    def __init__(self, path: Path, command: str, inputs: Iterable[str | Path]) -> None:
        self.path = path
        self.staging = path / _STAGED
        self._command = command
        self._inputs = [os.path.expanduser(file) for file in inputs]  # noqa: PTH111
        self._listing = _listing(path, command) or Listing(command, {}, [])
        self._lasting: list[str] = []
        if self._listing.command != command:
            raise NSCError(
                f"{path} holds the results of nsc {self._listing.command}; {_ELSEWHERE}."
            )

    def lasting(self, name: str) -> Path:
        """The path of a file that grows from run to run, as a sweep's study does."""
        self.require_free([name])
        self._lasting.append(name)
        self._listing = Listing(self._command, self._listing.files | {name: None}, self._lasting)
        _write_listing(self.path, self._listing)
        return self.path / name

    def commit(self) -> list[Path]:
        """Replace the earlier result by the staged files, and give their paths."""
        names = [file.name for file in _files(self.staging)]
        # The user may have saved a file here since the claim.
        self.require_free(names)
        with _explained(self.path):
            files: dict[str, str | None] = dict.fromkeys(self._lasting)
            for name in names:
                with (self.staging / name).open("r+b") as file:
                    os.fsync(file.fileno())
                files[name] = _checksum(self.staging / name)
            if self._listing.files:
                # The move reads the list, which the folder may lack so far.
                _write_listing(self.path, self._listing)
            _write_listing(self.staging, Listing(self._command, files, self._lasting))
            self.staging.rename(self.path / _COMMITTED)
            _finish(self.path)
        return [self.path / name for name in names]

    def require_free(self, names: Iterable[str]) -> None:
        """Refuse unless these files can be written, and the earlier result removed, at no loss."""
        listed, coming = self._listing.files, list(names)
        for name in dict.fromkeys([*coming, *listed]):
            file = self.path / name
            if not os.path.lexists(file):
                continue
            ours = name in listed and file.is_file() and listed[name] in (None, _checksum(file))
            if (ours or name in coming) and any(_same(file, given) for given in self._inputs):
                cause = "is an input, and the results would replace it"
            elif ours or name not in coming:
                continue
            elif name in listed:
                cause = "has changed since NSC wrote it, and would be replaced"
            else:
                cause = "is not part of an earlier result, and would be replaced"
            raise NSCError(f"{file} {cause}; move it, or {_ELSEWHERE}.")


@contextmanager
def claim(
    folder: str | Path,
    command: str,
    names: Iterable[str] = (),
    *,
    inputs: Iterable[str | Path] = (),
    wait: bool = False,
) -> Iterator[OutputFolder]:
    """Hold a folder for a command. A block that ends well commits, and any other changes nothing.

    Args:
        names: the files to come, so that one in their way is noticed before the work.
        inputs: files that the command reads.
        wait: whether to wait for a command that holds the folder, and not refuse.
    """
    path = Path(folder).expanduser().absolute()
    with hold(path, wait=wait):
        output = OutputFolder(path, command, inputs)
        # A comparison of the jobs is at home beside them.
        if command != "compare" and (jobs := job_folders(path)):
            raise NSCError(f"{path} holds a multirun's jobs, such as {jobs[0].name}; {_ELSEWHERE}.")
        output.require_free(names)
        with _explained(path):
            output.staging.mkdir()
        try:
            yield output
            if output.staging.exists():
                output.commit()
        except NSCError as error:
            error.args = (str(error).replace(str(output.staging), str(path)),)
            raise
        finally:
            shutil.rmtree(output.staging, ignore_errors=True)


@contextmanager
def claim_for_jobs(folder: Path, names: Iterable[str]) -> Iterator[None]:
    """Hold the folder of a multirun, whose jobs will claim the subfolders of these names."""
    with hold(folder):
        if (listing := _listing(folder)) and listing.command != "compare":
            raise NSCError(f"{folder} holds the results of nsc {listing.command}; {_ELSEWHERE}.")
        if others := {job.name for job in job_folders(folder)} - set(names):
            raise NSCError(
                f"{folder} holds another multirun's jobs, such as {min(others)}; {_ELSEWHERE}."
            )
        yield


@contextmanager
def hold(folder: Path, *, wait: bool = False) -> Iterator[None]:
    """Keep other commands out of a folder."""
    with provisional(folder):
        with _explained(folder):
            lock = _acquire(folder, wait)
        try:
            with _explained(folder):
                _finish(folder)
                shutil.rmtree(folder / _STAGED, ignore_errors=True)
            yield
        finally:
            with suppress(OSError):
                (folder / _LOCK).unlink()
            lock.release()


@contextmanager
def provisional(folder: Path) -> Iterator[None]:
    """Make a folder, which goes again if it stays empty."""
    chain = [folder, *folder.parents]
    made = [path for path in chain if not os.path.lexists(path)]
    if not (nearest := chain[len(made)]).is_dir():
        raise NSCError(f"Cannot write to {folder}: {nearest} is a file; {_ELSEWHERE}.")
    try:
        with _explained(folder):
            folder.mkdir(parents=True, exist_ok=True)
        yield
    finally:
        for path in made:
            with suppress(OSError):
                path.rmdir()


def settle(folder: Path) -> None:
    """Finish a commit that was cut short. Whatever reads a folder calls this first."""
    if (folder / _COMMITTED).exists():
        with hold(folder, wait=True):
            pass


def job_folders(folder: Path) -> list[Path]:
    """The subfolders in which a multirun left results, in the order of its jobs."""
    found = (
        path
        for path in folder.glob("[0-9]*")
        if _JOB.fullmatch(path.name) and path.is_dir() and _listing(path)
    )
    return sorted(found, key=lambda path: (int(path.name.partition("-")[0]), path.name))


def _acquire(folder: Path, wait: bool) -> BaseFileLock:
    lock = FileLock(folder / _LOCK)
    try:
        lock.acquire(timeout=0)
    except Timeout:
        if not wait:
            raise NSCError(
                f"Another NSC command is using {folder}; wait for it to end, or {_ELSEWHERE}."
            ) from None
        logger.warning("Waiting for another NSC command, which is using %s.", folder)
        lock.acquire()
    return lock


def _finish(folder: Path) -> None:
    """Move committed files into place. Any step may be the last, and is safe to repeat."""
    committed = folder / _COMMITTED
    if not committed.exists():
        return
    if new := _read_listing(committed):
        _retire(folder, new)
        (committed / LISTING).replace(folder / LISTING)
    arriving = _files(committed)
    # After a kill, the user may have saved a file under a name that was still to come.
    _move_aside(folder, [file.name for file in arriving if os.path.lexists(folder / file.name)])
    for file in arriving:
        file.replace(folder / file.name)
    shutil.rmtree(committed)


def _retire(folder: Path, new: Listing) -> None:
    """Remove the earlier result. Only a file that is provably as NSC wrote it is deleted."""
    old, unproven = _read_listing(folder), []
    for name, checksum in old.files.items() if old else ():
        file = folder / name
        if name in new.lasting or not file.is_file():
            continue
        if checksum is None:
            unproven.append(name)
        elif checksum == _checksum(file):
            file.unlink()
        elif name not in new.files:
            logger.warning("%s has changed since NSC wrote it, so it stays as it is.", file)
    _move_aside(folder, unproven)
    for scratch in folder.glob(".*.partial*"):
        if _SCRATCH.fullmatch(scratch.name):
            scratch.unlink()


def _move_aside(folder: Path, names: list[str]) -> None:
    if not names:
        return
    places = (folder / f"earlier-{number}" for number in count(1))
    aside = next(place for place in places if not os.path.lexists(place))
    aside.mkdir()
    for name in names:
        (folder / name).rename(aside / name)
    logger.warning("The folder's earlier files may hold your edits, so they moved to %s.", aside)


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, xxh3_128).hexdigest()


def _files(staging: Path) -> list[Path]:
    return sorted(path for path in staging.glob("[!.]*") if path.is_file())


def _listing(folder: Path, expected: str | None = None) -> Listing | None:
    listing = _read_listing(folder)
    if listing is None and (found := recognise(folder, expected)):
        return Listing(found[0], dict.fromkeys(found[1]), lasting=[])
    # A folder that the user has emptied is free again.
    present = listing and any(os.path.lexists(folder / name) for name in listing.files)
    return listing if present else None


def _read_listing(folder: Path) -> Listing | None:
    path = folder / LISTING
    if not path.is_file():
        return None
    try:
        stored = json.loads(path.read_bytes())
        require_version(path, stored["format_version"], FORMAT_VERSION)
        if stored["format_version"] == 1:
            stored["files"] = dict.fromkeys(stored["files"])
        listing = Listing(*(stored[field] for field in Listing._fields))
        if any(Path(name).name != name or name.startswith(".") for name in listing.files):
            raise ValueError("it names a file elsewhere")
    except NSCError:
        raise
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise NSCError(f"{path} is damaged ({error}); delete it, or {_ELSEWHERE}.") from error
    return listing


def _write_listing(folder: Path, listing: Listing) -> None:
    write_json(folder / LISTING, {"format_version": FORMAT_VERSION, **listing._asdict()})


def _same(first: Path, second: str) -> bool:
    try:
        return first.samefile(second)
    except (OSError, ValueError):
        return False


@contextmanager
def _explained(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise NSCError(
            f"Cannot write to {folder}: {error.strerror or error}; "
            f"check its rights and free space, or {_ELSEWHERE}."
        ) from error
