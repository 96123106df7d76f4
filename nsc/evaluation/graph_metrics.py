"""How well a graph recovers known relations.

Where the gold is incomplete, an arc is judged only if the gold names a parent for its child, or
if it runs against the gold. Every other arc is neither right nor wrong.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from typing import Literal

import networkx as nx

from nsc.taxonomy.gold import Gold

Arc = tuple[str, str]
"""(parent, child)"""

Verdict = Literal["hit", "miss", "extra", "unjudged"]

TALLIES = ("hit", "miss", "extra", "ancestor_hit", "ancestor_miss", "ancestor_extra")


def graph_metrics(arcs: Iterable[Arc], gold: Gold, given: Collection[Arc] = ()) -> dict[str, float]:
    """Edge precision, recall and F1, and F1 on the transitive closures. With no arcs, all are 0."""
    tallies = child_tallies(arcs, gold, given).values()
    return tally_metrics([sum(tally[kind] for tally in tallies) for kind in TALLIES])


def arc_verdicts(arcs: Iterable[Arc], gold: Gold) -> dict[Arc, Verdict]:
    """A verdict on each drawn arc, then `miss` for each gold arc that was not drawn."""
    known = set(gold.arcs)
    listed = {child for _, child in known}
    bits = _bits(gold.arcs)
    above = {} if gold.complete else _ancestors(gold.arcs, bits)
    verdicts: dict[Arc, Verdict] = {}
    for parent, child in arcs:
        if (parent, child) in known:
            verdicts[parent, child] = "hit"
        elif gold.complete or child in listed or above.get(parent, 0) & bits.get(child, 0):
            verdicts[parent, child] = "extra"
        else:
            verdicts[parent, child] = "unjudged"
    for arc in gold.arcs:
        verdicts.setdefault(arc, "miss")
    return verdicts


def child_tallies(
    arcs: Iterable[Arc], gold: Gold, given: Collection[Arc] = ()
) -> dict[str, Counter[str]]:
    """Each term's `TALLIES`, over its parents and its ancestors.

    Any path can earn a true ancestor, but a false one counts only if judged arcs imply it.
    A child whose parent was `given` is left out, though its arcs still lead to ancestors.
    """
    gold, settled = Gold((*gold.arcs, *given), gold.complete), {child for _, child in given}
    verdicts = arc_verdicts(arcs, gold)
    tallies: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for (_, child), verdict in verdicts.items():
        tallies[child][verdict] += 1
    bits = _bits(verdicts)
    true = _ancestors(gold.arcs, bits)
    drawn = _ancestors([arc for arc, v in verdicts.items() if v != "miss"], bits)
    judged = _ancestors([arc for arc, v in verdicts.items() if v in ("hit", "extra")], bits)
    for term, tally in tallies.items():
        wanted, found = true.get(term, 0), drawn.get(term, 0)
        tally["ancestor_hit"] = (wanted & found).bit_count()
        tally["ancestor_miss"] = (wanted & ~found).bit_count()
        tally["ancestor_extra"] = (judged.get(term, 0) & ~wanted).bit_count()
    return {child: tally for child, tally in tallies.items() if child not in settled}


def tally_metrics(sums: Iterable[float]) -> dict[str, float]:
    """The graph metrics of `TALLIES` summed over some children."""
    total = dict(zip(TALLIES, sums, strict=True))

    def f1(prefix: str) -> float:
        twice = 2 * total[f"{prefix}hit"]
        return _share(twice, twice + total[f"{prefix}miss"] + total[f"{prefix}extra"])

    return {
        "edge_precision": _share(total["hit"], total["hit"] + total["extra"]),
        "edge_recall": _share(total["hit"], total["hit"] + total["miss"]),
        "edge_f1": f1(""),
        "ancestor_f1": f1("ancestor_"),
    }


def _bits(arcs: Iterable[Arc]) -> dict[str, int]:
    terms = dict.fromkeys(term for arc in arcs for term in arc)
    return {term: 1 << place for place, term in enumerate(terms)}


def _ancestors(arcs: Iterable[Arc], bits: Mapping[str, int]) -> dict[str, int]:
    """Each term's ancestors, itself excepted, as a bit set: a deep graph has n² / 2 of them."""
    graph = nx.DiGraph()
    graph.add_edges_from(arcs)
    cycles = nx.condensation(graph)
    reach: dict[int, int] = {}
    for group in nx.topological_sort(cycles):
        reach[group] = sum(bits[term] for term in cycles.nodes[group]["members"])
        for higher in cycles.predecessors(group):
            reach[group] |= reach[higher]
    return {term: reach[group] & ~bits[term] for term, group in cycles.graph["mapping"].items()}


def _share(part: float, whole: float) -> float:
    return float(part / whole) if whole else 0.0
