"""A causal test of arcs, by activation patching: its statistics and its table."""

import logging
from collections.abc import Iterable
from typing import Any, NamedTuple

import networkx as nx
import numpy as np
import pandas as pd
from scipy.stats import false_discovery_control, t

from nsc.api.encoder import Encoder
from nsc.api.intervening import layer_numbers
from nsc.errors import NSCError, require_flag
from nsc.options.run import Options
from nsc.progress import progress
from nsc.taxonomy.gold import Gold, Relations, relations
from nsc.text.terms import name_some

log = logging.getLogger(__name__)

FEWEST_CHILDREN = 3
FALSE_DISCOVERY_RATE = 0.025
"""One-sided, so that a supported arc's 95% interval lies above zero."""


class Margin(NamedTuple):
    """A parent's lead over one null, in nats, with its 95% interval and one-sided p-value."""

    effect: float
    low: float
    high: float
    p_value: float


def causal_test(
    encoder: Encoder,
    arcs: nx.DiGraph | Gold | Relations,
    *,
    layers: int | Iterable[int] | None = None,
    by_layer: bool = False,
    details: bool = False,
) -> pd.DataFrame:
    """Test whether the model names each parent because of what its children's states share.

    Args:
        arcs: a graph, (parent, child) pairs, or a file of them.
        layers: those that are patched; by default, the first three quarters of the blocks.
        by_layer: patch each layer alone, by default all but the last, and add a column `layer`.
        details: add the column `null`, which names the null that came closest.

    Returns:
        A row for each arc: `parent`, `child`, `effect`, `low`, `high`, `p_value` and `supported`.
        The effect is the least of the parent's leads over the nulls. An arc whose parent has
        fewer than three children has no figures, and is not supported.
    """
    from nsc.workbench.nulls import Trials

    require_flag("by_layer", by_layer)
    require_flag("details", details)
    graph, listed = _graph(arcs, encoder.options)
    options, info = encoder._layered()
    if layers is None:
        layers = range(info.depth) if by_layer else range(1, max(1, info.depth * 3 // 4) + 1)
    numbers = layer_numbers(layers, info)
    sites = [(layer,) for layer in numbers] if by_layer else [tuple(numbers)]
    if small := [node for node in graph if 0 < graph.out_degree(node) < FEWEST_CHILDREN]:
        log.warning(
            "A concept needs two children beside the tested one, so arcs from %s are not tested.",
            name_some(str(graph.nodes[node].get("label", node)) for node in small),
        )
    found = {}
    if parents := [node for node in graph if graph.out_degree(node) >= FEWEST_CHILDREN]:
        trials = Trials(graph, options)
        with progress("Patching", len(sites) * sum(len(graph[p]) for p in parents)) as advance:
            for parent in parents:
                for child, site, leads in trials.of_family(parent, sites):
                    found[(parent, child), site] = _least(leads)
                    advance(1)
    untested = (*[np.nan] * len(Margin._fields), None)
    table = pd.DataFrame(
        [(*arc, site[0], *found.get((arc, site), untested)) for site in sites for arc in listed],
        columns=["parent", "child", "layer", *Margin._fields, "null"],
    )
    tested, supported = table.p_value.notna().to_numpy(), np.zeros(len(table), bool)
    if tested.any():
        supported[tested] = false_discovery_control(table.p_value[tested]) < FALSE_DISCOVERY_RATE
    table.insert(len(table.columns) - 1, "supported", supported)
    return table.drop(columns=["layer"] * (not by_layer) + ["null"] * (not details))


def margin(leads: np.ndarray) -> Margin:
    """The mean of [carriers, terms], both random effects, with Welch's degrees of freedom."""
    means = [side for side in (leads.mean(axis=1), leads.mean(axis=0)) if len(side) > 1]
    variances = np.array([side.var(ddof=1) / len(side) for side in means]) + 1e-12
    freedom = variances.sum() ** 2 / (variances**2 / [len(side) - 1 for side in means]).sum()
    effect, error = float(leads.mean()), variances.sum() ** 0.5
    half = float(error * t.ppf(0.975, freedom))
    return Margin(effect, effect - half, effect + half, float(t.sf(effect / error, freedom)))


def _least(leads: dict[str, np.ndarray]) -> tuple[float, float, float, float, str]:
    """The least margin, and the null with the largest p-value: an intersection-union test."""
    effects, lows, highs, p_values = zip(*map(margin, leads.values()), strict=True)
    return min(effects), min(lows), min(highs), max(p_values), list(leads)[np.argmax(p_values)]


def _graph(arcs: Any, options: Options) -> tuple[nx.DiGraph, list[tuple[str, str]]]:
    """The graph, and its arcs in the order given."""
    if isinstance(arcs, nx.DiGraph):
        listed = list(arcs.edges)
    else:
        given = arcs.arcs if isinstance(arcs, Gold) else arcs
        listed = list(relations(given, "arcs", **options.reading))
        arcs = nx.DiGraph(listed)
    if loops := [str(parent) for parent, child in listed if parent == child]:
        raise NSCError(f"arcs makes {name_some(loops)} its own parent; remove that arc.")
    return arcs, listed
