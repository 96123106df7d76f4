"""What each candidate arc is worth to a hierarchy."""

import numpy as np
from scipy.special import expit

from nsc.order.scores import Scores

LEAST_RELATEDNESS = 0.35
# A gap of this share of the list's typical gap counts as a clear direction.
_CLEAR_GAP = 1.0


def arc_gains(scores: Scores) -> np.ndarray:
    """[m]; above 0 for an arc worth drawing, and above 1 if worth drawing as a further parent.

    A heuristic that is not calibrated gives a direction, and relatedness picks among the broader
    terms. The direction saturates, or the broadest term would take every child from its parent.
    """
    if scores.gains is not None:
        return scores.gains
    forward = scores.order.astype(float)
    backward = forward[scores.find(scores.children, scores.parents)]
    related = np.ones(len(forward)) if scores.relatedness is None else scores.relatedness
    gaps, shared = forward - backward, forward + backward
    # A symmetric heuristic knows no direction, and leaves it to the objective.
    direction = np.tanh(gaps / (_CLEAR_GAP * _typical(gaps))) if gaps.any() else np.ones(len(gaps))
    closeness = expit((shared - shared.mean()) / _typical(shared - shared.mean()))
    gains = 2 * closeness * direction * (related - LEAST_RELATEDNESS) / (1 - LEAST_RELATEDNESS)
    return np.where(direction > 0, gains.clip(max=1), -1.0)


def _typical(values: np.ndarray) -> float:
    return float(np.sqrt(np.mean(values**2))) or 1.0
