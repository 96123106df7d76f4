"""All pairs of 300 terms under `median`, beside a dense eigenvalue problem for each pair."""

import time

import numpy as np

from nsc import Conceptor
from nsc.clouds.gather import gather
from nsc.options.run import Options
from nsc.scoring.score import score_pairs

TERMS, WIDTH, DENSE_PAIRS = 300, 768, 40


def measure() -> dict[str, float]:
    """The cost depends on a cloud's size alone, so the states are random."""
    rng = np.random.default_rng(0)
    parents, children = np.nonzero(1 - np.eye(TERMS))
    figures: dict[str, float] = {}
    for size in (20, 64):
        states = {str(term): rng.normal(size=(size, WIDTH)) for term in range(TERMS)}
        options = Options(states=states, heuristic="median", relatedness=False)
        clouds = gather(list(states), options)
        start = time.perf_counter()
        score_pairs(clouds, parents, children, options)
        ours = time.perf_counter() - start
        # The dense loop may also solve each unordered pair just once.
        dense = _dense_seconds_a_pair(list(states.values())) * len(parents) / 2
        figures |= {
            f"states_{size}_seconds": ours,
            f"states_{size}_dense_seconds": dense,
            f"states_{size}_speedup": dense / ours,
        }
    return figures


def _dense_seconds_a_pair(clouds: list[np.ndarray]) -> float:
    first, *others = (Conceptor.fit(cloud).matrix for cloud in clouds[: DENSE_PAIRS + 1])
    start = time.perf_counter()
    for other in others:
        np.median(np.linalg.eigvalsh(first - other))
    return (time.perf_counter() - start) / DENSE_PAIRS
