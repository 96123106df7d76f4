"""Containment: whether the child's broader terms lie where the parent does, and not the reverse."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np
from scipy.special import expit, logit

from nsc.clouds.cloud_set import CloudSet
from nsc.scoring.arc_table import ArcTable, PairScores, Scoring
from nsc.scoring.chances import family_evidence, gains_of
from nsc.scoring.conceptor_evidence import ConceptorEvidence
from nsc.scoring.containment_weights import WEIGHTS
from nsc.scoring.corpus_evidence import CorpusEvidence
from nsc.scoring.head_evidence import HeadEvidence
from nsc.scoring.readings import Readings

Source = Callable[[np.ndarray, np.ndarray], dict[str, np.ndarray]]

# What stands in for the relatedness factor when it is switched off: a typical true arc's.
_USUAL_RELATEDNESS = 0.9
# The score is one half this far above even odds. Scores near 1 would leave the ranking of the
# best pairs to the relatedness factor.
_SCORE_MIDPOINT = 4.0


class Containment:
    """Two weighted sums of readings: whether the parent contains the child, and how closely.

    The score is the logistic function of the first, and its parts are those of that sum.
    """

    def __init__(self, clouds: CloudSet, scoring: Scoring, evidence: str = "combined") -> None:
        assert clouds.frames
        evidence = evidence if clouds.frames.head else "conceptor"
        self._sources, self._weights = sources(clouds, scoring, evidence), WEIGHTS[evidence]

    def __call__(self, parents: np.ndarray, children: np.ndarray) -> PairScores:
        weights, parts, zeros = self._weights, {}, np.zeros(len(parents))
        closeness = zeros
        for part, source in self._sources.items():
            readings = source(parents, children)
            parts[part] = zeros + weighted(readings, weights["contains"])
            closeness = closeness + weighted(readings, weights["closeness"])
        contains = sum(parts.values(), zeros + weights["contains"]["level"])
        clues = np.column_stack([contains, closeness])
        return PairScores(expit(contains - _SCORE_MIDPOINT), parts, clues)

    def gains(self, scores: ArcTable, clues: np.ndarray) -> np.ndarray:
        related = scores.relatedness
        related = np.full(len(clues), _USUAL_RELATEDNESS) if related is None else related
        contains, closeness = clues.T
        logs = relatedness_logs(related)
        odds = parent_odds(contains, expit(contains), closeness, logs, self._weights["parent"])
        family = {"odds": odds, "level": 1} | family_evidence(odds, scores)
        return gains_of(weighted(family, self._weights["family"]), scores)


def parent_odds(
    contains: Any, chance: Any, closeness: Any, logs: Any, weights: Mapping[str, Any]
) -> Any:
    """The log-odds of being the parent, not just an ancestor. Fitting passes tensors through it.

    Once the one term surely contains the other, more of that says nothing, and the most related
    of those terms is the parent.
    """
    related, odds = logs
    evidence = {
        "level": 1,
        "contains": contains,
        "related": related,
        "chance": chance,
        "nearest": chance * odds,
    }
    return weighted(evidence, weights) + chance * closeness


def relatedness_logs(related: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Its log tells the unrelated apart, and its log-odds the closely related."""
    related = related.clip(0.001, 0.9999)
    return np.log(related), logit(related)


def weighted(values: Mapping[str, Any], weights: Mapping[str, Any]) -> Any:
    return sum(weight * values[name] for name, weight in weights.items() if name in values)


def sources(clouds: CloudSet, scoring: Scoring, evidence: str) -> dict[str, Source]:
    """The readings that a choice of evidence draws on, by the part that they make up."""
    assert clouds.frames and clouds.layer is not None
    found: dict[str, Source] = {}
    if evidence != "head":
        conceptors = partial(ConceptorEvidence, layer=clouds.layer, aperture=scoring.aperture)
        found["conceptor"] = Readings(clouds.frames, conceptors)
    if evidence != "head" and any(clouds.sampled) and not scoring.lifted:
        found["corpus"] = CorpusEvidence(clouds, scoring.aperture)
    if evidence != "conceptor":
        found["head"] = Readings(clouds.frames, HeadEvidence)
    return found
