"""A reviewer's decisions: their file, and what they come to for some list of concepts."""

import os
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import Any, NamedTuple

from nsc.concept import Concept
from nsc.errors import NSCError, require_version
from nsc.files import atomic, write_table
from nsc.options.search import Arc, Constraints
from nsc.taxonomy.keys import SENSE, Names, keyed
from nsc.text.tables import Table

VERSION = 1
FILE = "decisions.tsv"
ALONE = ("top", "add", "dissolve")
PAIRED = ("accept", "move", "reject", "rename", "merge")

_MOST_NOTES = 20


class Decision(NamedTuple):
    """`other` is a parent, a new name, or the concept merged into. One step is undone as one."""

    action: str
    term: str
    other: str = ""
    term_id: str = ""
    other_id: str = ""
    step: int = 0


COLUMNS = (*Decision._fields, "version")


def read_decisions(path: str | Path, key: str, *, whole: bool = False) -> list[Decision]:
    """With `whole`, refuse a file that would lose columns by being written back."""
    table = Table(path, key)
    grid = table.grid(lambda names: names if {"action", "term"} <= set(names) else None)
    if grid is None:
        raise NSCError(f"{table.name} has no columns action and term; give a review's {FILE}.")
    if whole and (others := set(grid.header.names) - set(COLUMNS)):
        raise NSCError(f"{table.name} has a column {min(others)!r}, which would be lost; move it.")
    decisions = []
    for row in grid.rows:
        texts = (table.cell(row.line, cell) for cell in row.cells)
        cells = dict(zip(grid.header.names, texts, strict=True))
        version, step = cells.get("version") or str(VERSION), cells.get("step") or "0"
        if not all(text.isdecimal() and len(text) < 10 for text in (version, step)):
            raise table.error(row.line, "step and version must be whole numbers.")
        require_version(table.name, int(version), VERSION)
        named: Any = (cells.get(name, "") for name in Decision._fields[1:-1])
        decision = Decision(cells["action"].lower(), *named)._replace(step=int(step))
        if problem := _fault(decision):
            raise table.error(row.line, problem)
        decisions.append(decision)
    return decisions


def write_decisions(path: Path, decisions: Iterable[Decision]) -> None:
    """The file is whole, and on the disk, when this returns."""
    with atomic(path) as scratch:
        write_table(scratch, COLUMNS, ((*decision, VERSION) for decision in decisions))
        with scratch.open("r+b") as file:
            os.fsync(file.fileno())


def decisions_of(constraints: Constraints) -> list[Decision]:
    """From the file that `constraints.decisions` names, or from the rows that a result keeps."""
    given = constraints.decisions
    if isinstance(given, str | Path):
        return read_decisions(given, "constraints.decisions")
    try:
        rows = [Decision._make((*map(str, row[:5]), int(row[5]))) for row in given or ()]
    except (TypeError, ValueError, LookupError):
        raise NSCError(f"constraints.decisions is not a file; give a review's {FILE}.") from None
    if problem := next(filter(None, map(_fault, rows)), None):
        raise NSCError(f"constraints.decisions: {problem}")
    return rows


def _fault(decision: Decision) -> str | None:
    if decision.action not in (*PAIRED, *ALONE):
        return f"{decision.action!r} is no action; write one of {', '.join((*PAIRED, *ALONE))}."
    if not decision.term or (decision.action in PAIRED and not decision.other):
        return f"{decision.action} needs {'other' if decision.term else 'term'}; fill it in."
    return None


@dataclass
class Decided:
    """What decisions come to. Concepts keep their keys, even when renamed.

    Attributes:
        concepts: with those added and renamed, and without those merged or dissolved.
        parents: all the parents of each concept whose place was decided; none for a top.
        merged: where each merged concept went.
        misfits: a sentence for each decision that does not fit these concepts.
    """

    concepts: dict[str, Concept]
    parents: dict[str, list[str]] = field(default_factory=dict)
    rejected: list[Arc] = field(default_factory=list)
    merged: dict[str, str] = field(default_factory=dict)
    misfits: list[str] = field(default_factory=list)


def decide(
    decisions: Sequence[Decision],
    concepts: Mapping[str, Concept],
    constraints: Constraints,
    *,
    senses: bool = False,
    invented: Collection[str] = (),
) -> Decided:
    """Apply decisions in order. Concepts that they have already changed are left as they are.

    Args:
        constraints: by key. Their taxonomy and root are not the decisions' to change.
        senses: whether `plant#2` names a sense of plant.
        invented: the concepts that may be dissolved, besides those that the decisions add.
    """
    fitting = _Fitting(decisions, concepts, constraints, senses, invented)
    for decision in decisions:
        if decision.action in ("add", "rename", "merge", "dissolve"):
            fitting.attempt(fitting.change_concept, decision)
    for decision in decisions:
        if decision.action in ("accept", "move", "top", "reject"):
            fitting.attempt(fitting.change_arc, decision)
    return fitting.without_cycles()


class _Fitting:
    """Decisions being matched to concepts, which may be those of another run than theirs."""

    def __init__(
        self,
        decisions: Sequence[Decision],
        concepts: Mapping[str, Concept],
        constraints: Constraints,
        senses: bool,
        invented: Collection[str],
    ) -> None:
        self.found = Decided(dict(concepts))
        self.given, self.names, self.root = concepts, Names(concepts), constraints.root
        self.senses, self.invented = senses, invented
        self.fixed: dict[str, list[str]] = {} if self.root is None else {self.root: []}
        for parent, child in constraints.arcs("taxonomy"):
            self.fixed.setdefault(parent, [])
            self.fixed.setdefault(child, []).append(parent)
        self.later = {one.term: one.other for one in decisions if one.action == "rename"}
        # What was said of a concept before it went is not to be taken for its synonym's.
        self.gone = {one.term for one in decisions if one.action in ("merge", "dissolve")}
        self.aliases: dict[str, str] = {}
        self.rejected: dict[Arc, None] = {}

    def attempt(self, change: Callable[[Decision], None], decision: Decision) -> None:
        try:
            change(decision)
        except NSCError as error:
            named = " / ".join(filter(None, (decision.term, decision.other)))
            self.found.misfits.append(f"“{decision.action} {named}” does not fit: {error}")

    def change_concept(self, decision: Decision) -> None:
        action, name, other = decision[:3]
        concepts, key = self.found.concepts, self._find(name, decision.term_id)
        if action == "add":
            if key is None:
                concepts[name] = Concept(name, id=decision.term_id or None)
                self.aliases[name] = name
            return
        if name in self.gone and (key not in concepts or action == "rename"):
            return
        key = self._require(name, decision.term_id)
        if action == "rename":
            if concepts[key].label != other:
                self._require_free(key)
            concepts[key], self.aliases[other] = replace(concepts[key], label=other), key
        elif action == "dissolve":
            if key in self.invented or key not in self.given:
                self._require_free(key)
                del concepts[key]
        elif (target := self._require(other, decision.other_id)) != key:
            self._require_free(key)
            old, kept = concepts.pop(key), concepts[target]
            concepts[target] = replace(kept, synonyms=(*kept.synonyms, old.label, *old.synonyms))
            self.found.merged[key] = target

    def change_arc(self, decision: Decision) -> None:
        action, name, other = decision[:3]
        if name in self.gone:
            return
        child = self._require(name, decision.term_id)
        if other in self.gone:
            if action == "move":
                self.found.parents.pop(child, None)
            return
        parent = self._require(other, decision.other_id) if action != "top" else ""
        if parent == child:
            raise NSCError("both name one concept.")
        if child in self.fixed:
            holds = not self.fixed[child] if action == "top" else parent in self.fixed[child]
            if holds == (action == "reject"):
                self._require_free(child)
            return
        if action == "top" and self.root is not None:
            raise NSCError(f"every term must descend from the root, {self.root!r}.")
        parents = self.found.parents
        kept = [one for one in parents.get(child, ()) if one != parent]
        if action == "reject":
            self.rejected[parent, child] = None
            if kept:
                parents[child] = kept
            elif parents.get(child):
                del parents[child]
        else:
            self.rejected.pop((parent, child), None)
            parents[child] = {"accept": [*kept, parent], "move": [parent], "top": []}[action]

    def without_cycles(self) -> Decided:
        found = self.found
        while True:
            try:
                TopologicalSorter(found.parents).prepare()
            except CycleError as error:
                cycle = error.args[1]
                del found.parents[cycle[0]]
                found.misfits.append(f"The decisions form a cycle, {' > '.join(cycle)}.")
            else:
                return replace(found, rejected=list(self.rejected))

    def _find(self, name: str, id_: str) -> str | None:
        """By its name, else by the names it was given later, else by its id."""
        if name in self.given and (not id_ or self.given[name].id in (id_, None)):
            return name
        tried: list[str] = []
        while name and name not in tried:
            if key := self.aliases.get(name) or self.names.find(
                Concept(name, id=id_ or None), "it"
            ):
                return key
            tried.append(name)
            name = self.later.get(name, "")
        sense = SENSE.search(tried[0]) if self.senses else None
        if sense and (key := self.names.find(tried[0][: sense.start()], "it")):
            return key + sense[0]
        key = self.names.find(id_, "it") if id_ else None
        return key if key and self.given[key].id == id_ else None

    def _require(self, name: str, id_: str) -> str:
        key = self._find(name, id_)
        if key not in self.found.concepts and (key is None or key in self.given):
            raise NSCError(f"{name!r} is not among the terms.")
        return key

    def _require_free(self, key: str) -> None:
        if key in self.fixed:
            raise NSCError(f"{key!r} is fixed by the run's existing taxonomy or its root.")
        if key not in self.found.concepts:
            raise NSCError(f"{key!r} is a sense, which each run finds anew.")


def decided_concepts(concepts: dict[str, Concept], constraints: Constraints) -> dict[str, Concept]:
    """A run's concepts, as its decisions leave them. The constraints name concepts by key."""
    return keyed(decide(decisions_of(constraints), concepts, constraints).concepts.values())


def decided_constraints(
    constraints: Constraints,
    concepts: Mapping[str, Concept],
    senses: bool,
    say: Callable[[str], object],
) -> Constraints:
    """Constraints by key, with their decisions as required and forbidden arcs.

    The rows replace the file's name, so that a result needs no other file. What does not fit is
    said when the file is read.
    """
    if not (decisions := decisions_of(constraints)):
        return replace(constraints, decisions=None)
    found = decide(decisions, concepts, constraints, senses=senses)
    unscored = found.concepts.keys() - concepts.keys()
    notes = found.misfits + [f"{key!r} is new, and needs a new run." for key in sorted(unscored)]
    if isinstance(constraints.decisions, str | Path):
        if len(notes) > _MOST_NOTES:
            notes[_MOST_NOTES:] = [f"{len(notes) - _MOST_NOTES:,} more decisions do not fit."]
        for note in notes:
            say(f"constraints.decisions: {note}")
    required = [(parent, child) for child, parents in found.parents.items() for parent in parents]
    tops = [child for child, parents in found.parents.items() if not parents]
    forbidden = found.rejected + [(key, top) for top in tops for key in concepts if key != top]
    return replace(
        constraints,
        require=(*constraints.require, *filter(unscored.isdisjoint, required)),
        forbid=(*constraints.forbid, *filter(unscored.isdisjoint, forbidden)),
        decisions=decisions,
    )
