"""A result's graph, scores and clouds as matplotlib figures."""

import io
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import networkx as nx
import numpy as np
from matplotlib import colormaps
from matplotlib.colors import CenteredNorm
from matplotlib.figure import Figure

from nsc.clouds.cloud import Cloud
from nsc.errors import NSCError, require_choice

MOST_TERMS = {"graph": 300, "matrix": 150, "clouds": 20}
_BLUE = "#0072b2"
# In inches, for labels of nine points.
_ROW, _LETTER, _GAP = 0.21, 0.075, 0.45
_ROWS_A_COLUMN = 36
_POINTS_A_CLOUD = 200


class NotebookFigure(Figure):
    """It shows in a notebook without pyplot, which would keep every figure alive."""

    def _repr_png_(self) -> bytes:
        return as_png(self)


def as_png(figure: Figure) -> bytes:
    image = io.BytesIO()
    figure.savefig(image, format="png", dpi=100)
    return image.getvalue()


def result_figure(result: Any, kind: str, terms: Iterable[str] | None) -> Figure:
    require_choice("kind", kind, MOST_TERMS)
    rows = {term: row for row, term in enumerate(result.terms)}
    shown = (
        [terms] if isinstance(terms, str) else list(dict.fromkeys(rows if terms is None else terms))
    )
    if unknown := [term for term in shown if term not in rows]:
        raise NSCError(f"{unknown[0]!r} is not in this result; name some of its terms.")
    if not 0 < len(shown) <= MOST_TERMS[kind]:
        raise NSCError(
            f"A plot of the {kind} shows 1 to {MOST_TERMS[kind]} terms, not {len(shown):,}; "
            "choose some with terms=."
        )
    if kind == "graph":
        return graph_figure(result.graph if terms is None else result.graph.subgraph(shown))
    if kind == "matrix":
        at = [rows[term] for term in shown]
        return matrix_figure(result.scores[np.ix_(at, at)], shown)
    clouds = {term: result.clouds[term] for term in shown if term in result.clouds}
    if len({cloud.correlation for cloud in clouds.values()}) != 1:
        raise NSCError(
            "These terms' clouds come from different sources, or were not kept, so they share "
            "no plane; choose terms of one source with terms=."
        )
    return clouds_figure(clouds)


def graph_figure(graph: nx.DiGraph) -> Figure:
    """Parents stand left of their children. A fainter arc is a less probable one."""
    places = _places(graph)
    width = max(x + _LETTER * len(term) for term, (x, _) in places.items()) + 0.3
    height = max(y for _, y in places.values()) + 2 * _ROW
    figure = NotebookFigure(figsize=(width, height))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(-0.15, width - 0.15), ylim=(height - _ROW, -_ROW))
    axes.set_axis_off()
    labels = {
        term: axes.text(x, y, term, fontsize=9, va="center", parse_math=False)
        for term, (x, y) in places.items()
    }
    for parent, child, probability in graph.edges(data="probability", default=1.0):
        style = {"arrowstyle": "->", "color": _BLUE, "alpha": 0.25 + 0.75 * probability}
        axes.annotate(
            "",
            xy=(0, 0.5),
            xycoords=labels[child],
            xytext=(1, 0.5),
            textcoords=labels[parent],
            arrowprops=style,
        )
    return figure


def matrix_figure(scores: np.ndarray, terms: Sequence[str]) -> Figure:
    side = 2.2 + 0.15 * len(terms)
    figure = NotebookFigure(figsize=(side + 1, side), layout="constrained")
    axes = figure.subplots()
    shown = np.ma.masked_array(scores, ~np.isfinite(scores) | np.eye(len(terms), dtype=bool))
    signed = shown.count() and shown.min() < 0
    colours = colormaps["RdBu" if signed else "Blues"].with_extremes(bad="#dddddd")
    image = axes.imshow(shown, cmap=colours, norm=CenteredNorm() if signed else None)
    axes.set_xticks(range(len(terms)), terms, rotation=90, fontsize=8, parse_math=False)
    axes.set_yticks(range(len(terms)), terms, fontsize=8, parse_math=False)
    axes.set(xlabel="Child", ylabel="Parent")
    figure.colorbar(image, label="Score", shrink=0.7)
    return figure


def clouds_figure(clouds: Mapping[str, Cloud]) -> Figure:
    """The states on their first two principal axes."""
    samples = [cloud.states[:_POINTS_A_CLOUD] for cloud in clouds.values()]
    states = np.vstack(samples)
    left, singular, _ = np.linalg.svd(states - states.mean(axis=0), full_matrices=False)
    singular = np.append(singular, 0)
    plane = left[:, [0, min(1, left.shape[1] - 1)]] * singular[:2]
    shares = singular[:2] ** 2 / (np.square(singular).sum() or 1)
    figure = NotebookFigure(figsize=(7, 4.8), layout="constrained")
    axes = figure.subplots()
    parts = np.split(plane, np.cumsum([len(sample) for sample in samples])[:-1])
    marks = [
        axes.scatter(
            part[:, 0],
            part[:, 1],
            s=22,
            color=f"C{n % 10}",
            marker="os^Dv"[(n + n // 10) % 5],
            alpha=0.8,
        )
        for n, part in enumerate(parts)
    ]
    legend = figure.legend(marks, list(clouds), loc="outside right upper", frameon=False)
    for text in legend.get_texts():
        text.set_parse_math(False)
    axes.set_xlabel(f"First principal axis ({shares[0]:.0%} of the variance)")
    axes.set_ylabel(f"Second ({shares[1]:.0%})")
    axes.spines[["top", "right"]].set_visible(False)
    return figure


def _places(graph: nx.DiGraph) -> dict[str, tuple[float, float]]:
    """Each term's left end, in inches. Trees are stacked, and spill into further columns."""
    places: dict[str, tuple[float, float]] = {}
    left, row = 0.0, 0.0
    # Roots come first. A cycle has none, so any of its terms will do.
    for root in sorted(graph, key=lambda term: (graph.in_degree(term) > 0, not graph[term])):
        if root in places:
            continue
        if row >= _ROWS_A_COLUMN:
            left, row = max(x + _LETTER * len(t) for t, (x, _) in places.items()) + _GAP, 0.0
        tree = nx.bfs_tree(nx.restricted_view(graph, list(places), ()), root)
        across: dict[str, float] = {}
        x = left
        for level in nx.bfs_layers(tree, root):
            across |= dict.fromkeys(level, x)
            x += _LETTER * max(map(len, level)) + _GAP
        for term in nx.dfs_postorder_nodes(tree, root):
            below = [places[child][1] for child in tree[term]]
            places[term] = across[term], (below[0] + below[-1]) / 2 if below else row * _ROW
            row += not below
        row += 0.5 * (len(tree) > 1)
    return places
