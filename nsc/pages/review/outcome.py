"""What a reviewer takes home: the taxonomy under the user's ids, and the list of changes."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from nsc.concept import Concept
from nsc.errors import NSCError
from nsc.graph.decisions.log import CONCEPT_ACTIONS
from nsc.graph.decisions.replay import decide
from nsc.graph.decisions.subjects import ConceptIndex
from nsc.pages.review.extensions import source_taxonomy
from nsc.pages.review.session import Review
from nsc.taxonomy.taxonomy import Taxonomy
from nsc.text.terms import term_key

_REMOVALS = {"merge": "merged", "dissolve": "dissolved", "omit": "left out"}


class Change(NamedTuple):
    """One difference from the draft. `by` is `reviewer`, or `solver` for a term that followed."""

    change: str
    term: str
    term_id: str
    old: str
    new: str
    by: str = "reviewer"


def changes(review: Review) -> Iterator[tuple[int, Change]]:
    """Each change, with its term's number. Concepts that remain go by their present names."""
    now, decided = review.now, review.now.decided
    numbers = {key: term for term, key in enumerate(now.keys)}

    def survivor(term: int) -> int:
        return numbers.get(decided.survivor(now.keys[term]), term)

    for term, key in enumerate(now.keys):
        old, new = review.concepts.get(key), decided.concepts.get(key)
        label, id_ = now.label(term), (old and old.id) or ""
        if new is None:
            action = (
                decided.removed[decided.survivor(key)] if now.is_gone(survivor(term)) else "merge"
            )
            into = now.label(survivor(term)) if action == "merge" else ""
            yield term, Change(_REMOVALS[action], label, id_, "", into)
            continue
        if old and old.label != new.label:
            yield term, Change("renamed", label, id_, old.label, new.label)
        drafted = review.draft[term] if old else []
        was = [parent for parent in dict.fromkeys(map(survivor, drafted)) if parent != term]
        was_in, is_in = bool(old) and term not in review.unplaced, term not in now.unplaced
        if was_in != is_in or set(was) != set(now.parents[term]):
            kind = "left out" if not is_in else "moved" if was_in else "added"
            ruled_out = any(
                now.is_gone(p) or (now.keys[p], key) in decided.rejected for p in drafted
            )
            # With neither a parent nor a decision, a term is in only for a child that it was given.
            by_hand = ruled_out or key in decided.parents or not (was_in or now.parents[term])
            ends = (" | ".join(map(now.label, parents)) for parents in (was, now.parents[term]))
            yield (
                term,
                Change(kind, label, id_, *ends)._replace(by="reviewer" if by_hand else "solver"),
            )


class Outcome:
    """Writes the reviewed graph into the file that its terms came from, where there is one."""

    def __init__(self, review: Review) -> None:
        self._review = review

    @cached_property
    def source(self) -> tuple[Taxonomy | None, str]:
        """The file's taxonomy, or else why it cannot be had."""
        try:
            return source_taxonomy(self._review.result, self._review.folder), ""
        except NSCError as error:
            return None, f"Downloads hold only what the run kept of its terms' file. {error}"

    @property
    def suffix(self) -> str:
        source = self.source[0]
        is_list = source and source.suffix in (".txt", ".md") and not source.graph.edges
        return source.suffix if source and not is_list else ".ttl"

    def taxonomy(self) -> Taxonomy:
        """The log is applied to the file's concepts, and their arcs become those that are drawn."""
        review, now = self._review, self._review.now
        base = self.source[0] or Taxonomy.from_graph(review.result.graph)
        file_ids = {key: id_ for id_, key in base.keys().items()}
        before = {key: base.concepts[id_] for key, id_ in file_ids.items()}
        log = [row for row in now.decided.applied if row.action in CONCEPT_ACTIONS]
        decided = decide(log, ConceptIndex(before, invented=review.lookup.invented))
        after = {key: decided.concepts[key] for key in before if key in decided.concepts}

        twins = _counterparts(now.decided.concepts, after)
        unplaced = {now.keys[term] for term in now.unplaced}
        drawn = {key: c for key, c in now.decided.concepts.items() if key not in unplaced}
        lacking = {key: concept for key, concept in drawn.items() if key not in twins}
        # The file may have changed since the run, and given a concept's id to another.
        fresh = [replace(c, id=None) if c.id in base.graph else c for c in lacking.values()]
        prefix = review.result.config.get("id_prefix")
        added = dict(zip(lacking, base.ids_for(fresh, prefix), strict=True))
        ids = {key: file_ids[twin] for key, twin in twins.items()} | added
        arcs = [
            (ids[now.keys[parent]], ids[key])
            for key, parents in zip(now.keys, now.parents, strict=True)
            for parent in parents
        ]
        ours, wanted = set(ids.values()), set(arcs)
        removed = [file_ids[key] for key in before if key not in after]
        # An extension's own file holds the terms that it attached. The user's file loses none.
        if self.source[0] is None or review.result.config.get("taxonomy"):
            removed += [ids[key] for key in unplaced if key in ids]
        return base.changed(
            add={id_: lacking[key] for key, id_ in added.items()},
            link=[arc for arc in arcs if not base.graph.has_edge(*arc)],
            unlink=[arc for arc in base.graph.edges if ours >= set(arc) and arc not in wanted],
            rename={file_ids[k]: c.label for k, c in after.items() if c.label != before[k].label},
            synonyms={ids[key]: drawn[key].synonyms for key in twins.keys() & drawn.keys()},
            remove=removed,
        )


def _counterparts(ours: Mapping[str, Concept], theirs: Mapping[str, Concept]) -> dict[str, str]:
    """The key among `theirs` of each of `ours` that is there: by id, or else by label."""
    by_id = {concept.id: key for key, concept in theirs.items() if concept.id}
    found = {key: by_id[concept.id] for key, concept in ours.items() if concept.id in by_id}
    taken, by_label = set(found.values()), defaultdict(list)
    for key, concept in theirs.items():
        if key not in taken:
            by_label[term_key(concept.label)].append(key)
    # Namesakes without ids are told apart by their definitions.
    for strict in (True, False):
        for key, concept in ours.items():
            free = by_label[term_key(concept.label)]
            fitting = [k for k in free if not strict or theirs[k].definition == concept.definition]
            if key not in found and (key in fitting or len(fitting) == 1):
                found[key] = key if key in fitting else fitting[0]
                free.remove(found[key])
    return found
