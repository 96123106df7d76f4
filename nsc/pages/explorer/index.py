"""The index that the explorer shows, and its file."""

import json
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from nsc.errors import NSCError, require_version
from nsc.files import atomic
from nsc.pages.explorer.text import Text

VERSION = 1
FILE_NAME = "index.npz"

ClusterArc = tuple[int, int, float]
"""Parent cluster, child cluster, score."""


@dataclass(frozen=True, eq=False)
class Layer:
    """Each occurrence's cluster at one layer, and the concept graph over those clusters."""

    labels: np.ndarray  # [n]
    inertia: float
    arcs: tuple[ClusterArc, ...]

    @property
    def k(self) -> int:
        return int(self.labels.max()) + 1


@dataclass(frozen=True, eq=False)
class Index:
    """A text, clustered at some layers of a model that has `depth` of them."""

    title: str
    model: str
    revision: str
    depth: int
    text: Text
    layers: dict[int, Layer]


def write_index(index: Index, path: Path) -> None:
    meta = {
        "version": VERSION,
        "title": index.title,
        "model": index.model,
        "revision": index.revision,
        "depth": index.depth,
        "sentences": index.text.sentences,
        "layers": [
            {"layer": number, "inertia": layer.inertia, "arcs": layer.arcs}
            for number, layer in index.layers.items()
        ],
    }
    with atomic(path) as scratch:
        np.savez_compressed(
            scratch,
            meta=np.frombuffer(json.dumps(meta).encode(), dtype=np.uint8),
            bounds=index.text.bounds,
            offsets=index.text.offsets,
            labels=np.stack([layer.labels for layer in index.layers.values()]),
        )


def read_index(path: Path) -> Index:
    """Open an index file, or the output folder that holds one."""
    file = path / FILE_NAME if path.is_dir() else path
    try:
        with np.load(file, allow_pickle=False) as stored:
            meta = json.loads(stored["meta"].tobytes())
            require_version(file, meta["version"], VERSION)
            text = Text(tuple(meta["sentences"]), stored["bounds"], stored["offsets"])
            layers = {
                layer["layer"]: Layer(labels, layer["inertia"], tuple(map(tuple, layer["arcs"])))
                for layer, labels in zip(meta["layers"], stored["labels"], strict=True)
            }
            return Index(
                meta["title"], meta["model"], meta["revision"], meta["depth"], text, layers
            )
    except NSCError:
        raise
    except OSError as error:
        raise NSCError(
            f"Cannot read {file}: {error.strerror}; give the index.npz that nsc.explore wrote."
        ) from error
    except (ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise NSCError(
            f"{file} is damaged or is no explorer index; build it again with nsc.explore."
        ) from error
