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
from nsc.scoring.relatedness import by_frames, lacks_sample

# Beside frames, which with breadth tell direction far better and give smaller scores.
# Chosen by hand.
CORPUS_WEIGHT = 0.03
_CONCEPTOR_BYTES = 2**29
_BATCH_BYTES = 2**22
_WHOLE = 0


Comparison = Callable[[Sequence[Conceptor], Sequence[Conceptor], bool], np.ndarray]
"""[2, m]: the score of each first over its second, then of each second over its first.

The flag says whether the conceptors are of member clouds.
"""


def like_for_like(
    clouds: CloudSet, table: ArcTable, options: Options, compare: Comparison, threads: bool = True
) -> dict[str, np.ndarray]:
    """[m] for each source that was read: its part of the pairs' values, which are their sum.

    Sampled clouds are compared with each other, and so are member or frame clouds.
    """
    counts = np.array([cloud.count if cloud else 0 for cloud in clouds.sampled])
    workers = min(8, os.cpu_count() or 1) if threads else 1

    def fit(cloud: Cloud | None, size: int) -> Conceptor:
        assert cloud is not None
        sample = cloud if size == _WHOLE else cloud.first(size)
        return sample.conceptor(aperture=options.aperture, correlation=options.correlation)

    low, high = np.sort([table.parents, table.children], axis=0)
    keys, where = np.unique(low.astype(np.int64) * len(counts) + high, return_inverse=True)
    pairs = np.stack(np.divmod(keys, len(counts)), axis=1)
    sampled = ~lacks_sample(clouds, *pairs.T)
    framed = (
        by_frames(clouds, pairs[:, 0], pairs[:, 1], options) if mixes_sources(options) else ~sampled
    )
    weights, parts = sampled * np.where(framed, CORPUS_WEIGHT, 1.0), {}
    if sampled.any():
        sizes = common_sizes(counts[pairs[sampled]]) * options.contexts.balance
        shape = max(cloud.states.shape for cloud in clouds.sampled if cloud)
        part = parts[sampled_source(options)] = np.zeros((2, len(pairs)))
        part[:, sampled] = weights[sampled] * _apply(
            lambda firsts, seconds: compare(firsts, seconds, False),
            lambda row, n: fit(clouds.sampled[row], n),
            pairs[sampled],
            sizes,
            shape,
            workers,
        )
    if framed.any():
        members = clouds.members

        def cloud(row: int) -> Cloud:
            return clouds.unsampled(row) if members else Cloud(clouds.framed.states(row))

        rank, width = cloud(0).states.shape
        part = parts["members" if members else "frames"] = np.zeros((2, len(pairs)))
        part[:, framed] = _apply(
            lambda firsts, seconds: compare(firsts, seconds, bool(members)),
            lambda row, n: fit(cloud(row), n),
            pairs[framed],
            np.full(framed.sum(), _WHOLE),
            (max(map(len, members.rows)) if members else rank, width),
            workers,
        )
    side = (table.parents > table.children).astype(int)
    return {name: (part / (weights + framed))[side, where] for name, part in parts.items()}


def mixes_sources(options: Options) -> bool:
    """Whether a pair with sampled clouds is read from its frames too."""
    return options.has_frames and (options.breadth or options.contexts.name == "both")


def sampled_source(options: Options) -> str:
    """Where sampled clouds come from: `corpus`, `masked`, `states`, `image` or `audio`."""
    return options.source.replace("both", "corpus")


def common_sizes(counts: np.ndarray) -> np.ndarray:
    """How many states each pair [m, 2] is compared on.

    Unequal sizes are cut to three significant bits (..., 40, 48, 56, 64), so that a term needs
    a few conceptors, not one for every other term.
    """
    smaller = np.minimum(counts.min(axis=1), SAMPLE_LIMIT)
    spare_bits = np.maximum(np.log2(smaller).astype(int) - 2, 0)
    return np.where(counts[:, 0] == counts[:, 1], counts[:, 0], smaller >> spare_bits << spare_bits)


def _apply(
    compare: Callable[[Sequence[Conceptor], Sequence[Conceptor]], np.ndarray],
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
