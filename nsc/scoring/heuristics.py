"""From a heuristic's name to its scorer."""

from nsc.clouds.cloud_set import CloudSet
from nsc.options.heuristic import Heuristic
from nsc.scoring import baselines, measures, spectral
from nsc.scoring.arc_table import Scorer, Scoring
from nsc.scoring.containment import Containment
from nsc.scoring.like_for_like import like_for_like
from nsc.scoring.spectral import UserHeuristic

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
        from nsc.scoring.learned.scorer import Learned

        return Learned(clouds, heuristic.weights)
    return Containment(clouds, scoring, heuristic.evidence)
