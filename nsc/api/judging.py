"""A run's metrics on its gold relations, and the baselines' beside them."""

from dataclasses import replace

import numpy as np

from nsc.clouds.cloud_set import CloudSet
from nsc.graph.metrics import direction_accuracy, graph_metrics
from nsc.graph.solve import solve
from nsc.options.heuristic import BASELINES, Heuristic
from nsc.options.run import Options
from nsc.scoring.arc_table import ArcTable
from nsc.scoring.score import score_pairs, scorer_for
from nsc.taxonomy.gold import Gold


def judge(
    clouds: CloudSet, scores: ArcTable, arcs: np.ndarray, gold: Gold, options: Options
) -> dict[str, float]:
    """An arc of a sense counts for its term, and a term's best-scoring senses give direction."""
    terms = clouds.words
    drawn = {(terms[scores.parents[arc]], terms[scores.children[arc]]) for arc in arcs}
    nodes: dict[str, list[int]] = {}
    for index, term in enumerate(terms):
        nodes.setdefault(term, []).append(index)
    both_ways = {pair for arc in gold.arcs for pair in (arc, arc[::-1])}
    pairs = [(p, c) for a, b in both_ways for p in nodes.get(a, ()) for c in nodes.get(b, ())]
    best: dict[tuple[str, str], float] = {}
    for (parent, child), value in zip(pairs, _values(clouds, scores, pairs, options), strict=True):
        pair = (terms[parent], terms[child])
        best[pair] = max(best.get(pair, -np.inf), value)
    direction = direction_accuracy(lambda parent, child: best.get((parent, child), -np.inf), gold)
    return graph_metrics(sorted(drawn), gold) | {"direction_accuracy": direction}


def judge_baselines(
    clouds: CloudSet, scores: ArcTable, gold: Gold, options: Options
) -> dict[str, dict[str, float]]:
    """What each baseline gets with everything else the same, the relatedness factor included."""
    results = {}
    # A folder holds more files than any folder inside it, so its count would give the gold away.
    counted = clouds.occurrences is not None and options.modality == "text"
    for name in BASELINES:
        if name == scores.heuristic or (name == "frequency" and not counted):
            continue
        changed = replace(options, heuristic=Heuristic(name))
        order = scorer_for(clouds, changed)(scores.parents, scores.children).values
        rival = replace(scores, heuristic=name, order=order, parts={}, gains=None)
        results[name] = judge(
            clouds, rival, solve(rival, clouds.terms, changed).arcs, gold, changed
        )
    return results


def _values(
    clouds: CloudSet, scores: ArcTable, pairs: list[tuple[int, int]], options: Options
) -> np.ndarray:
    parents, children = np.array(pairs, dtype=int).reshape(-1, 2).T
    found = scores.find(parents, children)
    values = scores.values[found]
    if (off := found < 0).any():
        values[off] = score_pairs(clouds, parents[off], children[off], options)
    return values
