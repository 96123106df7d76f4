"""The scores that a heuristic has to beat."""

import numpy as np

from nsc.clouds.cloud_set import CloudSet
from nsc.files import digest
from nsc.options.run import Options
from nsc.scoring.arc_table import ArcTable
from nsc.scoring.pairwise import dots, unit
from nsc.scoring.relatedness import by_frames


def frequency(clouds: CloudSet, pairs: ArcTable, _: Options) -> np.ndarray:
    """The commoner term is the broader."""
    assert clouds.occurrences is not None
    logs = np.log1p(clouds.occurrences)
    return logs[pairs.parents] - logs[pairs.children]


def cosine(clouds: CloudSet, pairs: ArcTable, options: Options) -> np.ndarray:
    """The cosine of two terms' mean states. It is symmetric, so it knows no direction."""
    ends = np.sort([pairs.parents, pairs.children], axis=0)
    framed, values = by_frames(clouds, ends[0], ends[1], options), np.empty(ends.shape[1])
    if frames := clouds.frames:
        assert clouds.layer is not None
        own, usual = frames.own[clouds.layer], frames.usual_states(clouds.layer)[0]
        means = unit(frames.weights @ own - frames.weights @ usual)
        values[framed] = dots(means, means, *ends[:, framed])
    if not framed.all():
        means = unit(np.array([cloud.moments.mean for cloud in clouds.sampled if cloud]))
        rows = np.cumsum([cloud is not None for cloud in clouds.sampled]) - 1
        values[~framed] = dots(means, means, *rows[ends[:, ~framed]])
    return values


def random(clouds: CloudSet, pairs: ArcTable, options: Options) -> np.ndarray:
    """Uniform on [0, 1), and fixed by the seed and the two terms alone."""
    names = [digest(options.seed, term) for term in clouds.terms]
    as_parent = np.array([int(name[:16], 16) for name in names], dtype=np.uint64)
    as_child = np.array([int(name[16:], 16) for name in names], dtype=np.uint64)
    # The top bits of a wrapping product depend on every bit of both hashes.
    return (((as_parent[pairs.parents] | 1) * as_child[pairs.children]) >> 11) / 2**53
