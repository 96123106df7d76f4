"""The learned heuristic."""

from dataclasses import replace

import numpy as np
from scipy.special import expit

from nsc.clouds.cloud_set import CloudSet
from nsc.options.run import Options
from nsc.scoring.arc_table import ArcTable, ListWeights
from nsc.scoring.learned.features import Features
from nsc.scoring.learned.fitted import load_fitted
from nsc.scoring.learned.network import ensemble

_PAIRS_AT_ONCE = 50_000
_READINGS = ("ancestor", "sibling", "up_down", "own_own", "up_up", "ends_in_word", "ends_in")


def score(clouds: CloudSet, pairs: ArcTable, options: Options) -> ArcTable:
    """The first round scores each pair alone. The later ones go to the choice."""
    assert clouds.frames
    fitted = load_fitted(options.heuristic.weights)
    fitted.check_states(clouds.frames)
    features, blocks = Features(clouds.frames, fitted.basis), []
    for start in range(0, len(pairs.parents), _PAIRS_AT_ONCE):
        some = slice(start, start + _PAIRS_AT_ONCE)
        inputs = features.inputs(pairs.parents[some], pairs.children[some])
        blocks.append(np.hstack([ensemble(fitted.rounds[0], inputs), features.clues(inputs)]))
    odds, *readings = np.vstack(blocks).T
    return replace(
        pairs,
        order=expit((odds + readings[0]) / 2, dtype=float),
        log_odds=odds,
        odds_parts={"network": odds},
        readings=dict(zip(_READINGS, readings, strict=True)),
        list_weights=ListWeights(rounds=fitted.rounds[1:]),
    )
