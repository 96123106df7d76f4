"""The console output of a run: its tree and its metrics."""

import networkx as nx
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text
from rich.tree import Tree

from nsc.evaluation.graph_metrics import arc_verdicts
from nsc.pages.report.summary import what_was_read
from nsc.result import ResultData

_MOST_LINES = 250
_METRICS = {
    "edge_precision": "precision",
    "edge_recall": "recall",
    "edge_f1": "edge F1",
    "ancestor_f1": "ancestor F1",
    "direction_accuracy": "direction",
}
_FORMATS = {"probability": ".0%", "score": ".3g", "confidence": ".0%"}
_MARKS = {"hit": ("✓", "green"), "extra": ("✗", "red")}


def show(result: ResultData) -> None:
    console = Console(highlight=False, markup=False, emoji=False)
    graph = result.graph
    legend = ", ".join(_figures(graph)) or "score"
    console.print(f"\n{len(graph):,} terms, {graph.size():,} arcs ({legend})", style="bold")
    console.print(what_was_read(result), style="dim")
    trees, hidden = _trees(result)
    for tree in trees:
        console.print(tree)
    if hidden:
        console.print(f"... and {hidden:,} more arcs, in graph.tsv and the report.")
    if alone := list(nx.isolates(graph)):
        more = f" and {len(alone) - 30:,} more" if len(alone) > 30 else ""
        console.print(f"Unattached: {', '.join(alone[:30])}{more}")
    if result.gold:
        console.print(_metrics(result))


def _figures(graph: nx.DiGraph) -> list[str]:
    """The arc attributes to print: the probability, or else the score and confidence."""
    known = [key for key in _FORMATS if nx.get_edge_attributes(graph, key)]
    return known[:1] if "probability" in known else known


def _trees(result: ResultData) -> tuple[list[Tree], int]:
    """The graph as trees, and how many arcs did not fit. A term is opened only where first met."""
    graph = result.graph
    word = dict(graph.nodes(data="term"))
    drawn = [(word[parent], word[child]) for parent, child in graph.edges]
    verdicts = arc_verdicts(drawn, result.gold) if result.gold else {}
    seen: set[str] = set()
    shown, keys = 0, _figures(graph)

    def invented(term: str) -> tuple[str, str]:
        facts = graph.nodes[term]
        others = "; or " + ", ".join(facts["other_names"]) if facts.get("other_names") else ""
        return f" (proposed{others})" if facts.get("proposed") else "", "cyan"

    def grow(branch: Tree, parent: str) -> None:
        nonlocal shown
        seen.add(parent)
        for child, facts in sorted(
            graph[parent].items(), key=lambda arc: -arc[1].get("probability", 0)
        ):
            if shown == _MOST_LINES:
                return
            shown += 1
            figures = "  " + ", ".join(format(facts[k], _FORMATS[k]) for k in keys if k in facts)
            mark, colour = _MARKS.get(verdicts.get((word[parent], word[child]), ""), ("", ""))
            label = Text.assemble(
                child, invented(child), (figures, "dim"), (f" {mark}".rstrip(), colour)
            )
            if child in seen:
                branch.add(label.append(" (also above)", "dim"))
            else:
                grow(branch.add(label), child)

    trees = []
    # Roots come first; the terms left over after them lie on cycles.
    for root in sorted(graph, key=lambda term: graph.in_degree(term) > 0):
        if root not in seen and graph.out_degree(root) and shown < _MOST_LINES:
            trees.append(Tree(Text.assemble((root, "bold"), invented(root))))
            grow(trees[-1], root)
    return trees, graph.size() - shown


def _metrics(result: ResultData) -> Table:
    table = Table("", box=box.SIMPLE_HEAD, pad_edge=False)
    for title in _METRICS.values():
        table.add_column(title, justify="right")
    rows = {result.name: result.metrics}
    rows |= {f"{name} (baseline)": metrics for name, metrics in result.baselines.items()}
    for name, metrics in rows.items():
        table.add_row(name, *(f"{metrics[key]:.2f}" for key in _METRICS))
    return table
