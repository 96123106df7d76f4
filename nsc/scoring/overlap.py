"""Relatedness from two terms' own clouds alone: how far they fill the same directions."""

from functools import cache

import numpy as np

from nsc.clouds.cloud import Cloud
from nsc.clouds.cloud_set import CloudSet

_PROBES = 1024
# A cloud that fills the whole space evenly overlaps every other by chance. This lets it count.
_SLACK = 0.05


def overlap(clouds: CloudSet, firsts: np.ndarray, seconds: np.ndarray) -> np.ndarray:
    """The cosine of two uncentred correlation matrices, discounted where chance explains it.

    The discount runs from 0, for the overlap of clouds turned at random, to 1, for the most that
    their two spectra allow. So a nested cloud keeps its whole cosine, which is higher with its
    parent than with its grandparent.
    """
    roots = {row: _root(cloud) for row, cloud in enumerate(clouds.sampled) if cloud}

    @cache
    def spectrum(index: int) -> np.ndarray:
        return np.linalg.eigvalsh(roots[index] @ roots[index].T)[::-1].clip(min=0).astype(float)

    @cache
    def pair(i: int, j: int) -> float:
        a, b = spectrum(i), spectrum(j)
        size, rank = np.sqrt((a @ a) * (b @ b)) or 1.0, min(len(a), len(b))
        cosine = np.square(roots[i] @ roots[j].T, dtype=float).sum() / size
        chance = a.sum() * b.sum() / roots[i].shape[1] / size
        most = a[:rank] @ b[:rank] / size
        return min(1.0, cosine * max(0.0, (cosine - chance + _SLACK) / (most - chance + _SLACK)))

    # R is a square of the states, so the root is on the scale of a cosine between states.
    return np.sqrt(list(map(pair, firsts.tolist(), seconds.tolist())), dtype=float)


def overlap_signatures(clouds: CloudSet) -> np.ndarray:
    """[n, k] unit vectors whose dot products estimate those cosines, for a shortlist."""
    present = [cloud for cloud in clouds.sampled if cloud]
    width = present[0].states.shape[1]
    left, right = np.random.default_rng(0).standard_normal((2, width, _PROBES), dtype=np.float32)
    sketches = np.array([((r @ left) * (r @ right)).sum(axis=0) for r in map(_root, present)])
    return sketches / np.linalg.norm(sketches, axis=1, keepdims=True).clip(min=1e-30)


def _root(cloud: Cloud) -> np.ndarray:
    """A matrix F with at most d + 1 rows and F.T @ F proportional to R."""
    if cloud.count <= min(cloud.states.shape):
        return cloud.states
    return cloud.moments.factor("uncentered").astype(np.float32)
