"""A whole sweep: its trials, each a child run in MLflow, and then its summary."""

import logging
from collections.abc import Container, Mapping
from datetime import datetime
from pathlib import Path
from typing import Any

from optuna.trial import FrozenTrial

from nsc.api.building import provenance_of
from nsc.tracking.runs import Run
from nsc.tracking.sweep_runs import TrialRecord, log_notes, mark_study, take_over
from nsc.tuning.applying import own_params, with_params
from nsc.tuning.objective import Objective
from nsc.tuning.search import score_again, search
from nsc.tuning.space import Space, config_key
from nsc.tuning.study import finished_trials, open_study, settings
from nsc.tuning.summary import Summary, summarise
from nsc.tuning.workers import start_workers

logger = logging.getLogger(__name__)


def tune(
    path: Path,
    identity: Mapping[str, Any],
    objective: Objective,
    space: Space,
    run: Run,
    *,
    narrowed: Container[str],
    total: int,
    jobs: int | None,
    folder: Path,
) -> Summary:
    """Bring the study at `path` up to `total` trials, and write its tables and plots to `folder`.

    Args:
        narrowed: the keys whose values the user listed. The first trial is the user's own
            settings, but for a value that such a list leaves out.
    """
    options, metric = objective.options, objective.task.metric
    own = own_params(options, objective.clouds_for(options).model)
    start = {key: own[key] for key in space if key not in narrowed or own[key] in space[key]}
    with start_workers(objective, jobs) as workers:
        score_again(path, identity, workers)
        with open_study(path, identity) as study:
            mark_study(run, path, study.user_attrs["id"])
            if stored := len(finished_trials(study)):
                logger.info("Resuming %s, which holds %d trials.", path, stored)
            if stored < total:
                search(
                    study,
                    space,
                    workers,
                    start=start,
                    total=total,
                    seed=options.seed,
                    record=lambda trial: run.log_trial(*_record(trial, metric)),
                )
            summary = summarise(study, objective)
            summary.save(study, folder, list(space))
    for note in summary.notes():
        logger.warning(note)
    return summary


def record_sweep(run: Run, summary: Summary, objective: Objective) -> None:
    """Give the run its figures, the best trial's settings, and the trials of earlier runs."""
    metric, tuned = summary.task.metric, with_params(objective.options, settings(summary.best))
    run.log_figures(summary.metrics)
    run.log_tags(provenance_of(objective.clouds_for(tuned), tuned))
    run.log_params(_record(summary.best, metric).params)
    log_notes(run, list(summary.notes()))
    records = [_record(trial, metric) for trial in summary.trials]
    take_over(run, records, summary.trials[0].datetime_start or datetime.now())


def _record(trial: FrozenTrial, metric: str) -> TrialRecord:
    """Settings and the score on all the gold are named as in a run, to share MLflow's columns."""
    metrics = {
        f"tuned_{metric}": trial.value,
        metric: trial.user_attrs.get("on_all"),
        "seconds/trial": trial.duration.total_seconds() if trial.duration else 0.0,
    }
    params = {config_key(key): value for key, value in settings(trial).items()}
    return TrialRecord(f"trial {trial.number}", params, metrics, trial.user_attrs.get("error"))
