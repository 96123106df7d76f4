"""The pairs worth scoring, so that a long list costs far less than its square."""

from collections.abc import Iterator

import numpy as np

from nsc.clouds.cloud_set import CloudSet
from nsc.scoring.head_evidence import mean_slots, word_rows
from nsc.scoring.overlap import overlap_signatures
from nsc.scoring.relatedness import affinity_factors

ALL_PAIRS_UP_TO = 300
CANDIDATES = 30
_BLOCK = 256


def shortlist(clouds: CloudSet) -> tuple[np.ndarray, np.ndarray]:
    """(parents, children): each pair in both directions, and every pair of a short list."""
    size = len(clouds.terms)
    if size <= ALL_PAIRS_UP_TO:
        parents, children = np.nonzero(~np.eye(size, dtype=bool))
        return parents, children
    found = np.hstack([_best(terms, candidates) for terms, candidates in _rankings(clouds)])
    terms = np.arange(size)[:, None]
    parents, children = np.divmod(np.union1d(found * size + terms, terms * size + found), size)
    return parents, children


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


def _best(terms: np.ndarray, candidates: np.ndarray) -> np.ndarray:
    """[n, CANDIDATES]: each term's best candidates, itself aside."""
    best = np.empty((len(terms), CANDIDATES), dtype=np.int64)
    for start in range(0, len(terms), _BLOCK):
        block = terms[start : start + _BLOCK] @ candidates.T
        np.fill_diagonal(block[:, start:], -np.inf)
        best[start : start + _BLOCK] = np.argpartition(block, -CANDIDATES)[:, -CANDIDATES:]
    return best
