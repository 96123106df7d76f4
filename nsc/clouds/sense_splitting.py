"""Splitting a cloud into senses, by spectral clustering.

Each state is joined to its nearest neighbours, and a sense is a part of that graph which few
edges leave. K-means would sooner halve a common sense than find a rare one.
"""

from collections.abc import Sequence

import numpy as np

from nsc.clouds.cloud import Cloud
from nsc.clouds.vectors import unit

NEIGHBOURS = 5
MOST_SENSES = 6
GRAPH_SIZE = 256
"""States in the graph. Any further ones follow their neighbours in it."""

# An eigenvalue of the Laplacian, times the number of states, is about how many edges a cut takes.
_WIDEST_CUT = 4.0
_RESTARTS, _ROUNDS = 8, 10


def split_senses(
    states: np.ndarray, k: int | None = None, seed: int = 0, forms: Sequence[str] = ()
) -> np.ndarray:
    """[N]: each state's sense, with 0 the commonest. With no `k`, there may be only one.

    `forms` says how the word is written in each context, so that "plants" is no sense of "plant".
    """
    points = unit(_level_forms(np.asarray(states, np.float64), forms))
    core = points[: max(GRAPH_SIZE, k or 0)]
    if k == 1 or len(core) < (2 if k else 3 * NEIGHBOURS):
        return np.zeros(len(points), int)
    values, vectors = _laplacian_spectrum(core)
    k = k or min(int(np.sum(values * len(core) < _WIDEST_CUT)), MOST_SENSES)
    labels = _k_means(unit(vectors[:, :k]), min(k, len(core)), np.random.default_rng(seed))
    nearest = np.argsort(-points[len(core) :] @ core.T, axis=1)[:, :NEIGHBOURS]
    labels = np.append(labels, np.eye(k)[labels[nearest]].sum(axis=1).argmax(axis=1))
    return np.argsort(np.argsort(-np.bincount(labels), kind="stable"))[labels]


def sense_members(cloud: Cloud, k: int | None = None, seed: int = 0) -> list[np.ndarray]:
    """The rows of each of a cloud's senses, the most typical first."""
    places = zip(cloud.contexts, cloud.spans, strict=False)
    labels = split_senses(cloud.states, k, seed, [text[a:b].lower() for text, (a, b) in places])
    return [nearest_centre(cloud.states, np.flatnonzero(labels == s)) for s in np.unique(labels)]


def nearest_centre(states: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Some of a cloud's rows, the most typical of them first."""
    offsets = states[rows] - states[rows].mean(axis=0)
    return rows[np.argsort(np.linalg.norm(offsets, axis=1), kind="stable")]


def project(states: np.ndarray) -> np.ndarray:
    """[N, 2]: the states on their first two principal axes."""
    centred = states - states.mean(axis=0)
    values, vectors = np.linalg.eigh(centred @ centred.T)
    plane = np.zeros((len(states), 2))
    plane[:, : len(states)] = (vectors * np.sqrt(values.clip(0)))[:, ::-1][:, :2]
    return plane


def _level_forms(states: np.ndarray, forms: Sequence[str]) -> np.ndarray:
    """Shift each form's states onto those of the commonest form.

    The shift is measured between near neighbours, which share a sense. One between the forms'
    means would also remove the sense that only one form has.
    """
    names, which, counts = np.unique(list(forms), return_inverse=True, return_counts=True)
    levelled = states.copy()
    for form in range(len(names)):
        if form != counts.argmax():
            own, main = states[which == form], states[which == counts.argmax()]
            nearest = np.argsort(-unit(own) @ unit(main).T, axis=1)[:, :NEIGHBOURS]
            levelled[which == form] += main[nearest].mean(axis=(0, 1)) - own.mean(axis=0)
    return levelled


def _laplacian_spectrum(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rising eigenvalues, and the eigenvectors, of the graph's normalised Laplacian."""
    cosines = points @ points.T
    np.fill_diagonal(cosines, -np.inf)
    count = min(NEIGHBOURS, max(len(points) // 3, 1))
    edges = np.zeros_like(cosines)
    np.put_along_axis(edges, np.argsort(-cosines, axis=1, kind="stable")[:, :count], 1, axis=1)
    edges += edges.T
    scale = edges.sum(axis=1) ** -0.5
    return np.linalg.eigh(np.eye(len(points)) - edges * scale * scale[:, None])


def _k_means(points: np.ndarray, k: int, rng: np.random.Generator) -> np.ndarray:
    """In NumPy, since every report calls this and scikit-learn takes a second to import."""
    trials = []
    for first in rng.integers(len(points), size=_RESTARTS):
        chosen = [first]
        while len(chosen) < k:
            chosen.append((points @ points[chosen].T).max(axis=1).argmin())
        centres = points[chosen]
        for _ in range(_ROUNDS):
            costs = (centres**2).sum(axis=1) - 2 * points @ centres.T
            members = np.eye(k)[costs.argmin(axis=1)]
            centres = members.T @ points / np.maximum(members.sum(axis=0), 1)[:, None]
        trials.append((costs.min(axis=1).sum(), costs.argmin(axis=1)))
    return min(trials, key=lambda trial: trial[0])[1]
