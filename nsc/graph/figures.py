"""A result's graph, scores and clouds as matplotlib figures."""

import io
from collections.abc import Iterable, Mapping, Sequence
from operator import itemgetter
from typing import Any

import networkx as nx
import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import CenteredNorm
from matplotlib.figure import Figure
from matplotlib.patches import Ellipse

from nsc.clouds.cloud import Cloud
from nsc.errors import NSCError, require_choice
from nsc.scoring.nesting import REACH, Projection, Spectrum, project_pair, spectrum_of
from nsc.scoring.spectral import SPECTRAL

MOST_TERMS = {"graph": 300, "matrix": 150, "clouds": 20, "nesting": 4}
_BLUE, _ORANGE = "#0072b2", "#d55e00"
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
    if kind == "nesting" and terms is None:
        terms = max(result.graph.edges(data="score", default=0), key=itemgetter(2), default=())[:2]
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
    if kind == "nesting":
        return nesting_figure(result, shown)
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


def nesting_figure(result: Any, terms: Sequence[str]) -> Figure:
    """For a parent, its child and any rival parents: each pair's clouds, above its spectrum."""
    kinds = {getattr(result.clouds.get(term), "kind", None) for term in terms}
    if len(terms) < 2 or kinds != {"members"} or result.pairs.heuristic not in SPECTRAL:
        raise NSCError(
            "A plot of the nesting shows the member clouds of a spectral heuristic; use "
            "heuristic='median' without a corpus, and terms=[parent, child, rivals...]."
        )
    child, parents = terms[1], [terms[0], *terms[2:]]
    figure = NotebookFigure(figsize=(4.8 * len(parents), 6.6), layout="constrained")
    grid = figure.subplots(2, len(parents), height_ratios=[3, 1], squeeze=False, sharey="row")
    for parent, (above, below) in zip(parents, grid.T, strict=True):
        clouds = result.clouds[parent], result.clouds[child]
        conceptors = result.conceptors[parent], result.conceptors[child]
        title = f"{parent} > {child}: {'' if result.graph.has_edge(parent, child) else 'not '}drawn"
        row = result.pairs.find(*map(result.terms.index, (parent, child)))
        if row >= 0 and result.pairs.relatedness is not None:
            title += f", relatedness {result.pairs.relatedness[row]:.2f}"
        above.set_title(title, fontsize=10, parse_math=False)
        for projection, colour, marker in zip(
            project_pair((parent, child), clouds, conceptors), (_BLUE, _ORANGE), "o^", strict=True
        ):
            _draw_cloud(above, projection, colour, marker)
        _draw_spectrum(below, spectrum_of(*conceptors, result.pairs.heuristic, plain=True))
    grid[1, 0].set_ylabel("Eigenvalue of parent − child", fontsize=8)
    return figure


def _draw_cloud(axes: Axes, cloud: Projection, colour: str, marker: str) -> None:
    width, height = 2 * cloud.radii.clip(min=0.008)
    style: dict[str, Any] = {"edgecolor": colour, "facecolor": (colour, 0.1)}
    axes.add_patch(Ellipse((0, 0), width, height, angle=cloud.angle, **style))
    sizes = [40] + [12] * (len(cloud.names) - 1)
    axes.scatter(cloud.points[:, 0], cloud.points[:, 1], s=sizes, color=colour, marker=marker)
    leader = {"arrowstyle": "-", "color": colour, "alpha": 0.35, "linewidth": 0.6, "shrinkA": 0}
    for row in np.flatnonzero(~np.isnan(cloud.labels[:, 0])):
        axes.annotate(
            cloud.names[row],
            tuple(cloud.points[row]),
            tuple(cloud.labels[row]),
            arrowprops=leader,
            bbox={"pad": 0, "facecolor": "none", "edgecolor": "none"},
            color=colour,
            fontsize=8.5,
            fontweight="normal" if row else "bold",
            ha="center",
            va="center",
            parse_math=False,
        )
    axes.set(xlim=(-REACH, REACH), ylim=(-REACH, REACH), aspect="equal")
    axes.set_axis_off()


def _draw_spectrum(axes: Axes, spectrum: Spectrum) -> None:
    colours = [
        (_BLUE if value > 0 else _ORANGE, 1 if counts else 0.25)
        for value, counts in zip(spectrum.values, spectrum.counts, strict=True)
    ]
    outlines = ["black" if middle else "none" for middle in spectrum.middle]
    axes.bar(range(len(colours)), spectrum.values, color=colours, edgecolor=outlines, linewidth=1.5)
    axes.axhline(0, color="grey", linewidth=0.6)
    axes.set_xlabel(spectrum.working, fontsize=8, wrap=True)
    axes.set_xticks([])
    axes.tick_params(labelsize=8)
    axes.spines[["top", "right", "bottom"]].set_visible(False)


def _places(graph: nx.DiGraph) -> dict[str, tuple[float, float]]:
    """Each term's left end, in inches. Trees are stacked, and states into further columns."""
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
