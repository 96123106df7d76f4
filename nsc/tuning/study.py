"""The stored Optuna study: one SQLite file that holds finished trials and what they were for."""

import json
import sqlite3
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import Any

import optuna
from optuna.exceptions import StorageInternalError
from optuna.storages import RDBStorage
from optuna.trial import FrozenTrial
from sqlalchemy.exc import SQLAlchemyError

from nsc.errors import NSCError, require_version
from nsc.files import atomic, digest
from nsc.tracking.store import sqlite_uri
from nsc.tuning.identity import differences

FORMAT_VERSION = 2
STUDY_FILE = "study.db"
_NAME = "nsc"


class Study:
    def __init__(self, path: Path, identity: Mapping[str, Any]) -> None:
        self.path = path
        self._identity = identity
        self._storage = ExitStack()

    @property
    def id(self) -> str:
        """The same for as long as the study lives, wherever it is moved."""
        return self.stored.user_attrs["id"]

    @property
    def is_stale(self) -> bool:
        """Whether another release scored its trials, which then cannot be ranked with new ones."""
        return _is_stale(self.stored.user_attrs, self._identity)

    def add(self, trial: FrozenTrial) -> None:
        """Store a finished trial, whole or not at all."""
        with _explained(self.path):
            self.stored.add_trial(trial)
        trial.number = len(self.trials)
        self.trials.append(trial)

    def renew(self, trials: Sequence[FrozenTrial]) -> None:
        """Replace all trials at once by the same ones as this release scores them."""
        known = self.stored.user_attrs.get("id")
        self.close()
        with _explained(self.path):
            _create(self.path, self._identity, trials, known)
        self.open()

    def open(self) -> None:
        storage = self._storage.enter_context(_storage(self.path))
        with _explained(self.path):
            self.stored = optuna.load_study(study_name=_NAME, storage=storage)
            require_version(self.path, self.stored.user_attrs["format"], FORMAT_VERSION)
            if changed := _differences(self.stored.user_attrs, self._identity):
                raise NSCError(
                    f"{self.path.parent} holds a study with other settings "
                    f"({', '.join(changed[:5])}), whose trials cannot be compared with new ones; "
                    "choose another output_dir, or restore the settings."
                )
            self.trials: list[FrozenTrial] = self.stored.get_trials()

    def close(self) -> None:
        self._storage.close()


@contextmanager
def open_study(path: Path, identity: Mapping[str, Any]) -> Iterator[Study]:
    """The study at a path, new or resumed. The caller holds its folder.

    Args:
        identity: all that a trial's score depends on besides its own settings, as JSON values.
    """
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    with _explained(path):
        if not path.exists():
            _create(path, identity)
    with closing(Study(path, identity)) as study:
        study.open()
        yield study


def default_folder(outputs: Path, identity: Mapping[str, Any]) -> Path:
    """The folder named after the identity, or the one that an earlier release gave this study."""
    own = outputs / f"sweep_{digest(identity)[:10]}"
    for path in [] if own.exists() else sorted(outputs.glob(f"sweep_*/{STUDY_FILE}")):
        # Read as it lies, since another sweep may hold the folder.
        uri = f"{path.absolute().as_uri()}?immutable=1"
        with suppress(sqlite3.Error, KeyError), closing(sqlite3.connect(uri, uri=True)) as db:
            rows = db.execute("SELECT key, value_json FROM study_user_attributes")
            if not _differences({key: json.loads(value) for key, value in rows}, identity):
                return path.parent
    return own


def _create(
    path: Path,
    identity: Mapping[str, Any],
    trials: Sequence[FrozenTrial] = (),
    known: str | None = None,
) -> None:
    with atomic(path) as scratch, _storage(scratch) as storage:
        study = optuna.create_study(study_name=_NAME, storage=storage, direction="maximize")
        study.set_user_attr("format", FORMAT_VERSION)
        study.set_user_attr("identity", dict(identity))
        study.set_user_attr("id", known or uuid.uuid4().hex)
        study.add_trials(trials)


def _is_stale(stored: Mapping[str, Any], wanted: Mapping[str, Any]) -> bool:
    same_release = stored["identity"].get("release") == wanted.get("release")
    return stored["format"] != FORMAT_VERSION or not same_release


def _differences(stored: Mapping[str, Any], wanted: Mapping[str, Any]) -> list[str]:
    return differences(stored["identity"], wanted, stale=_is_stale(stored, wanted))


@contextmanager
def _storage(path: Path) -> Iterator[RDBStorage]:
    with _explained(path):
        storage = RDBStorage(sqlite_uri(path))
    try:
        yield storage
    finally:
        storage.remove_session()
        storage.engine.dispose()


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except (SQLAlchemyError, StorageInternalError, KeyError, RuntimeError) as error:
        cause = error.__cause__ or error
        reason = str(getattr(cause, "orig", cause)).partition("\n")[0]
        raise NSCError(
            f"Cannot use the study {path}: {reason}; free some space if the disk is full, "
            "or start afresh in another output_dir."
        ) from error
