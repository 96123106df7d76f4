"""The stored Optuna study: one SQLite file that holds finished trials and what they were for."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import optuna
from optuna.exceptions import StorageInternalError
from optuna.storages import RDBStorage
from optuna.trial import FrozenTrial
from sqlalchemy.exc import SQLAlchemyError

from nsc.errors import NSCError, require_version
from nsc.files import atomic
from nsc.tracking.store import sqlite_uri

FORMAT_VERSION = 1
STUDY_FILE = "study.db"
_NAME = "nsc"


class Study:
    def __init__(self, path: Path, stored: optuna.Study) -> None:
        self.path = path
        self.stored = stored
        self.trials: list[FrozenTrial] = stored.get_trials()

    def add(self, trial: FrozenTrial) -> None:
        """Store a finished trial, whole or not at all."""
        with _explained(self.path):
            self.stored.add_trial(trial)
        trial.number = len(self.trials)
        self.trials.append(trial)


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
    with _storage(path) as storage:
        with _explained(path):
            stored = optuna.load_study(study_name=_NAME, storage=storage)
            require_version(path, stored.user_attrs["format"], FORMAT_VERSION)
            _require_same(path.parent, stored.user_attrs["identity"], identity)
            study = Study(path, stored)
        yield study


def _create(path: Path, identity: Mapping[str, Any]) -> None:
    with atomic(path) as scratch, _storage(scratch) as storage:
        study = optuna.create_study(study_name=_NAME, storage=storage, direction="maximize")
        study.set_user_attr("format", FORMAT_VERSION)
        study.set_user_attr("identity", dict(identity))


def _require_same(folder: Path, stored: Mapping[str, Any], wanted: Mapping[str, Any]) -> None:
    changed = [key for key in {**wanted, **stored} if stored.get(key) != wanted.get(key)]
    if changed:
        raise NSCError(
            f"{folder} holds a study with other settings ({', '.join(changed[:5])}), whose trials "
            "cannot be compared with new ones; choose another output_dir, or restore the settings."
        )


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
