"""From one word and a corpus to the word's senses."""

from collections.abc import Sequence

import numpy as np

from nsc.api.building import provenance_of
from nsc.clouds.cloud import Cloud
from nsc.clouds.extraction import model_info
from nsc.clouds.gather import choose_layer, gather
from nsc.clouds.senses import WordSenses, best_substitutes, sense_members
from nsc.clouds.sources import extraction_for
from nsc.clouds.sources.context_slots import MASKED_CONTEXTS, read_slots, slot
from nsc.clouds.sources.corpus import scan
from nsc.clouds.vocabulary import vocabulary_of
from nsc.concept import Concept
from nsc.errors import NSCError, require_integer
from nsc.options.run import Options
from nsc.text.terms import check_term

MOST_GIVEN_SENSES = 50


def find_senses(term: str, k: int | None, options: Options) -> WordSenses:
    check_term(term)
    if k is not None:
        require_integer("k", k, least=1)
        if k > MOST_GIVEN_SENSES:
            raise NSCError(f"k={k} is above the limit of {MOST_GIVEN_SENSES} senses; lower it.")
    choose_layer(options, model_info(options))  # a wrong layer is refused before the scan
    [sample] = scan({term: Concept(term)}, options)
    found = f"{term!r} has {len(sample.passages)} different contexts"
    if len(sample.passages) < options.contexts.min:
        raise NSCError(
            f"{found} in the corpus, and contexts.min is {options.contexts.min}; "
            "check the spelling, lower contexts.min or give a larger corpus."
        )
    if k and k > len(sample.passages):
        raise NSCError(f"{found}, too few for k={k} senses; lower k.")
    clouds = gather([term], options)
    [cloud] = clouds.sampled
    assert cloud
    provenance = provenance_of(clouds, options)
    del provenance["heuristic"], provenance["source"]
    members = sense_members(cloud, k, options.seed)
    substitutes = _substitutes(term, cloud, members, options)
    return WordSenses(term, cloud, members, sample.occurrences, provenance, k is None, substitutes)


def _substitutes(
    term: str, cloud: Cloud, members: Sequence[np.ndarray], options: Options
) -> list[list[str]]:
    """What the output head would put in the word's place in each sense's typical contexts."""
    extraction = extraction_for(options)
    if not extraction.info.has_head:
        return []
    last = extraction.info.slot == "next"
    places = zip(cloud.contexts, cloud.spans, strict=True)
    masked = [slot(text[:start], text[end:], last) for text, (start, end) in places]
    groups = [[masked[row] for row in rows[:MASKED_CONTEXTS]] for rows in members]
    vocabulary = vocabulary_of(options)
    fits = np.array([vocabulary.fits(slots) for slots in read_slots(groups, extraction)])
    return best_substitutes(term, vocabulary.words, fits)
