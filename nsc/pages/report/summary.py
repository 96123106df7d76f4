"""The report's words and tables."""

import math
from collections.abc import Mapping
from typing import Any

import networkx as nx

from nsc.pages.report.explanation import new_terms, term_of
from nsc.result import ResultData

QUALITY = ("edge_precision", "edge_recall", "edge_f1", "ancestor_f1", "direction_accuracy")


def label(key: str) -> str:
    """`edge_f1` as `Edge F1`."""
    return key.replace("_", " ").capitalize().replace(" f1", " F1")


def quality_cells(metrics: Mapping[str, float], names: list[str]) -> list[str]:
    values = [metrics.get(name, math.nan) for name in names]
    return ["–" if math.isnan(value) else f"{value:.3f}" for value in values]


def subtitle(result: ResultData) -> str:
    facts = result.provenance
    model, layer = facts.get("model") or facts.get("sentence_model"), facts.get("layer")
    parts = (model, layer and f"layer {layer}", result.name, facts.get("chat_model"))
    return " · ".join(part for part in parts if part)


def what_was_read(result: ResultData) -> str:
    """The heuristic, its clouds, the position that was read, and each source's share."""
    facts = result.provenance
    if result.name == "chat":
        return "Scored by the chat model's votes alone."
    parts = [
        f"{title}: {facts[key]}."
        for key, title in (("clouds", "Clouds"), ("position", "Read at"), ("shares", "Shares"))
        if key in facts
    ]
    if "chat_trust" in facts:
        parts.append(f"Trust in the chat model's votes: {float(facts['chat_trust']):.0%}.")
    return " ".join([f"Scored by {result.name}.", *parts])


def best_baseline(result: ResultData, key: str) -> str | None:
    rivals = {name: row[key] for name, row in result.baselines.items() if key in row}
    best = max(rivals, key=rivals.__getitem__, default=None)
    return best and f"{rivals[best]:.2f} ({best})"


def tiles(result: ResultData) -> list[dict[str, str]]:
    graph = result.graph
    shape = "no cycles" if nx.is_directed_acyclic_graph(graph) else "with cycles"
    shown = [
        ("terms", f"{len(result.terms):,}", f"{nx.number_of_isolates(graph):,} unattached"),
        ("arcs", f"{graph.number_of_edges():,}", shape),
    ]
    if (new := new_terms(result)) is not None:
        attached = sum(bool(graph.pred[result.terms[term]]) for term in new)
        shown = [
            ("new terms", f"{len(new):,}", "in green, as is a fold that holds one"),
            ("attached", f"{attached:,}", f"{len(new) - attached:,} with no good parent"),
            ("concepts", f"{len(result.terms) - len(new):,}", "of the taxonomy are on this page"),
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


def quality_table(result: ResultData) -> dict[str, Any]:
    names = [name for name in QUALITY if name in result.metrics]
    rows = [(result.name, result.metrics)]
    rows += [(f"{name} (baseline)", metrics) for name, metrics in result.baselines.items()]
    return {
        "names": [label(name) for name in names],
        "rows": [(name, quality_cells(metrics, names)) for name, metrics in rows],
    }


def gold_hint(result: ResultData) -> str:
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


def facts(result: ResultData) -> list[tuple[str, str]]:
    rows = [(label(key), value) for key, value in result.provenance.items()]
    rows += [(label(k), f"{v:.6g}") for k, v in result.metrics.items() if k not in QUALITY]
    if result.timings:
        stages = (f"{stage} {seconds:.2f}" for stage, seconds in result.timings.items())
        rows.append(("Seconds", ", ".join(stages)))
    return rows


def coverage_varies(result: ResultData) -> bool:
    """False where every term has the same frames and nothing else, which needs no table."""
    return any(row.occurrences or row.source != "frames" for row in result.coverage)


def cloud_sources(result: ResultData) -> list[str]:
    """Where each term's cloud came from, such as `frames` or `corpus`; empty if unknown."""
    sources = {row.term: row.source for row in result.coverage}
    return [sources.get(term, "").replace("both", "corpus") for term in result.terms]
