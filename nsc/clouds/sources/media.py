"""The clouds that a folder of images or sounds gives."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np

from nsc.clouds.cache import Cache, Entry
from nsc.clouds.cloud import SAMPLE_LIMIT, Cloud, pack_cloud, unpack_cloud
from nsc.clouds.extraction import Extraction
from nsc.clouds.sources import ByLayer, any_layer, extraction_for, layers_of
from nsc.clouds.sources.media_folders import FileSample, Folder, read_classes, sample_files
from nsc.errors import NSCError
from nsc.files import digest
from nsc.models.media_files import LONGEST_SOUND
from nsc.options.run import Options
from nsc.text.terms import name_some
from nsc.version import __version__

logger = logging.getLogger(__name__)


def add(by_layer: ByLayer, options: Options) -> ByLayer:
    """The clouds of the named classes. A cloud's contexts are its files' paths."""
    assert options.corpus
    terms, extraction = any_layer(by_layer).terms, extraction_for(options)
    path, modality, contexts = options.corpus.path, options.modality, options.contexts
    classes = read_classes(path, modality, warn=True)
    if unknown := [term for term in terms if term not in classes]:
        raise NSCError(
            f"corpus.path={path} has no class {name_some(unknown)}; "
            f"its classes are {name_some(classes)}."
        )
    # Every class is sampled, listed or not, so that a cloud does not depend on the other terms.
    sample = _sample(classes, modality, contexts.max, options.seed, extraction.cache)
    _check(sample, terms, contexts.min)
    sampled = _clouds(
        [sample.files[term] for term in terms], layers_of(by_layer), extraction, modality
    )
    sizes = np.array([classes[term].size for term in terms])
    return {
        layer: replace(by_layer[layer], sampled=found, occurrences=sizes)
        for layer, found in sampled.items()
    }


def _sample(
    classes: Mapping[str, Folder], modality: str, most: int | None, seed: int, cache: Cache
) -> FileSample:
    def stamp(file: Path) -> tuple[str, int, int]:
        status = file.stat()
        return str(file), status.st_size, status.st_ctime_ns

    stamps = {name: digest([stamp(f) for f in folder.files]) for name, folder in classes.items()}
    key = digest(__version__, modality, stamps, most, seed)
    if entry := cache.read("contexts", key):
        return FileSample(**entry.meta)
    sample = sample_files(classes, modality, most, seed)
    cache.write("contexts", key, Entry({}, asdict(sample)))
    return sample


def _check(sample: FileSample, terms: Sequence[str], least: int) -> None:
    for file, reason in sample.unreadable.items():
        logger.warning("Cannot read %s: %s.", file, reason)
    if sample.unreadable:
        logger.warning("Unreadable files left out: %d.", len(sample.unreadable))
    for fate, files in (
        ("Copies of other files left out", sample.copies),
        (f"Sounds cut to their first {LONGEST_SOUND} seconds", sample.cut_short),
    ):
        if files:
            names = ["/".join(Path(file).parts[-2:]) for file in files]
            logger.warning("%s (%d): %s.", fate, len(files), name_some(names))
    if empty := [term for term in terms if len(sample.files[term]) < 2]:
        raise NSCError(
            f"A cloud needs two readable files that no other class uses, and {name_some(empty)} "
            "would get fewer; add files, or remove the class."
        )
    if few := [term for term in terms if len(sample.files[term]) < least]:
        logger.warning(
            "Classes with fewer than contexts.min=%d files have unreliable clouds: %s.",
            least,
            name_some(few),
        )


def _clouds(
    groups: Sequence[Sequence[tuple[str, str]]],
    layers: Sequence[int],
    extraction: Extraction,
    modality: str,
) -> dict[int, tuple[Cloud, ...]]:
    cache, kind = extraction.cache, extraction.kind
    keys = [digest(extraction.identity, [content for _, content in group]) for group in groups]
    entries = [{layer: cache.read(kind, f"{key}-{layer}") for layer in layers} for key in keys]
    todo = [index for index, found in enumerate(entries) if not all(found.values())]
    growing: dict[int, Cloud] = {}

    def receive(position: int, states: dict[int, np.ndarray]) -> None:
        index = todo[position]
        for layer in layers:
            cloud = growing[layer] = _extended(growing.get(layer), states[layer])
            if cloud.count == len(groups[index]):
                entry = entries[index][layer] = pack_cloud(growing.pop(layer))
                cache.write(kind, f"{keys[index]}-{layer}", entry)

    if todo:
        from nsc.models.media_encoder import MediaEncoder

        encoder = MediaEncoder(extraction.engine.model, extraction.engine.trainer, modality)
        files = [[Path(file) for file, _ in groups[index]] for index in todo]
        encoder.encode(files, receive, layers=layers)
    paths = [tuple(file for file, _ in group[:SAMPLE_LIMIT]) for group in groups]
    return {
        layer: tuple(
            unpack_cloud(entry, contexts, ())
            for found, contexts in zip(entries, paths, strict=True)
            if (entry := found[layer])
        )
        for layer in layers
    }


def _extended(cloud: Cloud | None, states: np.ndarray) -> Cloud:
    """A cloud with more states. Past the sample's limit, only its moments grow."""
    if cloud is None:
        return Cloud.bounded(states)
    if cloud.overflow:
        return replace(cloud, overflow=cloud.overflow.update(states))
    return Cloud.bounded(np.vstack([cloud.states, states]))
