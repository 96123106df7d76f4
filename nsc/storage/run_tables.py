"""The files of a run that are meant for people and other programs."""

from pathlib import Path

import networkx as nx

from nsc.files import write_config, write_json, write_table
from nsc.graph.ranking import RankedParent
from nsc.result import ResultData
from nsc.taxonomy import export


def write_tables(result: ResultData, folder: Path) -> None:
    graph = result.graph
    figures = [
        "score",
        "confidence",
        *(f"{part}_share" for part in result.pairs.parts),
        "probability",
    ]
    ids, invented = dict(graph.nodes(data="id")), nx.get_node_attributes(graph, "other_names")

    def marks(parent: str, child: str) -> list[str]:
        ends = [name for name, end in (("parent", parent), ("child", child)) if end in invented]
        return [" and ".join(ends)] if invented else []

    write_table(
        folder / "graph.tsv",
        ["parent", "child", *figures, "parent_id", "child_id", *["proposed"] * bool(invented)],
        (
            [p, c, *map(facts.get, figures), ids[p], ids[c], *marks(p, c)]
            for p, c, facts in graph.edges(data=True)
        ),
    )
    export.write_graphml(graph, folder / "graph.graphml")
    export.write_dot(graph, folder / "graph.dot")
    export.write_turtle(graph, folder / "graph.ttl")
    write_table(
        folder / "coverage.tsv",
        ["term", "occurrences", "used", "source", "spellings"],
        (
            [row.term, row.occurrences, row.used, row.source, _listed(row.spellings)]
            for row in result.coverage
        ),
    )
    if invented:
        rows = (
            [name, graph.out_degree(name), "|".join(others)] for name, others in invented.items()
        )
        write_table(folder / "proposals.tsv", ["term", "children", "other_names"], rows)
    if result.parents:
        write_table(folder / "parents.tsv", RankedParent._fields, result.parents)
    baselines = {
        f"baseline_{name}_{key}": value
        for name, metrics in result.baselines.items()
        for key, value in metrics.items()
    }
    write_json(folder / "metrics.json", result.metrics | baselines)
    write_config(folder / "config.yaml", result.config)


def _listed(spellings: dict[str, int]) -> str:
    ranked = sorted(spellings.items(), key=lambda item: -item[1])
    return " | ".join(f"{spelling}: {count}" for spelling, count in ranked)
