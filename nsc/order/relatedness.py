"""The symmetric factor that lets a heuristic say "unrelated"."""

from collections.abc import Callable

import numpy as np

from nsc.clouds.cloud_set import CloudSet
from nsc.order.pairwise import dots, unit


def signatures(clouds: CloudSet) -> np.ndarray:
    """[n, k] unit vectors whose cosine says how related two terms are."""
    if frames := clouds.frames:
        assert frames.reference
        last = max(frames.own)
        return unit(frames.own[last].mean(axis=1) - frames.reference.own[last].mean(axis=(0, 1)))
    return unit(np.array([cloud.moments.mean for cloud in clouds.sampled if cloud]))


def relatedness(clouds: CloudSet) -> Callable[[np.ndarray, np.ndarray], np.ndarray]:
    vectors = signatures(clouds)

    def factor(parents: np.ndarray, children: np.ndarray) -> np.ndarray:
        low, high = np.minimum(parents, children), np.maximum(parents, children)
        return 1 / (1 + np.exp(-15 * (dots(vectors, vectors, low, high) - 0.08)))

    return factor
