"""How often an arc survives when the clouds are resampled."""

from dataclasses import replace

import numpy as np

from nsc.clouds.cloud_set import CloudSet
from nsc.graph.solve import Solution, solve
from nsc.options.run import Options
from nsc.scoring.arc_table import ArcTable
from nsc.scoring.heuristics import scorer_of
from nsc.scoring.score import score_pairs, score_rows

# Below this many pairs, even an eigenvalue problem a pair is cheap enough to repeat.
_CHEAP_PAIRS = 600
_RIVALS = 2
_LONG_LIST, _LONG_LIST_RIVALS = 100_000, 6


def arc_confidence(clouds: CloudSet, solution: Solution, options: Options) -> np.ndarray:
    """For each arc, the share of resamples whose graph holds it too."""
    table, arcs = solution.table, solution.arcs
    costly = scorer_of(options).costly and len(table.parents) > _CHEAP_PAIRS
    contested = _contested(table, arcs, _RIVALS) if costly else None
    pool = np.arange(len(table.parents))
    # Rounds read statistics of the whole list, which a few of its pairs would distort.
    if table.list_weights.family and not table.list_weights.rounds and len(pool) > _LONG_LIST:
        pool = _contested(table, arcs, _LONG_LIST_RIVALS)
    candidate = None if table.candidate is None else table.candidate[pool]
    rng, kept = np.random.default_rng(options.seed), np.zeros(len(arcs))
    ends = solution.ends
    for draw, sample in enumerate(clouds.resamples(rng, options.resamples)):
        if contested is None:
            again = score_rows(sample, table.parents[pool], table.children[pool], options)
        else:
            again = _rescore_some(sample, table, contested, options)
        drawn = set(
            solve(
                replace(again, candidate=candidate), clouds.terms, replace(options, seed=draw)
            ).ends
        )
        kept += [arc in drawn for arc in ends]
    return kept / options.resamples


def _contested(table: ArcTable, arcs: np.ndarray, rivals: int) -> np.ndarray:
    """The drawn arcs and each child's best-scoring parents, in both directions."""
    ranked = np.lexsort((-table.values, table.children))
    children = table.children[ranked]
    best = ranked[np.arange(len(ranked)) - np.searchsorted(children, children) < rivals]
    chosen = np.union1d(best, arcs).astype(int)
    return np.union1d(chosen, table.reverse[chosen])


def _rescore_some(
    sample: CloudSet, table: ArcTable, some: np.ndarray, options: Options
) -> ArcTable:
    alone = replace(options, relatedness=False)
    values = score_pairs(sample, table.parents[some], table.children[some], alone)
    # Smaller clouds give scores on another scale than those of the pairs that are left alone.
    scale = np.linalg.norm(table.order[some]) / (np.linalg.norm(values) or 1.0)
    order = table.order.copy()
    order[some] = values * scale
    return replace(table, order=order)
