"""Keeping a study as one MLflow run, however often it is resumed.

MLflow cannot change a parameter, and a resumed sweep may find better ones. So each resumption is a
new run, which at its end takes over the trials of the earlier ones and retires them.
"""

from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import TYPE_CHECKING, Any, NamedTuple

from nsc.tracking.runs import Run
from nsc.tracking.store import explained

if TYPE_CHECKING:
    from mlflow.entities import Run as Stored

_PARENT, _NAME, _DESCRIPTION = "mlflow.parentRunId", "mlflow.runName", "mlflow.note.content"
# Users may edit these two tags. NSC keeps what it wrote under a second name, to notice that.
_AS_WRITTEN = {_NAME: "nsc.name", _DESCRIPTION: "nsc.notes"}


class TrialRecord(NamedTuple):
    name: str
    params: Mapping[str, Any]
    metrics: Mapping[str, Any]
    error: str | None


def mark_study(run: Run, path: object, id_: str) -> None:
    with explained(run.store):
        name = run.client.get_run(run.id).info.run_name
    run.log_tags({"nsc.study": path, "nsc.study_id": id_, _AS_WRITTEN[_NAME]: name})


def log_notes(run: Run, notes: list[str]) -> None:
    if notes:
        run.log_tags(dict.fromkeys([_DESCRIPTION, _AS_WRITTEN[_DESCRIPTION]], "\n\n".join(notes)))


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
        children = [
            child
            for parent in [*(sweep.info.run_id for sweep in earlier), run.id]
            for child in _search(run, f"tags.`{_PARENT}` = '{parent}'")
        ]
        for child in children:
            if child.data.tags[_PARENT] != run.id:
                client.set_tag(child.info.run_id, _PARENT, run.id)
        named = {child.info.run_name: child for child in children}
        for trial in trials:
            if (found := named.get(trial.name)) is None:
                run.log_trial(*trial)
            elif changed := dict(trial.metrics.items() - found.data.metrics.items()):
                run.reopened(found.info.run_id).log_metrics(changed)
        for sweep in reversed(earlier):
            run.log_tags(_users_tags(sweep.data.tags, own))
            client.delete_run(sweep.info.run_id)


def _same_study(sweep: "Stored", own: Mapping[str, str], started: datetime) -> bool:
    tags = sweep.data.tags
    if "nsc.study_id" in tags:
        return tags["nsc.study_id"] == own["nsc.study_id"]
    # A run with no id is known by its study's path, which an older study may have had too.
    ended = sweep.info.end_time
    return tags.get("nsc.study") == own["nsc.study"] and (
        ended is None or ended / 1000 >= started.timestamp()
    )


def _users_tags(tags: Mapping[str, str], own: Mapping[str, str]) -> dict[str, str]:
    """The name, description and tags that the user gave an earlier run."""

    def is_users(tag: str) -> bool:
        if tag == _NAME and _AS_WRITTEN[tag] not in tags:
            return not tags[tag].startswith("sweep ")
        if tag in _AS_WRITTEN:
            return tags[tag] != tags.get(_AS_WRITTEN[tag])
        return tag not in own and not tag.startswith("nsc.")

    return {tag: value for tag, value in tags.items() if is_users(tag)}


def _search(run: Run, condition: str) -> Iterator["Stored"]:
    token = None
    while True:
        page = run.client.search_runs([run.experiment_id], condition, page_token=token)
        yield from page
        if not (token := page.token):
            return
