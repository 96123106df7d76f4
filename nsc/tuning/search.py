"""Running a study's trials with Optuna."""

import logging
import uuid
from collections.abc import Callable, Mapping
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np
import optuna
from optuna.samplers import TPESampler
from optuna.trial import FrozenTrial, TrialState

from nsc.errors import NSCError
from nsc.progress import progress
from nsc.tuning.space import Params, Space, grid, suggest
from nsc.tuning.study import create_study, finished_trials, is_stale, open_study, settings
from nsc.tuning.workers import Workers

_RANDOM_TRIALS = 20

logger = logging.getLogger(__name__)


def search(
    study: optuna.Study,
    space: Space,
    workers: Workers,
    *,
    start: Params,
    total: int,
    seed: int,
    record: Callable[[FrozenTrial], None],
) -> None:
    """Bring the study up to `total` finished trials, and pass each new one to `record`.

    Args:
        start: the first trial's settings. Keys that it lacks are sampled.
    """
    stored, lock, errors = len(finished_trials(study)), Lock(), set[str]()
    # A sampler with the same seed would repeat its first trials when the study is resumed.
    (fresh,) = np.random.SeedSequence([seed, len(study.trials)]).generate_state(1)
    study.sampler = TPESampler(seed=int(fresh), n_startup_trials=_RANDOM_TRIALS)

    def objective(trial: optuna.Trial) -> float:
        kept = trial.user_attrs.get("kept", {})
        params = {key: suggest(trial, key, space[key]) for key in space if key not in kept}
        try:
            scores = workers.score(params | kept)
        except NSCError as error:
            trial.set_user_attr("error", str(error))
            # TPE would take a failed trial's settings for unexplored, but ranks a pruned one last.
            raise optuna.TrialPruned from error
        trial.set_user_attr("on_all", scores["all"])
        return scores["tuned"]

    def finished(_: optuna.Study, trial: FrozenTrial) -> None:
        with lock:
            if (error := trial.user_attrs.get("error")) and error not in errors:
                errors.add(error)
                logger.warning("Trial %d failed: %s", trial.number, error)
            record(trial)
            advance(1)

    with progress("Trials", total - stored) as advance:
        if not stored:
            kept = {key: value for key, value in start.items() if value not in space[key]}
            if not study.get_trials(states=[TrialState.WAITING]):
                study.enqueue_trial(
                    {k: v for k, v in start.items() if k not in kept}, {"kept": kept}
                )
            study.optimize(objective, n_trials=1, callbacks=[finished])
        left = total - len(finished_trials(study))
        # A sampler would try some points of a small space twice, and miss others.
        if (points := grid(space, 2 * total)) is not None:
            left = min(left, _enqueue_untried(study, points, seed))
        study.optimize(objective, n_trials=left, n_jobs=workers.size, callbacks=[finished])
    if (count := len(finished_trials(study))) < total:
        logger.info("The search space is used up after %d trials.", count)


def _enqueue_untried(study: optuna.Study, points: list[Params], seed: int) -> int:
    """Queue the points that no trial has had, in a seeded order. Returns how many there are."""
    tried = [*map(settings, finished_trials(study))]
    shuffled = [points[place] for place in np.random.default_rng(seed).permutation(len(points))]
    untried = [point for point in shuffled if point not in tried]
    waiting = [t.user_attrs.get("point") for t in study.get_trials(states=[TrialState.WAITING])]
    for point in untried:
        if point not in waiting:
            study.enqueue_trial(point, {"point": point})
    return len(untried)


def score_again(path: Path, identity: Mapping[str, Any], workers: Workers) -> None:
    """If another release scored the study's trials, rewrite it with this release's scores."""
    with open_study(path, identity) as study:
        if not is_stale(study, identity):
            return
        trials, id_ = finished_trials(study), study.user_attrs.get("id") or uuid.uuid4().hex
    logger.info("Another release scored the trials of %s, so they are scored again.", path)
    with progress("Older trials", len(trials)) as advance:
        for trial in trials:
            facts = {"earlier_score": trial.value, "kept": trial.user_attrs.get("kept", {})}
            try:
                scores = workers.score(settings(trial))
                trial.state, trial.value = TrialState.COMPLETE, scores["tuned"]
                trial.user_attrs = facts | {"on_all": scores["all"]}
            except NSCError as error:
                trial.state, trial.value = TrialState.PRUNED, None
                trial.user_attrs = facts | {"error": str(error)}
            advance(1)
    create_study(path, identity, id_, trials)
