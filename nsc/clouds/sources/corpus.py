"""The clouds that a corpus gives."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from nsc.clouds.cache import Entry
from nsc.clouds.cloud import SAMPLE_LIMIT, Cloud, pack_cloud, unpack_cloud
from nsc.clouds.extraction import Extraction, Part
from nsc.clouds.sources import ByLayer, any_layer, extraction_for, layers_of
from nsc.concept import Concept
from nsc.errors import NSCError
from nsc.models.states import States
from nsc.options.run import Options
from nsc.text.passage import Passage
from nsc.text.samples import Sample, sample_warnings
from nsc.text.sampling import sample_key
from nsc.text.terms import name_some


def add(
    by_layer: ByLayer, options: Options, change: Callable[[Passage], Passage] = lambda same: same
) -> ByLayer:
    """For frames or members, the corpus is only counted. `change` rewrites each context."""
    clouds, contexts = any_layer(by_layer), options.contexts
    samples = scan(clouds.concepts, options)
    by_term = dict(zip(clouds.terms, samples, strict=True))
    read = options.source not in ("frames", "members")
    groups = [
        list(map(change, s.passages)) if read and len(s.passages) >= contexts.min else []
        for s in samples
    ]
    lacking = [term for term, group in zip(clouds.terms, groups, strict=True) if not group]
    dropping, notes = (
        read and contexts.missing == "drop",
        [*clouds.notes, *sample_warnings(by_term)],
    )
    if dropping and len(groups) - len(lacking) < 2:
        raise NSCError(
            f"{len(groups) - len(lacking)} of the {len(groups)} terms have "
            f"contexts.min={contexts.min} contexts in the corpus, and a graph needs two; "
            "lower contexts.min or give a larger corpus."
        )
    if read and lacking:
        notes.append(
            f"Terms with fewer than contexts.min={contexts.min} contexts in the corpus "
            f"{'are left out' if dropping else 'fall back on frames'}: {name_some(lacking)}."
        )
    facts: dict[str, Any] = {
        "occurrences": np.array([sample.occurrences for sample in samples]),
        "spellings": {term: sample.spellings for term, sample in by_term.items()},
        "statements": {term: s.statements for term, s in by_term.items() if read and s.statements},
        "notes": tuple(notes),
    }
    kept = np.flatnonzero([bool(group) or not dropping for group in groups])
    return {
        layer: replace(by_layer[layer], sampled=found, **facts).take(kept)
        for layer, found in read_corpus(
            groups, layers_of(by_layer), extraction_for(options)
        ).items()
    }


def scan(concepts: Mapping[str, Concept], options: Options) -> list[Sample]:
    """Each concept's contexts, counts and statements."""
    if not options.corpus:
        raise NSCError(f"contexts={options.source} has nothing to read; give corpus.path.")
    asked, extraction = (
        (options.corpus, concepts, options.contexts, options.seed),
        extraction_for(options),
    )
    key = sample_key(*asked)
    if (entry := extraction.cache.read("contexts", key)) is None:
        samples = extraction.engine.sample(*asked)
        entry = Entry({}, {term: sample.to_json() for term, sample in samples.items()})
        extraction.cache.write("contexts", key, entry)
    return [Sample.from_json(entry.meta[term]) for term in concepts]


def read_corpus(
    groups: Sequence[Sequence[Passage]], layers: Sequence[int], extraction: Extraction
) -> dict[int, tuple[Cloud | None, ...]]:
    """By layer, the cloud of each group of passages; None for an empty group.

    A passage's state is that of its span, or of its slot where it has no span.
    """
    present = [index for index, group in enumerate(groups) if group]
    clouds: dict[Part, list[Cloud | None]] = {layer: [None] * len(groups) for layer in layers}

    def pack(position: int, layer: Part, states: States) -> Entry:
        found = states.spans if groups[present[position]][0].spans else states.slots
        return pack_cloud(Cloud.bounded(found[int(layer)]))

    def receive(position: int, layer: Part, entry: Entry) -> None:
        kept = groups[present[position]][:SAMPLE_LIMIT]
        cloud = unpack_cloud(
            entry, tuple(p.text for p in kept), tuple((p.spans or p.slots)[0] for p in kept)
        )
        kind = "own" if kept[0].spans else "masked"
        # A word's states in running text share a large mean, which Pearson's R removes.
        clouds[layer][present[position]] = replace(cloud, correlation="pearson", kind=kind)

    extraction.fetch(
        [groups[index] for index in present],
        layers,
        receive,
        pack=pack,
        description="Terms in the corpus",
    )
    return {layer: tuple(clouds[layer]) for layer in layers}
