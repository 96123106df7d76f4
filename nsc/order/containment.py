"""Containment: whether the child's broader terms lie where the parent does."""

import numpy as np

from nsc.clouds.cloud_set import CloudSet
from nsc.clouds.conceptor import Conceptor
from nsc.order.pairwise import by_first, dots, unit
from nsc.order.scores import PairScores, Scorer, Scoring


def containment(clouds: CloudSet, scoring: Scoring, evidence: str = "combined") -> Scorer:
    frames, layer = clouds.frames, clouds.layer
    assert frames and frames.reference and layer is not None
    up = frames.slots_of("up")
    weights = frames.weights[frames.slot_frames[up]] / len(up)
    own = unit(frames.own[layer] - frames.reference.own[layer].mean(axis=0))
    ups = unit(frames.slots[layer] - frames.reference.slots[layer].mean(axis=0))[:, up]
    head = frames.head if evidence != "conceptor" else None

    def score(parents: np.ndarray, children: np.ndarray) -> PairScores:
        parts = {}
        if evidence != "head":
            parts["conceptor"] = np.empty(len(parents))
            for parent, where in by_first(parents):
                conceptor = Conceptor.fit(own[parent], aperture=8 * scoring.aperture)
                inside = (ups[children[where]] @ conceptor.basis) ** 2 @ conceptor.values
                parts["conceptor"][where] = 10 * inside @ weights
        if head:
            rows = np.array([pieces.rows.mean(axis=0) for pieces in head.pieces])
            biases = np.array([pieces.biases.mean() for pieces in head.pieces])
            logits = dots(rows, weights @ head.states[:, up], parents, children) + biases[parents]
            parts["head"] = logits - (head.log_normaliser[:, up] @ weights)[children] + 11
        return PairScores(np.sum(list(parts.values()), axis=0), parts)

    return score
