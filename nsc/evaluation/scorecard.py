"""A system's figures beside its baselines': as a table on the console, as files, and flat."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from rich import box
from rich.table import Table
from rich.text import Text

from nsc.evaluation.metrics import Estimate
from nsc.files import write_json, write_table

FORMAT_VERSION = 1

# The other metrics are in the files; with their intervals they would not fit a terminal.
_SHOWN = {
    "edge_f1": "edge F1",
    "ancestor_f1": "ancestor F1",
    "average_precision": "average precision",
    "spearman": "Spearman",
    "direction_accuracy": "direction",
    "top1": "top-1",
    "top5": "top-5",
    "mrr": "MRR",
}


@dataclass
class Scorecard:
    """Each metric's estimate. `facts` have no interval, such as the benchmark's size."""

    system: str
    figures: dict[str, Estimate]
    facts: dict[str, float]
    baselines: dict[str, dict[str, Estimate]] = field(default_factory=dict)

    @property
    def metrics(self) -> dict[str, float]:
        flat: dict[str, float] = {}
        rivals = {f"baseline_{name}_": figures for name, figures in self.baselines.items()}
        for prefix, figures in {"": self.figures, **rivals}.items():
            for name, (value, low, high) in figures.items():
                key = prefix + name
                flat |= {key: value, f"{key}_low": low, f"{key}_high": high}
        return flat | self.facts

    def save(self, folder: Path) -> None:
        write_json(folder / "metrics.json", self.metrics | {"format_version": FORMAT_VERSION})
        systems = {self.system: self.figures}
        systems |= {f"baseline/{name}": figures for name, figures in self.baselines.items()}
        rows = (
            (system, metric, *figure)
            for system, figures in systems.items()
            for metric, figure in figures.items()
        )
        write_table(folder / "results.tsv", ("system", "metric", *Estimate._fields), rows)

    def table(self) -> Table:
        shown = [name for name in _SHOWN if name in self.figures]
        rest = "; the rows below the first are baselines" if self.baselines else ""
        table = Table(
            "",
            *map(_SHOWN.__getitem__, shown),
            caption=f"Brackets hold 95% bootstrap intervals{rest}.",
            caption_justify="left",
            box=box.SIMPLE_HEAD,
            pad_edge=False,
        )

        def cells(figures: Mapping[str, Estimate]) -> list[Text]:
            return [
                Text.assemble(f"{value:.3f} ", (f"[{low:.2f}, {high:.2f}]", "dim"))
                for value, low, high in map(figures.__getitem__, shown)
            ]

        table.add_row(self.system, *cells(self.figures), style="bold")
        for name, figures in self.baselines.items():
            table.add_row(name, *cells(figures))
        return table
