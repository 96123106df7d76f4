"""What the studies share: the commands' keys, an output folder and an MLflow run."""

import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure
from rich import box
from rich.console import Console
from rich.table import Table

from nsc.evaluation.benchmark import TreeBenchmark
from nsc.evaluation.benchmark_files import read_benchmark
from nsc.files import atomic, write_table

BLUE, ORANGE, GREEN, PINK, GREY = "#0072b2", "#d55e00", "#009e73", "#b85c97", "#5c6670"

Row = Mapping[str, object]


def arguments(*defaults: str) -> list[str]:
    """The study's own overrides, then the user's, which win."""
    return [*defaults, *sys.argv[1:]]


def read_trees(path: Path, kind: str = "trees", **keys: Any) -> TreeBenchmark:
    benchmark = read_benchmark(kind, path, **keys)
    assert isinstance(benchmark, TreeBenchmark)
    return benchmark


def save_rows(path: Path, rows: Sequence[Row], *, show: bool = True) -> None:
    write_table(path, list(rows[0]), (list(row.values()) for row in rows))
    if show:
        table = Table(*rows[0], title=path.name, box=box.SIMPLE_HEAD)
        for row in rows:
            table.add_row(*(f"{v:.3f}" if isinstance(v, float) else str(v) for v in row.values()))
        Console(markup=False, emoji=False).print(table)


def save_figure(path: Path, figure: Figure) -> None:
    for axes in figure.axes:
        axes.spines[["top", "right"]].set_visible(False)
    with atomic(path) as scratch:
        figure.savefig(scratch, dpi=110)
