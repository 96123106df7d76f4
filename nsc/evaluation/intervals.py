"""Bootstrap intervals for a benchmark's metrics."""

from typing import NamedTuple

import numpy as np

from nsc.evaluation.outcomes import Outcome

DRAWS = 1000


class Estimate(NamedTuple):
    """A metric, and the ends of its 95% interval."""

    value: float
    low: float
    high: float


def estimate(outcome: Outcome, seed: int) -> dict[str, Estimate]:
    """A percentile bootstrap over the benchmark's units."""
    units = outcome.benchmark.units
    rng = np.random.default_rng(seed)
    draws = [
        outcome.metrics(np.bincount(rng.integers(units, size=units), minlength=units))
        for _ in range(DRAWS)
    ]
    return {
        name: Estimate(value, *np.percentile([d[name] for d in draws], [2.5, 97.5]).tolist())
        for name, value in outcome.metrics(np.ones(units)).items()
    }
