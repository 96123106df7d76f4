"""Containment: whether the child's broader terms lie where the parent does, and not the reverse."""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy.special import expit

from nsc.clouds.cloud_set import CloudSet
from nsc.order.chances import gains_of, with_family
from nsc.order.conceptor_evidence import ConceptorEvidence
from nsc.order.containment_weights import ODDS, WEIGHTS
from nsc.order.head_evidence import HeadEvidence
from nsc.order.readings import Readings
from nsc.order.scores import PairScores, Scores, Scoring

Source = Callable[[np.ndarray, np.ndarray], dict[str, np.ndarray]]


class Containment:
    """The logistic function of a weighted sum of readings. Its parts are those of that sum."""

    def __init__(self, clouds: CloudSet, scoring: Scoring, evidence: str = "combined") -> None:
        assert clouds.frames
        self._evidence = evidence if clouds.frames.head else "conceptor"
        self._sources = sources(clouds, scoring, self._evidence)

    def __call__(self, parents: np.ndarray, children: np.ndarray) -> PairScores:
        weights, parts = WEIGHTS[self._evidence], {}
        for part, source in self._sources.items():
            found = source(parents, children)
            weighted = (weights[name] * found[name] for name in found if name in weights)
            parts[part] = sum(weighted, np.zeros(len(parents)))
        return PairScores(expit(sum(parts.values()) + weights["bias"]), parts)

    def gains(self, scores: Scores) -> np.ndarray:
        slope, level = ODDS[self._evidence]
        odds = slope * sum(scores.parts.values()) + level
        return gains_of(with_family(odds, scores), scores.children, scores.size)


def sources(clouds: CloudSet, scoring: Scoring, evidence: str) -> dict[str, Source]:
    """The readings that a choice of evidence draws on, by the part that they make up."""
    assert clouds.frames and clouds.layer is not None
    found: dict[str, Source] = {}
    if evidence != "head":
        conceptors = partial(ConceptorEvidence, layer=clouds.layer, aperture=scoring.aperture)
        found["conceptor"] = Readings(clouds.frames, conceptors)
    if evidence != "conceptor":
        found["head"] = Readings(clouds.frames, HeadEvidence)
    return found
