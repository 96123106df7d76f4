"""From one word and a corpus to the word's senses."""

from nsc.api.accounting import provenance_of
from nsc.clouds.gather import choose_layer, gather
from nsc.clouds.sense_splitting import sense_members
from nsc.clouds.sources.corpus import scan
from nsc.clouds.word_senses import WordSenses
from nsc.concept import Concept
from nsc.errors import NSCError, require_integer
from nsc.models.hub import describe
from nsc.options.run import Options
from nsc.text.terms import check_term

MOST_GIVEN_SENSES = 50


def find_senses(term: str, k: int | None, options: Options) -> WordSenses:
    check_term(term)
    if k is not None:
        require_integer("k", k, least=1)
        if k > MOST_GIVEN_SENSES:
            raise NSCError(f"k={k} is above the limit of {MOST_GIVEN_SENSES} senses; lower it.")
    choose_layer(options, describe(options.model))  # a wrong layer is refused before the scan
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
    return WordSenses(term, cloud, members, sample.occurrences, provenance, guessed=k is None)
