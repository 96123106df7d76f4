"""Curved clouds: states lifted by random Fourier features, so that their conceptors bend."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from nsc.clouds.cloud import Cloud
from nsc.clouds.cloud_set import CloudSet
from nsc.clouds.frame_clouds import Reference
from nsc.options.heuristic import Kernel

Lift = Callable[[np.ndarray], np.ndarray]


_SAMPLE = 32
_STEPS_AN_OCTAVE = 2


def pair_scales(clouds: CloudSet, parents: np.ndarray, children: np.ndarray) -> np.ndarray:
    """[m]: the typical distance between two states of each pair's sampled clouds.

    It is the pair's own, so that other terms cannot move its score, and it is rounded, so that
    many pairs share one lift.
    """
    present = [cloud.states[:_SAMPLE] for cloud in clouds.sampled if cloud]
    rows = np.cumsum([cloud is not None for cloud in clouds.sampled]) - 1
    means = np.array([states.mean(axis=0) for states in present], float)
    spreads = np.array([states.var(axis=0).sum() for states in present], float)
    first, second = rows[parents], rows[children]
    lengths = np.square(means).sum(axis=1)
    apart = lengths[first] + lengths[second] - 2 * (means @ means.T)[first, second]
    squares = (spreads[first] + spreads[second] + apart / 2).clip(min=1e-30)
    return 2 ** (np.round(np.log2(squares) / 2 * _STEPS_AN_OCTAVE) / _STEPS_AN_OCTAVE)


def lift_sampled(clouds: CloudSet, scale: float, kernel: Kernel, seed: int) -> CloudSet:
    width = next(cloud.states.shape[1] for cloud in clouds.sampled if cloud)
    lift = _fourier(np.zeros(width, np.float32), scale, kernel, seed)
    lifted = (
        cloud and Cloud(lift(cloud.states), cloud.contexts, cloud.spans) for cloud in clouds.sampled
    )
    return replace(clouds, sampled=tuple(lifted))


def lift_frames(clouds: CloudSet, kernel: Kernel, seed: int) -> CloudSet:
    """Distances are taken after each frame's mean is gone, or they would tell frames apart."""
    frames = clouds.frames
    if kernel.name == "linear" or frames is None:
        return clouds
    reference = frames.reference
    lifted, lifted_reference = (
        replace(f, own={}, slots={}, nouns=None) for f in (frames, reference)
    )
    for layer in frames.own:
        own, slots = reference.own[layer], reference.slots[layer]
        own_mean, slot_mean = own.mean(axis=0), slots.mean(axis=0)
        sample = np.vstack([*(own - own_mean), *(slots - slot_mean)])
        distance = float(np.sqrt(2 * sample.var(axis=0).sum())) or 1.0
        lift = _fourier(sample.mean(axis=0), distance, kernel, seed)
        for source, target in ((frames, lifted), (reference, lifted_reference)):
            target.own[layer] = lift(source.own[layer] - own_mean)
            target.slots[layer] = lift(source.slots[layer] - slot_mean)
    return replace(clouds, frames=replace(lifted, nouns=Reference(lambda: lifted_reference)))


def lift_units(states: np.ndarray, kernel: Kernel, seed: int) -> np.ndarray:
    """Centred states of unit length, which stay at about that length."""
    if kernel.name == "linear":
        return states
    lift = _fourier(np.zeros(states.shape[1], np.float32), 2**0.5, kernel, seed)
    return lift(states) / np.float32(kernel.features**0.5)


def _fourier(centre: np.ndarray, distance: float, kernel: Kernel, seed: int) -> Lift:
    """Rahimi and Recht's map, with a mean square of 1 in each feature."""
    rng = np.random.default_rng(seed)
    waves = rng.standard_normal((len(centre), kernel.features), dtype=np.float32)
    waves /= kernel.bandwidth * distance
    phases = rng.uniform(0, 2 * np.pi, kernel.features).astype(np.float32)
    return lambda states: np.float32(2**0.5) * np.cos((states - centre) @ waves + phases)
