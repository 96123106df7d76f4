"""The learned heuristic."""

from pathlib import Path

import numpy as np
from scipy.special import expit

from nsc.clouds.cloud_set import CloudSet
from nsc.scoring.arc_table import ArcTable, PairScores
from nsc.scoring.chances import gains_of
from nsc.scoring.learned.context import context_inputs
from nsc.scoring.learned.features import Features
from nsc.scoring.learned.fitted import load_fitted
from nsc.scoring.learned.network import ensemble

_PAIRS_AT_ONCE = 50_000


class Learned:
    """Scores pairs one by one, and weighs a list's arcs against each other in `gains`."""

    def __init__(self, clouds: CloudSet, weights: str | Path | None) -> None:
        assert clouds.frames
        self._fitted = load_fitted(weights)
        self._fitted.check_states(clouds.frames)
        self._features = Features(clouds.frames, self._fitted.basis)

    def __call__(self, parents: np.ndarray, children: np.ndarray) -> PairScores:
        blocks = []
        for start in range(0, len(parents), _PAIRS_AT_ONCE):
            some = slice(start, start + _PAIRS_AT_ONCE)
            inputs = self._features.inputs(parents[some], children[some])
            logits = ensemble(self._fitted.rounds[0], inputs)
            blocks.append(np.hstack([logits, self._features.clues(inputs)]))
        clues = np.vstack(blocks)
        return PairScores(expit(clues[:, :2].mean(axis=1, dtype=float)), clues=clues)

    def gains(self, scores: ArcTable, clues: np.ndarray) -> np.ndarray:
        logits, clues = clues[:, :3], clues[:, 3:]
        for networks in self._fitted.rounds[1:]:
            inputs = context_inputs(logits, clues, scores.parents, scores.children, scores.size)
            logits = ensemble(networks, inputs)
        return gains_of(logits[:, 0], scores)
