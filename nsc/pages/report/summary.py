"""The report's words and tables."""

import math
from collections.abc import Mapping
from typing import Any

import networkx as nx

from nsc.pages.report.arcs import term_of
from nsc.result import Result

QUALITY = ("edge_precision", "edge_recall", "edge_f1", "ancestor_f1", "direction_accuracy")


def label(key: str) -> str:
    """`edge_f1` as `Edge F1`."""
    return key.replace("_", " ").capitalize().replace(" f1", " F1")


def quality_cells(metrics: Mapping[str, float], names: list[str]) -> list[str]:
    values = [metrics.get(name, math.nan) for name in names]
    return ["–" if math.isnan(value) else f"{value:.3f}" for value in values]


def subtitle(result: Result) -> str:
    model, layer = result.provenance.get("model"), result.provenance.get("layer")
    parts = (model, layer and f"layer {layer}", result.pairs.heuristic)
    return " · ".join(part for part in parts if part)


def best_baseline(result: Result, key: str) -> str | None:
    rivals = {name: row[key] for name, row in result.baselines.items() if key in row}
    best = max(rivals, key=rivals.__getitem__, default=None)
    return best and f"{rivals[best]:.2f} ({best})"


def tiles(result: Result) -> list[dict[str, str]]:
    graph = result.graph
    shape = "no cycles" if nx.is_directed_acyclic_graph(graph) else "with cycles"
    shown = [
        ("terms", f"{len(result.terms):,}", f"{nx.number_of_isolates(graph):,} unattached"),
        ("arcs", f"{graph.number_of_edges():,}", shape),
    ]
    if invented := sum(bool(proposed) for _, proposed in graph.nodes(data="proposed")):
        shown.append(("invented", f"{invented:,}", "parents that NSC proposed, in italics"))
    for key in ("edge_f1", "ancestor_f1", "direction_accuracy"):
        if key in result.metrics:
            rival = best_baseline(result, key)
            beside = f"best baseline {rival}" if rival else "no baseline"
            name = key.replace("_", " ").replace("f1", "F1")
            shown.append((name, f"{result.metrics[key]:.2f}", beside))
    return [{"name": name, "value": value, "beside": beside} for name, value, beside in shown]


def quality_table(result: Result) -> dict[str, Any]:
    names = [name for name in QUALITY if name in result.metrics]
    rows = [(result.pairs.heuristic, result.metrics)]
    rows += [(f"{name} (baseline)", metrics) for name, metrics in result.baselines.items()]
    return {
        "names": [label(name) for name in names],
        "rows": [(name, quality_cells(metrics, names)) for name, metrics in rows],
    }


def gold_hint(result: Result) -> str:
    gold = result.gold
    if gold is None:
        return "No known relations were given, so nothing judges this graph. Add gold.file."
    rule = (
        "every other arc counts as wrong"
        if gold.complete
        else "only the parents of their children, and reversed arcs, are judged"
    )
    present = {term_of(result.graph, node) for node in result.graph}
    absent = sum(not present.issuperset(arc) for arc in gold.arcs)
    dropped = f" Relations of dropped terms ({absent:,}) cannot be drawn." if absent else ""
    return f"Against {len(gold.arcs):,} known relations; {rule}.{dropped}"


def facts(result: Result) -> list[tuple[str, str]]:
    rows = [(label(key), value) for key, value in result.provenance.items()]
    rows += [(label(k), f"{v:.6g}") for k, v in result.metrics.items() if k not in QUALITY]
    if result.timings:
        stages = (f"{stage} {seconds:.2f}" for stage, seconds in result.timings.items())
        rows.append(("Seconds", ", ".join(stages)))
    return rows


def cloud_sources(result: Result) -> list[str]:
    """Where each term's cloud came from, such as `frames` or `corpus`; empty if unknown."""
    sources = {row.term: row.source for row in result.coverage}
    return [sources.get(term, "").replace("both", "corpus") for term in result.terms]
