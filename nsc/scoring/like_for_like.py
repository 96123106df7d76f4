"""Comparing like with like: two clouds of one source and one size.

A conceptor's trace grows with the number of states, so clouds of unequal size would be ordered
by how often their terms occur.
"""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache

import numpy as np
from threadpoolctl import threadpool_limits

from nsc.clouds.cloud import SAMPLE_LIMIT
from nsc.clouds.cloud_set import CloudSet
from nsc.conceptor import Conceptor, Moments, from_moments
from nsc.scoring.arc_table import PairScores, Scorer, Scoring
from nsc.scoring.own_clouds import FrameCloudReader, resolve_correlation
from nsc.scoring.spectral import Comparison

# Beside frames, which tell direction far better and give smaller scores.
CORPUS_WEIGHT = 0.03
_CONCEPTOR_BYTES = 2**29
_BATCH_BYTES = 2**22
_WHOLE = 0


def like_for_like(
    clouds: CloudSet, scoring: Scoring, compare: Comparison, *, threads: bool = True
) -> Scorer:
    """Compare sampled clouds with each other and frame clouds with each other, and average."""
    counts = np.array([cloud.count if cloud else 0 for cloud in clouds.sampled])
    reader = FrameCloudReader(clouds.frames, clouds.layer) if clouds.frames else None
    weight = CORPUS_WEIGHT if reader and not scoring.frames_as_fallback else 1.0
    workers = min(8, os.cpu_count() or 1) if threads else 1

    def fit_sampled(index: int, size: int) -> Conceptor:
        cloud = clouds.sampled[index]
        assert cloud is not None
        moments = (
            cloud.moments if size in (_WHOLE, cloud.count) else Moments.of(cloud.states[:size])
        )
        correlation = resolve_correlation(scoring.correlation, clouds.source)
        return from_moments(moments, scoring.aperture, correlation)

    def fit_frames(index: int, _: int) -> Conceptor:
        assert reader is not None
        correlation = resolve_correlation(scoring.correlation, "frames")
        return from_moments(Moments.of(reader.states(index)), scoring.aperture, correlation)

    def score(parents: np.ndarray, children: np.ndarray) -> PairScores:
        low, high = np.minimum(parents, children), np.maximum(parents, children)
        keys, where = np.unique(low.astype(np.int64) * len(counts) + high, return_inverse=True)
        pairs = np.stack(np.divmod(keys, len(counts)), axis=1)
        total, sources = np.zeros((2, len(pairs))), np.zeros(len(pairs))
        sampled = (counts[pairs] > 0).all(axis=1)
        if sampled.any():
            sizes = common_sizes(counts[pairs[sampled]]) * scoring.balance
            shape = max(cloud.states.shape for cloud in clouds.sampled if cloud)
            found = _apply(compare, fit_sampled, pairs[sampled], sizes, shape, workers)
            total[:, sampled] += weight * found
            sources += weight * sampled
        framed = ~sampled | (not scoring.frames_as_fallback)
        if reader and framed.any():
            sizes, shape = np.full(framed.sum(), _WHOLE), reader.states(0).shape
            total[:, framed] += _apply(compare, fit_frames, pairs[framed], sizes, shape, workers)
            sources += framed
        return PairScores((total / sources)[(parents > children).astype(int), where])

    return score


def common_sizes(counts: np.ndarray) -> np.ndarray:
    """How many states each pair [m, 2] is compared on.

    Unequal sizes are cut to three significant bits (..., 40, 48, 56, 64), so that a term needs
    a few conceptors, not one for every other term.
    """
    smaller = np.minimum(counts.min(axis=1), SAMPLE_LIMIT)
    spare_bits = np.maximum(np.log2(smaller).astype(int) - 2, 0)
    return np.where(counts[:, 0] == counts[:, 1], counts[:, 0], smaller >> spare_bits << spare_bits)


def _apply(
    compare: Comparison,
    fit: Callable[[int, int], Conceptor],
    pairs: np.ndarray,
    sizes: np.ndarray,
    shape: tuple[int, ...],
    workers: int,
) -> np.ndarray:
    """[2, m]. Pairs are visited block by block, so that few conceptors are held at a time."""
    rank, width = min(shape), shape[1]
    block = max(4, _CONCEPTOR_BYTES // (2 * 8 * rank * width))
    conceptor = lru_cache(maxsize=2 * block)(fit)
    visit = np.lexsort((pairs[:, 1] // block, pairs[:, 0] // block, sizes))
    batch = max(1, _BATCH_BYTES // (8 * min(2 * rank, width) ** 2))
    values = np.empty((2, len(pairs)))

    def run(start: int) -> None:
        rows = visit[start : start + batch]
        firsts, seconds = (
            list(map(conceptor, pairs[rows, side].tolist(), sizes[rows].tolist()))
            for side in (0, 1)
        )
        values[:, rows] = compare(firsts, seconds)

    starts = range(0, len(pairs), batch)
    if len(starts) == 1:
        run(0)
    else:
        # Matrices this small gain nothing from BLAS's threads, but batches run well side by side.
        with threadpool_limits(1, user_api="blas"), ThreadPoolExecutor(workers) as pool:
            list(pool.map(run, starts))
    return values
