"""Cutting a long list into neighbourhoods, so that the list stage's cost grows as the list does."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from nsc.scoring.arc_table import ArcTable
from nsc.scoring.candidates import Candidates

WHOLE_UP_TO = 160
"""A list of up to this many terms is one neighbourhood."""

_TERMS, _CHILDREN = 128, 32
_NEGLIGIBLE = 1e-4


class Neighbourhood(NamedTuple):
    """Terms that the network reads as one list, to revise the parents of its first `children`.

    `rows` [n, n] holds each pair's row of the table, or -1 for a pair that was not scored.
    """

    terms: np.ndarray
    children: int
    rows: np.ndarray


def neighbourhoods(table: ArcTable, root: int | None) -> Iterator[Neighbourhood]:
    """Each term whose parents are in question is a child in exactly one."""
    assert table.log_odds is not None
    if table.size <= WHOLE_UP_TO:
        yield _neighbourhood(table, np.arange(table.size), table.size)
        return
    scored = np.isfinite(table.order)
    asked = scored if table.candidate is None else table.candidate
    chances = Candidates(table.parents, table.children, table.size, table.reverse, scored).chances(
        table.log_odds
    )
    # A parent that was voted for belongs in the neighbourhood, however unlikely it looks.
    chances = (chances + table.readings.get("votes", 0)).clip(max=1)
    kept, shape = chances > _NEGLIGIBLE, (table.size, table.size)
    up = sparse.csr_array((chances[kept], (table.children[kept], table.parents[kept])), shape)
    down, order = up.T.tocsr(), _by_family(up)
    order = order[np.isin(order, table.children[asked])]
    for children in np.array_split(order, -(-len(order) // _CHILDREN)) if len(order) else ():
        # The likely parents come first, and then the likely children, siblings and grandparents.
        parents, below = (np.sqrt(arcs[children]).sum(axis=0) for arcs in (up, down))
        families = parents / (1 + down.sum(axis=1))
        merit = parents + 0.3 * below + 0.1 * (families @ down + parents @ up)
        merit[[] if root is None else root] = np.inf
        merit[children] = 0
        others = np.flatnonzero(merit)
        others = others[np.argsort(-merit[others], kind="stable")[: _TERMS - len(children)]]
        yield _neighbourhood(table, np.concatenate([children, others]), len(children))


def _neighbourhood(table: ArcTable, terms: np.ndarray, children: int) -> Neighbourhood:
    return Neighbourhood(terms, children, table.find(terms[:, None], terms).astype(np.int32))


def _by_family(up: sparse.csr_array) -> np.ndarray:
    """The terms in an order that keeps likely siblings together, along their likeliest arcs."""
    size = up.shape[0]
    # A spanning tree of least cost, where one more node joins the parts.
    costs = sparse.csr_array((2 - up.data, up.indices, up.indptr), up.shape)
    joined = sparse.block_array([[costs, None], [np.full((1, size), 3.0), np.zeros((1, 1))]])
    tree = csgraph.minimum_spanning_tree(joined)
    return csgraph.depth_first_order(tree, size, directed=False, return_predecessors=False)[1:]
