"""The symmetric factor that lets a heuristic say "unrelated"."""

import numpy as np

from nsc.clouds.cloud_set import CloudSet, middle_layer
from nsc.clouds.frame_clouds import FrameClouds
from nsc.options.run import Options
from nsc.scoring.frame_views import view
from nsc.scoring.overlap import overlap
from nsc.scoring.pairwise import dots

# These three were chosen by hand.
_OWN_SHARE = 0.25
# The factor is one half at this many standard deviations above the mean pair of reference nouns.
_MIDPOINT = 0.8
_SLOPE = 1.2


def relatedness(
    clouds: CloudSet, parents: np.ndarray, children: np.ndarray, options: Options
) -> np.ndarray:
    """[m], in [0, 1]; from frames, unless they only stand in and the pair has no need of them."""
    # Rounding differs between the two orders, and the factor must be symmetric exactly.
    low, high = np.minimum(parents, children), np.maximum(parents, children)
    framed, factor = by_frames(clouds, low, high, options), np.empty(len(low))
    if framed.any():
        assert clouds.frames
        factor[framed] = _affinity(clouds.frames, low[framed], high[framed])
    if not framed.all():
        factor[~framed] = overlap(clouds, low[~framed], high[~framed])
    return factor


def by_frames(
    clouds: CloudSet, parents: np.ndarray, children: np.ndarray, options: Options
) -> np.ndarray:
    """[m]: whether a pair is read from its frames."""
    lacking = np.array([cloud is None for cloud in clouds.sampled])
    return lacking[parents] | lacking[children] | (options.has_frames and bool(clouds.frames))


def _affinity(frames: FrameClouds, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    reference = frames.reference
    assert reference

    def scale() -> tuple[float, float]:
        usual = np.inner(*affinity_factors(reference))[np.triu_indices(len(reference.terms), k=1)]
        return float(usual.mean()), float(usual.std()) or 1.0

    (left, right), (mean, spread) = (
        affinity_factors(frames),
        reference.remembered("affinity", scale),
    )
    standard = (dots(left, right, low, high) - mean) / spread
    return np.exp(-np.logaddexp(0, _SLOPE * (_MIDPOINT - standard)))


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
