"""Clouds, senses and spectra for as much of the graph as a fixed amount of work allows."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import networkx as nx
import numpy as np

from nsc.clouds.cloud import Cloud
from nsc.conceptor import Conceptor, Moments, from_moments
from nsc.pages.report.cloud_view import side_by_side, view_cloud
from nsc.pages.report.spectrum import SPECTRAL, describe_spectrum
from nsc.pages.report.summary import cloud_sources
from nsc.result import Result
from nsc.scoring.like_for_like import common_sizes

MOST_TERMS = 600
FEWEST_TERMS = 12
# A cloud's decompositions cost about rank² × width. This buys 600 clouds of 64 states in BERT.
WORK = MOST_TERMS * 64**2 * 768
POINTS = 12_000
POINTS_A_TERM = (20, 200)
THUMBNAILS = 1500


@dataclass(frozen=True)
class Evidence:
    """What the page shows of each term and arc, by index, and what could not be shown."""

    clouds: dict[int, dict[str, Any]] = field(default_factory=dict)
    arcs: dict[int, dict[str, Any]] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)


def gather_evidence(result: Result, arcs: list[dict[str, Any]]) -> Evidence:
    """The budget counts work, not seconds, so the same result always gives the same page."""
    clouds = _affordable_clouds(result)
    if not clouds:
        return Evidence()
    points = int(np.clip(POINTS // len(clouds), *POINTS_A_TERM))
    sources = cloud_sources(result)
    views = {
        index: view_cloud(cloud, points, sources[index], thumbnails=THUMBNAILS // len(clouds))
        for index, cloud in clouds.items()
    }
    evidence = Evidence({index: view.data for index, view in views.items()})
    if unread := sum(view.unread for view in views.values()):
        evidence.problems.append(f"{unread:,} images could not be read, so only their names show.")

    ranks = {index: rank for rank, index in enumerate(clouds)}
    within = [
        place for place, arc in enumerate(arcs) if {arc["parent"], arc["child"]} <= ranks.keys()
    ]
    within.sort(key=lambda place: ranks[arcs[place]["child"]])
    chosen = within[: max(2 * len(clouds), _affordable_arcs(clouds))]
    conceptor = _conceptors(result, clouds)
    # Visiting one parent's arcs together lets a few conceptors at a time be enough.
    for place in sorted(chosen, key=lambda place: -ranks[arcs[place]["parent"]]):
        parent, child = arcs[place]["parent"], arcs[place]["child"]
        if sources[parent] != sources[child]:
            evidence.arcs[place] = {"unlike": True}
            continue
        evidence.arcs[place] = {"points": side_by_side(views[parent], views[child])}
        if result.pairs.heuristic in SPECTRAL:
            size = _common_size(result, clouds[parent], clouds[child])
            evidence.arcs[place]["spectrum"] = describe_spectrum(
                conceptor(parent, size), conceptor(child, size), result.pairs.heuristic
            )
    return evidence


def _cost(cloud: Cloud) -> int:
    width = cloud.states.shape[1]
    return max(min(cloud.count, width) ** 2 * width, WORK // MOST_TERMS)


def _affordable_arcs(clouds: dict[int, Cloud]) -> int:
    return WORK // max(map(_cost, clouds.values()))


def _affordable_clouds(result: Result) -> dict[int, Cloud]:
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


def _common_size(result: Result, parent: Cloud, child: Cloud) -> int | None:
    """The number of states that the heuristics compare two clouds on; None for all of each."""
    if not result.config.get("contexts", {}).get("balance", True):
        return None
    return int(common_sizes(np.array([[parent.count, child.count]]))[0])


def _conceptors(result: Result, clouds: dict[int, Cloud]) -> Callable[[int, int | None], Conceptor]:
    @lru_cache(maxsize=32)
    def conceptor(index: int, size: int | None) -> Conceptor:
        cloud = clouds[index]
        moments = cloud.moments if size in (None, cloud.count) else Moments.of(cloud.states[:size])
        correlation = result.correlations[result.terms[index]]
        return from_moments(moments, result.aperture, correlation)

    return conceptor
