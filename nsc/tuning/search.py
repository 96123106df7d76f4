"""The loop of a sweep: propose, judge, store."""

from collections import deque
from collections.abc import Callable, Iterator
from datetime import datetime, timedelta

from optuna.trial import FrozenTrial, TrialState, create_trial

from nsc.tuning.judge import Verdict
from nsc.tuning.proposals import Proposer, distributions
from nsc.tuning.space import Params, Space
from nsc.tuning.study import Study
from nsc.tuning.workers import Workers

# A proposal never learns from the few trials just before it, which may still be under way. So the
# study does not depend on which worker finishes first, nor, up to four, on how many there are.
_LEAST_AHEAD = 8


def search(
    study: Study, space: Space, proposer: Proposer, workers: Workers, total: int
) -> Iterator[FrozenTrial]:
    """Yield each new trial once it is stored, until there are `total` or the space is used up."""
    ahead = max(_LEAST_AHEAD, 2 * workers.size)
    pending: deque[tuple[Params, Callable[[], Verdict]]] = deque()
    while True:
        while len(pending) < ahead and (number := len(study.trials) + len(pending)) < total:
            known = max(0, number - ahead + 1)
            waiting = [trial.params for trial in study.trials[known:]] + [p for p, _ in pending]
            if (params := proposer.propose(study.trials[:known], waiting)) is None:
                total = number
            else:
                pending.append((params, workers.submit(params)))
        if not pending:
            return
        params, verdict = pending.popleft()
        study.add(trial := finished(params, space, verdict()))
        yield trial


def finished(params: Params, space: Space, verdict: Verdict) -> FrozenTrial:
    trial = create_trial(
        state=TrialState.FAIL if verdict.score is None else TrialState.COMPLETE,
        value=verdict.score,
        params=params,
        distributions=distributions(space),
        user_attrs={"error": verdict.error} if verdict.error else {},
    )
    trial.datetime_complete = datetime.now()
    trial.datetime_start = trial.datetime_complete - timedelta(seconds=verdict.seconds)
    return trial
