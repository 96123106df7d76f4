"""Curved clouds: states lifted by random Fourier features, so that their conceptors bend."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from nsc.clouds.cloud import Cloud
from nsc.clouds.cloud_set import CloudSet
from nsc.clouds.frame_clouds import FrameClouds
from nsc.options.heuristic import Kernel

Lift = Callable[[np.ndarray], np.ndarray]


def lift_clouds(clouds: CloudSet, kernel: Kernel, seed: int) -> CloudSet:
    if kernel.name == "linear":
        return clouds
    sampled = clouds.sampled
    if present := [cloud.states[:32] for cloud in sampled if cloud]:
        lift = _fourier(np.vstack(present), kernel, seed)
        sampled = tuple(c and Cloud(lift(c.states), c.contexts, c.spans) for c in sampled)
    frames = clouds.frames and _lift_frames(clouds.frames, kernel, seed)
    return replace(clouds, sampled=sampled, frames=frames)


def _lift_frames(frames: FrameClouds, kernel: Kernel, seed: int) -> FrameClouds:
    """Distances are taken after each frame's mean is gone, or they would tell frames apart."""
    reference = frames.reference
    assert reference is not None
    lifted, lifted_reference = (replace(f, own={}, slots={}) for f in (frames, reference))
    for layer in frames.own:
        own, slots = reference.own[layer], reference.slots[layer]
        own_mean, slot_mean = own.mean(axis=0), slots.mean(axis=0)
        lift = _fourier(np.vstack([*(own - own_mean), *(slots - slot_mean)]), kernel, seed)
        for source, target in ((frames, lifted), (reference, lifted_reference)):
            target.own[layer] = lift(source.own[layer] - own_mean)
            target.slots[layer] = lift(source.slots[layer] - slot_mean)
    return replace(lifted, reference=lifted_reference)


def _fourier(sample: np.ndarray, kernel: Kernel, seed: int) -> Lift:
    """Rahimi and Recht's map, with a mean square of 1 in each feature."""
    centre = sample.mean(axis=0)
    distance = float(np.sqrt(2 * sample.var(axis=0).sum())) or 1.0
    rng = np.random.default_rng(seed)
    waves = rng.standard_normal((sample.shape[1], kernel.features), dtype=np.float32)
    waves /= kernel.bandwidth * distance
    phases = rng.uniform(0, 2 * np.pi, kernel.features).astype(np.float32)
    return lambda states: np.float32(2**0.5) * np.cos((states - centre) @ waves + phases)
