"""What a page needs to explain an arc: its verdict, the deciding numbers, and its terms."""

from collections.abc import Mapping
from typing import Any

import networkx as nx
import numpy as np
from scipy.special import logit

from nsc.evaluation.graph_metrics import Arc, arc_verdicts
from nsc.graph.choice import Choice
from nsc.pages.report.document import numbers
from nsc.result import ResultData
from nsc.scoring.arc_table import ArcTable
from nsc.scoring.reranker import LEAST_CHANCE
from nsc.taxonomy.gold import Gold

SLOT_WORDS = 8
QUOTES = 3

# Rerankers that weigh an arc only against having no parent, with no higher bar for some arcs.
_AGAINST_NONE = ("network", "placing")
_FACTS = ("id", "definition", "synonyms", "proposed", "other_names")


def decided_by(result: ResultData) -> str:
    """`odds`, `gain` where a heuristic has no odds, or `score` under a published objective."""
    if result.config.get("objective", {}).get("name", "hierarchy") != "hierarchy":
        return "score"
    return "gain" if result.choice.odds is None else "odds"


def new_terms(result: ResultData) -> frozenset[int] | None:
    """The terms that an extension was to place, or None for a run."""
    if not result.config.get("taxonomy"):
        return None
    table = result.pairs
    given = {child for _, child in result.constraints.taxonomy}
    scored = np.unique(table.children[np.isfinite(table.order)]).tolist()
    return frozenset(term for term in scored if result.terms[term] not in given)


def ranked_rows(table: ArcTable, choice: Choice, by: str, rows: np.ndarray) -> np.ndarray:
    """These rows by child, and each child's in the order that decided."""
    if by == "score":
        keys = [-table.values[rows]]
    elif choice.odds is None:
        keys = [-table.values[rows], -choice.gains[rows]]
    else:
        # Among arcs that are not worth drawing, the gain says little about the parent.
        keys = [-choice.odds[rows], -choice.gains[rows].clip(min=0)]
    return rows[np.lexsort((*keys, ~choice.open[rows], ~choice.given[rows], table.children[rows]))]


def describe_pairs(table: ArcTable, choice: Choice, rows: np.ndarray, by: str) -> dict[str, Any]:
    """Columns for these rows. The parts are whole hundredths, and the log-odds are their sum.

    An arc is `held_back` if it would be drawn, but for its child's children or unrelated terms.
    """
    columns: dict[str, Any] = {
        "parent": table.parents[rows].tolist(),
        "child": table.children[rows].tolist(),
        "open": choice.open[rows].astype(int).tolist(),
        "given": choice.given[rows].astype(int).tolist(),
        "score": numbers(table.values[rows], 3),
    }
    if by != "score":
        columns["gain"] = numbers(choice.gains[rows], 3)
    if "votes" in table.readings:
        columns["votes"] = numbers(table.readings["votes"][rows])
    if by == "gain":
        columns["order"] = numbers(table.order[rows], 3)
        columns["reverse"] = numbers(table.values[table.reverse[rows]], 3)
    if table.relatedness is not None and by != "score":
        columns["relatedness"] = numbers(table.relatedness[rows], 3)
    if choice.chances is not None and getattr(table.reranker, "kind", "") not in _AGAINST_NONE:
        held_back = (choice.gains[rows] <= 0) & (choice.chances[rows] > LEAST_CHANCE)
        columns["held_back"] = held_back.astype(int).tolist()
    if choice.probabilities is not None:
        columns["probability"] = numbers(choice.probabilities[rows])
    parts = {name: part[rows] for name, part in choice.parts.items() if by == "odds"}
    if table.heuristic == "chat":
        parts = {"votes" if name == "pair" else name: part for name, part in parts.items()}
    return {"columns": columns, "parts": hundredths(parts)}


def hundredths(parts: Mapping[str, np.ndarray]) -> dict[str, list[int]]:
    """Rounding the running sum, and not each part, keeps the parts adding up to the whole."""
    if not parts:
        return {}
    running = np.round(100 * np.cumsum(list(parts.values()), axis=0, dtype=float)).astype(int)
    return dict(zip(parts, np.diff(running, axis=0, prepend=0).tolist(), strict=True))


def describe_term(result: ResultData, term: str, index: Mapping[str, int]) -> dict[str, Any]:
    """The concept's facts, the model's words for its slots, and quotes by parent's index."""
    node = result.graph.nodes[term]
    word = node.get("term", term)
    said = result.slot_words
    slots = said.get(term) or said.get(word) or {}
    facts = {name: node.get(name) for name in _FACTS} | {
        "slots": {
            slot: [(text, float(share)) for text, share in words[:SLOT_WORDS]]
            for slot, words in slots.items()
            if words
        },
        "quotes": {
            index[parent]: quotes[:QUOTES]
            for parent, quotes in result.quotes.get(word, {}).items()
            if parent in index
        },
    }
    return {"label": term} | {name: fact for name, fact in facts.items() if fact}


def term_of(graph: nx.DiGraph, node: str) -> str:
    """The term that a node stands for, which differs from its name for a sense."""
    return graph.nodes[node].get("term", node)


def arc_kinds(graph: nx.DiGraph, gold: Gold | None) -> dict[Arc, str]:
    """The verdict on each drawn arc, then each missed gold arc whose terms are in the graph."""
    if gold is None:
        return dict.fromkeys(graph.edges, "plain")
    drawn = {(p, c): (term_of(graph, p), term_of(graph, c)) for p, c in graph.edges}
    verdicts = arc_verdicts(drawn.values(), gold)
    kinds: dict[Arc, str] = {arc: verdicts[terms] for arc, terms in drawn.items()}
    first_sense = {term_of(graph, node): node for node in reversed(list(graph))}
    for (parent, child), verdict in verdicts.items():
        if verdict == "miss" and parent in first_sense and child in first_sense:
            kinds[first_sense[parent], first_sense[child]] = verdict
    return kinds


def describe_arcs(result: ResultData) -> list[dict[str, Any]]:
    """Drawn and missed arcs, with terms as indices. A pair off the shortlist has no scores."""
    pairs = result.pairs
    kinds = arc_kinds(result.graph, result.gold)
    index = {term: place for place, term in enumerate(result.terms)}
    ends = np.array([[index[term] for term in arc] for arc in kinds], dtype=int).reshape(-1, 2)
    forward, backward = pairs.find(*ends.T), pairs.find(*ends.T[::-1])

    def column(values: np.ndarray | None, places: np.ndarray = forward) -> list[float | None]:
        if values is None:
            return [None] * len(places)
        return numbers(np.where(places >= 0, values[places], np.nan))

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
