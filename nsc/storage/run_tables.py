"""The files of a run that are meant for people and other programs."""

import re
from pathlib import Path
from typing import Any

from omegaconf import OmegaConf

from nsc.files import write_json, write_table, write_text
from nsc.graph.ranking import RankedParent
from nsc.result import Result
from nsc.taxonomy import export


def write_tables(result: Result, folder: Path) -> None:
    graph = result.graph
    columns = ["score", "confidence", *(f"{part}_share" for part in result.pairs.parts)]
    write_table(
        folder / "graph.tsv",
        ["parent", "child", *columns],
        ([p, c, *(facts.get(key) for key in columns)] for p, c, facts in graph.edges(data=True)),
    )
    export.write_graphml(graph, folder / "graph.graphml")
    export.write_dot(graph, folder / "graph.dot")
    export.write_turtle(graph, folder / "graph.ttl")
    write_table(
        folder / "coverage.tsv",
        ["term", "occurrences", "used", "source"],
        ([row.term, row.occurrences, row.used, row.source] for row in result.coverage),
    )
    if result.parents:
        write_table(folder / "parents.tsv", RankedParent._fields, result.parents)
    else:
        (folder / "parents.tsv").unlink(missing_ok=True)
    baselines = {
        f"baseline_{name}_{key}": value
        for name, metrics in result.baselines.items()
        for key, value in metrics.items()
    }
    write_json(folder / "metrics.json", result.metrics | baselines)
    write_text(folder / "config.yaml", OmegaConf.to_yaml(_literal(result.config)))


def _literal(value: Any) -> Any:
    """Escape `${`, so that a term which holds it is not read back as an interpolation."""
    if isinstance(value, dict):
        return {key: _literal(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_literal(item) for item in value]
    return re.sub(r"(\\*)\$\{", r"\1\1\\${", value) if isinstance(value, str) else value
