"""The whole job in one call: terms → clouds → scores → graph."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from nsc.api.encoder import Encoder, Terms
from nsc.api.inputs import Relations, as_gold, check_inputs, concepts_of, loaded
from nsc.api.scores import Result
from nsc.clouds.gather import gather
from nsc.concept import Concept
from nsc.errors import NSCError
from nsc.options.run import Options
from nsc.scoring import score
from nsc.scoring.heuristics import settled
from nsc.taxonomy.gold import Gold
from nsc.text.terms import MAX_TERM_LENGTH


def discover(terms: Terms, *, gold: Gold | Relations | None = None, **options: Any) -> Result:
    """Find the concept graph of some terms. `gold` relations are only used to evaluate it."""
    if isinstance(terms, Mapping):
        options["states"] = terms
    check_inputs(gold, chosen := Encoder(**options).options)
    chosen = loaded(chosen)
    concepts = concepts_of(terms, chosen)
    return run(concepts, None if gold is None else as_gold(gold, concepts, options=chosen), chosen)


def run(concepts: Mapping[str, Concept], gold: Gold | None, options: Options) -> Result:
    return Encoder(**vars(options)).clouds(concepts.values()).score().solve(gold=gold)


def score_pairs(pairs: Iterable[Sequence[str | Concept]], **options: Any) -> np.ndarray:
    """One score for each (parent, child), high when the parent is the broader term."""
    chosen, listed = Encoder(**options).options, [_pair(pair) for pair in pairs]
    if chosen.senses or chosen.contexts.missing == "drop":
        raise NSCError("score_pairs scores each term as given; leave out senses and missing=drop.")
    if chosen.chat:
        raise NSCError("A chat model votes on lists, not on pairs; use nsc.discover.")
    if not listed:
        return np.empty(0)
    concepts: dict[str, Concept] = {}
    rows = dict.fromkeys((concept for pair in listed for concept in pair), 0)
    for concept in rows:
        rows[concept] = len(concepts)
        taken = concept.label in concepts
        concepts[f"{concept.label} [{len(concepts)}]" if taken else concept.label] = concept
    parents, children = np.array([[rows[concept] for concept in pair] for pair in listed]).T
    chosen = settled(chosen, concepts.values())
    return score.score_pairs(gather(concepts, chosen), parents, children, chosen)


def _pair(pair: Sequence[str | Concept]) -> list[Concept]:
    named = not isinstance(pair, str) and all(isinstance(term, str | Concept) for term in pair)
    concepts = [Concept(t) if isinstance(t, str) else t for t in pair] if named else []
    if len(concepts) != 2 or not all(concept.label for concept in concepts):
        raise NSCError(f"{pair!r} is not a pair of terms; give (parent, child).")
    if max(len(concept.label) for concept in concepts) > MAX_TERM_LENGTH:
        raise NSCError(f"A term is above the limit of {MAX_TERM_LENGTH} characters; shorten it.")
    return concepts
