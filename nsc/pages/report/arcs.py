"""Each drawn or missed arc's verdict, and the figures behind its score."""

from typing import Any

import networkx as nx
import numpy as np
from scipy.special import logit

from nsc.graph.metrics import Arc, judge_arcs
from nsc.pages.report.document import numbers
from nsc.pages.report.explanation import hundredths
from nsc.result import Result
from nsc.scoring.arc_table import ArcTable
from nsc.taxonomy.gold import Gold


def term_of(graph: nx.DiGraph, node: str) -> str:
    """The term that a node stands for, which differs from its name for a sense."""
    return graph.nodes[node].get("term", node)


def arc_kinds(graph: nx.DiGraph, gold: Gold | None) -> dict[Arc, str]:
    """The verdict on each drawn arc, then each missed gold arc whose terms are in the graph."""
    if gold is None:
        return dict.fromkeys(graph.edges, "plain")
    drawn = {(p, c): (term_of(graph, p), term_of(graph, c)) for p, c in graph.edges}
    verdicts = judge_arcs(drawn.values(), gold)
    kinds: dict[Arc, str] = {arc: verdicts[terms] for arc, terms in drawn.items()}
    first_sense = {term_of(graph, node): node for node in reversed(list(graph))}
    for (parent, child), verdict in verdicts.items():
        if verdict == "miss" and parent in first_sense and child in first_sense:
            kinds[first_sense[parent], first_sense[child]] = verdict
    return kinds


def describe_arcs(result: Result) -> list[dict[str, Any]]:
    """Drawn and missed arcs, with terms as indices. A pair off the shortlist has no scores."""
    pairs = result.pairs
    kinds = arc_kinds(result.graph, result.gold)
    index = {term: place for place, term in enumerate(result.terms)}
    ends = np.array([[index[term] for term in arc] for arc in kinds], dtype=int).reshape(-1, 2)
    forward, backward = pairs.find(*ends.T), pairs.find(*ends.T[::-1])

    def column(values: np.ndarray | None, places: np.ndarray = forward) -> list[float | None]:
        if values is None:
            return [None] * len(places)
        return numbers(np.where(places >= 0, values[places], np.nan), 5)

    columns = {
        "reverse": column(pairs.values, backward),
        "order": column(pairs.order),
        "relatedness": column(pairs.relatedness),
    }
    parts = _score_parts(pairs, forward)
    described = []
    for row, (arc, kind) in enumerate(kinds.items()):
        drawn = result.graph.get_edge_data(*arc, default={})
        described.append(
            {"parent": index[arc[0]], "child": index[arc[1]], "kind": kind}
            | {name: values[row] for name, values in columns.items()}
            | {
                "confidence": numbers(drawn.get("confidence", np.nan))[0],
                "parts": {name: values[row] for name, values in parts.items()},
            }
        )
    return described


def _score_parts(pairs: ArcTable, rows: np.ndarray) -> dict[str, list[int]]:
    """The log-odds of containment's value, by source. The rest of them is the same for all."""
    if pairs.heuristic != "containment" or not pairs.parts:
        return {}
    parts = {name: values[rows].astype(float) for name, values in pairs.parts.items()}
    whole = logit(pairs.order[rows].astype(float).clip(1e-30, 1 - 1e-9))
    return hundredths(parts | {"constant": whole - sum(parts.values())})
