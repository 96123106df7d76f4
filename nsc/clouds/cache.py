"""The cache: arrays on disk, keyed by a digest of their inputs, and its pruning."""

import json
import os
import re
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import platformdirs
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from nsc.errors import require_choice, require_number
from nsc.files import atomic

VERSION = 1
# Only names that the cache itself makes are touched, whatever folder it is pointed at.
_ENTRY = re.compile(r"(\.[0-9a-f]{32}\.partial|.*[0-9a-f]{32}.*)\.safetensors")
_DAY = 86_400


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


class DiskUsage(NamedTuple):
    entries: int
    size: int
    last_used: float


def disk_usage(cache: Cache) -> dict[str, DiskUsage]:
    """By part: a kind of entry, or one model's states."""
    parts: dict[str, DiskUsage] = {}
    for part, path in _entries(cache):
        stat, (entries, size, last_used) = path.stat(), parts.get(part, DiskUsage(0, 0, 0))
        parts[part] = DiskUsage(entries + 1, size + stat.st_size, max(last_used, stat.st_mtime))
    return dict(sorted(parts.items()))


def prune(cache: Cache, part: str, unused_days: float) -> int:
    """Delete the entries of a part, or of `all`, and return the bytes freed."""
    require_choice("prune", part, ["all", *disk_usage(cache)])
    require_number("unused_days", unused_days)
    cutoff, freed = time.time() - unused_days * _DAY, 0
    for found, path in _entries(cache):
        if part in ("all", found) and (stat := path.stat()).st_mtime <= cutoff:
            path.unlink(missing_ok=True)
            freed += stat.st_size
    return freed


def _entries(cache: Cache) -> Iterator[tuple[str, Path]]:
    for version in cache.root.glob("v[0-9]*"):
        for path in version.rglob("*.safetensors"):
            if _ENTRY.fullmatch(path.name):
                yield path.parent.relative_to(version).as_posix(), path
