"""What a sweep prints when it ends."""

import shlex
from pathlib import Path

from rich import box
from rich.console import Console
from rich.table import Table

from nsc.tuning.study import settings
from nsc.tuning.summary import Summary


def show_sweep(summary: Summary, folder: Path, verb: str) -> None:
    console = Console(highlight=False, markup=False, emoji=False)
    task, best = summary.task, summary.best
    console.print(
        f"\nThe best of {len(summary.trials)} trials is number {best.number}:", style="bold"
    )
    for key, value in settings(best).items():
        shown = f"{value:.3g}" if isinstance(value, float) else "null" if value is None else value
        console.print(f"  {key}={str(shown).lower()}")
    table = Table(task.metric, box=box.SIMPLE_HEAD, pad_edge=False)
    for part in summary.scores["best"]:
        size = f"{len(task.members(part)):,} {task.unit}"
        table.add_column(f"{part.replace('_', ' ')}\n{size}", justify="right")
    titles = {"best": "best trial", "untuned": "before tuning"}
    for row, parts in summary.scores.items():
        title = titles.get(row, f"{row.removeprefix('baseline_')} (baseline)")
        table.add_row(title, *(f"{score:.3f}" for score in parts.values()))
    console.print(table)
    again = f"python -m nsc.{verb} --config {shlex.quote(str(folder / 'best.yaml'))}"
    console.print(f"Files:     {folder}\nReproduce: {again}", soft_wrap=True)
