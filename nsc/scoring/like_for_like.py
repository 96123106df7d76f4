"""Comparing like with like: two clouds of one source and one size.

A conceptor's trace grows with the number of states, so clouds of unequal size would be ordered
by how often their terms occur.
"""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache

import numpy as np
from threadpoolctl import threadpool_limits

from nsc.clouds.cloud import SAMPLE_LIMIT, Cloud
from nsc.clouds.cloud_set import CloudSet
from nsc.conceptor import Conceptor
from nsc.options.run import Options
from nsc.scoring.arc_table import ArcTable
from nsc.scoring.relatedness import by_frames

# Beside frames, which tell direction far better and give smaller scores. Chosen by hand.
CORPUS_WEIGHT = 0.03
_CONCEPTOR_BYTES = 2**29
_BATCH_BYTES = 2**22
_WHOLE = 0


Comparison = Callable[[Sequence[Conceptor], Sequence[Conceptor]], np.ndarray]
"""[2, m]: the score of each first over its second, then of each second over its first."""


def like_for_like(
    clouds: CloudSet, table: ArcTable, options: Options, compare: Comparison, threads: bool = True
) -> np.ndarray:
    """[m]: sampled clouds compared with each other and frame clouds with each other, averaged."""
    counts = np.array([cloud.count if cloud else 0 for cloud in clouds.sampled])
    workers = min(8, os.cpu_count() or 1) if threads else 1

    def fit(cloud: Cloud | None, size: int) -> Conceptor:
        assert cloud is not None
        sample = cloud if size == _WHOLE else cloud.first(size)
        return sample.conceptor(aperture=options.aperture, correlation=options.correlation)

    low, high = np.sort([table.parents, table.children], axis=0)
    keys, where = np.unique(low.astype(np.int64) * len(counts) + high, return_inverse=True)
    pairs = np.stack(np.divmod(keys, len(counts)), axis=1)
    framed = by_frames(clouds, pairs[:, 0], pairs[:, 1], options)
    sampled = (counts[pairs] > 0).all(axis=1)
    weights, total = sampled * np.where(framed, CORPUS_WEIGHT, 1.0), np.zeros((2, len(pairs)))
    if sampled.any():
        sizes = common_sizes(counts[pairs[sampled]]) * options.contexts.balance
        shape = max(cloud.states.shape for cloud in clouds.sampled if cloud)
        total[:, sampled] += weights[sampled] * _apply(
            compare,
            lambda row, n: fit(clouds.sampled[row], n),
            pairs[sampled],
            sizes,
            shape,
            workers,
        )
    if framed.any():
        states = clouds.framed.states
        sizes, shape = np.full(framed.sum(), _WHOLE), states(0).shape
        total[:, framed] += _apply(
            compare, lambda row, n: fit(Cloud(states(row)), n), pairs[framed], sizes, shape, workers
        )
    return (total / (weights + framed))[(table.parents > table.children).astype(int), where]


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
