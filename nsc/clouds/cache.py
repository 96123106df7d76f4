"""Arrays on disk, found by a digest of everything that made them."""

import json
import os
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import platformdirs
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from nsc.files import atomic

VERSION = 1


@dataclass(frozen=True)
class Entry:
    arrays: dict[str, np.ndarray]
    meta: dict[str, Any] = field(default_factory=dict)


class Cache:
    """One safetensors file an entry. Each format version has a folder of its own, so releases
    that share a cache never read or replace each other's entries.
    """

    def __init__(self, folder: str | Path | None = None) -> None:
        chosen = folder or os.environ.get("NSC_CACHE_DIR") or platformdirs.user_cache_dir("nsc")
        self.root = Path(chosen).expanduser().absolute()

    def path(self, kind: str, key: str) -> Path:
        return self.root / f"v{VERSION}" / kind / f"{key}.safetensors"

    def read(self, kind: str, key: str) -> Entry | None:
        """The entry, or None when it is absent or damaged and so has to be made again."""
        path = self.path(kind, key)
        try:
            entry = read_entry(path)
        except (OSError, SafetensorError, KeyError, ValueError):
            return None
        # Pruning goes by last use. A read-only cache is still worth reading.
        with suppress(OSError):
            os.utime(path)
        return entry

    def write(self, kind: str, key: str, entry: Entry) -> None:
        write_entry(self.path(kind, key), entry)


def read_entry(path: Path) -> Entry:
    with safe_open(path, framework="numpy") as file:
        names = file.keys()
        arrays = {name: file.get_tensor(name) for name in names}
        return Entry(arrays, json.loads((file.metadata() or {})["meta"]))


def write_entry(path: Path, entry: Entry) -> None:
    # safetensors copies an array's buffer as it lies, whatever its strides.
    arrays = {name: np.ascontiguousarray(array) for name, array in entry.arrays.items()}
    with atomic(path) as scratch:
        scratch.write_bytes(save(arrays, metadata={"meta": json.dumps(entry.meta)}))
