"""Building an index: one pass of the model, then each layer's clusters and their hierarchy."""

import logging
import time
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from nsc.clouds.cache import Cache, Entry
from nsc.clouds.cloud import Cloud
from nsc.clouds.cloud_set import CloudSet
from nsc.clouds.extraction import Extraction
from nsc.clouds.sources import extraction_for
from nsc.errors import NSCError, require_integer
from nsc.files import digest, write_table
from nsc.graph.solve import solve
from nsc.models.states import ModelInfo, resolve_layer
from nsc.options.run import Options
from nsc.pages.explorer.analysis import Analysis
from nsc.pages.explorer.clustering import cluster
from nsc.pages.explorer.index import FILE_NAME, ClusterArc, Index, Layer, write_index
from nsc.pages.explorer.states import TextStates
from nsc.pages.explorer.text import Text, read_text
from nsc.progress import progress
from nsc.scoring.heuristics import check_heuristic
from nsc.scoring.score import score
from nsc.version import __version__

MAX_CLUSTERS = 100
"""Each cluster needs a glyph that can be told from the others."""

SAMPLE_TEXT = Path(__file__).parent / "data" / "the-ferry-at-marlow-sound.txt"

_KIND = "explorer"
_VERSION = 1

log = logging.getLogger(__name__)

CLOUD_SIZE = 64
SMALLEST_CLOUD = 8


@dataclass(frozen=True, kw_only=True)
class Indexing:
    """`layer` is a number, a list of them, `all`, or `auto` for four evenly spaced layers."""

    layer: int | str | list[int] = "auto"
    k: int = 50
    restarts: int = 4

    def __post_init__(self) -> None:
        require_integer("k", self.k, least=2)
        require_integer("restarts", self.restarts, least=1)
        if self.k > MAX_CLUSTERS:
            raise NSCError(f"k={self.k} is too many clusters to show; give at most {MAX_CLUSTERS}.")
        listed = self.layer if isinstance(self.layer, list) else [self.layer]
        if self.layer not in ("auto", "all") and {type(layer) for layer in listed} != {int}:
            raise NSCError(
                f"layer={self.layer} is not valid; give a number, a list like [3,6], all or auto."
            )

    def layers(self, info: ModelInfo) -> list[int]:
        if self.layer == "all":
            return list(range(info.depth + 1))
        if self.layer == "auto":
            return sorted({-(-info.depth * quarter // 4) for quarter in (1, 2, 3, 4)})
        listed = self.layer if isinstance(self.layer, list) else [int(self.layer)]
        return sorted({resolve_layer(info, layer) for layer in listed})


def build_index(options: Options, indexing: Indexing) -> tuple[Index, dict[str, float]]:
    """The index, and the seconds that each stage took."""
    assert options.corpus
    marks = [time.perf_counter()]
    text = read_text(options.corpus)
    extraction = extraction_for(options)
    info, cache = extraction.info, extraction.cache
    keys = {at: _key(text, extraction, at, options, indexing) for at in indexing.layers(info)}
    entries = {layer: entry for layer, key in keys.items() if (entry := cache.read(_KIND, key))}
    missing = [layer for layer in keys if layer not in entries]
    states = TextStates(text, extraction)
    marks.append(time.perf_counter())

    states.fill(missing)
    marks.append(time.perf_counter())

    if missing:
        with progress(f"Clustering layers ({len(missing)})", len(missing)) as advance:
            for layer in missing:
                entries[layer] = _cluster_layer(states.at(layer), text, indexing, options.seed)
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
    """The cache key of a layer's clusters. Changing its form would renumber users' clusters."""
    model = extraction.identity
    precision = model.pop("precision")
    model |= {"name": extraction.info.name, "trust_remote_code": options.model.trust_remote_code}
    reading = (model, "32-true" if precision == "32" else precision, layer)
    clustering = (indexing.k, indexing.restarts, options.seed)
    return digest(_VERSION, text.sentences, len(text), reading, clustering)


def _cluster_layer(states: np.ndarray, text: Text, indexing: Indexing, seed: int) -> Entry:
    """The labels, and a sample of each cluster's states so that a graph needs no others."""
    found = cluster(states, text.words, k=indexing.k, restarts=indexing.restarts, seed=seed)
    rows = _sample_rows(found.labels, seed)
    arrays = {"labels": found.labels, "rows": rows, "states": states[rows]}
    return Entry(arrays, {"inertia": found.inertia})


def _graph(
    clusters: Entry, clusters_key: str, options: Options, cache: Cache
) -> tuple[ClusterArc, ...]:
    key = digest(clusters_key, __version__, repr(replace(options, cache_dir=None)))
    # A user's own heuristic may have been edited since the last run.
    entry = None if options.heuristic_name == "custom" else cache.read(_KIND, key)
    if entry is None:
        labels, rows, states = (clusters.arrays[name] for name in ("labels", "rows", "states"))
        arcs = _solve_hierarchy(states, labels[rows], np.bincount(labels), options)
        entry = Entry({}, {"arcs": arcs})
        cache.write(_KIND, key, entry)
    return tuple(map(tuple, entry.meta["arcs"]))


def _sample_rows(labels: np.ndarray, seed: int) -> np.ndarray:
    """The positions of each cluster's cloud, in random order."""
    shuffled = np.random.default_rng(seed).permutation(len(labels))
    drawn = labels[shuffled]
    return np.concatenate([shuffled[drawn == label][:CLOUD_SIZE] for label in np.unique(labels)])


def _solve_hierarchy(
    states: np.ndarray, labels: np.ndarray, sizes: np.ndarray, options: Options
) -> tuple[ClusterArc, ...]:
    """The concept graph over clusters, each taken as a cloud, from a sample of their states.

    A cluster that is too small to be a cloud stays unattached.
    """
    clusters = np.flatnonzero(sizes >= SMALLEST_CLOUD)
    if len(clusters) < 2:
        return ()
    clouds = CloudSet(
        terms=tuple(f"cluster {label}" for label in clusters),
        sampled=tuple(Cloud(states[labels == label], correlation="pearson") for label in clusters),
        occurrences=sizes[clusters],
    )
    check_heuristic(options)
    solution = solve(score(clouds, options), clouds.terms, options)
    values = solution.table.values[solution.arcs].tolist()
    return tuple(
        (int(clusters[parent]), int(clusters[child]), value)
        for (parent, child), value in zip(solution.ends, values, strict=True)
    )


def save_index(index: Index, folder: Path) -> None:
    """Write index.npz and clusters.tsv."""
    write_index(index, folder / FILE_NAME)
    rows = []
    for number, layer in index.layers.items():
        for label, found in enumerate(Analysis(index.text, layer).clusters):
            words = " ".join(word["text"] for word in found["words"])
            parents = " ".join(str(parent) for parent, child, _ in layer.arcs if child == label)
            rows.append((number, label, found["occurrences"], found["distinct"], parents, words))
    header = ("layer", "cluster", "occurrences", "distinct", "parents", "words")
    write_table(folder / "clusters.tsv", header, rows)


def index_metrics(index: Index) -> dict[str, float]:
    text = index.text
    metrics: dict[str, float] = {
        "words": len(text),
        "distinct_words": len(text.vocabulary),
        "sentences": len(text.sentences),
    }
    for number, layer in index.layers.items():
        metrics[f"layer_{number}/clusters"] = layer.k
        metrics[f"layer_{number}/inertia"] = layer.inertia
        metrics[f"layer_{number}/arcs"] = len(layer.arcs)
    return metrics
