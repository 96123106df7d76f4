"""Noticing runs whose process died without a word, which MLflow would show as running for ever.

A run in the embedded store holds a file lock, and the system releases it when the process dies.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock, Timeout

from nsc.tracking.store import Store, explained

if TYPE_CHECKING:
    from mlflow import MlflowClient


@contextmanager
def alive(store: Store, run_id: str) -> Iterator[None]:
    if store.database is None:
        yield
        return
    path = _folder(store) / run_id
    lock = FileLock(path)
    with explained(store), store.lock():
        lock.acquire()
    try:
        yield
    finally:
        lock.release()
        path.unlink(missing_ok=True)


def close_abandoned(store: Store, client: "MlflowClient") -> None:
    """Mark as killed the runs whose lock is free. The caller holds the store's own lock."""
    from mlflow.exceptions import MlflowException

    if store.database is None:
        return
    for path in _folder(store).glob("*"):
        with suppress(Timeout):
            with FileLock(path, timeout=0), suppress(MlflowException):
                if client.get_run(path.name).info.status == "RUNNING":
                    client.set_terminated(path.name, "KILLED")
            path.unlink(missing_ok=True)


def _folder(store: Store) -> Path:
    return Path(f"{store.database}.running")
