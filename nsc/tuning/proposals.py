"""Choosing each trial's settings.

A proposal depends only on the seed, its number and the earlier trials. So a resumed study goes on
exactly as an unbroken one would, where a seeded sampler would start its sequence again.
"""

import itertools
from collections.abc import Iterator, Sequence

import numpy as np
import optuna
from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)
from optuna.samplers import BaseSampler, RandomSampler, TPESampler
from optuna.trial import FrozenTrial, TrialState, create_trial

from nsc.tuning.space import Params, Range, Space

_RANDOM_TRIALS = 20
_GUIDED_DRAWS = 2
_RANDOM_DRAWS = 100


def distributions(space: Space) -> dict[str, BaseDistribution]:
    def distribution(dimension: Range | tuple) -> BaseDistribution:
        if not isinstance(dimension, Range):
            return CategoricalDistribution(dimension)
        if dimension.whole:
            return IntDistribution(int(dimension.low), int(dimension.high), log=dimension.log)
        return FloatDistribution(dimension.low, dimension.high, log=dimension.log)

    return {key: distribution(dimension) for key, dimension in space.items()}


class Proposer:
    """Optuna's TPE sampler, kept from proposing the same settings twice.

    Args:
        start: the user's own settings. The first trial takes those that lie in the space.
    """

    def __init__(self, space: Space, seed: int, start: Params) -> None:
        self._space = space
        self._distributions = distributions(space)
        self._seed = seed
        self._start = {
            key: start[key] for key in space if key in start and start[key] in space[key]
        }
        # Draws go to a study in memory, so that the stored one only ever holds finished trials.
        self._study = optuna.create_study(direction="maximize")
        self._told = 0

    def propose(self, finished: Sequence[FrozenTrial], waiting: Sequence[Params]) -> Params | None:
        """New settings, or None when the space has none left.

        Args:
            finished: the trials to learn from, which extend those of the last call.
            waiting: the later trials, whose scores are not to be used yet.
        """
        self._study.add_trials(map(_as_lesson, finished[self._told :]))
        self._told = len(finished)
        tried = [*(trial.params for trial in finished), *waiting]
        if not tried:
            self._study.enqueue_trial(self._start)
        seeds = np.random.SeedSequence([self._seed, len(tried)]).generate_state(_GUIDED_DRAWS + 1)
        samplers: list[BaseSampler] = [
            TPESampler(seed=int(seed), n_startup_trials=_RANDOM_TRIALS) for seed in seeds[1:]
        ]
        for sampler in samplers:
            self._study.sampler = sampler
            if (params := self._draw(self._study)) not in tried:
                return params
        blind = optuna.create_study(sampler=RandomSampler(seed=int(seeds[0])))
        draws = (self._draw(blind) for _ in range(_RANDOM_DRAWS))
        return next((p for p in itertools.chain(draws, self._grid()) if p not in tried), None)

    def _grid(self) -> Iterator[Params]:
        """Every point of a discrete space, so that chance cannot miss the last few."""
        axes = [d.grid if isinstance(d, Range) else d for d in self._space.values()]
        return (dict(zip(self._space, point, strict=True)) for point in itertools.product(*axes))

    def _draw(self, study: optuna.Study) -> Params:
        trial = study.ask(self._distributions)
        # Samplers ignore failed trials.
        study.tell(trial, state=TrialState.FAIL)
        return {key: self._short(key, value) for key, value in trial.params.items()}

    def _short(self, key: str, value: object) -> object:
        """Three digits: settings that people can read, and type again."""
        bounds = self._distributions[key]
        if isinstance(bounds, FloatDistribution) and value != self._start.get(key):
            return min(max(float(f"{value:.3g}"), bounds.low), bounds.high)
        return value


def _as_lesson(trial: FrozenTrial) -> FrozenTrial:
    """TPE would take a failed trial's settings for unexplored, but it ranks a pruned one last."""
    if trial.state != TrialState.FAIL:
        return trial
    return create_trial(
        state=TrialState.PRUNED, params=trial.params, distributions=trial.distributions
    )
