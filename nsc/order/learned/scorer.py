"""The learned heuristic."""

from pathlib import Path

import numpy as np
from scipy.special import expit

from nsc.clouds.cloud_set import CloudSet
from nsc.order.chances import gains_of
from nsc.order.learned.context import context_inputs
from nsc.order.learned.features import Features
from nsc.order.learned.fitted import load_fitted
from nsc.order.learned.network import ensemble
from nsc.order.scores import PairScores, Scores

_PAIRS_AT_ONCE = 50_000


class Learned:
    """Scores pairs one by one, and weighs a list's arcs against each other in `gains`."""

    def __init__(self, clouds: CloudSet, weights: str | Path | None) -> None:
        assert clouds.frames
        self._fitted = load_fitted(weights)
        self._fitted.check_states(clouds.frames)
        self._features = Features(clouds.frames, self._fitted.basis)
        self._last: tuple[np.ndarray, np.ndarray, np.ndarray] | None = None

    def __call__(self, parents: np.ndarray, children: np.ndarray) -> PairScores:
        logits, clues = [], []
        for start in range(0, len(parents), _PAIRS_AT_ONCE):
            some = slice(start, start + _PAIRS_AT_ONCE)
            inputs = self._features.inputs(parents[some], children[some])
            logits.append(ensemble(self._fitted.rounds[0], inputs))
            clues.append(self._features.clues(inputs))
        self._last = parents, np.concatenate(logits), np.concatenate(clues)
        return PairScores(expit(self._last[1][:, :2].mean(axis=1, dtype=float)))

    def gains(self, scores: Scores) -> np.ndarray:
        if self._last is None or self._last[0] is not scores.parents:
            self(scores.parents, scores.children)
        assert self._last
        _, logits, clues = self._last
        for networks in self._fitted.rounds[1:]:
            inputs = context_inputs(logits, clues, scores.parents, scores.children, scores.size)
            logits = ensemble(networks, inputs)
        return gains_of(logits[:, 0], scores.children, scores.size)
