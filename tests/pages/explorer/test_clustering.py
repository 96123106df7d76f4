from collections import Counter

import numpy as np
import pytest
from sklearn.cluster import KMeans

from nsc.pages.explorer import clustering
from nsc.pages.explorer.clustering import choose_seeds, cluster


def blobs(seed, count=600, centres=6):
    rng = np.random.default_rng(seed)
    truth = rng.integers(centres, size=count)
    states = 20 * np.eye(centres)[truth] + rng.normal(size=(count, centres))
    return states.astype(np.float32), truth


@pytest.mark.parametrize("seed", range(5))
def test_no_two_seeds_are_the_same_word(seed):
    rng = np.random.default_rng(seed)
    words = rng.integers(12, size=300)
    # Plain k-means++ would keep picking the one word whose states are far apart.
    states = rng.normal(size=(300, 4)) * np.where(words == 0, 1000, 1)[:, None]
    assert len(set(words[choose_seeds(states, words, 10, rng)])) == 10


def test_seeds_are_drawn_by_squared_distance():
    states, rng = np.array([[0.0], [1.0], [3.0]]), np.random.default_rng(0)
    draws = [choose_seeds(states, np.arange(3), 2, rng) for _ in range(3000)]
    seconds = np.array([second for first, second in draws if first == 0])
    assert np.mean(seconds == 2) == pytest.approx(0.9, abs=0.03)


@pytest.mark.parametrize("sample", [20_000, 100])
def test_planted_clusters_are_found_and_every_state_is_nearest_its_own_mean(monkeypatch, sample):
    monkeypatch.setattr(clustering, "SAMPLE", sample)
    states, truth = blobs(0)
    found = cluster(states.copy(), np.arange(len(states)), k=6, restarts=4, seed=0)
    assert len(set(zip(found.labels, truth, strict=True))) == 6
    means = np.stack([states[found.labels == label].mean(axis=0) for label in range(6)])
    distances = ((states[:, None] - means) ** 2).sum(axis=2)
    assert (distances.argmin(axis=1) == found.labels).all()
    assert found.inertia == pytest.approx(distances.min(axis=1).sum(), rel=1e-4)


def test_wide_states_end_as_low_as_full_k_means_and_are_measured_at_their_full_width():
    rng = np.random.default_rng(0)
    states = rng.normal(size=(10, 128))[rng.integers(10, size=800)] + rng.normal(size=(800, 128))
    found = cluster(states.astype(np.float32), np.arange(800), k=10, restarts=8, seed=0)
    spread = sum(
        states[found.labels == c].var(axis=0).sum() * n for c, n in Counter(found.labels).items()
    )
    assert found.inertia == pytest.approx(spread, rel=1e-4)
    assert found.inertia <= 1.001 * KMeans(10, n_init=8, random_state=0).fit(states).inertia_


@pytest.mark.parametrize("count", [1, 3, 60])
def test_fewer_states_than_axes(count):
    states = np.random.default_rng(0).normal(size=(count, 128)).astype(np.float32)
    assert len(set(cluster(states, np.arange(count), k=5, restarts=2, seed=0).labels)) == min(
        count, 5
    )


def test_restarts_keep_the_lowest_sum_of_squares():
    states = np.random.default_rng(0).normal(size=(400, 5)).astype(np.float32)
    sums = [
        sum(
            cluster(states.copy(), np.arange(400), k=8, restarts=restarts, seed=seed).inertia
            for seed in range(3)
        )
        for restarts in (1, 2, 4, 8)
    ]
    assert sums == sorted(sums, reverse=True)
    assert sums[-1] < sums[0]


def test_clusters_are_numbered_by_distinct_words():
    states, truth = blobs(1)
    words = 100 * truth + np.arange(len(truth)) % (truth + 1)
    labels = cluster(states, words, k=6, restarts=4, seed=0).labels
    assert labels.tolist() == (5 - truth).tolist()


def test_too_few_words_or_equal_states_give_fewer_clusters_and_none_is_empty():
    states, truth = blobs(2)
    assert set(cluster(states, truth % 3, k=50, restarts=2, seed=0).labels) == {0, 1, 2}
    assert set(cluster(np.ones((9, 4)), np.arange(9), k=5, restarts=2, seed=0).labels) == {0}


def test_rare_words_still_seed_clusters_when_the_sample_misses_them(monkeypatch):
    monkeypatch.setattr(clustering, "SAMPLE", 5)
    words = np.r_[np.zeros(500, dtype=int), 1, 2, 3]
    assert len(set(cluster(np.eye(4)[words], words, k=4, restarts=1, seed=0).labels)) == 4
