"""Keeping a study as one MLflow run, however often it is resumed.

MLflow cannot change a parameter, and a resumed sweep may find better ones. So each session is a new
run, which at its end takes over the trials of the earlier ones and retires them.
"""

from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import TYPE_CHECKING, Any, NamedTuple

from nsc.tracking.runs import Run
from nsc.tracking.store import explained

if TYPE_CHECKING:
    from mlflow.entities import Run as Stored

_PARENT = "mlflow.parentRunId"


class TrialRecord(NamedTuple):
    name: str
    params: Mapping[str, Any]
    metrics: Mapping[str, Any]
    error: str | None


def take_over(run: Run, trials: list[TrialRecord], started: datetime) -> None:
    """Make `trials` the children of `run`. The first of them began at `started`."""
    client = run.client
    with explained(run.store):
        own = client.get_run(run.id).data.tags
        earlier = [
            sweep
            for sweep in _search(run, "tags.`nsc.command` = 'sweep'")
            if sweep.info.run_id != run.id and _same_study(sweep, own, started)
        ]
        children = {
            child.info.run_name: child
            for parent in [*(sweep.info.run_id for sweep in earlier), run.id]
            for child in _search(run, f"tags.`{_PARENT}` = '{parent}'")
        }
        for trial in trials:
            if (child := children.get(trial.name)) is None:
                run.log_trial(*trial)
                continue
            if child.data.tags[_PARENT] != run.id:
                client.set_tag(child.info.run_id, _PARENT, run.id)
            if not trial.metrics.items() <= child.data.metrics.items():
                Run(run.store, client, run.experiment_id, child.info.run_id).log_metrics(
                    trial.metrics
                )
        for sweep in earlier:
            # A description or tag that the user gave it stays in view.
            run.log_tags({k: v for k, v in sweep.data.tags.items() if _is_users(k, own)})
            client.delete_run(sweep.info.run_id)


def _same_study(sweep: "Stored", own: Mapping[str, str], started: datetime) -> bool:
    tags = sweep.data.tags
    if "nsc.study_id" in tags:
        return tags["nsc.study_id"] == own["nsc.study_id"]
    # The first release recorded only the path, which an older study may have had too.
    ended = sweep.info.end_time
    return tags.get("nsc.study") == own["nsc.study"] and (
        ended is None or ended / 1000 >= started.timestamp()
    )


def _is_users(tag: str, own: Mapping[str, str]) -> bool:
    return tag not in own and not tag.startswith("nsc.")


def _search(run: Run, condition: str) -> Iterator["Stored"]:
    token = None
    while True:
        page = run.client.search_runs([run.experiment_id], condition, page_token=token)
        yield from page
        if not (token := page.token):
            return
