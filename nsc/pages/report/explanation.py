"""What a page needs to say why: each pair's deciding numbers, and what is known of each term."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from nsc.graph.choice import Choice
from nsc.pages.report.document import numbers
from nsc.result import Result
from nsc.scoring.arc_table import ArcTable

SLOT_WORDS = 8
QUOTES = 3

_FACTS = ("id", "definition", "synonyms", "proposed", "other_names")


def decided_by(result: Result) -> str:
    """`odds`, `gain` where a heuristic has no odds, or `score` under a published objective."""
    if result.config.get("objective", {}).get("name", "hierarchy") != "hierarchy":
        return "score"
    return "gain" if result.choice.odds is None else "odds"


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
    """Columns for these rows. The parts are whole hundredths, and the log-odds are their sum."""
    columns: dict[str, Any] = {
        "parent": table.parents[rows].tolist(),
        "child": table.children[rows].tolist(),
        "open": choice.open[rows].astype(int).tolist(),
        "given": choice.given[rows].astype(int).tolist(),
        "score": numbers(table.values[rows], 3),
    }
    if by != "score":
        columns["gain"] = numbers(choice.gains[rows], 3)
    if choice.probabilities is not None:
        columns["probability"] = numbers(choice.probabilities[rows].round(3), 3)
    parts = {name: part[rows] for name, part in choice.parts.items() if by == "odds"}
    return {"columns": columns, "parts": hundredths(parts)}


def hundredths(parts: Mapping[str, np.ndarray]) -> dict[str, list[int]]:
    """Rounding the running sum, and not each part, keeps the parts adding up to the whole."""
    if not parts:
        return {}
    running = np.round(100 * np.cumsum(list(parts.values()), axis=0, dtype=float)).astype(int)
    return dict(zip(parts, np.diff(running, axis=0, prepend=0).tolist(), strict=True))


def describe_term(result: Result, term: str, index: Mapping[str, int]) -> dict[str, Any]:
    """The concept's facts, the model's words for its slots, and quotes by parent's index."""
    node = result.graph.nodes[term]
    word = node.get("term", term)
    said = result.slot_words
    slots = said.get(term) or said.get(word) or {}
    facts = {name: node.get(name) for name in _FACTS} | {
        "slots": {
            slot: [(text, round(float(share), 3)) for text, share in words[:SLOT_WORDS]]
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
