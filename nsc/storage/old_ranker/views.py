"""Each term's frame clouds, summed up as a few vectors."""

from dataclasses import dataclass

import numpy as np

from nsc.clouds.frame_clouds import FrameClouds


@dataclass(frozen=True)
class Basis:
    """The leading directions of a layer's centred views, scaled to even out their variances."""

    layers: tuple[int, ...]
    directions: np.ndarray  # [layers, d, k]

    def apply(self, frames: FrameClouds) -> np.ndarray:
        """[layers, n, views, k]"""
        return np.stack(
            [views(frames, layer) @ self.directions[i] for i, layer in enumerate(self.layers)]
        )


def views(frames: FrameClouds, layer: int) -> np.ndarray:
    """[n, views, d]: the mean own, up and down states, then each neutral slot's, all centred."""
    assert frames.reference
    slot_weights = frames.weights[frames.slot_frames]
    mixes = np.zeros((2, len(slot_weights)), np.float32)
    for row, kind in enumerate(("up", "down")):
        slots = frames.slots_of(kind)
        mixes[row, slots] = slot_weights[slots] / max(len(slots), 1)
    mixes = np.vstack(
        [mixes, np.eye(len(slot_weights), dtype=np.float32)[frames.slots_of("neutral")]]
    )
    own_mix = (frames.weights / len(frames.weights)).astype(np.float32)[None]

    def mixed(clouds: FrameClouds) -> np.ndarray:
        return np.hstack([own_mix @ clouds.own[layer], mixes @ clouds.slots[layer]])

    return mixed(frames) - mixed(frames.reference).mean(axis=0)
