"""A sweep's new trials, shown on the console and recorded as child runs."""

import logging
from datetime import datetime

from optuna.trial import FrozenTrial

from nsc.progress import progress
from nsc.tracking.runs import Run
from nsc.tracking.sweep_runs import TrialRecord, take_over
from nsc.tuning.applying import own_params
from nsc.tuning.judge import Judge
from nsc.tuning.proposals import Proposer
from nsc.tuning.search import finished, search
from nsc.tuning.space import Range, Space, config_key
from nsc.tuning.study import Study
from nsc.tuning.workers import start_workers

logger = logging.getLogger(__name__)


def run_trials(
    study: Study, judge: Judge, space: Space, run: Run, *, total: int, jobs: int | None
) -> None:
    """Bring the study up to `total` trials."""
    if stored := len(study.trials):
        logger.info("Resuming %s, which holds %d trials.", study.path, stored)
    if study.is_stale:
        _score_again(study, judge, space, jobs)
    run.log_tags({"nsc.study": study.path, "nsc.study_id": study.id})
    if stored >= total:
        return
    options = judge.options
    start = own_params(options, judge.clouds_for(options).model)
    if start.get("solver.steps") is None and isinstance(steps := space.get("solver.steps"), Range):
        # The annealer's own choice is "enough", and the nearest to that is the most.
        start["solver.steps"] = int(steps.high)
    proposer = Proposer(space, options.seed, start)
    errors: set[str] = set()
    with start_workers(judge, jobs) as workers, progress("Trials", total - stored) as advance:
        for trial in search(study, space, proposer, workers, total):
            if (error := trial.user_attrs.get("error")) and error not in errors:
                errors.add(error)
                logger.warning("Trial %d failed: %s", trial.number, error)
            run.log_trial(*_record(trial, judge.task.metric))
            advance(1)
    if len(study.trials) < total:
        logger.info("The search space is used up after %d trials.", len(study.trials))


def record_study(run: Run, study: Study, best: FrozenTrial, metric: str) -> None:
    """Give the run the best trial's settings, and the trials of earlier sessions."""
    run.log_params(_record(best, metric).params)
    records = [_record(trial, metric) for trial in study.trials]
    take_over(run, records, study.trials[0].datetime_start or datetime.now())


def _score_again(study: Study, judge: Judge, space: Space, jobs: int | None) -> None:
    logger.info("Another release scored those trials, so they are scored again.")
    renewed = []
    with start_workers(judge, jobs) as workers, progress("Older trials", len(study.trials)) as step:
        verdicts = [workers.submit(trial.params) for trial in study.trials]
        for old, verdict in zip(study.trials, verdicts, strict=True):
            trial = finished(old.params, space, verdict())
            trial.user_attrs["earlier_score"] = old.value
            trial.datetime_start, trial.datetime_complete = (
                old.datetime_start,
                old.datetime_complete,
            )
            renewed.append(trial)
            step(1)
    study.renew(renewed)


def _record(trial: FrozenTrial, metric: str) -> TrialRecord:
    seconds = trial.duration.total_seconds() if trial.duration else 0.0
    metrics = {f"tuned_{metric}": trial.value, "seconds/trial": seconds}
    # Named as in a run, so that both share a column in the UI.
    params = {config_key(key): value for key, value in trial.params.items()}
    return TrialRecord(f"trial {trial.number}", params, metrics, trial.user_attrs.get("error"))
