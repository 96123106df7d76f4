"""The pairs worth scoring, so that a long list costs far less than its square."""

from collections.abc import Iterator

import numpy as np

from nsc.clouds.cloud_set import CloudSet
from nsc.clouds.sources import meanings
from nsc.scoring.head_evidence import mean_slots, word_rows
from nsc.scoring.relatedness import affinity_factors, overlap_signatures

ALL_PAIRS_UP_TO = 300
CANDIDATES = 30
_BLOCK = 256


def shortlist(
    clouds: CloudSet, parents: np.ndarray | None = None, children: np.ndarray | None = None
) -> np.ndarray:
    """[2, m]: every parent with every child, or where those are many, each child's likeliest."""
    everyone = np.arange(len(clouds))
    parents, children = (everyone if rows is None else rows for rows in (parents, children))
    if len(parents) <= CANDIDATES or len(parents) * len(children) <= ALL_PAIRS_UP_TO**2:
        found = np.tile(parents, (len(children), 1))
    else:
        found = np.hstack([_best(*vectors, parents, children) for vectors in _rankings(clouds)])
    pairs = np.array([found.ravel(), np.repeat(children, found.shape[1])])
    return pairs[:, pairs[0] != pairs[1]]


def _rankings(clouds: CloudSet) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Vectors of the terms and of their candidates, whose dot products rank the candidates."""
    frames = clouds.frames
    if frames is None:
        signatures = overlap_signatures(clouds)
        yield signatures, signatures
        return
    yield affinity_factors(frames)
    # In a large family the nearest terms are all siblings, and would crowd the parent out.
    if frames.head and len(frames.slots_of("up")):
        yield mean_slots(frames, "up"), word_rows(frames.head).mean(axis=1)
    if meanings.NAME in clouds.extras:
        yield meanings.parent_factors(clouds.extras[meanings.NAME])


def _best(
    terms: np.ndarray, candidates: np.ndarray, parents: np.ndarray, children: np.ndarray
) -> np.ndarray:
    """[children, CANDIDATES]: each child's best parents, itself aside."""
    best, candidates = np.empty((len(children), CANDIDATES), dtype=np.int64), candidates[parents]
    for start in range(0, len(children), _BLOCK):
        some = children[start : start + _BLOCK]
        block = np.where(some[:, None] == parents, -np.inf, terms[some] @ candidates.T)
        best[start : start + _BLOCK] = np.argpartition(block, -CANDIDATES)[:, -CANDIDATES:]
    return parents[best]
