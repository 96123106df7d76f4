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
from nsc.errors import NSCError
from nsc.models.engines.choose import choose_engine
from nsc.models.hub import describe, resolve_layer
from nsc.models.states import ModelInfo
from nsc.options.heuristic import Heuristic
from nsc.options.run import Options
from nsc.scoring.learned.fitted import load_fitted
from nsc.text.corpus import corpus_files
from nsc.text.frame_files import load_frames, load_reference
from nsc.text.frames import Frame
from nsc.text.passage import Passage
from nsc.text.sampling import Sample


def gather(terms: Sequence[str], options: Options) -> CloudSet:
    """The terms' clouds at the layer that the settings name."""
    if options.states:
        clouds = activation_clouds(terms, options.states.arrays, options.seed)
        return lift_clouds(clouds, options.kernel, options.seed)
    info = describe(options.model)
    if isinstance(options.heuristic, Heuristic) and options.heuristic.name == "learned":
        load_fitted(options.heuristic.weights).check_model(info)
    layer = choose_layer(options, info)
    return gather_layers(terms, options, [layer])[layer]


def gather_layers(
    terms: Sequence[str], options: Options, layers: Sequence[int]
) -> dict[int, CloudSet]:
    """The clouds at several layers, from one pass of the model."""
    if options.corpus and options.modality == "text":
        corpus_files(options.corpus)
    extraction = _extraction(options)
    layers = sorted({resolve_layer(extraction.info, layer) for layer in layers})
    source = _gather_text if options.modality == "text" else _gather_media
    by_layer = source(terms, options, layers, extraction)
    return {
        layer: lift_clouds(clouds, options.kernel, options.seed)
        for layer, clouds in by_layer.items()
    }


def choose_layer(options: Options, info: ModelInfo) -> int:
    return info.depth if options.layer == "auto" else resolve_layer(info, int(options.layer))


def count(terms: Sequence[str], options: Options) -> np.ndarray:
    """Each term's matches in the corpus, without encoding them."""
    return np.array([sample.occurrences for sample in contexts_of(terms, options)])


def contexts_of(terms: Sequence[str], options: Options) -> list[Sample]:
    assert options.corpus
    return scan(terms, options.corpus, options.contexts, options.seed, _extraction(options))


def _extraction(options: Options) -> Extraction:
    info = describe(options.model)
    engine = choose_engine(options.engine, options.model, options.trainer)
    return Extraction(engine, info, Cache(options.cache_dir))


def _gather_media(
    terms: Sequence[str], options: Options, layers: Sequence[int], extraction: Extraction
) -> dict[int, CloudSet]:
    from nsc.clouds.media import gather_media

    assert options.corpus
    return gather_media(
        terms,
        options.corpus.path,
        layers,
        extraction,
        modality=options.modality,
        contexts=options.contexts,
        seed=options.seed,
    )


def _gather_text(
    terms: Sequence[str], options: Options, layers: Sequence[int], extraction: Extraction
) -> dict[int, CloudSet]:
    contexts = options.contexts
    frames = _frames(options, extraction.info)
    reference = load_reference(contexts.reference)
    groups: list[tuple[Passage, ...]] = [() for _ in terms]
    occurrences = None
    if options.corpus:
        samples = scan(terms, options.corpus, contexts, options.seed, extraction)
        occurrences = np.array([sample.occurrences for sample in samples])
        if options.source != "frames":
            groups = [s.passages if len(s.passages) >= contexts.min else () for s in samples]
        if options.source != "frames" and contexts.missing == "drop":
            kept = _found(groups, contexts.min)
            terms, groups = [terms[i] for i in kept], [groups[i] for i in kept]
            occurrences = occurrences[kept]
    framed = None
    if options.has_frames or not all(groups):
        framed = gather_frames(terms, frames, reference, layers, extraction)
    read = sorted({*layers, extraction.info.depth}) if options.senses else layers
    sampled = gather_corpus(groups, read, extraction)
    base = CloudSet(tuple(terms), (), frames=framed, occurrences=occurrences, model=extraction.info)
    by_layer = {layer: replace(base, sampled=sampled[layer], layer=layer) for layer in read}
    if options.senses:
        by_layer = split_terms(by_layer, extraction, contexts.min, options.seed)
    return {layer: by_layer[layer] for layer in layers}


def _frames(options: Options, info: ModelInfo) -> tuple[Frame, ...]:
    if options.examples:
        from nsc.text.example_frames import example_frames

        return example_frames(options.examples, info.slot)
    return load_frames(options.contexts.frames, options.relation, info.slot)


def _found(groups: Sequence[Sequence[Passage]], least: int) -> list[int]:
    found = [index for index, group in enumerate(groups) if group]
    if len(found) < 2:
        raise NSCError(
            f"{len(found)} of the {len(groups)} terms have contexts.min={least} contexts in the "
            "corpus, and a graph needs two; lower contexts.min or give a larger corpus."
        )
    return found
