"""The stored Optuna study: one SQLite file that holds the trials and what they were for."""

import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import optuna
from optuna.exceptions import StorageInternalError
from optuna.storages import RDBStorage
from optuna.trial import FrozenTrial, TrialState
from sqlalchemy.exc import SQLAlchemyError

from nsc.errors import NSCError, require_version
from nsc.files import atomic, digest
from nsc.storage.old_studies import migrated_identity
from nsc.tracking.store import sqlite_uri
from nsc.tuning.identity import differences
from nsc.tuning.space import Params

FORMAT_VERSION = 3
STUDY_FILE = "study.db"
_NAME = "nsc"


@contextmanager
def open_study(path: Path, identity: Mapping[str, Any]) -> Iterator[optuna.Study]:
    """The study at a path, new or resumed. The caller holds its folder.

    Args:
        identity: all that a trial's score depends on besides its own settings, as JSON values.
    """
    if not path.exists():
        create_study(path, identity, uuid.uuid4().hex)
    with _loaded(path) as study:
        if changed := _differences(study, identity, named=True):
            raise NSCError(
                f"{path.parent} holds a study with other settings ({', '.join(changed[:5])}), "
                "whose trials cannot be compared with new ones; "
                "choose another output_dir, or restore the settings."
            )
        for killed in study.get_trials(states=[TrialState.RUNNING]):
            study.tell(killed.number, state=TrialState.FAIL)
        yield study


def create_study(
    path: Path, identity: Mapping[str, Any], id_: str, trials: Sequence[FrozenTrial] = ()
) -> None:
    """Write a study, whole or not at all. Its `id` stays with it wherever it is moved."""
    with atomic(path) as scratch, _storage(scratch) as storage:
        study = optuna.create_study(study_name=_NAME, storage=storage, direction="maximize")
        for name, value in {"format": FORMAT_VERSION, "identity": identity, "id": id_}.items():
            study.set_user_attr(name, value)
        study.add_trials(trials)


def is_stale(study: optuna.Study, identity: Mapping[str, Any]) -> bool:
    """Whether another release scored its trials, which then cannot be ranked with new ones."""
    stored = study.user_attrs
    release = stored["identity"].get("release")
    return stored["format"] != FORMAT_VERSION or release != identity.get("release")


def finished_trials(study: optuna.Study) -> list[FrozenTrial]:
    """The trials that gave a score or an error, and not those that were interrupted."""
    trials = study.get_trials(deepcopy=False)
    return [trial for trial in trials if trial.value is not None or "error" in trial.user_attrs]


def settings(trial: FrozenTrial) -> Params:
    """A trial's value for each searched key. The first may keep some that lie outside the space."""
    return trial.params | trial.user_attrs.get("kept", {})


def default_folder(outputs: Path, identity: Mapping[str, Any]) -> Path:
    """The folder named after the identity, or the one that another release gave this study."""
    own = outputs / f"sweep_{digest(identity)[:10]}"
    for path in [] if own.exists() else sorted(outputs.glob(f"sweep_*/{STUDY_FILE}")):
        with suppress(NSCError), _loaded(path) as study:
            if not _differences(study, identity, named=False):
                return path.parent
    return own


def _differences(study: optuna.Study, wanted: Mapping[str, Any], *, named: bool) -> list[str]:
    stored, version = study.user_attrs["identity"], study.user_attrs["format"]
    return differences(migrated_identity(stored, version, wanted, named=named), wanted)


@contextmanager
def _loaded(path: Path) -> Iterator[optuna.Study]:
    with _storage(path) as storage:
        with _explained(path, KeyError):
            study = optuna.load_study(study_name=_NAME, storage=storage)
            require_version(path, study.user_attrs["format"], FORMAT_VERSION)
        yield study


@contextmanager
def _storage(path: Path) -> Iterator[RDBStorage]:
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    with _explained(path, RuntimeError):
        storage = RDBStorage(sqlite_uri(path))
    try:
        with _explained(path):
            yield storage
    finally:
        storage.remove_session()
        storage.engine.dispose()


@contextmanager
def _explained(path: Path, *also: type[Exception]) -> Iterator[None]:
    caught: tuple[type[Exception], ...] = (SQLAlchemyError, StorageInternalError, *also)
    try:
        yield
    except caught as error:
        cause = error.__cause__ or error
        reason = str(getattr(cause, "orig", cause)).partition("\n")[0]
        raise NSCError(
            f"Cannot use the study {path}: {reason}; free some space if the disk is full, "
            "or start afresh in another output_dir."
        ) from error
