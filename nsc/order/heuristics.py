"""From a heuristic's name to its scorer."""

from nsc.clouds.cloud_set import CloudSet
from nsc.order import baselines, measures, spectral
from nsc.order.containment import Containment
from nsc.order.like_for_like import like_for_like
from nsc.order.options import Heuristic
from nsc.order.scores import Scorer, Scoring
from nsc.order.spectral import UserHeuristic

MEASURES = {
    "median": measures.median,
    "sign_ratio": measures.sign_ratio,
    "k_ba": measures.k_ba,
    "k_e": measures.k_e,
}
BASELINES = {
    "frequency": baselines.frequency,
    "cosine": baselines.cosine,
    "random": baselines.random,
}


def make_scorer(heuristic: Heuristic | UserHeuristic, clouds: CloudSet, scoring: Scoring) -> Scorer:
    """`heuristic` must not be `auto`, which the settings resolve."""
    if not isinstance(heuristic, Heuristic):
        return like_for_like(clouds, scoring, spectral.by_function(heuristic), threads=False)
    name = heuristic.name
    if name == "mean":
        return like_for_like(clouds, scoring, spectral.mean)
    if name in MEASURES:
        return like_for_like(clouds, scoring, spectral.by_spectrum(MEASURES[name], scoring))
    if name in BASELINES:
        return BASELINES[name](clouds, scoring)
    if name == "learned":
        from nsc.order.learned.scorer import Learned

        return Learned(clouds, heuristic.weights)
    return Containment(clouds, scoring, heuristic.evidence)
