"""Following an embedded store that has moved, as MLflow records the absolute path of artifacts."""

import sqlite3
from contextlib import closing
from pathlib import Path

_RUNS = """
    SELECT run_uuid, status, run_uuid IN (SELECT run_uuid FROM tags WHERE key = 'nsc.format')
    FROM runs WHERE experiment_id = ?
"""


def relocate(database: Path, artifacts: Path) -> None:
    """Point NSC's experiments and their runs at `artifacts`. MLflow has no call for this."""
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
