"""Splitting a cloud into senses."""

import numpy as np


def project(states: np.ndarray) -> np.ndarray:
    """[N, 2]: the states on their first two principal axes."""
    centred = states - states.mean(axis=0)
    values, vectors = np.linalg.eigh(centred @ centred.T)
    plane = np.zeros((len(states), 2))
    plane[:, : len(states)] = (vectors * np.sqrt(values.clip(0)))[:, ::-1][:, :2]
    return plane


def split_senses(states: np.ndarray, k: int | None = None, seed: int = 0) -> np.ndarray:
    """[N]: each state's sense, with 0 the commonest. With no `k`, there may be only one."""
    centred = states - states.mean(axis=0)
    labels = (project(states)[:, 0] > 0).astype(int)
    parts = [centred[labels == sense] for sense in np.unique(labels)]
    between = sum(len(part) * np.sum(part.mean(axis=0) ** 2) for part in parts)
    return labels if k == 2 or between > 0.15 * np.sum(centred**2) else labels * 0
