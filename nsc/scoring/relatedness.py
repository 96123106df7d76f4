"""The symmetric factor that lets a heuristic say "unrelated"."""

import numpy as np

from nsc.clouds.cloud_set import CloudSet, middle_layer
from nsc.clouds.frame_clouds import FrameClouds
from nsc.scoring.frame_views import view
from nsc.scoring.overlap import overlap
from nsc.scoring.pairwise import PairMeasure, dots

_OWN_SHARE = 0.25
# The factor is one half at this many standard deviations above the mean pair of reference nouns.
_MIDPOINT = 0.8
_SLOPE = 1.2


def relatedness(clouds: CloudSet) -> PairMeasure:
    """In [0, 1]; from frames where there are any, and else from the terms' own clouds."""
    frames = clouds.frames
    if frames is None:
        return overlap(clouds)
    assert frames.reference
    left, right = affinity_factors(frames)
    usual = np.inner(*affinity_factors(frames.reference))
    usual = usual[np.triu_indices(len(usual), k=1)]
    mean, spread = float(usual.mean()), float(usual.std()) or 1.0

    def factor(parents: np.ndarray, children: np.ndarray) -> np.ndarray:
        # Rounding differs between the two orders, and the factor must be symmetric exactly.
        low, high = np.minimum(parents, children), np.maximum(parents, children)
        standard = (dots(left, right, low, high) - mean) / spread
        return np.exp(-np.logaddexp(0, _SLOPE * (_MIDPOINT - standard)))

    return factor


def affinity_factors(frames: FrameClouds) -> tuple[np.ndarray, np.ndarray]:
    """Two [n, k] arrays whose product is the symmetric affinity of every pair of terms.

    It is mostly the cosine of one term's up cloud with the other's down cloud, both ways round,
    and partly that of their own clouds. The layers are fixed, so `layer` moves only the order.
    """
    last = max(frames.own)
    own = view(frames, "own", middle_layer(last))
    assert own
    up, down = ((view(frames, kind, last) or own).centres for kind in ("up", "down"))
    cross, same = (1 - _OWN_SHARE) / 2, own.centres
    return np.hstack([up, down, same]), np.hstack([cross * down, cross * up, _OWN_SHARE * same])
