"""A run's concepts, constraints and gold relations, from whatever form the user gave them in."""

import logging
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from nsc.concept import Concept
from nsc.errors import NSCError
from nsc.graph.decisions import decided_concepts, decided_constraints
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
from nsc.taxonomy.taxonomy import Taxonomy
from nsc.text.terms import check_labels, listed, term_key, warn_of_repeats

__all__ = ["Relations", "as_gold", "concepts_of", "loaded", "resolved"]

logger = logging.getLogger(__name__)


def loaded(options: Options) -> Options:
    """The options with the file of `constraints.taxonomy` read, so that it is read only once."""
    if not is_file(options.constraints.taxonomy):
        return options
    taxonomy: Any = _existing(options.constraints, options)
    return replace(options, constraints=replace(options.constraints, taxonomy=taxonomy))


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
        ends = dict.fromkeys(end for arc in existing for end in arc)
        old = [Concept(end) for end in ends if not names.find(end, "constraints.taxonomy")]
    concepts = keyed([*own, *old])
    if decisions := options.constraints.decisions:
        fixed = resolved(Constraints(taxonomy=existing), concepts, options)
        concepts = decided_concepts(concepts, replace(fixed, decisions=decisions))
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
    names = Names(concepts)

    def find(key: str, name: str | Concept) -> str:
        where = f"constraints.{key}"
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
        return tuple((find(key, parent), find(key, child)) for parent, child in arcs)

    existing: Any = _existing(constraints, options)
    if isinstance(existing, Taxonomy):
        known = dict(existing.concepts)
        existing = [(known[parent], known[child]) for parent, child in existing.graph.edges]
    named = replace(
        constraints,
        root=None if constraints.root is None else find("root", constraints.root),
        require=by_key("require", constraints.arcs("require")),
        forbid=by_key("forbid", constraints.arcs("forbid")),
        taxonomy=by_key("taxonomy", existing),
    )
    return decided_constraints(named, concepts, bool(options.senses), say)


def as_gold(
    gold: Gold | Relations, concepts: Terms, complete: bool = False, options: Options | None = None
) -> Gold:
    """The relations by the concepts' keys. `options` give a file's language and encoding."""
    if isinstance(gold, Gold):
        return gold_from_pairs(gold.arcs, concepts, gold.complete)
    if isinstance(gold, str | Path):
        language, encoding = (options.language, options.encoding) if options else (None, None)
        return read_gold(gold, concepts, complete, language=language, encoding=encoding)
    return gold_from_pairs(gold, concepts, complete)


def _existing(constraints: Constraints, options: Options) -> Taxonomy | tuple[Arc, ...]:
    given: Any = constraints.taxonomy
    if isinstance(given, Taxonomy):
        return given
    if not is_file(given):
        return constraints.arcs("taxonomy")
    how = {"language": options.language, "encoding": options.encoding}
    return Taxonomy.of(read_relations(given, "constraints.taxonomy", **how))
