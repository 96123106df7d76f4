"""The thesis's pictures, drawn again."""

import networkx as nx
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from experiments.study import BLUE, GREEN, GREY, ORANGE
from experiments.thesis.cases import WEIGHTS, Case, SetUp
from nsc.evaluation.graph_metrics import arc_verdicts
from nsc.scoring.spectra import difference_spectrum

# Terms stand where the gold puts them, so that panels can be compared.
_PLACES = {
    "fruit": (-0.5, 1.0),
    "juice": (0.7, 1.0),
    "apple": (-1.0, 0.15),
    "banana": (-0.1, -0.3),
    "orange juice": (0.9, 0.1),
    "food": (-0.6, 1.0),
    "vegetable": (0.6, 0.8),
    "onion": (-1.0, 0.0),
    "carrot": (0.0, -0.3),
    "potato": (1.0, -0.1),
}
_STYLES = {"hit": (GREEN, "solid"), "extra": (ORANGE, "dashed")}
_KEY = "Green, solid: a gold arc. Orange, dashed: any other arc. Arcs run from parent to child."


def graphs(set_up: SetUp) -> Figure:
    return _panels(set_up, {"text": "The text's weights", "code": "The code's weights"})


def failures(set_up: SetUp) -> Figure:
    titles = {
        "code, no children error": "No children error",
        "code, no arc density": "No arc density",
        "code, neither": "Neither",
    }
    return _panels(set_up, titles)


def curve_and_spectrum(set_up: SetUp) -> Figure:
    figure = Figure(figsize=(11, 3.4), layout="constrained")
    *panels, spectrum = figure.subplots(1, 3)
    case = set_up.cases["food"]
    for axes, weights in zip(panels, ("text", "code"), strict=True):
        curve = case.solve(objective=WEIGHTS[weights])[1].curve
        best = case.solve(objective=WEIGHTS[weights], solver="exact")[1].objective
        axes.plot(curve["step"], curve["objective"], color=BLUE, linewidth=1, label="annealer")
        axes.axhline(best, color=GREY, linestyle="dashed", label="exact optimum")
        axes.set(title=f"Score with the {weights}'s weights", xlabel="epoch", ylabel="score")
        axes.legend(frameon=False, loc="lower right")
    parent, child = set_up.conceptor("vegetable"), set_up.conceptor("carrot")
    mean = parent.quota - child.quota
    spectrum.plot(difference_spectrum(parent, child)[::-1], color=BLUE)
    spectrum.axhline(0, color=GREY, linewidth=0.5)
    spectrum.axhline(mean, color=ORANGE, linestyle="dashed", label=f"mean, {mean:.2g}")
    spectrum.set(title="Spectrum of vegetable − carrot", xlabel="rank", ylabel="eigenvalue")
    spectrum.legend(frameon=False, loc="lower left")
    return figure


def _panels(set_up: SetUp, titles: dict[str, str]) -> Figure:
    figure = Figure(figsize=(max(8, 3.6 * len(titles)), 5.6), layout="constrained")
    for row, case in zip(figure.subplots(2, len(titles)), set_up.cases.values(), strict=True):
        for axes, (weights, title) in zip(row, titles.items(), strict=True):
            _draw(axes, case, weights, title)
    figure.supxlabel(_KEY, fontsize=9, color=GREY)
    return figure


def _draw(axes: Axes, case: Case, weights: str, title: str) -> None:
    arcs, _ = case.solve(objective=WEIGHTS[weights])
    verdicts = arc_verdicts(arcs, case.gold)
    places = {term: _PLACES[term] for term in case.clouds.terms}
    graph = nx.DiGraph(arcs)
    for verdict, (colour, style) in _STYLES.items():
        nx.draw_networkx_edges(
            graph,
            places,
            [arc for arc in arcs if verdicts[arc] == verdict],
            ax=axes,
            edge_color=colour,
            style=style,
            width=1.4,
            arrowsize=14,
            node_size=1900,
            connectionstyle="arc3,rad=0.08",
        )
    for term, place in places.items():
        axes.text(*place, term, ha="center", va="center")
    axes.set(title=f"{title}: {len(arcs)} arcs", xlim=(-1.4, 1.4), ylim=(-0.5, 1.2))
    axes.set_axis_off()
