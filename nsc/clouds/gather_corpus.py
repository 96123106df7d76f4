"""The clouds that a corpus gives."""

from collections.abc import Sequence

import numpy as np

from nsc.clouds.cache import Entry
from nsc.clouds.cloud import SAMPLE_LIMIT, Cloud
from nsc.clouds.extraction import Extraction, Part
from nsc.conceptor import Moments
from nsc.files import digest
from nsc.models.states import States
from nsc.options.contexts import Contexts, Corpus
from nsc.text.corpus import fingerprint
from nsc.text.passage import Passage
from nsc.text.sampling import Sample
from nsc.version import __version__


def scan(
    terms: Sequence[str], corpus: Corpus, contexts: Contexts, seed: int, extraction: Extraction
) -> list[Sample]:
    """Each term's contexts. The key holds the whole list, since a longer term claims matches."""
    options = (corpus.column, contexts.max, contexts.window, contexts.unit, contexts.match, seed)
    key = digest(__version__, fingerprint(corpus), sorted(terms), options)
    entry = extraction.cache.read("contexts", key)
    if entry is None:
        samples = extraction.engine.sample(corpus, terms, contexts, seed)
        entry = Entry(
            {},
            {
                term: [sample.occurrences, [[p.text, *p.spans[0]] for p in sample.passages]]
                for term, sample in samples.items()
            },
        )
        extraction.cache.write("contexts", key, entry)
    return [
        Sample(tuple(Passage(text, ((start, end),)) for text, start, end in passages), occurrences)
        for occurrences, passages in (entry.meta[term] for term in terms)
    ]


def gather_corpus(
    groups: Sequence[Sequence[Passage]], layers: Sequence[int], extraction: Extraction
) -> dict[int, tuple[Cloud | None, ...]]:
    """By layer, the cloud of each group of passages; None for an empty group."""
    present = [index for index, group in enumerate(groups) if group]
    clouds: dict[Part, list[Cloud | None]] = {layer: [None] * len(groups) for layer in layers}

    def pack(_: int, layer: Part, states: States) -> Entry:
        return pack_cloud(Cloud.bounded(states.spans[int(layer)]))

    def receive(position: int, layer: Part, entry: Entry) -> None:
        kept = groups[present[position]][:SAMPLE_LIMIT]
        clouds[layer][present[position]] = unpack_cloud(
            entry, tuple(p.text for p in kept), tuple(p.spans[0] for p in kept)
        )

    extraction.fetch(
        [groups[index] for index in present],
        layers,
        receive,
        pack=pack,
        description="Terms in the corpus",
    )
    return {layer: tuple(clouds[layer]) for layer in layers}


def pack_cloud(cloud: Cloud) -> Entry:
    arrays = {"states": cloud.states}
    if moments := cloud.overflow:
        arrays |= {"count": np.array([moments.count]), "mean": moments.mean, "root": moments.root}
    return Entry(arrays)


def unpack_cloud(
    entry: Entry, contexts: tuple[str, ...], spans: tuple[tuple[int, int], ...]
) -> Cloud:
    arrays = entry.arrays
    overflow = None
    if "count" in arrays:
        overflow = Moments(int(arrays["count"][0]), arrays["mean"], arrays["root"])
    return Cloud(arrays["states"], contexts, spans, overflow)
