"""report.html: the graph, the evidence for it, and how it was made."""

import json
from typing import Any

import networkx as nx
import numpy as np

from nsc.pages.report import summary
from nsc.pages.report.cloud_figures import cloud_figures
from nsc.pages.report.document import numbers, render_document
from nsc.pages.report.explanation import (
    decided_by,
    describe_arcs,
    describe_pairs,
    describe_term,
    new_terms,
    ranked_rows,
)
from nsc.result import ResultData
from nsc.taxonomy.export import to_dot, to_turtle

MATRIX_TERMS = 150
PAIRS = 40_000
FEWEST_RIVALS = 5
COVERAGE_ROWS = 1000
CURVE_POINTS = 400

_SCRIPTS = (
    "static/layout.js",
    "static/graph.js",
    "report/assets/charts.js",
    "report/assets/panel.js",
    "report/assets/why.js",
    "report/assets/matrix.js",
    "report/assets/evidence.js",
    "report/assets/report.js",
)


def render_report(result: ResultData) -> str:
    """One HTML page that needs no other file. It names whatever it leaves out."""
    count = len(result.terms)
    arcs = describe_arcs(result)
    figures = cloud_figures(result, arcs)
    sources, by = summary.cloud_sources(result), decided_by(result)
    index = {term: place for place, term in enumerate(result.terms)}
    # An extension scores no pair of old terms.
    new = new_terms(result)
    matrix = _matrix_terms(result, index) if new is None else []
    rows = _kept_rows(result, by, arcs, matrix)
    coverage = sorted(result.coverage, key=lambda row: (row.used, row.occurrences))
    data = {
        "heuristic": result.pairs.heuristic,
        "by": by,
        "terms": [
            describe_term(result, term, index)
            | {"source": source}
            | ({"isNew": True} if index[term] in (new or ()) else {})
            for term, source in zip(result.terms, sources, strict=True)
        ],
        "pairs": describe_pairs(result.pairs, result.choice, rows, by),
        "allPairs": len(rows) == len(result.pairs.parents),
        "arcs": [arc | figures.arcs.get(place, {}) for place, arc in enumerate(arcs)],
        "rivals": figures.rivals,
        "clouds": figures.clouds,
        "matrix": matrix,
        "curve": _curve(result.curve),
        "dot": to_dot(result.graph),
        "turtle": to_turtle(result.graph),
    }
    limits = (
        ("reasons", len(rows), len(result.pairs.parents), "pairs, the likeliest for each term"),
        ("clouds", len(figures.clouds), len(result.clouds), "terms, nearest the roots"),
        ("the matrix", len(matrix) or count, count, "terms"),
        ("coverage", COVERAGE_ROWS, len(coverage), "terms"),
    )
    cuts = [
        f"{what} for {kept:,} of {total:,} {unit}"
        for what, kept, total, unit in limits
        if kept < total
    ]
    omissions = [f"To bound its size, this page shows {'; '.join(cuts)}."] if cuts else []
    return render_document(
        "report.html",
        scripts=_SCRIPTS,
        data=data,
        subtitle=summary.subtitle(result),
        read=summary.what_was_read(result),
        tiles=summary.tiles(result),
        notes=result.notes,
        omissions=omissions + figures.problems,
        term_count=count,
        quality=summary.quality_table(result),
        gold_hint=summary.gold_hint(result),
        has_curve=data["curve"] is not None,
        is_extension=new is not None,
        coverage=coverage[:COVERAGE_ROWS] if summary.coverage_varies(result) else [],
        counted=any(row.occurrences for row in coverage),
        facts=summary.facts(result),
        config=result.config
        and json.dumps(result.config, indent=2, ensure_ascii=False, default=str),
    )


def _kept_rows(
    result: ResultData, by: str, arcs: list[dict[str, Any]], matrix: list[int]
) -> np.ndarray:
    """Each term's best candidates, with the arcs and the matrix's cells, in the deciding order."""
    table = result.pairs
    rows = ranked_rows(table, result.choice, by, np.arange(len(table.parents)))
    parents, children = table.parents[rows], table.children[rows]
    ranks = np.arange(len(rows)) - np.searchsorted(children, children)
    named = table.find([arc["parent"] for arc in arcs], [arc["child"] for arc in arcs])
    shown = np.isin(rows, named) | (np.isin(parents, matrix) & np.isin(children, matrix))
    return rows[shown | (ranks < max(FEWEST_RIVALS, PAIRS // table.size))]


def _matrix_terms(result: ResultData, index: dict[str, int]) -> list[int]:
    """With each family's terms together, so that the hierarchy shows as blocks."""
    graph = result.graph
    starts = sorted(graph, key=lambda term: (graph.in_degree(term) > 0, not graph.degree(term)))
    walk = nx.DiGraph()
    walk.add_nodes_from(starts)
    walk.add_edges_from(graph.edges)
    return [index[term] for term in nx.dfs_preorder_nodes(walk)][:MATRIX_TERMS]


def _curve(curve: dict[str, np.ndarray]) -> dict[str, Any] | None:
    if not len(curve.get("step", ())):
        return None
    rows = np.unique(np.linspace(0, len(curve["step"]) - 1, CURVE_POINTS).round().astype(int))
    names = sorted(curve.keys() - {"step"}, key=lambda n: (n != "objective", n != "temperature", n))
    return {
        "steps": curve["step"][rows].tolist(),
        "columns": [
            {"name": summary.label(name), "values": numbers(curve[name][rows], 5)} for name in names
        ],
    }
