"""The report's figures of clouds: 2-D projections, senses, typical contexts and spectra.

They cover as much of the graph as a fixed amount of work allows.
"""

import base64
import io
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path, PurePath
from typing import Any

import networkx as nx
import numpy as np

from nsc.clouds.cloud import Cloud
from nsc.clouds.senses import nearest_centre, project, split_senses
from nsc.conceptor import Conceptor, Moments, from_moments
from nsc.pages.report.document import numbers
from nsc.pages.report.explanation import decided_by, ranked_rows
from nsc.pages.report.summary import cloud_sources
from nsc.result import ResultData
from nsc.scoring.like_for_like import common_sizes
from nsc.scoring.nesting import Projection, Spectrum, project_pair, spectrum_of
from nsc.scoring.spectral import FROM, SPECTRAL

MOST_TERMS = 600
FEWEST_TERMS = 12
# A cloud's decompositions cost about rank² × width. This buys 600 clouds of 64 states in BERT.
WORK = MOST_TERMS * 64**2 * 768
POINTS = 12_000
POINTS_A_TERM = (20, 200)
THUMBNAILS = 1500

TYPICAL_TEXTS = 3
TYPICAL_IMAGES = 6
CONTEXT_SIDE = 70
SENSE_SAMPLE = 256

BARS = 140
THUMBNAIL_SIDE = 64


@dataclass(frozen=True)
class CloudFigures:
    """What the page shows of each term and arc, by index, and what could not be shown."""

    clouds: dict[int, dict[str, Any]] = field(default_factory=dict)
    arcs: dict[int, dict[str, Any]] = field(default_factory=dict)
    rivals: list[dict[str, Any]] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)


def cloud_figures(result: ResultData, arcs: list[dict[str, Any]]) -> CloudFigures:
    """The budget counts work, not seconds, so the same result always gives the same page."""
    clouds = _affordable_clouds(result)
    if not clouds:
        return CloudFigures()
    points = int(np.clip(POINTS // len(clouds), *POINTS_A_TERM))
    sources = cloud_sources(result)
    views = {
        index: _view_cloud(cloud, points, sources[index], thumbnails=THUMBNAILS // len(clouds))
        for index, cloud in clouds.items()
    }
    figures = CloudFigures({index: view.data for index, view in views.items()})
    if unread := sum(view.unread for view in views.values()):
        figures.problems.append(f"{unread:,} images could not be read, so only their names show.")

    ranks = {index: rank for rank, index in enumerate(clouds)}
    within = [
        place for place, arc in enumerate(arcs) if {arc["parent"], arc["child"]} <= ranks.keys()
    ]
    within.sort(key=lambda place: ranks[arcs[place]["child"]])
    chosen = within[: max(2 * len(clouds), _affordable_arcs(clouds))]
    conceptor = _conceptors(result, clouds)

    def describe(parent: int, child: int) -> dict[str, Any]:
        if sources[parent] != sources[child]:
            return {"unlike": True}
        table, pair = result.pairs, (clouds[parent], clouds[child])
        plain, row = pair[0].kind == "members", table.find(parent, child)
        size = None if plain else _common_size(result, *pair)
        found: dict[str, Any] = {}
        if plain or table.heuristic in SPECTRAL:
            both = conceptor(parent, size), conceptor(child, size)
        if plain:
            names = result.terms[parent], result.terms[child]
            found["nesting"] = list(map(_describe_projection, project_pair(names, pair, both)))
        else:
            found["points"] = _side_by_side(views[parent], views[child])
        if table.heuristic in SPECTRAL:
            spectrum = spectrum_of(*both, table.heuristic, plain=plain)
            part = table.readings.get(FROM + sources[parent])
            order = spectrum.value if row < 0 else table.order[row]
            found["spectrum"] = _describe_spectrum(
                spectrum, order, sources[parent], None if part is None else part[row]
            )
        return found

    # Visiting one parent's arcs together lets a few conceptors at a time be enough.
    for place in sorted(chosen, key=lambda place: -ranks[arcs[place]["parent"]]):
        figures.arcs[place] = describe(arcs[place]["parent"], arcs[place]["child"])
    if result.pairs.heuristic in SPECTRAL:
        children = {arcs[place]["child"] for place in chosen}
        for parent, child in _best_rivals(result, children):
            if parent in clouds:
                figures.rivals.append({"parent": parent, "child": child} | describe(parent, child))
    return figures


def _best_rivals(result: ResultData, children: set[int]) -> list[tuple[int, int]]:
    """For each of these children, the best candidate that is not drawn as its parent."""
    table, terms, rivals = result.pairs, result.terms, {}
    rows = np.flatnonzero(np.isin(table.children, list(children)) & result.choice.open)
    for row in ranked_rows(table, result.choice, decided_by(result), rows):
        parent, child = int(table.parents[row]), int(table.children[row])
        if child not in rivals and not result.graph.has_edge(terms[parent], terms[child]):
            rivals[child] = parent
    return sorted((parent, child) for child, parent in rivals.items())


def _cost(cloud: Cloud) -> int:
    width = cloud.states.shape[1]
    return max(min(cloud.count, width) ** 2 * width, WORK // MOST_TERMS)


def _affordable_arcs(clouds: dict[int, Cloud]) -> int:
    return WORK // max(map(_cost, clouds.values()))


def _affordable_clouds(result: ResultData) -> dict[int, Cloud]:
    """Clouds from the top of the graph down, which is the order that the page unfolds in."""
    graph = result.graph
    roots = [term for term in graph if graph.out_degree(term) and not graph.in_degree(term)]
    roots.sort(key=graph.out_degree, reverse=True)
    reached = [term for layer in nx.bfs_layers(graph, roots) for term in layer]
    # In a forest of many small trees, the roots alone would use up the budget and show no arc.
    families = [term for parent in reached for term in (parent, *graph.successors(parent))]
    index = {term: place for place, term in enumerate(result.terms)}
    clouds: dict[int, Cloud] = {}
    spent = 0
    for term in dict.fromkeys([*families, *result.terms]):
        if (cloud := result.clouds.get(term)) is None:
            continue
        spent += _cost(cloud)
        if spent > WORK and len(clouds) >= FEWEST_TERMS:
            break
        clouds[index[term]] = cloud
    return clouds


def _common_size(result: ResultData, parent: Cloud, child: Cloud) -> int | None:
    """The number of states that the heuristics compare two clouds on; None for all of each."""
    if not result.config.get("contexts", {}).get("balance", True):
        return None
    return int(common_sizes(np.array([[parent.count, child.count]]))[0])


def _conceptors(
    result: ResultData, clouds: dict[int, Cloud]
) -> Callable[[int, int | None], Conceptor]:
    @lru_cache(maxsize=32)
    def conceptor(index: int, size: int | None) -> Conceptor:
        cloud = clouds[index]
        moments = cloud.moments if size in (None, cloud.count) else Moments.of(cloud.states[:size])
        correlation = result.correlations[result.terms[index]]
        return from_moments(moments, result.aperture, correlation)

    return conceptor


@dataclass(frozen=True)
class CloudView:
    """`states` are those that `data` shows. `unread` counts images that gave no thumbnail."""

    states: np.ndarray
    data: dict[str, Any]
    unread: int


def _view_cloud(cloud: Cloud, points: int, source: str, thumbnails: int) -> CloudView:
    """Show about `points` states, among them those nearest the centre of each sense."""
    states = cloud.states[:SENSE_SAMPLE]
    # Groups in a frame or member cloud would be no senses.
    spans = zip(cloud.contexts[:SENSE_SAMPLE], cloud.spans, strict=False)
    forms = [text[start:end].lower() for text, (start, end) in spans]
    labels = split_senses(states, k=1 if source in ("frames", "members") else None, forms=forms)
    senses = [np.flatnonzero(labels == sense) for sense in range(labels.max() + 1)]
    wanted = TYPICAL_IMAGES if source == "image" else TYPICAL_TEXTS
    typical = [nearest_centre(states, rows)[:wanted] for rows in senses]
    rows = np.union1d(np.arange(min(points, len(states))), np.concatenate(typical))
    places = [np.searchsorted(rows, chosen).tolist() for chosen in typical]

    pictures: dict[int, str | None] = {}
    if source == "image" and cloud.contexts:
        in_turn = sorted((turn, place) for sense in places for turn, place in enumerate(sense))
        pictures = {p: _thumbnail(cloud.contexts[rows[p]]) for _, p in in_turn[:thumbnails]}
    data = {
        "count": cloud.count,
        "points": _plane(states[rows]).ravel().tolist(),
        "labels": labels[rows].tolist(),
        "senses": [
            {"share": len(members) / len(states), "typical": chosen}
            for members, chosen in zip(senses, places, strict=True)
        ],
        "contexts": [_context(cloud, row, source) for row in rows] if cloud.contexts else [],
        "thumbnails": {place: url for place, url in pictures.items() if url},
    }
    if cloud.kind == "members":
        data["members"] = [(word, round(weight, 2)) for word, weight in cloud.members.items()]
    return CloudView(states[rows], data, sum(url is None for url in pictures.values()))


def _side_by_side(first: CloudView, second: CloudView) -> list[list[int]]:
    """Both clouds in one plane, each as x, y, x, y, …"""
    plane = _plane(np.vstack([first.states, second.states]))
    return [part.ravel().tolist() for part in np.split(plane, [len(first.states)])]


def _plane(states: np.ndarray) -> np.ndarray:
    plane = project(states)
    return np.round(plane * 500 / (np.abs(plane).max() or 1)).astype(int)


def _context(cloud: Cloud, row: int, source: str) -> tuple[str, str, str]:
    """The text before the term, the term, and the text after it."""
    text = cloud.contexts[row]
    if source in ("image", "audio"):
        # A shared report should not give away where its author keeps files.
        return "/".join(PurePath(text).parts[-2:]), "", ""
    start, end = cloud.spans[row] if cloud.spans else (0, 0)
    before, after = text[:start], text[end:]
    if len(before) > CONTEXT_SIDE:
        before = "…" + before[-CONTEXT_SIDE:].split(" ", 1)[-1]
    if len(after) > CONTEXT_SIDE:
        after = after[:CONTEXT_SIDE].rsplit(" ", 1)[0] + "…"
    return before, text[start:end], after


def _describe_spectrum(
    spectrum: Spectrum, order: float, source: str, part: float | None
) -> dict[str, Any]:
    """Falling eigenvalues, evenly thinned. `part` is what these clouds gave of the arc's value."""
    count, working = len(spectrum.values), spectrum.working
    bars = np.linspace(0, count - 1, min(BARS, count)).round().astype(int)
    if count > BARS:
        working += f" The chart shows {BARS} of the {count} bars."
    if not np.isclose(spectrum.value, order, rtol=1e-3, atol=2e-6):
        gave = "only a part" if part is None else f"{part:.3g}"
        working += (
            f" These clouds, from the {source}, give {gave} of the arc's value of {order:.3g}; "
            "the frames give the rest."
        )
    return {
        "values": numbers(spectrum.values[bars], 3),
        "counts": spectrum.counts[bars].astype(int).tolist(),
        "middle": np.flatnonzero(spectrum.middle[bars]).tolist(),
        "count": count,
        "value": numbers(spectrum.value, 5)[0],
        "working": working,
    }


def _describe_projection(projection: Projection) -> dict[str, Any]:
    """Its names are those of the term's cloud."""
    return {
        "points": numbers(projection.points.round(3)),
        "labels": numbers(projection.labels.round(3)),
        "radii": numbers(projection.radii.round(3)),
        "angle": round(projection.angle),
    }


def _thumbnail(path: str) -> str | None:
    """A data URL, or None if the file has gone or changed since it was encoded."""
    from nsc.models.media_files import UnreadableFile, read_image

    try:
        image = read_image(Path(path), least=THUMBNAIL_SIDE)
    except UnreadableFile:
        return None
    image.thumbnail((THUMBNAIL_SIDE, THUMBNAIL_SIDE))
    buffer = io.BytesIO()
    image.save(buffer, "JPEG", quality=80)
    return "data:image/jpeg;base64," + base64.b64encode(buffer.getvalue()).decode()
