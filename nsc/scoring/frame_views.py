"""A term's own, up and down clouds as directions, with each frame's share taken out."""

from dataclasses import dataclass

import numpy as np

from nsc.clouds.frame_clouds import FrameClouds
from nsc.scoring.pairwise import unit


@dataclass(frozen=True)
class View:
    """One kind of cloud for n terms: `own`, or the slots of `up` or `down` frames."""

    directions: np.ndarray  # [n, k, d], of unit length
    shares: np.ndarray  # [k], summing to 1

    @property
    def centres(self) -> np.ndarray:
        """[n, d], of unit length."""
        return unit(self.shares @ self.directions)


def view(frames: FrameClouds, kind: str, layer: int) -> View | None:
    """None where the frames have no slot of that kind."""
    reference = frames.reference or frames
    if kind == "own":
        states = frames.own[layer] - reference.own[layer].mean(axis=0)
        shares = (frames.weights / frames.weights.sum()).astype(np.float32)
        return View(unit(states, out=states), shares)
    slots, shares = frames.slot_shares(kind)
    if not len(slots):
        return None
    states = frames.slots[layer].take(slots, axis=1)
    states -= reference.slots[layer].mean(axis=0)[slots]
    return View(unit(states, out=states), shares)
