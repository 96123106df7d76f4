"""A sweep's new trials, shown on the console and recorded as child runs."""

import logging

from optuna.trial import FrozenTrial

from nsc.progress import progress
from nsc.tracking.runs import Run
from nsc.tuning.applying import own_params
from nsc.tuning.judge import Judge
from nsc.tuning.proposals import Proposer
from nsc.tuning.search import search
from nsc.tuning.space import Range, Space
from nsc.tuning.study import Study
from nsc.tuning.workers import start_workers

logger = logging.getLogger(__name__)


def run_trials(
    study: Study, judge: Judge, space: Space, run: Run, *, total: int, jobs: int | None
) -> None:
    """Bring the study up to `total` trials."""
    if stored := len(study.trials):
        logger.info("Resuming %s, which holds %d trials.", study.path, stored)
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
            _record(run, trial, judge.task.metric)
            advance(1)
    if len(study.trials) < total:
        logger.info("The search space is used up after %d trials.", len(study.trials))


def _record(run: Run, trial: FrozenTrial, metric: str) -> None:
    seconds = trial.duration.total_seconds() if trial.duration else 0.0
    metrics = {f"tuned_{metric}": trial.value, "seconds/trial": seconds}
    # The heuristic gets the name that it has in a run, so that both share a column in the UI.
    params = {"heuristic.name" if k == "heuristic" else k: v for k, v in trial.params.items()}
    run.log_trial(f"trial {trial.number}", params, metrics, trial.user_attrs.get("error"))
