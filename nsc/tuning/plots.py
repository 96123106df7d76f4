"""Pictures of a study: how the score rose, and which settings mattered."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter
from optuna.trial import FrozenTrial

from nsc.files import atomic

_BLUE, _ORANGE, _GREY = "#2a6fb0", "#c8641e", "#667080"


def plot_history(path: Path, trials: Sequence[FrozenTrial], default: float, label: str) -> None:
    numbers = np.array([trial.number for trial in trials if trial.value is not None])
    values = np.array([trial.value for trial in trials if trial.value is not None])
    figure, axes = _figure(4.2)
    axes.scatter(numbers, values, s=14, color=_BLUE, alpha=0.5, linewidths=0, label="trial")
    axes.step(numbers, np.maximum.accumulate(values), where="post", c=_ORANGE, label="best so far")
    axes.axhline(default, color=_GREY, linestyle="--", linewidth=1, label="before tuning")
    axes.set(xlabel="Trial", ylabel=label, title="History of the search")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    figure.legend(loc="outside lower center", ncols=3, frameon=False)
    _save(figure, path)


def plot_importance(path: Path, shares: Mapping[str, float], trials: int, label: str) -> None:
    figure, axes = _figure(2.0 + 0.3 * len(shares))
    axes.set_title(f"Which settings explain the scores of {trials:,} trials")
    if shares:
        rows = dict(sorted(shares.items(), key=lambda row: -row[1]))
        rows["unexplained"] = 1 - sum(shares.values())
        colours = [_BLUE] * len(shares) + [_GREY]
        bars = axes.barh(list(rows), list(rows.values()), color=colours, height=0.65)
        axes.bar_label(bars, [f"{share:.0%}" for share in rows.values()], padding=3)
        axes.invert_yaxis()
        axes.set(xlabel=f"Share of the variance of {label}", xlim=(0, 1.08))
        axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        note = "No other setting's effect stands out from chance; more trials may show one."
        figure.supxlabel(note, fontsize="small", color=_GREY)
    else:
        axes.set_axis_off()
        note = (
            "No setting's effect stands out from chance.\nMore trials may show one: raise n_trials."
        )
        axes.text(0.5, 0.5, note, ha="center", va="center", color=_GREY)
    _save(figure, path)


def _figure(height: float) -> tuple[Figure, Axes]:
    # A figure made without pyplot needs no display.
    figure = Figure(figsize=(7.5, height), layout="constrained")
    axes = figure.subplots()
    axes.spines[["top", "right"]].set_visible(False)
    return figure, axes


def _save(figure: Figure, path: Path) -> None:
    with atomic(path) as scratch:
        figure.savefig(scratch, dpi=130)
