"""The files of an extension: tables for people, the taxonomy, and a result for `nsc.load`."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np

from nsc.files import write_table
from nsc.options.search import Constraints
from nsc.placing.placements import Placements
from nsc.result import ResultData
from nsc.scoring.arc_table import ArcTable
from nsc.scoring.placing_reranker import TEMPERATURE, PlacingReranker
from nsc.taxonomy.keys import keys_of

COLUMNS = ("term", "rank", "parent", "parent_id", "path", "probability", "attached")
EXPLAINED = 10
WHOLE_RESULT = 1000
"""The result of a larger taxonomy keeps only the candidates, their ancestors and some children."""

_SHOWN_CHILDREN = 5


def write_placements(placed: Placements, path: Path) -> None:
    rows = (
        (
            term,
            rank,
            p.parent,
            p.parent_id,
            " > ".join(p.path),
            round(p.probability, 4),
            str(p.attached).lower(),
        )
        for term, parents in placed.items()
        for rank, p in enumerate(parents, 1)
    )
    write_table(path, COLUMNS, rows)


def as_result(placed: Placements, config: dict[str, Any]) -> ResultData:
    """An extension as a result, with the taxonomy as constraints and probabilities as log-odds."""
    index, ranking = placed.index, placed.ranking
    rows = np.array([placed.rows[key] for key in placed.ids], int)
    parents = ranking.parents[rows, :EXPLAINED]
    kept = _kept(placed, parents)
    new = [
        replace(placed.concepts[key], id=None if id_ == placed.concepts[key].label else id_)
        for key, id_ in placed.ids.items()
    ]
    concepts = [*new, *index.known.concepts]
    keys = keys_of(concepts)
    places = [*range(len(new)), *(len(new) + kept).tolist()]
    graph: nx.DiGraph = nx.DiGraph()
    for place in places:
        facts = {name: fact for name, fact in vars(concepts[place]).items() if fact}
        graph.add_node(keys[place], term=keys[place], **facts)
    old = len(new) + index.arcs[np.isin(index.arcs, kept).all(axis=1)]
    given = tuple((keys[parent], keys[child]) for parent, child in old.tolist())
    graph.add_edges_from(given, probability=1.0)

    shares = ranking.probabilities[rows, :EXPLAINED]
    odds = np.log(shares.clip(min=1e-12) / (1 - shares.sum(axis=1, keepdims=True)).clip(min=1e-6))
    for child in np.flatnonzero(placed.attached[rows]):
        facts = {"score": float(odds[child, 0]), "probability": float(shares[child, 0])}
        graph.add_edge(keys[len(new) + parents[child, 0]], keys[child], **facts)
    parts = {name: part[rows, :EXPLAINED].ravel() for name, part in ranking.parts.items()}
    quotes = {
        keys[child]: {keys[len(new) + usage.parent]: list(usage.statement.quotes)}
        for child, usage in enumerate(map(placed.usages.get, placed.ids))
        if usage and usage.statement and usage.parent is not None and usage.parent in parents[child]
    }
    parts["fit"] = parts["fit"] + odds.ravel() - sum(parts.values())
    asked = zip(placed.votes.values(), parents.tolist(), strict=False)
    votes = [named[parent] for named, row in asked for parent in row]
    contrasts = index.contrasted(placed.meanings[rows])
    totals = np.array([np.exp(index.contrasts @ one / TEMPERATURE).sum() for one in contrasts])
    table = ArcTable(
        len(places),
        len(new) + np.searchsorted(kept, parents.ravel()),
        np.arange(len(new)).repeat(parents.shape[1]),
        "placing",
        odds.ravel(),
        log_odds=odds.ravel(),
        odds_parts=parts,
        readings={"votes": np.array(votes)} if votes else {},
        reranker=PlacingReranker(contrasts=contrasts.astype(np.float16), totals=totals),
    )
    ends = len(new) + np.searchsorted(kept, old.T - len(new))
    table = table.including(np.r_[table.parents, ends[0]], np.r_[table.children, ends[1]])
    return ResultData(
        terms=list(graph),
        graph=graph,
        pairs=table,
        constraints=Constraints(taxonomy=given),
        clouds={},
        correlations={},
        aperture=1.0,
        coverage=[],
        metrics={},
        quotes=quotes,
        notes=placed.notes,
        provenance=placed.provenance,
        config=config,
    )


def _kept(placed: Placements, candidates: np.ndarray) -> np.ndarray:
    index = placed.index
    if index.size <= WHOLE_RESULT or not candidates.size:
        return np.arange(min(index.size, WHOLE_RESULT))
    children = [index.children[first][:_SHOWN_CHILDREN] for first in np.unique(candidates[:, 0])]
    chosen = np.unique(candidates)
    return np.unique(np.concatenate([chosen, index.ancestors.of(chosen)[1], *children]))
