"""Where some word occurrences fall at each layer: how clusters split and merge."""

from collections.abc import Mapping
from itertools import pairwise

import numpy as np

from nsc.pages.explorer.analysis import Analysis, Json

OTHERS = -1
"""Stands for all the clusters that hold too few of the occurrences to be drawn."""

_MOST_NODES = 16
_LEAST_SHARE = 0.02


def trace(analyses: Mapping[int, Analysis], followed: np.ndarray, whole: int | None) -> Json:
    """Follow the occurrences at some positions. Layer `whole` shows all their clusters."""
    columns, nodes = [], []
    for layer, analysis in analyses.items():
        labels = analysis.layer.labels[followed]
        counts = np.bincount(labels, minlength=analysis.k)
        drawn = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
        if layer != whole:
            large = drawn[counts[drawn] >= _LEAST_SHARE * len(labels)][:_MOST_NODES]
            drawn = drawn if len(drawn) == len(large) + 1 else large
        node_of = np.full(analysis.k, OTHERS)
        node_of[drawn] = drawn
        nodes.append(node_of[labels])
        column = [_node(analysis, cluster, int(counts[cluster])) for cluster in drawn.tolist()]
        if rest := len(labels) - int(counts[drawn].sum()):
            column.append({"cluster": OTHERS, "count": rest})
        columns.append({"layer": layer, "nodes": column})
    links = [_links(sources, targets) for sources, targets in pairwise(nodes)]
    return {"total": len(followed), "columns": columns, "links": links}


def _node(analysis: Analysis, cluster: int, count: int) -> Json:
    described = analysis.clusters[cluster]
    return {
        "cluster": cluster,
        "count": count,
        "occurrences": described["occurrences"],
        "words": [word["text"] for word in described["words"][:6]],
    }


def _links(sources: np.ndarray, targets: np.ndarray) -> list[Json]:
    base = int(targets.max(initial=0)) - OTHERS + 1
    counts = np.bincount((sources - OTHERS) * base + targets - OTHERS)
    return [
        {"source": key // base + OTHERS, "target": key % base + OTHERS, "count": int(counts[key])}
        for key in np.flatnonzero(counts).tolist()
    ]
