"""The symmetric factor that lets a heuristic say "unrelated", from frames or from own clouds."""

from functools import cache

import numpy as np
from scipy.special import expit, logit

from nsc.clouds.cloud import Cloud
from nsc.clouds.cloud_set import CloudSet, middle_layer
from nsc.clouds.frame_clouds import FrameClouds, Measure
from nsc.options.run import Options
from nsc.scoring.frame_views import view
from nsc.scoring.pairwise import dots

# These three were chosen by hand.
_OWN_SHARE = 0.25
# The factor is one half at this many standard deviations above the mean pair of reference nouns.
_MIDPOINT = 0.8
_SLOPE = 1.2

_CROSS_SHARE = (1 - _OWN_SHARE) / 2

# The log-odds that two member clouds are related. Chosen on a grid, on the training lists.
_OF_COSINE, _OF_LARGER, _OF_FRAMES, _LEVEL = 1.5, 0.375, 0.45, 1.63
# Chosen by hand, on the domains of `everyday`.
_OF_SMALLER = -0.75
_LEAST_MEASURE = 1e-3

_PROBES = 1024
# A cloud that fills the whole space evenly overlaps every other by chance. This lets it count.
_SLACK = 0.05


def relatedness(
    clouds: CloudSet, parents: np.ndarray, children: np.ndarray, options: Options
) -> np.ndarray:
    """[m], in [0, 1]; from members, else from frames unless the pair has no need of them."""
    # Rounding differs between the two orders, and the factor must be symmetric exactly.
    low, high = np.minimum(parents, children), np.maximum(parents, children)
    framed, factor = by_frames(clouds, low, high, options), np.empty(len(low))
    # A baseline that needs members reads their words alone, so no conceptor may help it.
    if clouds.members and "members" not in getattr(options.heuristic, "needs", ()):
        unsampled = lacks_sample(clouds, low, high)
        factor[unsampled] = from_members(clouds, low[unsampled], high[unsampled])
        framed, sampled = framed & ~unsampled, ~framed
    else:
        sampled = ~framed
    if framed.any():
        assert clouds.frames
        factor[framed] = from_frames(clouds.frames, low[framed], high[framed])
    if sampled.any():
        factor[sampled] = overlap(clouds, low[sampled], high[sampled])
    return factor


def by_frames(
    clouds: CloudSet, parents: np.ndarray, children: np.ndarray, options: Options
) -> np.ndarray:
    """[m]: whether a pair is read from its frames."""
    return lacks_sample(clouds, parents, children) | (options.has_frames and bool(clouds.frames))


def lacks_sample(clouds: CloudSet, parents: np.ndarray, children: np.ndarray) -> np.ndarray:
    """[m]: whether either term has no sampled cloud."""
    lacking = np.array([cloud is None for cloud in clouds.sampled])
    return lacking[parents] | lacking[children]


def from_members(clouds: CloudSet, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """[m]: from the cosine of the two conceptors at an aperture of 1, and their traces.

    A child shares more with its parent than with its grandparent, whose cloud holds much else,
    and a sibling's cloud is small. Any two large clouds overlap somewhat. The frames speak for
    terms that have few members.
    """
    assert clouds.frames

    @cache
    def root(row: int) -> tuple[np.ndarray, float]:
        conceptor = clouds.unsampled(row).conceptor()
        values = conceptor.values / (np.linalg.norm(conceptor.values) or 1.0)
        return (conceptor.basis * np.sqrt(values)).astype(np.float32), conceptor.values.sum()

    @cache
    def measures(i: int, j: int) -> tuple[float, ...]:
        (first, first_trace), (second, second_trace) = root(i), root(j)
        return np.square(first.T @ second).sum(), *sorted([first_trace, second_trace])

    found = np.array(list(map(measures, low.tolist(), high.tolist()))).reshape(-1, 3)
    cosines, smaller, larger = np.log(found + _LEAST_MEASURE).T
    framed = logit(from_frames(clouds.frames, low, high).clip(_LEAST_MEASURE, 1 - _LEAST_MEASURE))
    traces = _OF_SMALLER * smaller + _OF_LARGER * larger
    return expit(_OF_COSINE * cosines + traces + _OF_FRAMES * framed + _LEVEL)


def from_frames(frames: FrameClouds, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    def scale(nouns: FrameClouds) -> Measure:
        usual = _affinities(nouns, *np.triu_indices(len(nouns.terms), k=1))
        return {"scale": np.array([usual.mean(), usual.std() or 1.0])}

    mean, spread = frames.reference_statistic("affinity", scale)["scale"]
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
