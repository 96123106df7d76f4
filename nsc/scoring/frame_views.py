"""A term's own, up and down clouds as directions, with each frame's share taken out."""

from dataclasses import dataclass

import numpy as np

from nsc.clouds.frame_clouds import FrameClouds
from nsc.clouds.vectors import unit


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
    if kind == "own":
        places = np.arange(len(frames.frames))
        shares = (frames.weights / frames.weights.sum()).astype(np.float32)
    else:
        places, shares = frames.slot_shares(kind)

    def directions() -> np.ndarray:
        own, slots = frames.reference_means(layer)
        raw, usual = (frames.own, own) if kind == "own" else (frames.slots, slots)
        states = raw[layer].take(places, axis=1)
        states -= usual[places]
        return unit(states, out=states)

    if not len(places):
        return None
    return View(frames.unweighted(("view", kind, layer), directions), shares)
