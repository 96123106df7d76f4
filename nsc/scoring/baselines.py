"""The scores that a heuristic has to beat."""

import re
from collections import Counter

import numpy as np

from nsc.clouds.cloud_set import CloudSet
from nsc.clouds.sources.corpus import scan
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


def cooccurrence(clouds: CloudSet, pairs: ArcTable, options: Options) -> np.ndarray:
    """The share of the child's contexts that the parent has too (Weeds and Weir 2003).

    A context is a nearby word, weighted by its positive pointwise mutual information.
    """
    from sklearn.feature_extraction import DictVectorizer

    samples = dict(zip(clouds.concepts, scan(clouds.concepts, options), strict=True))
    bags: list[Counter[str]] = [Counter() for _ in clouds.words]
    for bag, word in zip(bags, clouds.words, strict=True):
        for passage in samples[word].passages:
            start, end = passage.spans[0]
            bag.update(re.findall(r"\w+", f"{passage.text[:start]} {passage.text[end:]}".lower()))
    if not any(bags):
        return np.zeros(len(pairs.parents))
    counts = DictVectorizer().fit_transform(bags).tocoo()
    of_term, of_word = (np.asarray(counts.sum(axis=axis)).ravel() for axis in (1, 0))
    expected = of_term[counts.row] * of_word[counts.col] / of_term.sum()
    counts.data = np.log(counts.data / expected).clip(min=0)
    weights = counts.tocsr()
    shared = ((weights > 0).astype(float) @ weights.T).toarray()
    return shared[pairs.parents, pairs.children] / shared.diagonal()[pairs.children].clip(min=1e-12)


def cosine(clouds: CloudSet, pairs: ArcTable, options: Options) -> np.ndarray:
    """The cosine of two terms' mean states. It is symmetric, so it knows no direction."""
    ends = np.sort([pairs.parents, pairs.children], axis=0)
    framed, values = by_frames(clouds, ends[0], ends[1], options), np.empty(ends.shape[1])
    if frames := clouds.frames:
        assert clouds.layer is not None
        own, usual = frames.own[clouds.layer], frames.reference_means(clouds.layer)[0]
        means = unit(frames.weights @ own - frames.weights @ usual)
        values[framed] = dots(means, means, *ends[:, framed])
    if not framed.all():
        means = unit(np.array([cloud.moments.mean for cloud in clouds.sampled if cloud]))
        rows = np.cumsum([cloud is not None for cloud in clouds.sampled]) - 1
        values[~framed] = dots(means, means, *rows[ends[:, ~framed]])
    return values


def member_overlap(clouds: CloudSet, pairs: ArcTable, _: Options) -> np.ndarray:
    """The share of the child's members, itself among them, that the parent has too, by weight.

    It reads the words of member clouds, and none of their states.
    """
    members = clouds.members
    assert members
    bags = [
        dict(zip(rows.tolist(), weights, strict=True))
        for rows, weights in zip(members.rows, members.weights, strict=True)
    ]
    shared = [
        sum(min(weight, bags[parent].get(word, 0)) for word, weight in bags[child].items())
        for parent, child in zip(pairs.parents, pairs.children, strict=True)
    ]
    return shared / np.array([weights.sum() for weights in members.weights])[pairs.children]


def random(clouds: CloudSet, pairs: ArcTable, options: Options) -> np.ndarray:
    """Uniform on [0, 1), and fixed by the seed and the two terms alone."""
    names = [digest(options.seed, term) for term in clouds.terms]
    as_parent = np.array([int(name[:16], 16) for name in names], dtype=np.uint64)
    as_child = np.array([int(name[16:], 16) for name in names], dtype=np.uint64)
    # The top bits of a wrapping product depend on every bit of both hashes.
    return (((as_parent[pairs.parents] | 1) * as_child[pairs.children]) >> 11) / 2**53
