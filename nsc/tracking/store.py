"""Where MLflow keeps runs, and opening it."""

import gc
import logging
import os
import re
import shlex
import shutil
import sqlite3
import textwrap
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING
from urllib.parse import unquote, urlsplit
from urllib.request import url2pathname

from filelock import FileLock

from nsc.errors import NSCError
from nsc.files import atomic
from nsc.options.credentials import MASK, masked, masked_config, masked_message, unmasked

if TYPE_CHECKING:
    from mlflow import MlflowClient

_SQLITE = "sqlite:///"
_RUNS = """
    SELECT run_uuid, status, run_uuid IN (SELECT run_uuid FROM tags WHERE key = 'nsc.format')
    FROM runs WHERE experiment_id = ?
"""

# By default MLflow reports its use, and retries a dead server for minutes.
ENVIRONMENT = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "2",
    "MLFLOW_HTTP_REQUEST_BACKOFF_FACTOR": "1",
    "MLFLOW_HTTP_REQUEST_TIMEOUT": "30",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
}


@dataclass(frozen=True)
class Store:
    """A tracking URI, with its SQLite file when the store is embedded."""

    uri: str
    database: Path | None = None

    def __str__(self) -> str:
        return str(self.database or masked(self.uri))

    @property
    def is_local(self) -> bool:
        return self.database is not None

    @property
    def is_server(self) -> bool:
        return urlsplit(self.uri).scheme in ("http", "https")

    @property
    def artifacts(self) -> Path | None:
        return self.database.parent / "artifacts" if self.database else None

    def lock(self) -> AbstractContextManager[object]:
        """Processes that create one SQLite store at once would race in its migration."""
        return FileLock(f"{self.database}.lock") if self.database else nullcontext()


def find_store(uri: object = None) -> Store:
    """The store at `uri`, else at MLFLOW_TRACKING_URI, else in ./mlruns.

    A folder stands for the SQLite store inside it, since MLflow refuses its own file store.
    """
    text = str(uri or os.environ.get("MLFLOW_TRACKING_URI") or "mlruns")
    if text.startswith(_SQLITE):
        database = Path(unquote(text.removeprefix(_SQLITE).partition("?")[0]))
    elif re.match(r"(?!file:)[\w+-]+://|(arn|uc):|databricks(-uc)?$", text):
        return Store(_with_credentials(text))
    elif re.fullmatch(r"(\S+@)?[\w.-]+:\d+/?", text):
        text = masked(text)
        raise NSCError(f"tracking.uri={text} lacks its scheme; write http://{text}")
    else:
        path = Path(url2pathname(urlsplit(text).path) if text.startswith("file:") else text)
        database = path if path.suffix in (".db", ".sqlite") else path / "mlflow.db"
    database = database.expanduser().absolute()
    return Store(sqlite_uri(database), database)


def sqlite_uri(database: Path) -> str:
    # SQLAlchemy decodes % in the path, and ends the path at ?.
    return _SQLITE + database.as_posix().replace("%", "%25").replace("?", "%3F")


def _with_credentials(uri: str) -> str:
    """A URI with the secrets that a saved config masks, taken from the environment."""
    uri = unmasked(masked_config(uri))
    if uri.startswith("http") and f"{MASK}@" in uri:
        user = urlsplit(uri).username
        if os.environ.get("MLFLOW_TRACKING_PASSWORD") and user:
            os.environ.setdefault("MLFLOW_TRACKING_USERNAME", unquote(user))
        if os.environ.keys() & {"MLFLOW_TRACKING_PASSWORD", "MLFLOW_TRACKING_TOKEN"}:
            uri = re.sub("://.*@", "://", uri)
    if MASK in uri:
        server = ", or MLFLOW_TRACKING_PASSWORD" if uri.startswith("http") else ""
        raise NSCError(
            f"tracking.uri={uri} lacks its secret, which is never saved; set MLFLOW_TRACKING_URI "
            f"to the whole URI{server}, or record locally with tracking.uri=mlruns."
        )
    return uri


def connect(store: Store) -> "MlflowClient":
    """Open the store, and create it if it is embedded and new."""
    if store.is_server:
        require_server(store)
    with explained(store):
        if store.database:
            store.database.parent.mkdir(parents=True, exist_ok=True)
        _import_mlflow()
        from mlflow import MlflowClient

        with _without_collection(), store.lock():
            if store.database and not store.database.exists():
                _create(store.database)
            client = MlflowClient(store.uri)
            if store.database and store.artifacts:
                _relocate(store.database, store.artifacts)
            return client


def _import_mlflow() -> None:
    """With NSC's settings, and with its libraries quiet."""
    for name, value in ENVIRONMENT.items():
        os.environ.setdefault(name, value)
    with _without_collection():
        import_module("mlflow")
    for library in ("mlflow", "alembic", "urllib3"):
        logging.getLogger(library).setLevel(logging.CRITICAL)


def _create(database: Path) -> None:
    """Build the tables elsewhere: a migration that is killed halfway would ruin the store."""
    from mlflow import MlflowClient

    with TemporaryDirectory(ignore_cleanup_errors=True) as folder, atomic(database) as scratch:
        empty = Path(folder) / "mlflow.db"
        MlflowClient(sqlite_uri(empty))
        shutil.copyfile(empty, scratch)


def _relocate(database: Path, artifacts: Path) -> None:
    """Point a moved store's runs at `artifacts`. MLflow keeps whole paths, and cannot do it."""
    here = artifacts.as_uri()
    with closing(sqlite3.connect(database, timeout=60)) as db, db:
        elsewhere = db.execute(
            "SELECT experiment_id, artifact_location FROM experiments "
            "WHERE artifact_location LIKE 'file:%/artifacts' AND artifact_location != ?",
            (here,),
        )
        for experiment, old in elsewhere.fetchall():
            runs = db.execute(_RUNS, (experiment,)).fetchall()
            ours = [(run, status) for run, status, is_ours in runs if is_ours]
            # An experiment whose files lie elsewhere was set up so by its owner.
            files_came_along = any((artifacts / run).is_dir() for run, _ in ours)
            if files_came_along or (ours and all(status != "FINISHED" for _, status in ours)):
                db.execute(
                    "UPDATE experiments SET artifact_location = ? WHERE experiment_id = ?",
                    (here, experiment),
                )
                db.execute(
                    "UPDATE runs SET artifact_uri = replace(artifact_uri, ?, ?) "
                    "WHERE experiment_id = ?",
                    (f"{old}/", f"{here}/", experiment),
                )


def require_server(store: Store) -> None:
    """Notice a server that is down before MLflow is imported, and without its retries."""
    import requests

    try:
        requests.get(f"{store.uri.rstrip('/')}/health", timeout=5)
    except requests.exceptions.SSLError:
        # It answers. Whether to trust it is for MLflow's own certificate settings.
        return
    except requests.RequestException as error:
        raise NSCError(
            f"The tracking server at {store} does not answer; "
            "start it, or record locally with tracking.uri=mlruns."
        ) from error


@contextmanager
def explained(store: Store) -> Iterator[None]:
    """MLflow passes on the errors of SQLAlchemy, Alembic and HTTP; name the store in one line."""
    try:
        yield
    except NSCError:
        raise
    except Exception as error:
        if "mlflow db upgrade" in str(error):
            raise NSCError(
                f"Another version of MLflow made the store {store}; back it up, and upgrade it "
                f"with `mlflow db upgrade {shlex.quote(masked(store.uri))}`."
            ) from error
        reason = short_reason(_database_error(error) or error)
        if store.is_server and "Max retries" in str(error):
            reason = "the server does not answer"
        raise NSCError(
            f"Cannot record the run in {store}: {reason}; "
            "check that store, or choose another with tracking.uri."
        ) from error


def short_reason(error: BaseException) -> str:
    """The start of a library's message, in whole words and without secrets."""
    line = masked_message(str(error)).strip().partition("\n")[0]
    return textwrap.shorten(line, 200, placeholder=" ...")


def _database_error(error: BaseException | None) -> BaseException | None:
    """The driver's own first error, such as a full disk, from under the layers that wrap it."""
    found = None
    while error is not None:
        found = getattr(error, "orig", found)
        error = error.__cause__ or error.__context__
    return found


@contextmanager
def _without_collection() -> Iterator[None]:
    """Importing MLflow makes a million lasting objects, which the collector would keep scanning."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()
