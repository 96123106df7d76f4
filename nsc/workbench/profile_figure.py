"""The figure of a profile, at the width of a printed page: each metric by layer."""

import textwrap
from pathlib import Path
from string import ascii_lowercase
from typing import Any

import matplotlib
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from nsc.graph.figures import NotebookFigure
from nsc.workbench.probes import PROBES

STYLE: dict[Any, Any] = {
    "font.size": 7.5,
    "axes.titlesize": 8,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "text.parse_math": False,
    # Text stays text, in fonts that publishers take.
    "pdf.fonttype": 42,
    "svg.fonttype": "none",
}
_TITLES = {
    "parent_accuracy": ("Linear probe", "Parents named"),
    "nested": ("Nesting", "Nested, against shuffles"),
    "best_ancestor": ("Top candidate", "Is an ancestor"),
    "direction_accuracy": ("Direction", "Arcs pointed right"),
    "edge_f1": ("Graph", "Edge F1"),
}
# Okabe and Ito's, which colour-blind readers can tell apart.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
_MARKERS = "osD^vPXh"
_CONTROLS = {
    "shuffled": ("shuffled labels", "solid", 1.6, "0.7"),
    "untrained": ("untrained weights", (0, (1, 1.2)), 1.0, None),
    "cosine": ("cosine", (0, (4, 1.5)), 0.8, None),
    "static": ("static embeddings", (0, (6, 1.5, 1, 1.5)), 0.8, None),
    "frequency": ("frequency", (0, (1, 1)), 1.6, "0.6"),
    "cooccurrence": ("co-occurrence", (0, (3, 2)), 1.6, "0.6"),
}
_OF_PROBES = [metric for _, metric in PROBES.values()]
_WIDTH, _ROW = 7.0, 1.95  # inches


@matplotlib.rc_context(STYLE)
def profile_figure(table: pd.DataFrame, best: pd.DataFrame, causal: pd.DataFrame | None) -> Figure:
    """A colour for each model, and a dash for each control. A band is the 95% interval."""
    metrics = table.metric.isin(_OF_PROBES)
    probes = [
        rows
        for _, measure in table[metrics].groupby("metric", sort=False)
        for _, rows in measure.groupby("position", sort=False)
    ]
    graphs = [rows for _, rows in table[~metrics].groupby("metric", sort=False)]
    counts = [count for count in (len(probes), len(graphs) + (causal is not None)) if count]
    figure = NotebookFigure(figsize=(_WIDTH, _ROW * len(counts) + 0.45), layout="constrained")
    grid = figure.add_gridspec(len(counts), 12)
    panels = [
        figure.add_subplot(grid[row, 12 * place // count : 12 * (place + 1) // count])
        for row, count in enumerate(counts)
        for place in range(count)
    ]
    depths = table.groupby("model", sort=False).layer.max()
    units = depths if depths.nunique() > 1 else depths * 0 + 1
    short = {name: Path(name).name for name in depths.index}
    names = short if len(set(short.values())) == len(short) else {name: name for name in short}
    titles = []
    for axes, rows in zip(panels, [*probes, *graphs], strict=False):
        for place, (model, name) in enumerate(names.items()):
            own = rows[rows.model == model]
            for _, curve in own.groupby("system", sort=False):
                _draw(axes, curve, best, name, place, units[model])
        first = rows.iloc[0]
        title, label = _TITLES[first.metric]
        titles.append((title, first.position))
        axes.set_ylabel(label)
    if causal is not None:
        shares = causal.dropna(subset="effect").groupby("layer").supported.mean()
        panels[-1].plot(shares.index / units.iloc[0], shares, "o-", color="k", ms=2.5, lw=1.2)
        panels[-1].set_ylabel("Arcs supported")
        titles.append(("Causal test", "each layer patched alone, at a carrier's token"))
    last = (depths / units).max()
    for axes, letter, (title, position) in zip(panels, ascii_lowercase, titles, strict=False):
        lines = textwrap.fill(position, 34 if counts[-1] < 4 else 27)
        axes.set_title(f"{letter}  {title}", loc="left", weight="bold", pad=19)
        axes.annotate(lines, (0, 1), (0, 17), "axes fraction", "offset points", va="top", size=6)
        axes.set(xlim=(-0.04 * last, 1.04 * last), ylim=(-0.03, 1.03))
        axes.set_xlabel("Layer" if depths.nunique() == 1 else "Relative depth")
        axes.locator_params(axis="x", integer=depths.nunique() == 1, nbins=5)
        axes.grid(axis="y", alpha=0.25, linewidth=0.5)
    keys = {str(line.get_label()): line for axes in panels for line in axes.lines}
    keys = {label: line for label, line in keys.items() if not label.startswith("_")}
    order = sorted(keys, key=lambda label: label not in names.values())
    handles = [keys[label] for label in order]
    figure.legend(handles, order, loc="outside lower center", ncols=4, frameon=False)
    return figure


def _draw(
    axes: Axes, curve: pd.DataFrame, best: pd.DataFrame, name: str, place: int, unit: int
) -> None:
    first, colour = curve.iloc[0], _COLOURS[place % len(_COLOURS)]
    depth = curve.layer.fillna(0).to_numpy(float) / unit
    if control := _CONTROLS.get(first.system.rpartition("_")[2]):
        label, dashes, width, grey = control
        style: dict[str, Any] = {"linestyle": dashes, "linewidth": width, "zorder": 1}
        axes.plot([], [], color=grey or "0.25", label=label, **style)
        if pd.isna(first.layer):
            axes.axhline(first.value, color=grey or colour, **style)
        else:
            axes.plot(depth, curve.value, color=grey or colour, **style)
        return
    axes.fill_between(depth, curve.low, curve.high, color=colour, alpha=0.15, linewidth=0)
    marker = _MARKERS[place % len(_MARKERS)]
    axes.plot(depth, curve.value, color=colour, marker=marker, ms=2.5, lw=1.2, label=name)
    keys = ["model", "system", "metric"]
    for top in best[(best[keys] == first[keys]).all(axis=1) & best.significant].itertuples():
        label = "best layer, if significant"
        axes.plot(top.layer / unit, top.value, "k*", ms=7, mew=0, clip_on=False, label=label)
