"""Finding a recorded run by its id or name, and fetching its files."""

import logging
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from nsc.errors import NSCError, require_version
from nsc.tracking.runs import FORMAT_VERSION
from nsc.tracking.store import Store, connect, short_reason

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.entities import Run

logger = logging.getLogger(__name__)


def fetch_run(store: Store, wanted: str, names: Sequence[str], folder: Path) -> str:
    """Copy the named files of a run into a folder, and give the run's id."""
    unknown = NSCError(
        f"{wanted} is not a folder, nor the id or name of a run in {store}; "
        "check its spelling, or name another store with tracking.uri."
    )
    # Connecting would create the store.
    if store.database and not store.database.is_file():
        raise unknown
    os.environ.setdefault("MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR", "false")
    client = connect(store)

    from mlflow.exceptions import MlflowException

    try:
        run = _find(client, wanted)
        if run is None:
            raise unknown
        require_version(f"The run {wanted}", run.data.tags.get("nsc.format", 1), FORMAT_VERSION)
        run_id = run.info.run_id
        if not {file.path for file in client.list_artifacts(run_id)}.issuperset(names):
            raise NSCError(
                f"The run {wanted} ({run.info.status.lower()}) holds no graph; "
                "choose a finished run of nsc.run."
            )
        for name in names:
            client.download_artifacts(run_id, name, str(folder))
    except MlflowException as error:
        reason = short_reason(error)
        raise NSCError(f"Cannot read the run {wanted}: {reason}; check {store}.") from error
    return run_id


def _overrides(name: str) -> list[str]:
    """The overrides in a run's name, sorted, and without a multirun's prefix of values."""
    return sorted(re.sub(r"^\S+/\S+: ", "", name).split())


def _find(client: "MlflowClient", wanted: str) -> "Run | None":
    experiments = [experiment.experiment_id for experiment in client.search_experiments()]
    if re.fullmatch("[0-9a-f]{32}", wanted):
        return next(iter(client.search_runs(experiments, f"run_id = '{wanted}'")), None)
    # A filter cannot escape a quote, so anything but plain characters is matched afterwards.
    pattern = re.sub(r"[^\w =.,/:-]", "_", max(wanted.split(), key=len))
    found = client.search_runs(experiments, f"run_name LIKE '%{pattern}%'")
    named = [run for run in found if _overrides(run.info.run_name) == _overrides(wanted)]
    finished = [run for run in named if run.info.status == "FINISHED"] or named
    newest = max(finished, key=lambda run: run.info.start_time, default=None)
    if newest and len(named) > 1:
        logger.warning(
            "%d runs are named %s; taking the newest, %s.", len(named), wanted, newest.info.run_id
        )
    return newest
