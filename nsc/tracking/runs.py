"""An MLflow run: what it records, and how it ends."""

import time
import uuid
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from functools import cached_property
from itertools import starmap
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from nsc.errors import NSCError
from nsc.options.chat import RequestsWritten
from nsc.options.credentials import masked_message
from nsc.tracking.entries import entry_name, entry_text, flatten
from nsc.tracking.liveness import abandoned, alive
from nsc.tracking.store import Store, connect, explained, find_store
from nsc.tracking.uploads import reads_corpus, shareable
from nsc.version import __version__

if TYPE_CHECKING:
    import numpy as np
    from mlflow import MlflowClient

    from nsc.result import ResultData

FORMAT_VERSION = 1

# Enough for a chart. Each point is a database row, and the report has the whole curve.
_CURVE_POINTS = 100
# Some servers choose by this between an experiment's table of runs and its GenAI page.
_KIND = {"mlflow.experimentKind": "custom_model_development"}
# MLflow lists metrics by name, which would bury these among the baselines.
_HEADLINES = ("top1", "edge_f1", "average_precision", "spearman")


class Run:
    """A run that is created in MLflow when its `id` is first needed, or when it ends.

    Until then, what is logged waits in memory. Importing MLflow takes longer than a cached run
    does, and a store that fails should not cost a command its results.

    Attributes:
        may_quote: whether the store may have corpus text, images and sounds.
        withheld: the names of the files that it did not get, or got without those.
    """

    def __init__(self, store: Store, experiment: str, name: str, upload_text: bool) -> None:
        self.store, self.experiment, self.name = store, experiment, masked_message(name)[:250]
        self.may_quote = store.is_local or upload_text
        self.withheld: list[str] = []
        self._started = _milliseconds()
        self._id: str | None = None
        self._metrics: list[tuple[str, float, int, int]] = []
        self._params: dict[str, str] = {}
        self._tags: dict[str, str] = {}
        self._lock = ExitStack()

    @cached_property
    def client(self) -> "MlflowClient":
        client = connect(self.store)
        with explained(self.store), self.store.lock():
            _record_abandoned(self.store, client)
        return client

    @cached_property
    def experiment_id(self) -> str:
        client = self.client
        with explained(self.store), self.store.lock():
            return _experiment_id(self.store, client, self.experiment)

    @property
    def id(self) -> str:
        return self._id or self._create()

    def log_metrics(self, metrics: Mapping[str, float], step: int = 0) -> None:
        self._log_points((name, value, step) for name, value in metrics.items())

    def log_figures(self, metrics: Mapping[str, float]) -> None:
        """A command's results. The leading one is logged again under a name that sorts first."""
        names = (prefix + name for name in _HEADLINES for prefix in ("held_out_", ""))
        leading = next((name for name in names if name in metrics), None)
        self.log_metrics({f"1. {leading}": metrics[leading], **metrics} if leading else metrics)

    def log_tags(self, tags: Mapping[str, object]) -> None:
        self._tags |= _texts(tags)
        self._send()

    def log_provenance(self, provenance: Mapping[str, str]) -> None:
        """As tags. The figures of a chat model's answers are metrics instead."""
        figures = [name for name in provenance if name.startswith("chat_") and name != "chat_model"]
        self.log_metrics({name: float(provenance[name]) for name in figures})
        self.log_tags({name: fact for name, fact in provenance.items() if name not in figures})

    def log_params(self, config: Mapping[str, Any]) -> None:
        self._params |= _texts(flatten(config))
        self._send()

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

    def log_result(self, result: "ResultData") -> None:
        baselines = {
            f"baseline_{name}_{metric}": value
            for name, metrics in result.baselines.items()
            for metric, value in metrics.items()
        }
        self.log_figures(result.metrics | baselines | flatten(result.timings, "seconds/"))
        self.log_provenance(result.provenance)
        if result.notes:
            self.log_tags({"mlflow.note.content": "\n\n".join(result.notes)})
        self.log_curve(result.curve)

    def log_files(self, files: Sequence[Path]) -> None:
        """Log the files of one folder, and tag the run with that folder."""
        if not files:
            return
        folder = files[0].absolute().parent
        try:
            with explained(self.store), TemporaryDirectory() as scratch:
                self.log_tags({"nsc.folder": folder})
                sent = files if self.may_quote else shareable(files, Path(scratch))
                self.withheld += [file.name for file in files if file not in sent]
                for file in sent:
                    self.client.log_artifact(self.id, str(file))
        except NSCError as error:
            raise NSCError(f"{error} The results are kept in {folder}") from error

    def log_trial(
        self, name: str, params: Mapping[str, Any], metrics: Mapping[str, Any], error: str | None
    ) -> None:
        """Record a finished trial as a child run."""
        with self.child(name, params, "trial") as child:
            child.log_metrics(metrics)
            if error:
                child.log_tags({"nsc.error": masked_message(error)})
        if error:
            child._end("FAILED")

    def child(
        self, name: str, params: Mapping[str, Any], command: str
    ) -> AbstractContextManager["Run"]:
        """A run that the MLflow UI nests under this one."""
        child = self._sibling(name)
        child.log_tags({"mlflow.parentRunId": self.id})
        return child._running(params, command, defer=False)

    def reopened(self, run_id: str) -> "Run":
        """An existing run of the same experiment, to log more to."""
        run = self._sibling("")
        run._id = run_id
        return run

    def _sibling(self, name: str) -> "Run":
        run = Run(self.store, self.experiment, name, self.may_quote)
        run.client, run.experiment_id = self.client, self.experiment_id
        return run

    @contextmanager
    def _running(self, config: Mapping[str, Any], command: str, defer: bool) -> Iterator["Run"]:
        self.log_params(config)
        self.log_tags(
            {"nsc.command": command, "nsc.format": FORMAT_VERSION, "nsc.version": __version__}
        )
        with self._lock:
            try:
                if defer:
                    self._lock.enter_context(alive(self.store, uuid.uuid4().hex, self._note()))
                else:
                    self._create()
                yield self
            except RequestsWritten:
                self._end("FINISHED")
                raise
            except BaseException as error:
                # A message about a corpus may quote it.
                cause = str(error) if self.may_quote or not reads_corpus(config) else ""
                # The first error is the one to show, even if the store has failed too.
                with suppress(Exception):
                    if defer or self._id:
                        self._end("KILLED" if is_interrupt(error) else "FAILED")
                        self.log_tags({"nsc.error": masked_message(cause) or type(error).__name__})
                raise
            self._end("FINISHED")

    def _note(self) -> dict[str, Any]:
        """What the next command needs to record this run, should its process be killed."""
        start = {"start_time": self._started, "tags": self._tags, "run_name": self.name}
        return {"experiment": self.experiment, "start": start, "params": self._params}

    def _create(self) -> str:
        with explained(self.store):
            created = self.client.create_run(self.experiment_id, **self._note()["start"])
        self._id = run_id = created.info.run_id
        self._tags = {}
        self._lock.close()
        self._lock.enter_context(alive(self.store, run_id))
        self._send()
        return run_id

    def _end(self, status: str) -> None:
        with explained(self.store):
            self.client.set_terminated(self.id, status)

    def _log_points(self, points: Iterable[tuple[str, Any, Any]]) -> None:
        now = _milliseconds()
        self._metrics += [
            (entry_name(name), float(value), now, int(step))
            for name, value, step in points
            if value is not None
        ]
        self._send()

    def _send(self) -> None:
        if self._id is None:
            return
        from mlflow.entities import Metric, Param, RunTag

        metrics = list(starmap(Metric, self._metrics))
        params = list(starmap(Param, self._params.items()))
        tags = list(starmap(RunTag, self._tags.items()))
        self._metrics, self._params, self._tags = [], {}, {}
        with explained(self.store):
            self.client.log_batch(self._id, metrics, params, tags, synchronous=True)


def start_run(
    uri: str | None,
    experiment: str,
    name: str,
    config: Mapping[str, Any],
    *,
    command: str = "experiment",
    upload_text: bool = False,
    defer: bool = False,
) -> AbstractContextManager[Run]:
    """A run that ends as finished, failed or, on Ctrl-C, killed.

    Args:
        upload_text: whether a store that is not local gets corpus text, images and sounds.
        defer: whether a local store is opened only when needed. Any other is opened at once, so
            that a server that is down or refuses fails before any work.
    """
    store = find_store(uri)
    run = Run(store, experiment, name, upload_text)
    return run._running(config, command, defer and store.is_local)


def is_interrupt(error: BaseException | None) -> bool:
    """Whether Ctrl-C caused an error. Lightning turns it into SystemExit."""
    while error is not None and not isinstance(error, KeyboardInterrupt):
        error = error.__cause__ or error.__context__
    return error is not None


def _record_abandoned(store: Store, client: "MlflowClient") -> None:
    from mlflow.entities import Param
    from mlflow.exceptions import MlflowException

    for run_id, note in abandoned(store):
        # Its experiment, or the run itself, may have been deleted since.
        with suppress(MlflowException, NSCError):
            if note:
                experiment = _experiment_id(store, client, note["experiment"])
                run_id = client.create_run(experiment, **note["start"]).info.run_id
                client.log_batch(run_id, params=list(starmap(Param, note["params"].items())))
            if client.get_run(run_id).info.status == "RUNNING":
                client.set_terminated(run_id, "KILLED")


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


def _texts(values: Mapping[str, object]) -> dict[str, str]:
    return {entry_name(key): entry_text(value, key) for key, value in values.items()}


def _milliseconds() -> int:
    return int(time.time() * 1000)
