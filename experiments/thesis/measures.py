"""The numbers behind the thesis's pictures."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from experiments.thesis.cases import TERMS, WEIGHTS, SetUp, gold_among
from nsc.evaluation.graph_metrics import graph_metrics
from nsc.scoring.score import score_pairs

SEEDS = 50


def quotas(set_up: SetUp) -> Iterator[dict[str, Any]]:
    """The mean heuristic orders terms by their quota alone."""
    assert set_up.clouds.occurrences is not None
    for term, occurrences in zip(TERMS, set_up.clouds.occurrences, strict=True):
        yield {
            "set-up": set_up.name,
            "term": term,
            "occurrences": int(occurrences),
            "contexts": set_up.cloud(term).count,
            "quota": set_up.conceptor(term).quota,
        }


def directions(set_up: SetUp) -> Iterator[dict[str, Any]]:
    """How many gold arcs each heuristic points the right way, and on samples of equal size."""
    ends = np.array([[TERMS.index(term) for term in arc] for arc in gold_among(TERMS).arcs]).T
    for heuristic in ("mean", "median", "sign_ratio", "frequency"):
        row: dict[str, Any] = {"set-up": set_up.name, "heuristic": heuristic, "arcs": ends.shape[1]}
        for column, balance in (("right", False), ("right at equal size", True)):
            changes: dict[str, Any] = {
                "heuristic": heuristic,
                "contexts": replace(set_up.options.contexts, balance=balance),
            }
            options = replace(set_up.options, **changes)
            values = score_pairs(set_up.clouds, ends.ravel(), ends[::-1].ravel(), options)
            forward, backward = values.reshape(2, -1)
            row[column] = int((forward > backward).sum())
        yield row


def graphs(set_up: SetUp) -> Iterator[dict[str, Any]]:
    """The published annealer over many seeds, beside the exact optimum of its objective."""
    for name, case in set_up.cases.items():
        for weights, objective in WEIGHTS.items():
            best_arcs, best = case.solve(objective=objective, solver="exact")
            runs = [case.solve(objective=objective, seed=seed) for seed in range(SEEDS)]
            yield {
                "set-up": set_up.name,
                "list": name,
                "weights": weights,
                "edge F1": np.mean([graph_metrics(arcs, case.gold)["edge_f1"] for arcs, _ in runs]),
                "arcs": np.mean([len(arcs) for arcs, _ in runs]),
                "at optimum": np.mean([s.objective > best.objective - 1e-9 for _, s in runs]),
                "optimum's edge F1": graph_metrics(best_arcs, case.gold)["edge_f1"],
                "optimum's arcs": len(best_arcs),
            }
