"""A run's metrics on its gold relations, and the baselines' beside them."""

import logging
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from nsc.clouds.cloud_set import CloudSet
from nsc.graph.metrics import direction_accuracy, graph_metrics
from nsc.graph.solve import Solution, solve
from nsc.options.heuristic import Heuristic
from nsc.options.run import Options
from nsc.scoring.heuristics import BASELINES, unmet_need
from nsc.scoring.score import score_pairs, score_rows
from nsc.taxonomy.gold import Gold

logger = logging.getLogger(__name__)


def judge(
    solution: Solution, words: Sequence[str], gold: Gold, options: Options, clouds: CloudSet | None
) -> dict[str, float]:
    """An arc of a sense counts for its term, and a term's best-scoring senses give direction.

    A term whose parent the constraints gave is not judged.
    """
    table, fixed = solution.table, solution.choice.given
    given = {
        (words[p], words[c])
        for p, c in zip(table.parents[fixed], table.children[fixed], strict=True)
    }
    settled = {child for _, child in given}
    if not (asked := tuple(arc for arc in gold.arcs if arc[1] not in settled)):
        logger.warning(
            "The gold is only about terms whose parents were given, so it judges nothing."
        )
        return {}
    nodes: dict[str, list[int]] = {}
    for index, word in enumerate(words):
        nodes.setdefault(word, []).append(index)
    both_ways = {pair for arc in asked for pair in (arc, arc[::-1])}
    pairs = [(p, c) for a, b in both_ways for p in nodes.get(a, ()) for c in nodes.get(b, ())]
    parents, children = np.array(pairs, dtype=int).reshape(-1, 2).T
    found = table.find(parents, children)
    values = np.where(found >= 0, table.values[found], -np.inf)
    if clouds and (off := found < 0).any():
        values[off] = score_pairs(clouds, parents[off], children[off], options)
    best: dict[tuple[str, str], float] = {}
    for (parent, child), value in zip(pairs, values, strict=True):
        pair = (words[parent], words[child])
        best[pair] = max(best.get(pair, -np.inf), value)
    direction = direction_accuracy(lambda *pair: best.get(pair, -np.inf), Gold(asked))
    drawn = sorted({(words[parent], words[child]) for parent, child in solution.ends})
    return graph_metrics(drawn, gold, given) | {"direction_accuracy": direction}


def judge_baselines(
    clouds: CloudSet, solution: Solution, gold: Gold, options: Options
) -> dict[str, dict[str, float]]:
    """What each baseline gets with everything else the same, the relatedness factor included."""
    results, table = {}, solution.table
    for name in BASELINES:
        changed = replace(options, heuristic=Heuristic(name))
        if name != table.heuristic and not unmet_need(changed):
            alone = score_rows(
                clouds, table.parents, table.children, replace(changed, relatedness=False)
            )
            rival = replace(alone, relatedness=table.relatedness, candidate=table.candidate)
            results[name] = judge(
                solve(rival, clouds.terms, changed), clouds.words, gold, changed, clouds
            )
    return results
