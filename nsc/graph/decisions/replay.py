"""Applying a log of decisions to a list of concepts. Applying it twice changes nothing more."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from graphlib import CycleError, TopologicalSorter
from itertools import chain, pairwise

import networkx as nx

from nsc.concept import Concept
from nsc.errors import NSCError
from nsc.graph.constraints import ANY_TERM
from nsc.graph.decisions.log import ARC_ACTIONS, Decision
from nsc.graph.decisions.subjects import REMOVALS, ConceptIndex, Subject, subjects_of
from nsc.options.search import Arc, Constraints
from nsc.text.terms import term_key


@dataclass
class Decided:
    """The concepts and known arcs that a log gives. A concept keeps its key when it is renamed.

    Attributes:
        concepts: with those added and renamed, and without those removed.
        parents: all the parents of each concept whose place is known; none for a top.
        settled: those of `parents` that a person placed. The others were only kept in place, or
            carried along by a merge or a dissolve.
        chosen: each concept's parents as a person last chose them, before any merge or dissolve.
        removed: the action that removed each concept; `merged` says where a merged one went.
        names: all that the log calls each concept, the removed ones included.
        added: the concepts that the log adds wherever a list lacks them.
        misfits: a sentence for each row that does not fit these concepts.
        applied: the other rows.
    """

    concepts: dict[str, Concept]
    parents: dict[str, list[str]] = field(default_factory=dict)
    settled: set[str] = field(default_factory=set)
    chosen: dict[str, list[str]] = field(default_factory=dict)
    rejected: dict[Arc, None] = field(default_factory=dict)
    removed: dict[str, str] = field(default_factory=dict)
    merged: dict[str, str] = field(default_factory=dict)
    names: dict[str, list[str]] = field(default_factory=dict)
    added: set[str] = field(default_factory=set)
    misfits: list[str] = field(default_factory=list)
    applied: list[Decision] = field(default_factory=list)

    def survivor(self, key: str) -> str:
        """The concept itself, or the one that it was merged into."""
        while key in self.merged:
            key = self.merged[key]
        return key


def decide(
    log: Sequence[Decision],
    index: ConceptIndex,
    constraints: Constraints | None = None,
    fixed: Mapping[str, Sequence[str]] | None = None,
) -> Decided:
    """Apply the rows in order.

    Args:
        constraints: by key. Their required and forbidden arcs hold unless a row overrules them.
        fixed: the concepts that no row may change, each with its parents.
    """
    constraints = constraints or Constraints()
    pairs = subjects_of(log)
    subjects = [one for one in dict.fromkeys(chain.from_iterable(pairs)) if one]
    index.bind(subjects)
    # A concept that was added among terms which this list lacks belongs to another list.
    for group in nx.connected_components(nx.Graph([pair for pair in pairs if pair[1]])):
        if all(s.key is None for s in group) and not all(s.added or s.removal for s in group):
            for subject in group:
                subject.added = False
    replay = _Replay(index, constraints, fixed or {}, subjects)
    for row, (term, other) in zip(log, pairs, strict=True):
        try:
            replay.apply(row, term, other)
        except NSCError as error:
            named = " / ".join(filter(None, (row.term, row.other)))
            replay.state.misfits.append(f"“{row.action} {named}” does not fit: {error}")
        else:
            replay.state.applied.append(row)
    replay.break_cycles()
    return replay.state


def without_decided(constraints: Constraints, decided: Decided) -> Constraints:
    """A result's constraints, less the arcs that its decisions put there."""
    require, forbid = (
        [arc for arc in arcs if arc[1] not in decided.parents and arc not in decided.rejected]
        for arcs in (constraints.arcs("require"), constraints.arcs("forbid"))
    )
    return replace(constraints, require=require, forbid=forbid)


def fixed_by(constraints: Constraints) -> dict[str, list[str]]:
    """The root and the concepts of an existing taxonomy, each with its parents."""
    fixed: dict[str, list[str]] = {} if constraints.root is None else {constraints.root: []}
    for parent, child in constraints.arcs("taxonomy"):
        parents = fixed.setdefault(child, [])
        if parent != ANY_TERM:
            parents.append(parent)
            fixed.setdefault(parent, [])
    return fixed


class _Replay:
    """The state between two rows."""

    def __init__(
        self,
        index: ConceptIndex,
        constraints: Constraints,
        fixed: Mapping[str, Sequence[str]],
        subjects: Sequence[Subject],
    ) -> None:
        self.index, self.fixed, self.root = index, fixed, constraints.root
        self.state = state = Decided(dict(index.concepts))
        for parent, child in constraints.arcs("forbid"):
            if parent == ANY_TERM:
                state.parents[child] = []
            else:
                state.rejected[parent, child] = None
        for parent, child in constraints.arcs("require"):
            state.parents.setdefault(child, []).append(parent)
        state.settled, state.chosen = set(state.parents), dict(state.parents)

        # A subject that the log removes may be gone from the list already. It gets a stand-in, so
        # that the rows before its removal have the same effect on the other concepts.
        self.stand_ins = {s for s in subjects if s.key is None and s.removal and not s.added}
        for subject in subjects:
            if subject.key is None and (subject.added or subject.removal):
                self._create(subject)
            if subject.key is not None:
                state.names.setdefault(subject.key, []).extend(subject.names)
                state.added.update([subject.key] if subject.added else [])
        self.last_seen: dict[str, Concept] = {}
        self.changing = {s.key for s in subjects if s.removal or len(s.names) > 1}
        for subject in subjects:
            if len(subject.names) > 1:
                self._join_former_names(subject)

    def apply(self, row: Decision, term: Subject, other: Subject | None) -> None:
        state = self.state
        if row.action in ("add", "new"):
            if term.key is None:
                raise NSCError("none of the terms around it is among the terms.")
            if state.removed.pop(term.key, None):
                state.concepts[term.key] = self.last_seen[term.key]
            return
        key = self._key(term, row.term)
        if row.action in ARC_ACTIONS:
            parent = self._key(other, row.other) if other and row.action != "top" else None
            self._change_arc(row.action, parent, key)
        elif row.action == "rename":
            if row.other == term.names[-1]:
                self._rename(key, row.other)
        elif row.action == "merge":
            assert other is not None
            if (target := self._key(other, row.other)) != key:
                self._merge(key, target, listed=term not in self.stand_ins)
                leaves_no_trace = term.survivor.removal or term.survivor.undone
                if term in self.stand_ins and not (term.merged_already or leaves_no_trace):
                    raise NSCError(f"{row.term!r} is not among the terms.")
        elif row.action in REMOVALS:
            self._require_free(key)
            listed = key in self.index.concepts and key not in self.index.invented
            if row.action == "dissolve" and listed and not term.added:
                raise NSCError("only an invented or added concept can be dissolved.")
            self._remove(key, row.action, state.parents.get(key, []))

    def break_cycles(self) -> None:
        """An arc that was only kept in place gives way in silence."""
        state = self.state
        while True:
            try:
                TopologicalSorter(state.parents).prepare()
            except CycleError as error:
                cycle = error.args[1]
                parent, child = min(pairwise(cycle), key=lambda arc: arc[1] in state.settled)
                if child in state.settled:
                    state.misfits.append(f"The decisions form a cycle, {' > '.join(cycle)}.")
                self._unlink(parent, child)
            else:
                return

    def _create(self, subject: Subject) -> None:
        concepts = self.state.concepts
        key = subject.names[0]
        while key in concepts:
            key += "'"
        taken = subject.id and any(subject.id == concept.id for concept in concepts.values())
        concepts[key] = Concept(subject.names[-1], id=None if taken else subject.id)
        subject.key = key

    def _join_former_names(self, subject: Subject) -> None:
        """A list that holds both the old and the new name of a concept holds it twice."""
        concepts, key = self.state.concepts, subject.key
        for twin in {twin for name in subject.names for twin in self.index.labelled(name)}:
            if key in concepts and twin in concepts and twin not in self.state.names:
                kept, other = concepts[key], concepts[twin]
                if twin in self.fixed or (kept.id and other.id) or kept.label == other.label:
                    continue
                self._merge(twin, key, listed=False)
                concepts[key] = replace(
                    kept,
                    id=kept.id or other.id,
                    definition=kept.definition or other.definition,
                    synonyms=(*kept.synonyms, *other.synonyms),
                )

    def _key(self, subject: Subject, name: str) -> str:
        if subject.key is None or subject.key in self.state.removed:
            several = len(self.index.labelled(name)) > 1
            raise NSCError(f"{name!r} is {'ambiguous' if several else 'not'} among the terms.")
        return subject.key

    def _require_free(self, key: str) -> None:
        if key in self.fixed:
            raise NSCError(f"{key!r} is fixed by the run's existing taxonomy or its root.")
        if key not in self.state.concepts:
            raise NSCError(f"{key!r} is a sense, which each run finds anew.")

    def _change_arc(self, action: str, parent: str | None, child: str) -> None:
        state = self.state
        if parent == child:
            raise NSCError("both name one concept.")
        if child in self.fixed:
            holds = not self.fixed[child] if parent is None else parent in self.fixed[child]
            if holds == (action == "reject"):
                self._require_free(child)
        elif parent is None:
            if self.root is not None:
                raise NSCError(f"every term must descend from the root, {self.root!r}.")
            state.parents[child], state.chosen[child] = [], []
            state.settled.add(child)
        elif action == "reject":
            state.rejected[parent, child] = None
            self._unlink(parent, child)
        else:
            state.rejected.pop((parent, child), None)
            others = [] if action == "move" else state.parents.get(child, [])
            state.parents[child] = list(dict.fromkeys([*others, parent]))
            if action != "keep":
                state.chosen[child] = state.parents[child]
                state.settled.add(child)

    def _unlink(self, parent: str, child: str) -> None:
        """A concept that loses its last known parent is undecided again."""
        state = self.state
        if parent not in state.parents.get(child, ()):
            return
        state.parents[child] = [one for one in state.parents[child] if one != parent]
        if child in state.chosen:
            state.chosen[child] = state.parents[child]
        if not state.parents[child]:
            self._forget(child)
            state.chosen.pop(child, None)

    def _forget(self, key: str) -> None:
        self.state.parents.pop(key, None)
        self.state.settled.discard(key)

    def _rename(self, key: str, label: str) -> None:
        concept = self.state.concepts.get(key)
        if concept and concept.label == label:
            return
        self._require_free(key)
        assert concept is not None
        if not self.changing.issuperset(self.index.labelled(label)):
            raise NSCError(f"{label!r} is the name of another term.")
        # A synonym that becomes the label changes places with it.
        names = (concept.label if term_key(s) == term_key(label) else s for s in concept.synonyms)
        self.state.concepts[key] = replace(concept, label=label, synonyms=tuple(names))

    def _merge(self, key: str, target: str, listed: bool) -> None:
        """The target gains the concept's children, its names, and its place if it has none."""
        state = self.state
        self._require_free(key)
        if target not in state.concepts:
            self._require_free(target)
        old, kept, place = state.concepts[key], state.concepts[target], state.parents.get(key, [])
        if key in state.settled and target not in state.settled and target not in self.fixed:
            refused = any((parent, target) in state.rejected for parent in place)
            if not refused and not self._is_above(target, key):
                state.parents[target] = [parent for parent in place if parent != key]
                state.settled.add(target)
        if key in state.parents.get(target, ()):
            self._replace_parent(target, key, place)
        self._remove(key, "merge", [target])
        state.merged[key] = target
        names = (*kept.synonyms, old.label, *old.synonyms) if listed else kept.synonyms
        state.concepts[target] = replace(kept, synonyms=[n for n in names if n != kept.label])

    def _remove(self, key: str, action: str, heirs: Sequence[str]) -> None:
        """Its children go to the heirs."""
        state = self.state
        for child in [child for child, parents in state.parents.items() if key in parents]:
            self._replace_parent(child, key, heirs)
        self._forget(key)
        self.last_seen[key] = state.concepts.pop(key)
        state.removed[key] = action

    def _replace_parent(self, child: str, old: str, heirs: Sequence[str]) -> None:
        state = self.state
        parents = (one for p in state.parents[child] for one in (heirs if p == old else [p]))
        state.parents[child] = [parent for parent in dict.fromkeys(parents) if parent != child]
        for parent in state.parents[child]:
            state.rejected.pop((parent, child), None)
        if state.parents[child]:
            return
        # It is a decided top only if its parent was one.
        if old not in state.settled:
            state.settled.discard(child)
        if self.root is not None:
            self._forget(child)

    def _is_above(self, upper: str, lower: str) -> bool:
        """Whether known arcs lead from one down to the other."""
        reached, waiting = {lower}, [lower]
        while waiting:
            new = set(self.state.parents.get(waiting.pop(), ())) - reached
            reached |= new
            waiting += new
        return upper in reached
