"""Learning a taxonomy's habits from its own arcs, by holding its leaves out and placing them."""

from dataclasses import dataclass
from heapq import heappop, heappush
from typing import Any

import numpy as np

from nsc.clouds.cache import Cache, Entry
from nsc.concept import Concept
from nsc.files import digest
from nsc.models.engines.local import Spread
from nsc.models.sentences import sentence_model
from nsc.placing.descriptions import describe, fingerprint
from nsc.placing.evidence import Evidence, evidence_by_block
from nsc.placing.index import Index
from nsc.placing.ranker import Ranker
from nsc.progress import progress

# Chosen on held-out leaves of the prior's taxonomies, each with a prior that had not seen it.
MOST_LESSONS = 4000
LEAST_LEAVES = 20
_ROUNDS = 12
_FOLDS = 3
_TRAINING: dict[str, Any] = {"epochs": 8, "rate": 3e-3, "decay": 1.0}
# A round size has this many binary digits before its zeros, so two lie 3 to 6% apart.
_SIZE_BITS = 5
# Below this size tuning is quick, and every leaf's lesson counts.
_ALWAYS_WHOLE = 768
_KIND = "rankers"
_NONE = np.empty(0, int)


@dataclass(frozen=True)
class Lessons:
    """Held-out `leaves` [q] with their evidence, and which candidates are `right` [q, k]."""

    evidence: Evidence
    right: np.ndarray
    leaves: np.ndarray


def adapted(prior: Ranker, index: Index, cache: Cache, spread: Spread = map) -> Ranker:
    """The prior, tuned and calibrated on the taxonomy. One with few leaves teaches nothing."""
    if len(index.leaves) < LEAST_LEAVES:
        return prior
    left_out = latest(index)
    rows = np.setdiff1d(np.arange(index.size), left_out)
    arcs = np.searchsorted(rows, index.arcs[~np.isin(index.arcs[:, 1], left_out)])
    content = fingerprint([index.known.concepts[row] for row in rows]), sorted(arcs.tolist())
    numbers = [array.tolist() for _, array in sorted(prior.weights.items())]
    key = digest(content, numbers, sentence_model().revision, MOST_LESSONS, _TRAINING)
    if entry := cache.read(_KIND, key):
        return Ranker(entry.arrays)
    ranker = tuned(prior, lessons_of(index, cache, MOST_LESSONS, spread=spread, left_out=left_out))
    cache.write(_KIND, key, Entry(dict(ranker.weights)))
    return ranker


def latest(index: Index) -> np.ndarray:
    """The last few concepts, which teach nothing, so that adding terms seldom means tuning again.

    The last leaf is peeled off until the size is a round number. A taxonomy that has grown at its
    end therefore peels back to the same core as before, until it reaches the next round number.
    """
    step = 2 ** (index.size.bit_length() - _SIZE_BITS)
    if index.size < _ALWAYS_WHOLE or len(index.leaves) < 2 * step:
        return _NONE
    children = index.children.sizes.copy()
    waiting, peeled = (-np.flatnonzero(children == 0)[::-1]).tolist(), list[int]()
    while len(peeled) < index.size % step:
        peeled.append(-heappop(waiting))
        for parent in index.parents[peeled[-1]].tolist():
            children[parent] -= 1
            if not children[parent]:
                heappush(waiting, -parent)
    return np.array(peeled, int)


def lessons_of(
    index: Index,
    cache: Cache,
    most: int,
    seed: int = 0,
    spread: Spread = map,
    left_out: np.ndarray = _NONE,
) -> Lessons:
    """Each round takes a few leaves out of the taxonomy and gathers their evidence from the rest.

    A new term may come as a bare label, so a leaf with a definition or synonyms is asked both ways.
    The concepts `left_out` go with each round's leaves, which spares a copy of the index.
    """
    parents_left, children_left = index.arcs[~np.isin(index.arcs[:, 1], left_out)].T
    leaves = np.random.default_rng(seed).permutation(np.setdiff1d(children_left, parents_left))
    known = index.known.concepts
    is_rich = np.array([bool(known[leaf].definition or known[leaf].synonyms) for leaf in leaves])
    taken = np.flatnonzero(np.cumsum(1 + is_rich) <= most)
    rounds = np.array_split(taken, min(-(-len(taken) * _ROUNDS // len(leaves)), len(taken)))
    pieces, right, asked = [], [], []
    with progress("Learning the taxonomy's habits", (1 + is_rich[taken]).sum()) as advance:
        for places in rounds:
            rest, parents = index.without(np.r_[leaves[places], left_out])
            rich = np.flatnonzero(is_rich[places])
            concepts = [known[leaf] for leaf in leaves[places]]
            concepts += [Concept(concepts[at].label) for at in rich]
            for evidence in evidence_by_block(rest, describe(concepts, cache), spread):
                pieces.append(evidence)
                advance(len(evidence.candidates))
            right += parents[: len(places)] + [parents[at] for at in rich]
            asked += [leaves[places], leaves[places][rich]]
    evidence = Evidence.joined(pieces)
    return Lessons(evidence, evidence.marks(right), np.concatenate(asked))


def tuned(prior: Ranker, lessons: Lessons) -> Ranker:
    """The mean of a few rankers, each of which leaves some leaves unseen to calibrate on.

    They start from the same weights and stay near them, so their mean is as good a ranker.
    """
    evidence, right = lessons.evidence, lessons.right
    folds = np.unique(lessons.leaves, return_inverse=True)[1] % _FOLDS
    logits, rankers = np.zeros((len(right), right.shape[1] + 1)), []
    for fold in range(_FOLDS):
        unseen = folds == fold
        seen = evidence.take(~unseen), right[~unseen]
        rankers.append(prior.trained(*seen, anchored=True, seed=fold, **_TRAINING))
        logits[unseen] = rankers[-1].logits(evidence.take(unseen))
    mean = {name: np.mean([r.weights[name] for r in rankers], axis=0) for name in prior.weights}
    return Ranker(mean).calibrated(logits, prior.belonging(evidence), right)
