"""Whether arcs are right as often as their probabilities say."""

import numpy as np

_BINS = 5


def calibration_metrics(
    stated: np.ndarray, right: np.ndarray, weights: np.ndarray | None = None
) -> dict[str, float]:
    """The mean gap over five bins of equal count, and the precision of the surest quarter."""
    order = np.argsort(stated, kind="stable")
    order = order if weights is None else np.repeat(order, weights[order].astype(int))
    if not len(order):
        return {"calibration_error": 0.0, "surest_precision": 0.0}
    gaps = [abs((stated - right)[some].sum()) for some in np.array_split(order, _BINS)]
    return {
        "calibration_error": float(sum(gaps) / len(order)),
        "surest_precision": float(right[order[3 * len(order) // 4 :]].mean()),
    }
