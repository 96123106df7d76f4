"""The figure of a profile: each metric by layer, for one model or several."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from nsc.workbench.layer_quality import Row

_TITLES = {
    "best_ancestor": "The top candidate is an ancestor",
    "direction_accuracy": "Direction of the known arcs",
    "edge_f1": "Edge F1 of the graph",
}
# Okabe and Ito's, which colour-blind readers can tell apart.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
_MARKERS = "osD^vPX*"
_CONTROLS = {
    "cosine": ("cosine", (0, (4, 1.5))),
    "untrained": ("untrained weights", (0, (1, 1.2))),
    "static": ("static embeddings", (0, (6, 1.5, 1, 1.5))),
    "frequency": ("frequency", "solid"),
    "cooccurrence": ("co-occurrence", (0, (3, 3))),
}
_OF_THE_CORPUS = ("frequency", "cooccurrence")


def profile_figure(profiles: Mapping[str, Sequence[Row]]) -> Figure:
    """A colour for each model, and a dash for each control. The band is the 95% interval."""
    figure = Figure(figsize=(10, 4), layout="constrained")
    panels = figure.subplots(1, len(_TITLES), sharex=True, sharey=True)
    depths = {name: max(row.layer or 0 for row in rows) for name, rows in profiles.items()}
    relative = len(set(depths.values())) > 1
    keys = {}
    for axes, (metric, title) in zip(panels, _TITLES.items(), strict=True):
        for place, (name, rows) in enumerate(profiles.items()):
            for system in dict.fromkeys(row.system for row in rows):
                own = [row for row in rows if (row.system, row.metric) == (system, metric)]
                line = _draw(axes, own, place, depths[name] if relative else 1)
                if system not in _CONTROLS:
                    keys[name] = line
        axes.set_title(title, loc="left", fontsize=11)
        axes.set(ylim=(-0.02, 1.02), xlabel="Depth (0: the embeddings)" if relative else "Layer")
        axes.locator_params(axis="x", integer=not relative)
        axes.grid(axis="y", alpha=0.25)
        axes.spines[["top", "right"]].set_visible(False)
    present = {row.system for rows in profiles.values() for row in rows}
    for system, (label, dashes) in _CONTROLS.items():
        if system in present:
            width, grey = (2.5, "0.7") if system in _OF_THE_CORPUS else (1.1, "0.25")
            (keys[label],) = panels[0].plot([], [], color=grey, linestyle=dashes, linewidth=width)
    legend = figure.legend(keys.values(), keys, loc="outside lower center", ncols=4, frameon=False)
    for text in legend.get_texts():
        text.set_parse_math(False)
    return figure


def _draw(axes: Axes, rows: Sequence[Row], place: int, unit: int) -> Line2D:
    system, colour = rows[0].system, _COLOURS[place % len(_COLOURS)]
    value, low, high = np.array([(row.value, row.low, row.high) for row in rows]).T
    depth = np.array([row.layer or 0 for row in rows]) / unit
    if system not in _CONTROLS:
        axes.fill_between(depth, low, high, color=colour, alpha=0.13, linewidth=0)
        marker = _MARKERS[place % len(_MARKERS)]
        return axes.plot(depth, value, color=colour, marker=marker, markersize=4, linewidth=1.8)[0]
    dashes = _CONTROLS[system][1]
    if system in _OF_THE_CORPUS:
        return axes.axhline(value[0], color="0.7", linestyle=dashes, linewidth=2.5, zorder=1)
    if rows[0].layer is None:
        return axes.axhline(value[0], color=colour, linestyle=dashes, linewidth=1.1)
    return axes.plot(depth, value, color=colour, linestyle=dashes, linewidth=1.1)[0]
