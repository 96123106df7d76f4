"""report.html: the graph, the evidence for it, and how it was made."""

import json
from typing import Any

import networkx as nx
import numpy as np

from nsc.pages.report import summary
from nsc.pages.report.arcs import candidate_parents, describe_arcs
from nsc.pages.report.cloud_details import gather_evidence
from nsc.pages.report.document import numbers, render_document
from nsc.result import Result
from nsc.taxonomy.export import to_dot, to_turtle

MATRIX_TERMS = 150
COVERAGE_ROWS = 1000
CURVE_POINTS = 400

_SCRIPTS = (
    "static/layout.js",
    "static/graph.js",
    "report/assets/charts.js",
    "report/assets/matrix.js",
    "report/assets/evidence.js",
    "report/assets/report.js",
)


def render_report(result: Result) -> str:
    """One HTML page that needs no other file. It names whatever it leaves out."""
    count = len(result.terms)
    arcs = describe_arcs(result)
    evidence = gather_evidence(result, arcs)
    sources, parents = summary.cloud_sources(result), candidate_parents(result)
    coverage = sorted(result.coverage, key=lambda row: (row.used, row.occurrences))
    data = {
        "heuristic": result.pairs.heuristic,
        "terms": [
            {"label": term, "source": source, "candidates": candidates}
            for term, source, candidates in zip(result.terms, sources, parents, strict=True)
        ],
        "arcs": [arc | evidence.arcs.get(place, {}) for place, arc in enumerate(arcs)],
        "clouds": evidence.clouds,
        "matrix": _matrix(result),
        "curve": _curve(result.curve),
        "dot": to_dot(result.graph),
        "turtle": to_turtle(result.graph),
    }
    limits = (
        ("clouds", len(evidence.clouds), count, "terms, nearest the roots"),
        ("spectra", len(evidence.arcs), len(arcs), "arcs, nearest the roots"),
        ("the score matrix", MATRIX_TERMS, count, "terms"),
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
        tiles=summary.tiles(result),
        notes=result.notes,
        omissions=omissions + evidence.problems,
        term_count=count,
        quality=summary.quality_table(result),
        gold_hint=summary.gold_hint(result),
        has_curve=data["curve"] is not None,
        coverage=coverage[:COVERAGE_ROWS],
        counted=any(row.occurrences for row in coverage),
        facts=summary.facts(result),
        config=result.config
        and json.dumps(result.config, indent=2, ensure_ascii=False, default=str),
    )


def _matrix(result: Result) -> dict[str, Any]:
    """Scores with each family's terms together, so that the hierarchy shows as blocks."""
    graph = result.graph
    starts = sorted(graph, key=lambda term: (graph.in_degree(term) > 0, not graph.degree(term)))
    walk = nx.DiGraph()
    walk.add_nodes_from(starts)
    walk.add_edges_from(graph.edges)
    index = {term: place for place, term in enumerate(result.terms)}
    shown = np.array([index[term] for term in nx.dfs_preorder_nodes(walk)][:MATRIX_TERMS])
    found = result.pairs.find(np.repeat(shown, len(shown)), np.tile(shown, len(shown)))
    values = np.where(found >= 0, result.pairs.values[found], np.nan)
    return {"terms": shown.tolist(), "values": numbers(values, 3)}


def _curve(curve: dict[str, np.ndarray]) -> dict[str, Any] | None:
    if not len(curve.get("step", ())):
        return None
    rows = np.unique(np.linspace(0, len(curve["step"]) - 1, CURVE_POINTS).round().astype(int))
    names = sorted(curve.keys() - {"step"}, key=lambda n: (n != "objective", n != "temperature", n))
    return {
        "steps": curve["step"][rows].tolist(),
        "columns": [
            {"name": summary.label(name), "values": numbers(curve[name][rows])} for name in names
        ],
    }
