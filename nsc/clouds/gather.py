"""From concepts to clouds, through the sources that the options choose."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from nsc.clouds.cloud_set import CloudSet, default_layer
from nsc.clouds.extraction import model_info
from nsc.clouds.kernel import lift_frames
from nsc.clouds.sense_nodes import split_terms
from nsc.clouds.sources import (
    ByLayer,
    Source,
    activations,
    context_slots,
    corpus,
    frames,
    masked_corpus,
    meanings,
    media,
)
from nsc.concept import Concept
from nsc.conceptor.space import Space
from nsc.errors import require_choice
from nsc.models.states import ModelInfo, resolve_layer
from nsc.options.run import Options
from nsc.text.corpus import corpus_files

SOURCES: dict[str, Source] = {
    "frames": frames,
    "members": frames,
    "corpus": corpus,
    "both": corpus,
    "masked": masked_corpus,
    "states": activations,
    "image": media,
    "audio": media,
}
"""By `Options.source`. Frames come after any of them, for the terms that need them.

Members are found from the frames, once it is known that the heuristic reads them.
"""

EXTRAS: dict[str, Source] = {"usage": context_slots, meanings.NAME: meanings}
"""The sources that are read only for a heuristic that needs them. Each fills `CloudSet.extras`."""

Terms = Mapping[str, Concept] | Sequence[str]


def as_concepts(terms: Terms) -> dict[str, Concept]:
    return dict(terms) if isinstance(terms, Mapping) else {term: Concept(term) for term in terms}


def gather(terms: Terms, options: Options) -> CloudSet:
    """The terms' clouds at the layer that the options name."""
    _check_source(options)
    layer = None if options.source == "states" else choose_layer(options, model_info(options))
    return gather_layers(terms, options, [layer])[layer]


def gather_layers(
    terms: Terms, options: Options, layers: Sequence[int | None]
) -> dict[Any, CloudSet]:
    """The clouds at several layers, from one pass of the model."""
    _check_source(options)
    info = None if options.source == "states" else model_info(options)
    if info:
        layers = sorted({resolve_layer(info, layer or 0) for layer in layers})
    concepts = as_concepts(terms)
    empty = CloudSet(tuple(concepts), (None,) * len(concepts), model=info, concepts=concepts)
    # Senses are found at the last layer, so that all layers share them.
    read = [*layers, info.depth] if info and options.senses else layers
    by_layer: ByLayer = {layer: replace(empty, layer=layer) for layer in read}
    counted = options.source in ("frames", "members") and options.corpus
    first = corpus if counted else SOURCES[options.source]
    for source in [first] if first is frames else [first, frames]:
        by_layer = source.add(by_layer, options)
    if options.senses:
        by_layer = split_terms(by_layer, options)
    plain = options.kernel.name == "linear" and not options.model.module
    if info and plain and options.modality == "text":
        by_layer = {
            layer: replace(clouds, space=Space.raw(options.model, layer or 0, info.width))
            for layer, clouds in by_layer.items()
        }
    return {layer: lift_frames(by_layer[layer], options.kernel, options.seed) for layer in layers}


def with_extras(
    clouds: CloudSet, names: Iterable[str], options: Options, sources: Mapping[str, Source] = EXTRAS
) -> CloudSet:
    for name in names:
        if name in sources and name not in clouds.extras:
            clouds = sources[name].add({clouds.layer: clouds}, options)[clouds.layer]
    return clouds


def choose_layer(options: Options, info: ModelInfo) -> int:
    return (
        default_layer(info) if options.layer == "auto" else resolve_layer(info, int(options.layer))
    )


def _check_source(options: Options) -> None:
    """Refuse a bad source before the model is loaded."""
    of_text = [name for name, source in SOURCES.items() if source not in (activations, media)]
    require_choice("contexts", options.contexts.name, ("auto", *of_text))
    if options.corpus and options.modality == "text":
        corpus_files(options.corpus)
