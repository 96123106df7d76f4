"""k-means over every word occurrence: scikit-learn's, with restarts on a reduced sample.

Restarts on all the states would make the whole command about half as long again, for no better
clusters (`experiments/benchmarks/clustering.py`).
"""

import warnings
from dataclasses import dataclass

import numpy as np

SAMPLE = 20_000
"""Restarts compete on this many occurrences, and only the best runs on the whole text."""

AXES = 48
"""Restarts see this many principal axes. On BERT's states 96 took longer and ended no lower."""

ITERATIONS = 100
_RESTART_ITERATIONS = 25
_AXES_SAMPLE = 4096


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
    flat = _principal_parts(sample, rng)
    runs = [
        _k_means(flat, flat[choose_seeds(flat, words[rows], k, rng)], _RESTART_ITERATIONS, "lloyd")
        for _ in range(restarts)
    ]
    best = min(runs, key=lambda run: run.inertia).labels
    centres = np.stack([sample[best == label].mean(axis=0) for label in np.unique(best)])
    # Elkan's algorithm is faster only at the full width.
    clustering = _k_means(states, centres, ITERATIONS, "elkan")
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


def _principal_parts(states: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """[n, AXES]. Without the minor axes' noise, k-means is quicker and finds better centres."""
    centred = states - states.mean(axis=0)
    if states.shape[1] <= AXES:
        return centred
    # scikit-learn's randomised method stays quick on wide models, where an exact one would not.
    from sklearn.utils.extmath import randomized_svd

    some = centred[rng.permutation(len(states))[:_AXES_SAMPLE]]
    return centred @ randomized_svd(some, AXES, n_iter=4, random_state=0)[2].T


def _k_means(states: np.ndarray, centres: np.ndarray, rounds: int, algorithm: str) -> Clustering:
    from sklearn.cluster import KMeans
    from sklearn.exceptions import ConvergenceWarning

    # With a tolerance or `copy_x`, scikit-learn would make a second copy of the states.
    model = KMeans(
        len(centres), init=centres, max_iter=rounds, tol=0, copy_x=False, algorithm=algorithm
    )
    with warnings.catch_warnings():
        # Equal states can leave a cluster empty, and `_ranked` drops it.
        warnings.simplefilter("ignore", ConvergenceWarning)
        warnings.filterwarnings("ignore", message=".*single cluster")
        model.fit(states)
    return Clustering(model.labels_, float(model.inertia_))


def _ranked(labels: np.ndarray, words: np.ndarray) -> np.ndarray:
    count = int(labels.max()) + 1
    distinct = np.bincount(np.unique(words.astype(np.int64) * count + labels) % count)
    order = np.lexsort((-np.bincount(labels), -distinct))
    return np.argsort(order).astype(np.uint8)[labels]
