"""A review in progress: a draft, the decisions on it, and the graph that they give."""

import uuid
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from pathlib import Path

import networkx as nx

from nsc.errors import NSCError
from nsc.graph.choice import Choice
from nsc.graph.constraints import ANY_TERM, Pair, pin
from nsc.graph.decisions.log import (
    CONCEPT_ACTIONS,
    FILE,
    Decision,
    decisions_of,
    read_decisions,
    write_decisions,
)
from nsc.graph.decisions.replay import Decided, decide, without_decided
from nsc.graph.decisions.subjects import ConceptIndex
from nsc.graph.redraw import Redrawer
from nsc.options.search import Constraints
from nsc.pages.report.explanation import new_terms
from nsc.result import ResultData
from nsc.taxonomy.keys import keyed
from nsc.taxonomy.taxonomy import concepts_in


@dataclass(frozen=True)
class Drawing:
    """The graph under some decisions. Terms are numbered as in the run, and added ones after them.

    Attributes:
        keys: of all the terms, those that are gone included.
        settled: the terms whose place a person decided.
        unplaced: the undecided terms that are new to an existing taxonomy and have no arc. A
            download leaves them out.
    """

    keys: list[str]
    parents: list[list[int]]
    settled: frozenset[int]
    unplaced: frozenset[int]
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
        invented: the keys of the concepts that the run invented.
        unplaced: as in `Drawing`, for the draft.
        unconstrained: the choice among parents before any decision.
        lookup: the run's concepts, which the decisions are applied to.
        before: the drawing before the last change.
        revision: names the present state, so that a page can tell that it is behind.
    """

    def __init__(self, result: ResultData, folder: Path, *, follow: bool = True) -> None:
        if not nx.is_directed_acyclic_graph(result.graph):
            raise NSCError(f"The graph in {folder} has cycles; run again with objective=hierarchy.")
        self.result, self.folder, self.path = result, folder, folder / FILE
        terms, self.concepts = result.terms, concepts_in(result.graph)
        self.index = {term: place for place, term in enumerate(terms)}
        self.draft = [[self.index[p] for p in result.graph.pred[term]] for term in terms]
        self.invented = {term for term, flag in result.graph.nodes(data="proposed") if flag}

        pins = pin(replace(result.constraints, require=(), forbid=()), terms)
        new = new_terms(result)
        self._extends = new is not None or bool(result.constraints.taxonomy)
        self.fixed = pins.closed if new is None else frozenset(range(len(terms))) - new
        self._fixed = {terms[t]: [terms[p] for p in self.draft[t]] for t in self.fixed}

        self._given = decisions_of(result.constraints)
        given = decide(self._given, ConceptIndex(self.concepts), fixed=self._fixed)
        self._constraints = without_decided(self._constraints_by_key(), given)
        self.lookup = ConceptIndex(
            self.concepts,
            invented=self.invented | given.added,
            issued={terms[term] for term in new or ()},
        )
        arcs = [(parent, child) for child, parents in enumerate(self.draft) for parent in parents]
        _, chosen, rejected = self._numbered(self._decide(self._given), self.index)
        pins = replace(pins, closed=self.fixed)
        self._redrawer = Redrawer(result.pairs, result.choice, pins, arcs, follow, chosen, rejected)
        self.unconstrained = self._redrawer.revised({}, ())
        self.unplaced = self._without_arcs(self.draft) - {self.index.get(k) for k in given.settled}
        self._saved = self._on_disk()
        self.decisions = self._given if self._saved is None else self._read()
        self.undone: list[list[Decision]] = []
        self.before = self.now = self._draw(self._decide(self.decisions))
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
        if step[0] in self._given:
            raise NSCError(
                "This run was made with that decision, so it cannot be undone here. Decide "
                f"otherwise, or take its rows out of {FILE} and run again."
            )
        self._commit(self.decisions[: -len(step)])
        self.undone.append(step)

    def redo(self) -> None:
        if not self.undone:
            raise NSCError("There is nothing to redo.")
        self._commit([*self.decisions, *self.undone[-1]])
        self.undone.pop()

    def _commit(self, decisions: list[Decision], *, strict: bool = False) -> None:
        decided = self._decide(decisions)
        if strict:
            self._check_step(decisions, decided)
        drawing = self._draw(decided)
        if self._on_disk() != self._saved:
            raise NSCError(f"Another program changed {self.path}; start the review again.")
        write_decisions(self.path, decisions)
        self.before, self.now, self.decisions = self.now, drawing, decisions
        self._saved, self.revision = self._on_disk(), uuid.uuid4().hex

    def _check_step(self, decisions: list[Decision], decided: Decided) -> None:
        """Refuse a step that does not fit, or after which a name could mean two concepts."""
        old = self.now.decided
        if any(row.action in CONCEPT_ACTIONS for row in decisions[len(self.decisions) :]):
            # A later run applies the log to concepts that may already show it.
            after = keyed(decided.concepts.values())
            again = decide(decided.applied, ConceptIndex(after))
            rebound = any(
                decided.names.get(key, names)[: len(names)] != names
                for key, names in old.names.items()
                if key in self.index
            )
            if rebound or set(again.misfits) - set(decided.misfits) or again.concepts != after:
                raise NSCError(
                    "A later run could not tell two concepts apart, as one has taken the other's "
                    "former name; choose another name, or undo that rename."
                )
        if misfits := set(decided.misfits).difference(old.misfits):
            raise NSCError(min(misfits))

    def _decide(self, decisions: Sequence[Decision]) -> Decided:
        return decide(decisions, self.lookup, self._constraints, self._fixed)

    def _draw(self, decided: Decided) -> Drawing:
        keys = [*self.index, *(key for key in decided.concepts if key not in self.index)]
        index = {key: place for place, key in enumerate(keys)}
        gone = [index[key] for key in decided.removed if key in index]
        parents, choice = self._redrawer.draw(len(keys), *self._numbered(decided, index), gone)
        settled = frozenset(index[key] for key in decided.settled if key in index) - self.fixed
        unplaced = self._without_arcs(parents).difference(settled, gone)
        return Drawing(keys, parents, settled, unplaced, decided, choice)

    def _numbered(
        self, decided: Decided, index: Mapping[str, int]
    ) -> tuple[dict[int, list[int]], dict[int, list[int]], list[Pair]]:
        """The known parents, the chosen ones and the rejected arcs, by term number."""
        known, chosen = (
            {
                index[child]: [index[parent] for parent in parents if parent in index]
                for child, parents in arcs.items()
                if child in index and child not in self._fixed
            }
            for arcs in (decided.parents, decided.chosen)
        )
        rejected = [(index[p], index[c]) for p, c in decided.rejected if p in index and c in index]
        return known, chosen, rejected

    def _without_arcs(self, parents: list[list[int]]) -> frozenset[int]:
        """The run's terms that are new to an existing taxonomy, and have no parent or child."""
        bare = (term for term in range(len(self.index)) if self._extends and not parents[term])
        return frozenset(bare).difference(self.fixed, *parents)

    def _constraints_by_key(self) -> Constraints:
        """The run's root and its required and forbidden arcs, spelt as its terms are."""
        terms = self.result.terms
        pins = pin(self.result.constraints, terms)
        require, forbid = (
            [(terms[parent], terms[child]) for parent, child in arcs]
            for arcs in (pins.corrected, pins.forbidden)
        )
        forbid += [(ANY_TERM, terms[top]) for top in pins.closed - self.fixed]
        return Constraints(root=self.result.constraints.root, require=require, forbid=forbid)

    def _read(self) -> list[Decision]:
        """The folder's log. Changes that the run's concepts already show come first in any case."""
        saved = read_decisions(self.path, "decisions", whole=True)
        present = {row[:3] for row in saved}
        changes = (row for row in self._given if row.action in CONCEPT_ACTIONS)
        return [*(row for row in changes if row[:3] not in present), *saved]

    def _on_disk(self) -> bytes | None:
        try:
            return self.path.read_bytes()
        except FileNotFoundError:
            return None
        except OSError as error:
            raise NSCError(f"Cannot read {self.path}: {error.strerror}; check it.") from error
