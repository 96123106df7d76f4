"""A fitted scorer, what it was fitted for, and its file."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from nsc.clouds.frame_clouds import FrameClouds
from nsc.errors import NSCError
from nsc.models.states import ModelInfo
from nsc.scoring.pairwise import unit
from nsc.scoring.ranker.weights import read_weights
from nsc.storage.old_ranker.network import Weights
from nsc.storage.old_ranker.views import Basis

_REFIT = "fit one with `python -m nsc.fit` and give it as heuristic.weights"


@dataclass(frozen=True)
class Fitted:
    """Each round is an ensemble of networks, and revises the one before.

    Attributes:
        witness: a few reference nouns' states. Whatever changes the states (a model's weights, its
            pooling, the frames) shows in them.
        rounds: the first reads a pair's frames, the second its other evidence, and the rest the
            list. Format 1 lacks the second, and `calibration`.
        extras: the sources that it was fitted to read beside the frames.
    """

    model: str
    revision: str
    witness: np.ndarray
    basis: Basis
    rounds: list[list[Weights]]
    calibration: Mapping[str, float] = field(default_factory=dict)
    extras: tuple[str, ...] = ()
    version: int = 2

    def check_model(self, info: ModelInfo) -> None:
        """Refuse another model before it has encoded anything. A folder may be a copy of ours."""
        same = info.revision == self.revision or Path(info.name).name == Path(self.model).name
        if not same and not Path(info.name).is_dir():
            raise NSCError(
                f"heuristic=learned was fitted for {self.model}, not {info.name}; {_REFIT}."
            )

    def check_states(self, frames: FrameClouds) -> None:
        found = witness(frames)
        if found.shape != self.witness.shape or (found * self.witness).sum(-1).mean() < 0.97:
            raise NSCError(
                f"heuristic=learned was fitted for {self.model}, and this run's model, pooling or "
                f"frames give other states; {_REFIT}."
            )


def witness(frames: FrameClouds) -> np.ndarray:
    assert frames.reference
    reference, last = frames.reference, max(frames.own)
    states = np.hstack([reference.own[last], reference.slots[last]])
    return unit(states[:2] - states.mean(axis=0))


def load_fitted(path: str | Path | None) -> Fitted:
    entry = read_weights(path)
    meta, arrays = entry.meta, {name: a.astype(np.float32) for name, a in entry.arrays.items()}
    rounds: list[list[Weights]] = []
    for number in range(meta["rounds"]):
        prefix = f"{number}."
        stacks = {k.removeprefix(prefix): a for k, a in arrays.items() if k.startswith(prefix)}
        members = range(len(stacks["out"]))
        rounds.append([{name: stack[i] for name, stack in stacks.items()} for i in members])
    basis = Basis(tuple(meta["layers"]), arrays["basis"])
    later = meta.get("calibration", {}), tuple(meta.get("extras", ())), meta["format_version"]
    return Fitted(meta["model"], meta["revision"], arrays["witness"], basis, rounds, *later)
