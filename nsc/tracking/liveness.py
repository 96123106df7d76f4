"""Noticing commands that were killed outright, whose runs MLflow would miss or show as running.

A command that records to a SQLite store holds a file lock, which the system releases when the
process dies. The lock is named after its run, or has a note beside it until the run is created.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from nsc.files import write_json
from nsc.tracking.store import Store, explained


@contextmanager
def alive(store: Store, name: str, note: dict[str, Any] | None = None) -> Iterator[None]:
    """Hold the lock of that name during the block."""
    if not store.is_local:
        yield
        return
    path = _folder(store) / name
    lock = FileLock(path)
    with explained(store), store.lock():
        lock.acquire()
    try:
        if note:
            write_json(path.with_suffix(".json"), note)
        yield
    finally:
        _remove(path)
        lock.release()


def abandoned(store: Store) -> Iterator[tuple[str, dict[str, Any] | None]]:
    """The name and note of each free lock, which is then removed. It needs the store's own lock."""
    for path in list(_folder(store).glob("[!.]*")) if store.is_local else ():
        if path.suffix:
            continue
        with suppress(Timeout), FileLock(path, timeout=0):
            note = path.with_suffix(".json")
            found = json.loads(note.read_bytes()) if note.exists() else None
            _remove(path)
            yield path.name, found


def _remove(path: Path) -> None:
    path.with_suffix(".json").unlink(missing_ok=True)
    with suppress(OSError):
        path.unlink()


def _folder(store: Store) -> Path:
    return Path(f"{store.database}.running")
