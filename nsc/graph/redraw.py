"""A draft solved again under a reviewer's decisions, in the time between two key presses.

A new search would move arcs for reasons that have nothing to do with the decision. So the draft
starts with a lead, and a term leaves its place only when the decisions outweigh that.
"""

from collections.abc import Collection, Mapping, Sequence
from itertools import chain

import numpy as np
from scipy.sparse import csgraph, csr_array

from nsc.graph.arborescence import maximum_arborescence
from nsc.graph.chances import kinship
from nsc.graph.choice import Choice, revise
from nsc.graph.constraints import Pair, Pins
from nsc.scoring.arc_table import ArcTable

LEAD = 0.15
"""The gain by which a rival must overtake the draft's parent. Chosen by hand."""

_IMMOVABLE = 1e3


class Redrawer:
    """Terms are numbered as in the table, and added concepts after them.

    Args:
        choice, pins: those that the draft was solved with.
        follow: whether an undecided term may move where it need not.
    """

    def __init__(
        self, table: ArcTable, choice: Choice, pins: Pins, draft: Sequence[Pair], follow: bool
    ) -> None:
        self._table, self._choice, self._pins = table, choice, pins
        pulled = choice.parts.get("siblings", 0)
        self._kinship = None if choice.odds is None else kinship(table, choice.odds - pulled)
        self._lead = LEAD if follow else _IMMOVABLE
        self._draft = np.array(draft, dtype=np.int64).reshape(-1, 2).T
        self._rows = table.find(*self._draft)
        best = np.zeros(table.size)
        np.maximum.at(best, table.children[choice.open], choice.gains[choice.open])
        self._best = best
        # Of a term's several parents, the solver holds the best, and the others ride along.
        order = np.lexsort((-choice.gains[self._rows], self._draft[1]))
        self._first = np.zeros(len(order), bool)
        self._first[order[np.unique(self._draft[1, order], return_index=True)[1]]] = True

    def draw(
        self,
        size: int,
        decided: Mapping[int, Sequence[int]],
        rejected: Sequence[Pair],
        gone: Collection[int],
    ) -> tuple[list[list[int]], Choice]:
        """Each term's parents, and the choice behind them. `decided` holds no cycle."""
        table, old = self._table, self._pins
        fixed = [arc for arc in old.required if arc[1] in old.closed]
        required = [*fixed, *((p, child) for child, ps in decided.items() for p in ps)]
        closed = {*old.closed, *decided, *gone}
        lost = np.flatnonzero(np.isin(table.parents, list(gone)))
        forbidden = [*rejected, *zip(table.parents[lost], table.children[lost], strict=True)]
        wanted, barred = (
            tuple(arc for arc in arcs if max(arc) < table.size) for arcs in (required, forbidden)
        )
        scored = Pins(old.root, wanted, barred, frozenset(closed), wanted[len(fixed) :])
        choice = revise(table, self._choice, scored, self._kinship)
        parents: list[list[int]] = [[] for _ in range(size)]
        arcs = self._solve(size, choice, required, closed, set(forbidden))
        for parent, child in arcs.T.tolist():
            parents[child].append(parent)
        return parents, choice

    def _solve(
        self, size: int, choice: Choice, required: list[Pair], closed: set[int], barred: set[Pair]
    ) -> np.ndarray:
        """[2, k]: the required arcs, a best parent for each other term, and the draft's riders."""
        table, draft, rows = self._table, self._draft, self._rows
        free = np.ones(size, bool)
        free[list(closed)] = False
        kept = free[draft[1]] & [arc not in barred for arc in zip(*draft.tolist(), strict=True)]
        shift = np.where(rows >= 0, choice.gains[rows] - self._choice.gains[rows], 0)
        leads = self._best[draft[1]] + shift + self._lead * np.where(self._first, 1, 0.5)
        rivals = choice.open & (choice.gains > 0)
        if self._pins.root is not None:
            rivals |= choice.open & (table.parents == self._pins.root)
        given = np.fromiter(chain.from_iterable(required), np.int64).reshape(-1, 2).T
        # A virtual root, above every term that may go without a parent, turns forests into trees.
        alone = np.full(size, 0.0 if self._pins.root is None else -_IMMOVABLE)
        bare = np.setdiff1d(np.arange(table.size), draft[1])
        alone[bare] = self._best[bare] + self._lead
        tops = np.setdiff1d(np.arange(size), given[1])
        ends = np.hstack(
            [
                given,
                draft[:, kept],
                [table.parents[rivals], table.children[rivals]],
                [np.full(len(tops), size), tops],
            ]
        )
        weights = np.concatenate([0.0 * given[0], leads[kept], choice.gains[rivals], alone[tops]])
        while True:
            chosen = maximum_arborescence(size + 1, ends[0], ends[1], weights, root=size)
            chosen = chosen[(chosen >= given.shape[1]) & (ends[0, chosen] < size)]
            arcs = np.hstack([given, ends[:, chosen]])
            # The tree holds one parent a term, so a cycle may still run through a second one.
            tangled = chosen[_in_cycles(arcs, size)[given.shape[1] :]]
            if not len(tangled):
                break
            weakest = tangled[weights[tangled].argmin()]
            ends, weights = np.delete(ends, weakest, axis=1), np.delete(weights, weakest)
        held = np.full(size, -1)
        held[ends[1, chosen]] = ends[0, chosen]
        stayed = np.isin(draft[1], draft[1, held[draft[1]] == draft[0]])
        riders = draft[:, kept & stayed & (held[draft[1]] != draft[0])]
        safe = ~_in_cycles(np.hstack([riders, arcs]), size)[: riders.shape[1]]
        return np.hstack([arcs, riders[:, safe]])


def _in_cycles(arcs: np.ndarray, size: int) -> np.ndarray:
    graph = csr_array((np.ones(arcs.shape[1]), arcs), shape=(size, size))
    _, parts = csgraph.connected_components(graph, connection="strong")
    return parts[arcs[0]] == parts[arcs[1]]
