"""The maximum spanning arborescence of a sparse graph: Edmonds's algorithm in Tarjan's form.

networkx has one, but it copies the graph for each cycle that it contracts, which takes minutes
and gigabytes at a thousand terms.
"""

import heapq
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
from networkx.utils import UnionFind


@dataclass(eq=False)
class _Group:
    """A node, or a contracted cycle of groups.

    Attributes:
        entries: a heap of (cost - offset, arc) for the arcs that may enter the group.
        choice: the cheapest of them, once taken.
    """

    node: int
    entries: list[tuple[float, int]]
    offset: float = 0.0
    members: list["_Group"] = field(default_factory=list)
    within: "_Group | None" = None
    choice: int = -1


def maximum_arborescence(
    size: int, parents: np.ndarray, children: np.ndarray, weights: np.ndarray, root: int
) -> np.ndarray:
    """The arcs, one into each node but the root, of the heaviest tree that spans `size` nodes.

    Every node must be reachable from the root. Of equal arcs, the earlier is preferred.
    """
    order = np.lexsort((-weights, children))
    entries = list(zip((-weights[order]).tolist(), order.tolist(), strict=True))
    bounds = np.searchsorted(children[order], np.arange(size + 1)).tolist()
    nodes = [_Group(node, entries[a:b]) for node, (a, b) in enumerate(pairwise(bounds))]
    tops = _contract(nodes, parents.tolist(), root)
    return np.sort(np.array(_expand(tops, nodes, children), dtype=np.int64))


def _contract(nodes: list[_Group], parents: list[int], root: int) -> list[_Group]:
    """Follow cheapest arcs upward from each node, merging each cycle, until the root is met."""
    sets = UnionFind(range(len(nodes)))
    group_of = dict(enumerate(nodes))
    rooted = {nodes[root]}
    tops: list[_Group] = []
    for node in range(len(nodes)):
        path: dict[_Group, None] = {}
        group = group_of[sets[node]]
        while group not in rooted:
            if group in path:
                cycle = [path.popitem()[0]]
                while cycle[-1] is not group:
                    cycle.append(path.popitem()[0])
                sets.union(*(member.node for member in cycle))
                group = group_of[sets[group.node]] = _merge(cycle)
            path[group] = None
            own = source = sets[group.node]
            while source == own:
                cost, group.choice = heapq.heappop(group.entries)
                source = sets[parents[group.choice]]
            # Any other way in now costs only what it adds to this one.
            group.offset = -cost
            group = group_of[source]
        rooted.update(path)
        tops.extend(path)
    return tops


def _merge(cycle: list[_Group]) -> _Group:
    largest = max(cycle, key=lambda member: len(member.entries))
    merged = _Group(largest.node, largest.entries, largest.offset, cycle)
    for member in cycle:
        if member is not largest:
            shift = member.offset - merged.offset
            for cost, arc in member.entries:
                heapq.heappush(merged.entries, (cost + shift, arc))
        member.within, member.entries = merged, []
    return merged


def _expand(tops: list[_Group], nodes: list[_Group], children: np.ndarray) -> list[int]:
    """Open each cycle where its chosen arc enters; its other members keep their own choices."""
    arcs = []
    while tops:
        top = tops.pop()
        arcs.append(top.choice)
        inner = nodes[children[top.choice]]
        while inner is not top and (outer := inner.within) is not None:
            tops.extend(member for member in outer.members if member is not inner)
            inner = outer
    return arcs
