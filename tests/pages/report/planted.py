"""Findings with a known graph, for pages that no model needs to be run for."""

import json
import re
from dataclasses import replace

import networkx as nx
import numpy as np

from nsc.api.scores import Result
from nsc.clouds.cloud import Cloud
from nsc.result import Coverage
from nsc.scoring.arc_table import ArcTable
from nsc.scoring.reranker import LinearReranker


def planted(terms, arcs, *, states=12, width=16, neighbours=None, confidence=True, **fields):
    """A drawn arc scores 1 + child / 100, and any other pair less than 0.5. So go the odds."""
    rng = np.random.default_rng(0)
    n, index = len(terms), {term: place for place, term in enumerate(terms)}
    drawn = {(index[parent], index[child]) for parent, child in arcs}
    near = {(i, (i + step) % n) for i in range(n) for step in range(1, (neighbours or n - 1) + 1)}
    listed = sorted({pair for i, j in near | drawn for pair in ((i, j), (j, i))})
    order = np.array([1 + j / 100 if (i, j) in drawn else rng.uniform(-1, 0.5) for i, j in listed])
    parents, children = np.array(listed).T
    parts = {"conceptor": order * 0.25, "head": order * 0.75}
    odds = {"prior": np.full(len(order), -3.0), "containment": order * 4, "novelty": order}
    table = ArcTable(n, parents, children, "containment", order, parts=parts)
    table = replace(table, log_odds=sum(odds.values()), odds_parts=odds)
    table = replace(table, reranker=LinearReranker(calibration={"chance": 1.0}, crowding=False))
    graph = nx.DiGraph()
    graph.add_nodes_from((term, {"term": term.split("#")[0]}) for term in terms)
    for parent, child in arcs:
        facts = {"score": 1 + index[child] / 100, "conceptor_share": 0.25, "head_share": 0.75}
        graph.add_edge(parent, child, **facts, **({"confidence": 0.8} if confidence else {}))

    def cloud(term):
        texts = tuple(f"We saw {term} on day {day}." for day in range(states))
        points = rng.normal(size=(states, width)) + rng.normal(size=width)
        return Cloud(points.astype(np.float32), texts, ((7, 7 + len(term)),) * states)

    defaults = {
        "terms": list(terms),
        "graph": graph,
        "pairs": table,
        "clouds": {term: cloud(term) for term in terms},
        "correlations": dict.fromkeys(terms, "uncentered"),
        "aperture": 1.0,
        "coverage": [Coverage(term, 40, states, "corpus") for term in terms],
        "metrics": {"objective": 0.5},
    }
    return Result(**defaults | fields)


def spectral(result):
    """The same result by a heuristic that gives only a direction."""
    pairs = replace(result.pairs, heuristic="median", log_odds=None, odds_parts={}, parts={})
    return replace(result, pairs=pairs)


def planted_tree(size, branching=4, **options):
    terms = [f"term {place}" for place in range(size)]
    arcs = [(terms[(child - 1) // branching], terms[child]) for child in range(1, size)]
    return planted(terms, arcs, neighbours=3, **options)


def page_data(html):
    return json.loads(re.search(r'<script id="data"[^>]*>(.*?)</script>', html)[1])
