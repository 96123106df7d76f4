"""The symmetric factor that lets a heuristic say "unrelated"."""

import numpy as np

from nsc.clouds.cloud_set import CloudSet, middle_layer
from nsc.clouds.frame_clouds import FrameClouds, Measure
from nsc.options.run import Options
from nsc.scoring.frame_views import view
from nsc.scoring.overlap import overlap
from nsc.scoring.pairwise import dots

# These three were chosen by hand.
_OWN_SHARE = 0.25
# The factor is one half at this many standard deviations above the mean pair of reference nouns.
_MIDPOINT = 0.8
_SLOPE = 1.2

_CROSS_SHARE = (1 - _OWN_SHARE) / 2


def relatedness(
    clouds: CloudSet, parents: np.ndarray, children: np.ndarray, options: Options
) -> np.ndarray:
    """[m], in [0, 1]; from frames, unless they only stand in and the pair has no need of them."""
    # Rounding differs between the two orders, and the factor must be symmetric exactly.
    low, high = np.minimum(parents, children), np.maximum(parents, children)
    framed, factor = by_frames(clouds, low, high, options), np.empty(len(low))
    if framed.any():
        assert clouds.frames
        factor[framed] = _from_frames(clouds.frames, low[framed], high[framed])
    if not framed.all():
        factor[~framed] = overlap(clouds, low[~framed], high[~framed])
    return factor


def by_frames(
    clouds: CloudSet, parents: np.ndarray, children: np.ndarray, options: Options
) -> np.ndarray:
    """[m]: whether a pair is read from its frames."""
    lacking = np.array([cloud is None for cloud in clouds.sampled])
    return lacking[parents] | lacking[children] | (options.has_frames and bool(clouds.frames))


def _from_frames(frames: FrameClouds, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    def scale(nouns: FrameClouds) -> Measure:
        usual = _affinities(nouns, *np.triu_indices(len(nouns.terms), k=1))
        return {"scale": np.array([usual.mean(), usual.std() or 1.0])}

    mean, spread = frames.usual("affinity", scale)["scale"]
    standard = (_affinities(frames, low, high) - mean) / spread
    return np.exp(-np.logaddexp(0, _SLOPE * (_MIDPOINT - standard)))


def _affinities(frames: FrameClouds, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """[m]: mostly the cosine of one term's up cloud with the other's down cloud, both ways round,
    and partly that of their own clouds.
    """
    up, down, own = _centres(frames)
    crossed = dots(up, down, np.append(low, high), np.append(high, low)).reshape(2, -1)
    return _CROSS_SHARE * crossed.sum(axis=0) + _OWN_SHARE * dots(own, own, low, high)


def affinity_factors(frames: FrameClouds) -> tuple[np.ndarray, np.ndarray]:
    """Two [n, k] arrays whose product is the affinity of every pair of terms."""
    up, down, own = _centres(frames)
    weighed = _CROSS_SHARE * down, _CROSS_SHARE * up, _OWN_SHARE * own
    return np.hstack([up, down, own]), np.hstack(weighed)


def _centres(frames: FrameClouds) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Of the up, down and own clouds. The layers are fixed, so `layer` moves only the order."""
    last = max(frames.own)
    own = view(frames, "own", middle_layer(last))
    assert own
    up, down = ((view(frames, kind, last) or own).centres for kind in ("up", "down"))
    return up, down, own.centres
