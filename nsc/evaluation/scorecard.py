"""The figures of an evaluation: as a table on the console, as files, and as flat metrics."""

from dataclasses import dataclass, field
from pathlib import Path

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from nsc.evaluation.benchmark import Benchmark, PairBenchmark, RootedBenchmark
from nsc.evaluation.intervals import Estimate
from nsc.files import write_json, write_table

FORMAT_VERSION = 1

# Precision and recall are in the files; with intervals, five metrics would not fit a terminal.
_SHOWN = {
    "edge_f1": "edge F1",
    "ancestor_f1": "ancestor F1",
    "average_precision": "average precision",
    "spearman": "Spearman",
    "direction_accuracy": "direction",
}


@dataclass
class Scorecard:
    """`overlap` holds the shares of the benchmark that a training file also has."""

    benchmark: Benchmark
    system: str
    figures: dict[str, Estimate]
    overlap: dict[str, float]
    baselines: dict[str, dict[str, Estimate]] = field(default_factory=dict)

    @property
    def sizes(self) -> dict[str, int]:
        benchmark = self.benchmark
        if isinstance(benchmark, PairBenchmark):
            return {"pairs": len(benchmark.pairs), "terms": len(benchmark.terms)}
        return {"trees": len(benchmark.trees), "terms": len(benchmark.terms)}

    @property
    def metrics(self) -> dict[str, float]:
        flat: dict[str, float] = {}
        rivals = {f"baseline_{name}_": figures for name, figures in self.baselines.items()}
        for prefix, figures in {"": self.figures, **rivals}.items():
            for name, (value, low, high) in figures.items():
                key = prefix + name
                flat |= {key: value, f"{key}_low": low, f"{key}_high": high}
        return flat | self.sizes | self.overlap

    def save(self, folder: Path) -> None:
        write_json(folder / "metrics.json", self.metrics | {"format_version": FORMAT_VERSION})
        rows = (
            (system, metric, *figure)
            for system, figures in self._rows().items()
            for metric, figure in figures.items()
        )
        write_table(folder / "results.tsv", ("system", "metric", *Estimate._fields), rows)

    def show(self, title: str, folder: Path) -> None:
        console = Console(highlight=False, markup=False, emoji=False)
        facts = [f"{name}: {size:,}" for name, size in self.sizes.items()]
        facts += [f"fold: {self.benchmark.fold}"] if self.benchmark.fold != "all" else []
        facts += ["root given"] if isinstance(self.benchmark, RootedBenchmark) else []
        console.print(f"\n{title} ({', '.join(facts)})", style="bold", soft_wrap=True)
        shown = [name for name in _SHOWN if name in self.figures]
        table = Table("", *map(_SHOWN.__getitem__, shown), box=box.SIMPLE_HEAD, pad_edge=False)
        for system, figures in self._rows().items():
            cells = (
                Text.assemble(f"{value:.3f} ", (f"[{low:.2f}, {high:.2f}]", "dim"))
                for value, low, high in map(figures.__getitem__, shown)
            )
            own = figures is self.figures
            table.add_row(system.removeprefix("baseline/"), *cells, style="bold" if own else None)
        console.print(table)
        rest = "; the rows below the first are baselines" if self.baselines else ""
        console.print(f"Brackets hold 95% bootstrap intervals{rest}.")
        if "calibration_error" in self.figures:
            error, surest = (self.figures[n] for n in ("calibration_error", "surest_precision"))
            console.print(
                f"The arcs' probabilities are off by {error.value:.3f} on average, and the surest "
                f"quarter is {surest.value:.0%} right."
            )
        if self.overlap:
            shares = (f"{v:.1%} of the {k.partition('_')[0]}" for k, v in self.overlap.items())
            console.print(f"The training file also holds {' and '.join(shares)}.")
        console.print(f"Files: {folder}", soft_wrap=True)

    def _rows(self) -> dict[str, dict[str, Estimate]]:
        return {self.system: self.figures} | {f"baseline/{k}": v for k, v in self.baselines.items()}
