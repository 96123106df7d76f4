"""A run's concepts, constraints and gold relations, from whatever form the user gave them in."""

import logging
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from nsc.concept import Concept
from nsc.errors import NSCError
from nsc.graph.constraints import ANY_TERM
from nsc.graph.decisions.log import Decision, decisions_of
from nsc.graph.decisions.replay import decide, fixed_by, without_decided
from nsc.graph.decisions.subjects import ConceptIndex
from nsc.options.run import Options
from nsc.options.search import Constraints
from nsc.taxonomy.contents import Arc
from nsc.taxonomy.gold import (
    Gold,
    Relations,
    Terms,
    gold_from_pairs,
    is_file,
    read_gold,
    read_relations,
)
from nsc.taxonomy.keys import SENSE, Names, as_concept, keyed, merged
from nsc.taxonomy.reading import check_keys
from nsc.taxonomy.taxonomy import Taxonomy
from nsc.text.terms import check_labels, listed, term_key, warn_of_repeats

__all__ = ["Relations", "as_gold", "check_inputs", "concepts_of", "loaded", "resolved"]

_MOST_NOTES = 20

logger = logging.getLogger(__name__)


def loaded(options: Options) -> Options:
    """The options with the file of `constraints.taxonomy` read, so that it is read only once."""
    if not is_file(options.constraints.taxonomy):
        return options
    taxonomy: Any = _existing(options.constraints, options)
    return replace(options, constraints=replace(options.constraints, taxonomy=taxonomy))


def check_inputs(gold: object, options: Options) -> None:
    """Refuse a key for reading files that none of a call's files has."""
    files = {"gold": gold, "constraints.taxonomy": options.constraints.taxonomy}
    check_keys(files | {"examples": options.examples}, **options.reading)


def concepts_of(terms: Iterable[str | Concept] | Taxonomy, options: Options) -> dict[str, Concept]:
    """By key: the user's concepts in order, then those of an existing taxonomy."""
    given = listed(terms.concepts.values() if isinstance(terms, Taxonomy) else terms)
    entries = [concept for concept in map(as_concept, given) if term_key(concept.label)]
    own, places = merged(entries)
    firsts: dict[int, int] = {}
    repeats = (at for at, place in enumerate(places) if firsts.setdefault(place, at) != at)
    warn_of_repeats([entries[at].label for at in repeats])
    existing = _existing(options.constraints, options)
    if isinstance(existing, Taxonomy):
        old = list(existing.concepts.values())
    else:
        names = Names(keyed(own))
        ends = dict.fromkeys(end for arc in existing for end in arc if end != ANY_TERM)
        old = [Concept(end) for end in ends if not names.find(end, "constraints.taxonomy")]
    concepts = keyed([*own, *old])
    if log := decisions_of(options.constraints):
        fixed = fixed_by(resolved(Constraints(taxonomy=existing), concepts, options))
        concepts = keyed(decide(log, ConceptIndex(concepts), fixed=fixed).concepts.values())
    check_labels([concept.label for concept in concepts.values()])
    return concepts


def resolved(
    constraints: Constraints,
    concepts: Mapping[str, Concept],
    options: Options,
    say: Callable[[str], object] = logger.warning,
) -> Constraints:
    """The constraints with every concept named by its key, and taxonomy and decisions as arcs.

    `say` hears of each decision that does not fit.
    """
    log = decisions_of(constraints)
    known = _with_former_names(concepts, log)
    names, removed = Names(known), known.keys() - concepts.keys()

    def find(key: str, name: str | Concept) -> str:
        where = f"constraints.{key}"
        if name == ANY_TERM:
            return ANY_TERM
        if (found := names.find(name, where)) is not None:
            return found
        label = name.label if isinstance(name, Concept) else name
        if (sense := SENSE.search(label)) and (found := names.find(label[: sense.start()], where)):
            return found + sense[0]
        raise NSCError(
            f"{where} names {label!r}, which is not among the terms; "
            "correct it or add it to the list."
        )

    def by_key(key: str, arcs: Iterable[tuple[Any, Any]]) -> tuple[Arc, ...]:
        found = ((find(key, parent), find(key, child)) for parent, child in arcs)
        return tuple(filter(removed.isdisjoint, found))

    existing: Any = _existing(constraints, options)
    if isinstance(existing, Taxonomy):
        old, graph = dict(existing.concepts), existing.graph
        existing = [(old[parent], old[child]) for parent, child in graph.edges]
        if constraints.root is None:
            # A top category with no children is in no arc, and gets no parent either.
            existing += [(ANY_TERM, old[id_]) for id_ in graph if not graph.degree[id_]]
    named = replace(
        constraints,
        root=None if constraints.root is None else find("root", constraints.root),
        require=by_key("require", constraints.arcs("require")),
        forbid=by_key("forbid", constraints.arcs("forbid")),
        taxonomy=by_key("taxonomy", existing),
    )
    if not log:
        return replace(named, decisions=None)
    index = ConceptIndex(concepts, senses=bool(options.senses))
    if not isinstance(constraints.decisions, str | Path):
        # Rows in place of a file have been through here before.
        own = without_decided(named, decide(log, index, fixed=fixed_by(named)))
        return _with_decided_arcs(own, log, index)[0]
    named, notes = _with_decided_arcs(named, log, index)
    if len(notes) > _MOST_NOTES:
        notes[_MOST_NOTES:] = [f"{len(notes) - _MOST_NOTES:,} more decisions do not fit."]
    for note in notes:
        say(f"constraints.decisions: {note}")
    return named


def as_gold(
    gold: Gold | Relations, concepts: Terms, complete: bool = False, options: Options | None = None
) -> Gold:
    """The relations by the concepts' keys.

    `options` say how to read a file, and their decisions what a concept was called before.
    """
    options, removed = options or Options(), set[str]()
    if isinstance(concepts, Mapping):
        known = _with_former_names(concepts, decisions_of(options.constraints))
        concepts, removed = known, known.keys() - concepts.keys()
    if isinstance(gold, Gold):
        found = gold_from_pairs(gold.arcs, concepts, gold.complete)
    elif isinstance(gold, str | Path):
        found = read_gold(gold, concepts, complete, **options.reading)
    else:
        found = gold_from_pairs(gold, concepts, complete)
    return replace(found, arcs=tuple(filter(removed.isdisjoint, found.arcs)))


def _with_former_names(
    concepts: Mapping[str, Concept], log: Sequence[Decision]
) -> Mapping[str, Concept]:
    """For look-ups: the log's names as synonyms, and the concepts that it removed as well."""
    if not log:
        return concepts
    decided, known = decide(log, ConceptIndex(concepts)), dict(concepts)
    for named, names in decided.names.items():
        if (key := decided.survivor(named)) in concepts or key in decided.removed:
            concept = known.get(key) or Concept(names[-1])
            known[key] = replace(concept, synonyms=(*concept.synonyms, *names))
    return known


def _with_decided_arcs(
    constraints: Constraints, log: Sequence[Decision], index: ConceptIndex
) -> tuple[Constraints, list[str]]:
    """The constraints with the log as required and forbidden arcs, and what does not fit.

    The rows replace the file's name, so that a result needs no other file.
    """
    decided = decide(log, index, constraints, fixed_by(constraints))
    unscored = (decided.concepts.keys() | decided.removed.keys()) - index.concepts.keys()
    required = [(parent, child) for child, parents in decided.parents.items() for parent in parents]
    tops = [(ANY_TERM, key) for key, parents in decided.parents.items() if not parents]
    changed = (key for key in decided.names if decided.concepts.get(key) != index.concepts.get(key))
    notes = [f"{key!r} is new or changed, which needs a new run." for key in changed]
    constraints = replace(
        constraints,
        require=tuple(filter(unscored.isdisjoint, required)),
        forbid=tuple(filter(unscored.isdisjoint, [*decided.rejected, *tops])),
        decisions=log,
    )
    return constraints, [*decided.misfits, *notes]


def _existing(constraints: Constraints, options: Options) -> Taxonomy | tuple[Arc, ...]:
    given: Any = constraints.taxonomy
    if isinstance(given, Taxonomy):
        return given
    if not is_file(given):
        return constraints.arcs("taxonomy")
    return Taxonomy.of(read_relations(given, "constraints.taxonomy", **options.reading))
