"""An MLflow run: what it records, and how it ends."""

import time
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import starmap
from pathlib import Path
from typing import TYPE_CHECKING, Any

from nsc.errors import NSCError
from nsc.tracking.entries import entry_name, entry_text, flatten
from nsc.tracking.liveness import alive, close_abandoned
from nsc.tracking.store import Store, connect, explained, find_store
from nsc.version import __version__

if TYPE_CHECKING:
    import numpy as np
    from mlflow import MlflowClient

    from nsc.result import Result


FORMAT_VERSION = 1

# Enough for a chart. Each point is a database row, and the report has the whole curve.
_CURVE_POINTS = 100
# Some servers choose by this between an experiment's table of runs and its GenAI page.
_KIND = {"mlflow.experimentKind": "custom_model_development"}
# MLflow lists metrics by name, which would bury these among the baselines.
_HEADLINES = ("top1", "edge_f1", "average_precision", "spearman")


_Texts = Sequence[tuple[str, str]]
_Points = Sequence[tuple[str, float, int, int]]
"""Each one's name, value, time in milliseconds and step."""


class Log(ABC):
    """What a command records, as plain values that MLflow accepts."""

    @abstractmethod
    def log_batch(self, metrics: _Points = (), params: _Texts = (), tags: _Texts = ()) -> None: ...

    @abstractmethod
    def log_files(self, files: Sequence[Path]) -> None:
        """Log the files of one folder, and tag the run with that folder."""

    def log_metrics(self, metrics: Mapping[str, float], step: int = 0) -> None:
        self._log_points((name, value, step) for name, value in metrics.items())

    def log_figures(self, metrics: Mapping[str, float]) -> None:
        """A command's results. The leading one is logged again under a name that sorts first."""
        names = (prefix + name for name in _HEADLINES for prefix in ("held_out_", ""))
        leading = next((name for name in names if name in metrics), None)
        self.log_metrics({f"1. {leading}": metrics[leading], **metrics} if leading else metrics)

    def log_tags(self, tags: Mapping[str, object]) -> None:
        self.log_batch(tags=_texts(tags))

    def log_params(self, config: Mapping[str, Any]) -> None:
        self.log_batch(params=_texts(flatten(config)))

    def log_curve(self, columns: Mapping[str, "np.ndarray"], prefix: str = "curve") -> None:
        """Log each column against the `step` column, as `curve/<column>`."""
        steps = columns.get("step", ())
        last, count = len(steps) - 1, min(len(steps), _CURVE_POINTS)
        rows = [round(point * last / max(count - 1, 1)) for point in range(count)]
        self._log_points(
            (f"{prefix}/{name}", values[row], steps[row])
            for name, values in columns.items()
            if name != "step"
            for row in rows
        )

    def log_result(self, result: "Result") -> None:
        baselines = {
            f"baseline_{name}_{metric}": value
            for name, metrics in result.baselines.items()
            for metric, value in metrics.items()
        }
        self.log_figures(result.metrics | baselines | flatten(result.timings, "seconds/"))
        self.log_tags(result.provenance)
        if result.notes:
            self.log_tags({"mlflow.note.content": "\n\n".join(result.notes)})
        self.log_curve(result.curve)

    def _log_points(self, points: Iterable[tuple[str, Any, Any]]) -> None:
        now = milliseconds()
        self.log_batch(
            [
                (entry_name(name), float(value), now, int(step))
                for name, value, step in points
                if value is not None
            ]
        )


@dataclass(frozen=True)
class Run(Log):
    store: Store
    client: "MlflowClient"
    experiment_id: str
    id: str

    def log_batch(self, metrics: _Points = (), params: _Texts = (), tags: _Texts = ()) -> None:
        from mlflow.entities import Metric, Param, RunTag

        with explained(self.store):
            self.client.log_batch(
                self.id,
                [*starmap(Metric, metrics)],
                [*starmap(Param, params)],
                [*starmap(RunTag, tags)],
                synchronous=True,
            )

    def log_files(self, files: Sequence[Path]) -> None:
        if not files:
            return
        folder = files[0].absolute().parent
        with kept_in(folder), explained(self.store):
            self.log_tags({"nsc.folder": folder})
            for file in files:
                self.client.log_artifact(self.id, str(file))

    def log_trial(
        self, name: str, params: Mapping[str, Any], metrics: Mapping[str, Any], error: str | None
    ) -> None:
        """Record a finished trial as a run that the MLflow UI nests under this one."""
        tags = {"mlflow.parentRunId": self.id, "nsc.command": "trial"}
        with _open(self.store, self.client, self.experiment_id, name, params, tags) as child:
            child.log_metrics(metrics)
            if error:
                child.log_tags({"nsc.error": error})
        if error:
            with explained(self.store):
                self.client.set_terminated(child.id, "FAILED")


@contextmanager
def start_run(
    uri: str | None,
    experiment: str,
    name: str,
    config: Mapping[str, Any],
    *,
    command: str = "experiment",
    started: int | None = None,
) -> Iterator[Run]:
    """Open a run that ends as finished, failed or, on Ctrl-C, killed.

    Args:
        started: when its work began, in `milliseconds`, if that was earlier.
    """
    store = find_store(uri)
    client = connect(store)
    with explained(store), store.lock():
        experiment_id = _experiment_id(store, client, experiment)
        close_abandoned(store, client)
    tags = {"nsc.command": command}
    with _open(store, client, experiment_id, name, config, tags, started) as run:
        yield run


@contextmanager
def kept_in(folder: Path | None) -> Iterator[None]:
    """Should the store fail, say where the results are."""
    try:
        yield
    except NSCError as error:
        if folder is None or str(error).endswith(str(folder)):
            raise
        raise NSCError(f"{error} The results are kept in {folder}") from error


def milliseconds() -> int:
    return int(time.time() * 1000)


def cause_of(error: BaseException) -> str:
    return str(error) or type(error).__name__


def is_interrupt(error: BaseException | None) -> bool:
    """Whether Ctrl-C lies behind an error. Lightning turns it into SystemExit."""
    while error is not None and not isinstance(error, KeyboardInterrupt):
        error = error.__cause__ or error.__context__
    return error is not None


@contextmanager
def _open(
    store: Store,
    client: "MlflowClient",
    experiment_id: str,
    name: str,
    config: Mapping[str, Any],
    tags: dict[str, str],
    started: int | None = None,
) -> Iterator[Run]:
    tags = {**tags, "nsc.format": str(FORMAT_VERSION), "nsc.version": __version__}
    with explained(store):
        created = client.create_run(experiment_id, started, tags, entry_text(name)[:250])
    run = Run(store, client, experiment_id, created.info.run_id)
    with alive(store, run.id):
        try:
            run.log_params(config)
            yield run
        except BaseException as error:
            # The first error is the one to show, even if the store has failed too.
            with suppress(Exception):
                client.set_terminated(run.id, "KILLED" if is_interrupt(error) else "FAILED")
                run.log_tags({"nsc.error": cause_of(error)})
            raise
        with explained(store):
            client.set_terminated(run.id, "FINISHED")


def _texts(values: Mapping[str, object]) -> _Texts:
    return [(entry_name(key), entry_text(value)) for key, value in values.items()]


def _experiment_id(store: Store, client: "MlflowClient", name: str) -> str:
    from mlflow.exceptions import MlflowException

    found = client.get_experiment_by_name(name)
    if found is None:
        try:
            location = store.artifacts.as_uri() if store.artifacts else None
            return client.create_experiment(name, location, _KIND)
        except MlflowException:
            # On a server, another machine may have created it meanwhile.
            if (found := client.get_experiment_by_name(name)) is None:
                raise
    if found.lifecycle_stage == "deleted":
        raise NSCError(
            f"The MLflow experiment {name} is deleted; "
            "restore it, or name another with tracking.experiment."
        )
    return found.experiment_id
