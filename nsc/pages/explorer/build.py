"""From a corpus to an index: one pass of the model, then each layer's clusters and their graph."""

import logging
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from nsc.clouds.cache import Cache, Entry
from nsc.clouds.extraction import Extraction
from nsc.files import digest
from nsc.models.engines.choose import choose_engine
from nsc.models.hub import describe
from nsc.options.run import Options
from nsc.pages.explorer.clustering import cluster
from nsc.pages.explorer.hierarchy import cluster_graph, sample_rows
from nsc.pages.explorer.index import Arc, Index, Layer
from nsc.pages.explorer.indexing import Indexing
from nsc.pages.explorer.spill import Spill
from nsc.pages.explorer.text import Text, read_text
from nsc.progress import progress
from nsc.version import __version__

SAMPLE_TEXT = Path(__file__).parent / "data" / "the-ferry-at-marlow-sound.txt"

_KIND = "explorer"
_VERSION = 1

log = logging.getLogger(__name__)


def build_index(options: Options, indexing: Indexing) -> tuple[Index, dict[str, float]]:
    """The index, and the seconds that each stage took."""
    assert options.corpus
    marks = [time.perf_counter()]
    text = read_text(options.corpus)
    info = describe(options.model)
    cache = Cache(options.cache_dir)
    engine = choose_engine(options.engine, options.model, options.trainer)
    extraction = Extraction(engine, info, cache)
    keys = {at: _key(text, extraction, at, options, indexing) for at in indexing.layers(info)}
    entries = {layer: entry for layer, key in keys.items() if (entry := cache.read(_KIND, key))}
    missing = [layer for layer in keys if layer not in entries]
    spill = Spill(text, extraction)
    marks.append(time.perf_counter())

    spill.fill(missing)
    marks.append(time.perf_counter())

    if missing:
        with progress(f"Clustering layers ({len(missing)})", len(missing)) as advance:
            for layer in missing:
                entries[layer] = _cluster_layer(spill.states(layer), text, indexing, options.seed)
                cache.write(_KIND, keys[layer], entries[layer])
                advance(1)
    marks.append(time.perf_counter())

    layers = {
        layer: Layer(
            entries[layer].arrays["labels"],
            entries[layer].meta["inertia"],
            _graph(entries[layer], key, options, cache),
        )
        for layer, key in keys.items()
    }
    marks.append(time.perf_counter())

    if (fewest := min(layer.k for layer in layers.values())) < indexing.k:
        log.warning(
            "The text has too few distinct words for k=%d, so it gets %d.", indexing.k, fewest
        )
    title = Path(options.corpus.path).name or str(options.corpus.path)
    seconds = dict(
        zip(("text", "model", "clusters", "graphs"), np.diff(marks).tolist(), strict=True)
    )
    return Index(title, info.name, info.revision, info.depth, text, layers), seconds


def _key(
    text: Text, extraction: Extraction, layer: int, options: Options, indexing: Indexing
) -> str:
    # Spelt as the first release spelt it, so that its clusters are found and keep their numbers.
    model = extraction.identity
    precision = model.pop("precision")
    model |= {"name": extraction.info.name, "trust_remote_code": options.model.trust_remote_code}
    reading = (model, "32-true" if precision == "32" else precision, layer)
    clustering = (indexing.k, indexing.restarts, options.seed)
    return digest(_VERSION, text.sentences, len(text), reading, clustering)


def _cluster_layer(states: np.ndarray, text: Text, indexing: Indexing, seed: int) -> Entry:
    """The labels, and a sample of each cluster's states so that a graph needs no others."""
    found = cluster(states, text.words, k=indexing.k, restarts=indexing.restarts, seed=seed)
    rows = sample_rows(found.labels, seed)
    arrays = {"labels": found.labels, "rows": rows, "states": states[rows]}
    return Entry(arrays, {"inertia": found.inertia})


def _graph(clusters: Entry, clusters_key: str, options: Options, cache: Cache) -> tuple[Arc, ...]:
    key = digest(clusters_key, __version__, repr(replace(options, cache_dir=None)))
    # A user's own heuristic may have been edited since the last run.
    entry = None if options.heuristic_name == "custom" else cache.read(_KIND, key)
    if entry is None:
        labels, rows, states = (clusters.arrays[name] for name in ("labels", "rows", "states"))
        arcs = cluster_graph(states, labels[rows], np.bincount(labels), options)
        entry = Entry({}, {"arcs": arcs})
        cache.write(_KIND, key, entry)
    return tuple(map(tuple, entry.meta["arcs"]))
