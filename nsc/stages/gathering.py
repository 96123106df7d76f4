"""The first half of the pipeline: from terms to clouds, from whichever source was chosen."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from nsc.clouds.activations import activation_clouds
from nsc.clouds.cache import Cache
from nsc.clouds.cloud_set import CloudSet
from nsc.clouds.extraction import Extraction
from nsc.clouds.gather_corpus import gather_corpus, scan
from nsc.clouds.gather_frames import gather_frames
from nsc.clouds.kernel import lift_clouds
from nsc.clouds.sense_nodes import split_terms
from nsc.encoding.hub import describe, resolve_layer
from nsc.encoding.states import ModelInfo
from nsc.engines.choose import choose_engine
from nsc.errors import NSCError
from nsc.order.learned.fitted import load_fitted
from nsc.order.options import Heuristic
from nsc.settings import Settings
from nsc.text.corpus import corpus_files
from nsc.text.frame_files import load_frames, load_reference
from nsc.text.frames import Frame
from nsc.text.passage import Passage
from nsc.text.sampling import Sample


def gather(terms: Sequence[str], settings: Settings) -> CloudSet:
    """The terms' clouds at the layer that the settings name."""
    if settings.states:
        clouds = activation_clouds(terms, settings.states.arrays, settings.seed)
        return lift_clouds(clouds, settings.kernel, settings.seed)
    info = describe(settings.model)
    if isinstance(settings.heuristic, Heuristic) and settings.heuristic.name == "learned":
        load_fitted(settings.heuristic.weights).check_model(info)
    layer = choose_layer(settings, info)
    return gather_layers(terms, settings, [layer])[layer]


def gather_layers(
    terms: Sequence[str], settings: Settings, layers: Sequence[int]
) -> dict[int, CloudSet]:
    """The clouds at several layers, from one pass of the model."""
    if settings.corpus and settings.modality == "text":
        corpus_files(settings.corpus)
    extraction = _extraction(settings)
    layers = sorted({resolve_layer(extraction.info, layer) for layer in layers})
    source = _gather_text if settings.modality == "text" else _gather_media
    by_layer = source(terms, settings, layers, extraction)
    return {
        layer: lift_clouds(clouds, settings.kernel, settings.seed)
        for layer, clouds in by_layer.items()
    }


def choose_layer(settings: Settings, info: ModelInfo) -> int:
    return info.depth if settings.layer == "auto" else resolve_layer(info, int(settings.layer))


def count(terms: Sequence[str], settings: Settings) -> np.ndarray:
    """Each term's matches in the corpus, without encoding them."""
    return np.array([sample.occurrences for sample in contexts_of(terms, settings)])


def contexts_of(terms: Sequence[str], settings: Settings) -> list[Sample]:
    assert settings.corpus
    return scan(terms, settings.corpus, settings.contexts, settings.seed, _extraction(settings))


def _extraction(settings: Settings) -> Extraction:
    info = describe(settings.model)
    engine = choose_engine(settings.engine, settings.model, settings.trainer)
    return Extraction(engine, info, Cache(settings.cache_dir))


def _gather_media(
    terms: Sequence[str], settings: Settings, layers: Sequence[int], extraction: Extraction
) -> dict[int, CloudSet]:
    from nsc.clouds.media import gather_media

    assert settings.corpus
    return gather_media(
        terms,
        settings.corpus.path,
        layers,
        extraction,
        modality=settings.modality,
        contexts=settings.contexts,
        seed=settings.seed,
    )


def _gather_text(
    terms: Sequence[str], settings: Settings, layers: Sequence[int], extraction: Extraction
) -> dict[int, CloudSet]:
    contexts = settings.contexts
    frames = _frames(settings, extraction.info)
    reference = load_reference(contexts.reference)
    groups: list[tuple[Passage, ...]] = [() for _ in terms]
    occurrences = None
    if settings.corpus:
        samples = scan(terms, settings.corpus, contexts, settings.seed, extraction)
        occurrences = np.array([sample.occurrences for sample in samples])
        if settings.source != "frames":
            groups = [s.passages if len(s.passages) >= contexts.min else () for s in samples]
        if settings.source != "frames" and contexts.missing == "drop":
            kept = _found(groups, contexts.min)
            terms, groups = [terms[i] for i in kept], [groups[i] for i in kept]
            occurrences = occurrences[kept]
    framed = None
    if settings.has_frames or not all(groups):
        framed = gather_frames(terms, frames, reference, layers, extraction)
    read = sorted({*layers, extraction.info.depth}) if settings.senses else layers
    sampled = gather_corpus(groups, read, extraction)
    base = CloudSet(tuple(terms), (), frames=framed, occurrences=occurrences, model=extraction.info)
    by_layer = {layer: replace(base, sampled=sampled[layer], layer=layer) for layer in read}
    if settings.senses:
        by_layer = split_terms(by_layer, extraction, contexts.min, settings.seed)
    return {layer: by_layer[layer] for layer in layers}


def _frames(settings: Settings, info: ModelInfo) -> tuple[Frame, ...]:
    if settings.examples:
        from nsc.text.example_frames import example_frames

        return example_frames(settings.examples, info.slot)
    return load_frames(settings.contexts.frames, settings.relation, info.slot)


def _found(groups: Sequence[Sequence[Passage]], least: int) -> list[int]:
    found = [index for index, group in enumerate(groups) if group]
    if len(found) < 2:
        raise NSCError(
            f"{len(found)} of the {len(groups)} terms have contexts.min={least} contexts in the "
            "corpus, and a graph needs two; lower contexts.min or give a larger corpus."
        )
    return found
