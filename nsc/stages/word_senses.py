"""From one word and a corpus to the word's senses."""

from nsc.clouds.senses import sense_members
from nsc.clouds.word_senses import WordSenses
from nsc.encoding.hub import describe
from nsc.errors import NSCError, require_integer
from nsc.settings import Settings
from nsc.stages.accounting import provenance_of
from nsc.stages.gathering import choose_layer, contexts_of, gather
from nsc.text.terms import check_term

MOST_GIVEN_SENSES = 50


def find_senses(term: str, k: int | None, settings: Settings) -> WordSenses:
    check_term(term)
    if k is not None:
        require_integer("k", k, least=1)
        if k > MOST_GIVEN_SENSES:
            raise NSCError(f"k={k} is above the limit of {MOST_GIVEN_SENSES} senses; lower it.")
    choose_layer(settings, describe(settings.model))  # a wrong layer is refused before the scan
    [sample] = contexts_of([term], settings)
    found = f"{term!r} has {len(sample.passages)} different contexts"
    if len(sample.passages) < settings.contexts.min:
        raise NSCError(
            f"{found} in the corpus, and contexts.min is {settings.contexts.min}; "
            "check the spelling, lower contexts.min or give a larger corpus."
        )
    if k and k > len(sample.passages):
        raise NSCError(f"{found}, too few for k={k} senses; lower k.")
    clouds = gather([term], settings)
    [cloud] = clouds.sampled
    assert cloud
    provenance = provenance_of(clouds, settings)
    del provenance["heuristic"], provenance["source"]
    members = sense_members(cloud, k, settings.seed)
    return WordSenses(term, cloud, members, sample.occurrences, provenance)
