"""Solving a draft again after a reviewer's decision, fast enough for an interactive page.

A new search would move arcs for reasons that have nothing to do with the decision. So the draft's
arcs get a bonus, and a term leaves its place only when the decisions outweigh that.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from itertools import chain

import numpy as np
from scipy.sparse import csgraph, csr_array

from nsc.graph.arborescence import maximum_arborescence
from nsc.graph.choice import Choice, revise
from nsc.graph.constraints import Pair, Pins
from nsc.scoring.arc_table import ArcTable

LEAD = 0.15
"""The gain by which a rival must overtake the draft's parent. Chosen by hand."""

_IMMOVABLE = 1e3


class Redrawer:
    """Terms are numbered as in the table, and added concepts after them.

    Args:
        choice: the one that the draft was solved with.
        pins: the root and the existing taxonomy.
        follow: whether an undecided term may move where it need not.
        chosen, rejected: the decisions that the draft was solved under, as for `draw`.
    """

    def __init__(
        self,
        table: ArcTable,
        choice: Choice,
        pins: Pins,
        draft: Sequence[Pair],
        follow: bool,
        chosen: Mapping[int, Sequence[int]],
        rejected: Sequence[Pair],
    ) -> None:
        self._table, self._choice, self._pins = table, choice, pins
        self._choice = choice = self.revised(chosen, rejected)
        self._lead = LEAD if follow else _IMMOVABLE
        self._draft = np.array(draft, dtype=np.int64).reshape(-1, 2).T
        self._rows = table.find(*self._draft)
        best = np.zeros(table.size)
        np.maximum.at(best, table.children[choice.open], choice.gains[choice.open])
        self._best = best
        # Of a term's several parents, the solver holds the best, and the others are kept with it.
        order = np.lexsort((-choice.gains[self._rows], self._draft[1]))
        self._first = np.zeros(len(order), bool)
        self._first[order[np.unique(self._draft[1, order], return_index=True)[1]]] = True

    def revised(self, chosen: Mapping[int, Sequence[int]], rejected: Sequence[Pair]) -> Choice:
        """The choice among parents, given the arcs that a person chose and rejected."""
        table, old = self._table, self._pins
        corrected = tuple(arc for arc in _arcs(chosen) if max(arc) < table.size)
        barred = tuple(arc for arc in rejected if max(arc) < table.size)
        pins = Pins(old.root, old.required + corrected, barred, old.closed.union(chosen), corrected)
        return revise(table, self._choice, pins)

    def draw(
        self,
        size: int,
        known: Mapping[int, Sequence[int]],
        chosen: Mapping[int, Sequence[int]],
        rejected: Sequence[Pair],
        gone: Collection[int],
    ) -> tuple[list[list[int]], Choice]:
        """Each term's parents, and the choice behind them.

        Args:
            known: the parents to draw as they are, with no cycle.
            chosen: the parents that a person chose. Only these and `rejected` change the odds, so
                a merge or a dissolve moves no term but those that it carries along.
        """
        table, old, choice = self._table, self._pins, self.revised(chosen, rejected)
        free, alive = np.ones(size, bool), np.ones(size, bool)
        free[[*old.closed, *known, *gone]] = alive[list(gone)] = False
        choice = replace(choice, open=choice.open & alive[table.parents])
        kept = alive[self._draft[0]] & ~np.isin(
            self._draft[0] * size + self._draft[1], [p * size + c for p, c in rejected]
        )
        parents: list[list[int]] = [[] for _ in range(size)]
        arcs = self._solve(
            choice, [*old.required, *_arcs(known)], free, kept & free[self._draft[1]]
        )
        for parent, child in arcs.T.tolist():
            parents[child].append(parent)
        return parents, choice

    def _solve(
        self, choice: Choice, required: list[Pair], free: np.ndarray, kept: np.ndarray
    ) -> np.ndarray:
        """[2, k]: the required arcs, each free term's best parent, and its further drafted ones.

        `kept` marks the arcs of the draft that may stay.
        """
        table, draft, rows, size = self._table, self._draft, self._rows, len(free)
        shift = np.where(rows >= 0, choice.gains[rows] - self._choice.gains[rows], 0)
        leads = self._best[draft[1]] + shift + self._lead * np.where(self._first, 1, 0.5)
        rivals = choice.open & (choice.gains > 0)
        if self._pins.root is not None:
            rivals |= choice.open & (table.parents == self._pins.root)
        rivals &= free[table.children]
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
        further = draft[:, kept & stayed & (held[draft[1]] != draft[0])]
        safe = ~_in_cycles(np.hstack([further, arcs]), size)[: further.shape[1]]
        return np.hstack([arcs, further[:, safe]])


def _arcs(parents: Mapping[int, Sequence[int]]) -> list[Pair]:
    return [(parent, child) for child, known in parents.items() for parent in known]


def _in_cycles(arcs: np.ndarray, size: int) -> np.ndarray:
    graph = csr_array((np.ones(arcs.shape[1]), arcs), shape=(size, size))
    _, parts = csgraph.connected_components(graph, connection="strong")
    return parts[arcs[0]] == parts[arcs[1]]
