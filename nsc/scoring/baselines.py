"""The scores that a heuristic has to beat."""

import numpy as np

from nsc.clouds.cloud_set import CloudSet
from nsc.files import digest
from nsc.scoring.arc_table import PairScores, Scorer, Scoring

_CHUNK = 4096


def frequency(clouds: CloudSet, _: Scoring) -> Scorer:
    """The commoner term is the broader."""
    assert clouds.occurrences is not None
    logs = np.log1p(clouds.occurrences)
    return lambda parents, children: PairScores(logs[parents] - logs[children])


def cosine(clouds: CloudSet, scoring: Scoring) -> Scorer:
    """The cosine of two terms' mean states. It is symmetric, so it knows no direction."""
    sampled = [cloud.moments.mean for cloud in clouds.sampled if cloud]
    if clouds.frames and (len(sampled) < len(clouds.terms) or not scoring.frames_as_fallback):
        assert clouds.frames.reference and clouds.layer is not None
        own, usual = (f.own[clouds.layer] for f in (clouds.frames, clouds.frames.reference))
        means = clouds.frames.weights @ own - clouds.frames.weights @ usual.mean(axis=0)
    else:
        means = np.array(sampled)
    means /= np.linalg.norm(means, axis=1, keepdims=True).clip(min=1e-30)

    def score(parents: np.ndarray, children: np.ndarray) -> PairScores:
        values = np.empty(len(parents))
        for start in range(0, len(parents), _CHUNK):
            rows = slice(start, start + _CHUNK)
            values[rows] = (means[parents[rows]] * means[children[rows]]).sum(axis=1)
        return PairScores(values)

    return score


def random(clouds: CloudSet, scoring: Scoring) -> Scorer:
    """Uniform on [0, 1), and fixed by the seed and the two terms alone."""
    names = [digest(scoring.seed, term) for term in clouds.terms]
    as_parent = np.array([int(name[:16], 16) for name in names], dtype=np.uint64)
    as_child = np.array([int(name[16:], 16) for name in names], dtype=np.uint64)

    def score(parents: np.ndarray, children: np.ndarray) -> PairScores:
        # The top bits of a wrapping product depend on every bit of both hashes.
        return PairScores((((as_parent[parents] | 1) * as_child[children]) >> 11) / 2**53)

    return score
