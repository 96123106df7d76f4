"""How often an arc survives when the clouds are resampled."""

from dataclasses import replace

import numpy as np

from nsc.clouds.cloud_set import CloudSet
from nsc.graph.solve import solve
from nsc.options.heuristic import SPECTRAL
from nsc.options.run import Options
from nsc.scoring.arc_table import ArcTable
from nsc.scoring.score import rescore, score_pairs

# Below this many pairs, even an eigenvalue problem a pair is cheap enough to repeat.
_CHEAP_PAIRS = 600
_RIVALS = 2
_LONG_LIST, _LONG_LIST_RIVALS = 100_000, 6


def arc_confidence(
    clouds: CloudSet, scores: ArcTable, arcs: np.ndarray, options: Options
) -> np.ndarray:
    """For each arc, the share of resamples whose graph holds it too."""
    costly = scores.heuristic in (*SPECTRAL, "custom") and len(scores.parents) > _CHEAP_PAIRS
    contested = _contested(scores, arcs, _RIVALS) if costly else None
    pool = np.arange(len(scores.parents))
    # `learned` reads statistics of the whole list, which a few of its pairs would distort.
    if scores.heuristic == "containment" and len(pool) > _LONG_LIST:
        pool = _contested(scores, arcs, _LONG_LIST_RIVALS)
    rng = np.random.default_rng(options.seed)
    kept = np.zeros(len(arcs))
    for draw in range(options.resamples):
        sample = clouds.resample(rng)
        if contested is None:
            again = rescore(sample, scores.parents[pool], scores.children[pool], options)
        else:
            again = _rescore_some(sample, scores, contested, options)
        kept += np.isin(arcs, pool[solve(again, sample.terms, replace(options, seed=draw)).arcs])
    return kept / options.resamples


def _contested(scores: ArcTable, arcs: np.ndarray, rivals: int) -> np.ndarray:
    """The drawn arcs and each child's best-scoring parents, in both directions."""
    ranked = np.lexsort((-scores.values, scores.children))
    children = scores.children[ranked]
    best = ranked[np.arange(len(ranked)) - np.searchsorted(children, children) < rivals]
    chosen = np.union1d(best, arcs).astype(int)
    return np.union1d(chosen, scores.find(scores.children[chosen], scores.parents[chosen]))


def _rescore_some(
    sample: CloudSet, scores: ArcTable, some: np.ndarray, options: Options
) -> ArcTable:
    alone = replace(options, relatedness=False)
    values = score_pairs(sample, scores.parents[some], scores.children[some], alone)
    # Smaller clouds give scores on another scale than those of the pairs that are left alone.
    scale = np.linalg.norm(scores.order[some]) / (np.linalg.norm(values) or 1.0)
    order = scores.order.copy()
    order[some] = values * scale
    return replace(scores, order=order)
