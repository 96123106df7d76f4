"""How often an arc survives when the clouds are resampled."""

from collections.abc import Iterator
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
_NEW_TERM_RIVALS = 30


def arc_confidence(clouds: CloudSet, solution: Solution, options: Options) -> np.ndarray:
    """For each arc, the share of resamples whose graph holds it too."""
    resampled = _near_new_terms if _extends_a_long_taxonomy(clouds, solution, options) else _whole
    ends, kept = solution.ends, np.zeros(len(solution.arcs))
    for draw, again in enumerate(resampled(clouds, solution, options)):
        drawn = set(solve(again, clouds.terms, replace(options, seed=draw)).ends)
        kept += [arc in drawn for arc in ends]
    return kept / options.resamples


def _extends_a_long_taxonomy(clouds: CloudSet, solution: Solution, options: Options) -> bool:
    return bool(
        options.constraints.taxonomy
        and solution.table.candidate is not None
        and solution.table.log_odds is not None
        and solution.choice.open.any()
        # With a corpus, which readings there are depends on the terms that are scored.
        and clouds.occurrences is None
    )


def _whole(clouds: CloudSet, solution: Solution, options: Options) -> Iterator[ArcTable]:
    """The table of each resample."""
    table, arcs = solution.table, solution.arcs
    costly = scorer_of(options).costly and len(table.parents) > _CHEAP_PAIRS
    contested = _contested(table, arcs, _RIVALS) if costly else None
    pool = np.arange(len(table.parents))
    # The ranker reads the whole list, which a few of its pairs would distort.
    if getattr(table.reranker, "family", None) and len(pool) > _LONG_LIST:
        pool = _contested(table, arcs, _LONG_LIST_RIVALS)
    candidate = None if table.candidate is None else table.candidate[pool]
    for sample in clouds.resamples(np.random.default_rng(options.seed), options.resamples):
        if contested is None:
            again = score_rows(sample, table.parents[pool], table.children[pool], options)
        else:
            again = _rescore_some(sample, table, contested, options)
        yield replace(again, candidate=candidate)


def _near_new_terms(clouds: CloudSet, solution: Solution, options: Options) -> Iterator[ArcTable]:
    """The same, with only the new terms and their likeliest parents read again."""
    table, choice = solution.table, solution.choice
    assert table.candidate is not None and choice.odds is not None
    (asked,) = np.nonzero(choice.open)
    best = asked[_best_of_each(choice.odds[asked], table.children[asked], _NEW_TERM_RIVALS)]
    some = np.union1d(best, table.reverse[best])
    parents, children, candidate = table.parents[some], table.children[some], table.candidate[some]
    terms, ends = np.unique_inverse(np.array([parents, children]))
    rest = table.take(np.delete(np.arange(len(table.order)), some))
    rng = np.random.default_rng(options.seed)
    for sample in clouds.take(terms).resamples(rng, options.resamples):
        again = score_rows(sample, ends[0], ends[1], options)
        yield rest.joined(replace(again, parents=parents, children=children, candidate=candidate))


def _contested(table: ArcTable, arcs: np.ndarray, rivals: int) -> np.ndarray:
    """The drawn arcs and each child's best-scoring parents, in both directions."""
    chosen = np.union1d(_best_of_each(table.values, table.children, rivals), arcs).astype(int)
    return np.union1d(chosen, table.reverse[chosen])


def _best_of_each(values: np.ndarray, children: np.ndarray, count: int) -> np.ndarray:
    ranked = np.lexsort((-values, children))
    children = children[ranked]
    return ranked[np.arange(len(ranked)) - np.searchsorted(children, children) < count]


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
