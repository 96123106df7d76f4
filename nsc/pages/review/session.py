"""A review in progress: a draft, the decisions on it, and the graph that they give."""

import uuid
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from pathlib import Path

import networkx as nx

from nsc.errors import NSCError
from nsc.graph.choice import Choice
from nsc.graph.constraints import pin
from nsc.graph.decisions import (
    FILE,
    Decided,
    Decision,
    decide,
    decisions_of,
    read_decisions,
    write_decisions,
)
from nsc.graph.redraw import Redrawer
from nsc.result import Result
from nsc.taxonomy.taxonomy import concepts_in


@dataclass(frozen=True)
class Drawing:
    """The graph under some decisions. Terms are numbered as in the run, and added ones after them.

    Attributes:
        keys: of all the terms, those that are gone included.
        settled: the terms whose place a person decided.
    """

    keys: list[str]
    parents: list[list[int]]
    settled: frozenset[int]
    decided: Decided
    choice: Choice

    def label(self, term: int) -> str:
        key = self.keys[term]
        concept = self.decided.concepts.get(key)
        # Two concepts of one label keep the keys that tell them apart.
        return key if concept is None or key.startswith(f"{concept.label} [") else concept.label

    def is_gone(self, term: int) -> bool:
        return self.keys[term] not in self.decided.concepts


class Review:
    """The graph is a function of the decisions, so undoing and reopening need only the file.

    Attributes:
        draft: each term's parents in the run.
        fixed: the terms of an existing taxonomy, and the root, which no decision may move.
        before: the drawing before the last change.
        revision: names the present state, so that a page can tell that it is behind.
    """

    def __init__(self, result: Result, folder: Path, *, follow: bool = True) -> None:
        if not nx.is_directed_acyclic_graph(result.graph):
            raise NSCError(f"The graph in {folder} has cycles; run again with objective=hierarchy.")
        self.result, self.folder, self.path = result, folder, folder / FILE
        self.concepts = concepts_in(result.graph)
        self.index = {term: place for place, term in enumerate(result.terms)}
        self.draft = [[self.index[p] for p in result.graph.pred[term]] for term in result.terms]
        self.invented = {term for term, flag in result.graph.nodes(data="proposed") if flag}
        pins = pin(result.constraints, result.terms)
        self.fixed = pins.closed
        arcs = [(parent, child) for child, parents in enumerate(self.draft) for parent in parents]
        self._redrawer = Redrawer(result.pairs, result.choice, pins, arcs, follow)

        earlier = decisions_of(result.constraints)
        self._given = self._given_by_constraints(self._decide(earlier))
        self._saved = self._on_disk()
        self.decisions = (
            earlier if self._saved is None else read_decisions(self.path, "decisions", whole=True)
        )
        self.undone: list[list[Decision]] = []
        self.before = self.now = self._draw(self._decide([*self._given, *self.decisions]))
        self.revision = uuid.uuid4().hex

    def take(self, step: Sequence[Decision]) -> None:
        """Apply some decisions as one step, or refuse them all."""
        number = 1 + max((decision.step for decision in self.decisions), default=0)
        self._commit([*self.decisions, *(one._replace(step=number) for one in step)], strict=True)
        self.undone.clear()

    def last_step(self) -> list[Decision]:
        rows = takewhile(lambda one: one.step == self.decisions[-1].step, reversed(self.decisions))
        return list(rows)[::-1]

    def undo(self) -> None:
        if not (step := self.last_step()):
            raise NSCError("There is nothing to undo.")
        self._commit(self.decisions[: -len(step)])
        self.undone.append(step)

    def redo(self) -> None:
        if not self.undone:
            raise NSCError("There is nothing to redo.")
        self._commit([*self.decisions, *self.undone[-1]])
        self.undone.pop()

    def _commit(self, decisions: list[Decision], *, strict: bool = False) -> None:
        decided = self._decide([*self._given, *decisions])
        old = set(self.now.decided.misfits)
        if strict and (new := [misfit for misfit in decided.misfits if misfit not in old]):
            raise NSCError(new[0])
        drawing = self._draw(decided)
        if self._on_disk() != self._saved:
            raise NSCError(f"Another program changed {self.path}; start the review again.")
        write_decisions(self.path, decisions)
        self.before, self.now, self.decisions = self.now, drawing, decisions
        self._saved, self.revision = self._on_disk(), uuid.uuid4().hex

    def _decide(self, decisions: Sequence[Decision]) -> Decided:
        return decide(decisions, self.concepts, self.result.constraints, invented=self.invented)

    def _draw(self, decided: Decided) -> Drawing:
        keys = [*self.index, *(key for key in decided.concepts if key not in self.index)]
        index = {key: place for place, key in enumerate(keys)}
        placed = {index[c]: [index[p] for p in parents] for c, parents in decided.parents.items()}
        parents, choice = self._redrawer.draw(
            len(keys),
            placed,
            [(index[parent], index[child]) for parent, child in decided.rejected],
            [index[key] for key in self.index if key not in decided.concepts],
        )
        return Drawing(keys, parents, frozenset(placed), decided, choice)

    def _given_by_constraints(self, earlier: Decided) -> list[Decision]:
        """The run's own required and forbidden arcs, which a later decision may overrule."""
        constraints, rejected = self.result.constraints, set(earlier.rejected)
        # An arc of an existing taxonomy needs no decision to hold it.
        plain = replace(constraints, taxonomy=(), decisions=None)
        terms, pins = self.result.terms, pin(plain, self.result.terms)
        return [
            Decision(action, terms[child], terms[parent])
            for action, arcs in (("accept", pins.required), ("reject", pins.forbidden))
            for parent, child in arcs
            if terms[child] not in earlier.parents and (terms[parent], terms[child]) not in rejected
        ]

    def _on_disk(self) -> bytes | None:
        try:
            return self.path.read_bytes()
        except FileNotFoundError:
            return None
        except OSError as error:
            raise NSCError(f"Cannot read {self.path}: {error.strerror}; check it.") from error
