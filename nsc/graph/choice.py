"""What each candidate arc is worth to a hierarchy."""

import numpy as np
from scipy.special import expit, logit

from nsc.scoring.arc_table import LEAST_RELATEDNESS, ArcTable

_FULL_RELATEDNESS = 0.999
_DIRECTION_POWER = 0.2


def arc_gains(scores: ArcTable) -> np.ndarray:
    """[m]; above 0 for an arc worth drawing, and above 1 if worth drawing as a further parent.

    A heuristic that is not calibrated gives a direction, and relatedness picks among the broader
    terms. The size of the gap counts for little, or the broadest term would take every child.
    """
    if scores.gains is not None:
        return scores.gains
    forward = scores.order.astype(float)
    backward = forward[scores.find(scores.children, scores.parents)]
    gaps, shared = forward - backward, forward + backward
    gains = np.ones(len(gaps))
    # A symmetric heuristic knows no direction, and leaves it to the objective.
    if gaps.any():
        gains *= np.tanh(np.abs(gaps) / (2 * np.sqrt(np.mean(gaps**2)))) ** _DIRECTION_POWER
    if shared.std() > 1e-9 * np.abs(forward).max():
        gains *= expit((shared - shared.mean()) / shared.std())
    if scores.relatedness is not None:
        # In log-odds, since all the terms of one family have a factor near 1.
        odds = logit(scores.relatedness.clip(1 - _FULL_RELATEDNESS, _FULL_RELATEDNESS))
        gains *= (odds - logit(LEAST_RELATEDNESS)) / np.ptp(
            logit([LEAST_RELATEDNESS, _FULL_RELATEDNESS])
        )
    return np.where((gaps > 0) | ~gaps.any(), gains, -1.0)
