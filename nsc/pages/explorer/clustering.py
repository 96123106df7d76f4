"""k-means over every word occurrence."""

import warnings
from dataclasses import dataclass

import numpy as np

SAMPLE = 20_000
"""Restarts compete on this many occurrences, so that only the winner pays for the whole text."""

ITERATIONS = 100


@dataclass(frozen=True)
class Clustering:
    """Clusters are numbered from 0 by their count of distinct words, most first."""

    labels: np.ndarray  # [n]
    inertia: float  # the sum of squared distances to the centres


def cluster(
    states: np.ndarray, words: np.ndarray, *, k: int, restarts: int, seed: int
) -> Clustering:
    """Cluster states [n, d] of words [n] into at most k clusters; none is empty."""
    rng = np.random.default_rng(seed)
    rows = _sample(words, k, rng)
    sample = states[rows]
    runs = [
        _k_means(sample, sample[choose_seeds(sample, words[rows], k, rng)]) for _ in range(restarts)
    ]
    best = min(runs, key=lambda run: run[0].inertia)
    clustering, _ = best if len(rows) == len(states) else _k_means(states, best[1])
    return Clustering(_ranked(clustering.labels, words), clustering.inertia)


def choose_seeds(
    states: np.ndarray, words: np.ndarray, k: int, rng: np.random.Generator
) -> list[int]:
    """k-means++ in which no two seeds are the same word. Fewer than k when the words run out."""
    # Centring keeps the expanded squared distance accurate in single precision.
    states = states - states.mean(axis=0)
    squares = np.einsum("nd,nd->n", states, states)
    weights = np.full(len(states), np.inf)
    seeds = [int(rng.integers(len(states)))]
    while len(seeds) < k:
        last = seeds[-1]
        distances = squares + squares[last] - 2 * (states @ states[last])
        weights = np.minimum(weights, distances.clip(min=0))
        weights[words == words[last]] = 0
        if not weights.any():
            break
        seeds.append(int(rng.choice(len(states), p=weights / weights.sum())))
    return seeds


def _sample(words: np.ndarray, k: int, rng: np.random.Generator) -> np.ndarray:
    """Random positions, among them k distinct words if the text has that many."""
    shuffled = rng.permutation(len(words))
    firsts = np.sort(np.unique(words[shuffled], return_index=True)[1])
    return np.union1d(shuffled[:SAMPLE], shuffled[firsts[:k]])


def _k_means(states: np.ndarray, centres: np.ndarray) -> tuple[Clustering, np.ndarray]:
    from sklearn.cluster import KMeans
    from sklearn.exceptions import ConvergenceWarning

    # With a tolerance or `copy_x`, scikit-learn would make a second copy of the states.
    model = KMeans(
        len(centres), init=centres, max_iter=ITERATIONS, tol=0, copy_x=False, algorithm="elkan"
    )
    with warnings.catch_warnings():
        # Equal states can leave a cluster empty, and `_ranked` drops it.
        warnings.simplefilter("ignore", ConvergenceWarning)
        warnings.filterwarnings("ignore", message=".*single cluster")
        model.fit(states)
    return Clustering(model.labels_, float(model.inertia_)), model.cluster_centers_


def _ranked(labels: np.ndarray, words: np.ndarray) -> np.ndarray:
    count = int(labels.max()) + 1
    distinct = np.bincount(np.unique(words.astype(np.int64) * count + labels) % count)
    order = np.lexsort((-np.bincount(labels), -distinct))
    return np.argsort(order).astype(np.uint8)[labels]
