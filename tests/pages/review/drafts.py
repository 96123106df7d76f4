"""Drafts with known mistakes, for reviews that no model needs to be run for."""

import networkx as nx
import numpy as np

from nsc.api.scores import Result
from nsc.scoring.arc_table import ArcTable
from nsc.storage.old_ranker.sibling_pull import Pulling

TERMS = ["thing", "food", "tool", "fruit", "apple", "pear", "plum", "saw", "axe", "saws", "rock"]
THING, FOOD, TOOL, FRUIT, APPLE, PEAR, PLUM, SAW, AXE, SAWS, ROCK = range(len(TERMS))
# The three fruits stand one level too high, and the axe is taken for food.
ODDS = {
    **dict.fromkeys(["thing>food", "thing>tool", "food>fruit", "tool>saw", "tool>saws"], 5.0),
    **dict.fromkeys(["food>apple", "food>pear", "food>plum"], 3.0),
    **dict.fromkeys(["fruit>apple", "fruit>pear", "fruit>plum"], 2.0),
    **{"food>axe": 1.0, "tool>axe": 0.6},
}


def drafted(concepts, odds, siblings=(), **fields):
    """`concepts` maps each key to its facts, and `odds` holds the pairs that stand out."""
    terms = list(concepts)
    ends = np.argwhere(~np.eye(len(terms), dtype=bool))
    pairs = [(terms[parent], terms[child]) for parent, child in ends]
    values = np.array([odds.get(pair, -6.0) for pair in pairs])
    alike = np.array([4.0 if set(pair) <= set(siblings) else -9.0 for pair in pairs])
    table = ArcTable(
        len(terms),
        *ends.T,
        "planted",
        values,
        log_odds=values,
        odds_parts={"prior": 0 * values - 2, "containment": values + 2},
        readings={"sibling": alike},
        # Its way of following a decision can be worked out by hand.
        reranker=Pulling(calibration={"chance": 1.0}, crowding=False),
    )
    graph = nx.DiGraph()
    graph.add_nodes_from((term, {"term": term, **facts}) for term, facts in concepts.items())
    empty = {"clouds": {}, "correlations": {}, "coverage": [], "metrics": {}, "aperture": 1.0}
    return Result(terms=terms, graph=graph, pairs=table, **empty | fields).solve(solver="tree")


def shop(**fields):
    concepts = {term: {"id": f"S{place}"} for place, term in enumerate(TERMS)}
    concepts["thing"] = {"proposed": True, "other_names": ("object",)}
    odds = {tuple(arc.split(">")): value for arc, value in ODDS.items()}
    return drafted(concepts, odds, ["apple", "pear", "plum"], **fields)
