"""What each candidate arc is worth to a hierarchy."""

import numpy as np

from nsc.order.scores import Scores


def arc_gains(scores: Scores) -> np.ndarray:
    """[m]; above 0 for an arc worth drawing, and above 1 if worth drawing as a further parent."""
    if scores.gains is not None:
        return scores.gains
    values = scores.values
    forward = values > values[scores.find(scores.children, scores.parents)]
    spread = np.ptp(values) or 1.0
    return np.where(forward, (values - values.mean()) / spread, -1.0)
