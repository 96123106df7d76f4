"""What the cache holds, and removing what is no longer wanted."""

import re
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from nsc.clouds.cache import Cache
from nsc.errors import require_choice, require_number

# Only names that the cache itself makes are touched, whatever folder it is pointed at.
_ENTRY = re.compile(r"(\.[0-9a-f]{32}\.partial|.*[0-9a-f]{32}.*)\.safetensors")
_DAY = 86_400


class Usage(NamedTuple):
    entries: int
    size: int
    last_used: float


def usage(cache: Cache) -> dict[str, Usage]:
    """By part: a kind of entry, or one model's states."""
    parts: dict[str, Usage] = {}
    for part, path in _entries(cache):
        stat, (entries, size, last_used) = path.stat(), parts.get(part, Usage(0, 0, 0))
        parts[part] = Usage(entries + 1, size + stat.st_size, max(last_used, stat.st_mtime))
    return dict(sorted(parts.items()))


def prune(cache: Cache, part: str, unused_days: float) -> int:
    """Delete the entries of a part, or of `all`, and return the bytes freed."""
    require_choice("prune", part, ["all", *usage(cache)])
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
