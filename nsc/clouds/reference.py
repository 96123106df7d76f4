"""What is known of the reference nouns before they are read.

The measures that a default run takes of them come with NSC, so a first run encodes only its terms.
`python -m experiments.reference` writes that file.
"""

from collections.abc import Callable, Mapping
from dataclasses import astuple
from functools import cache, lru_cache
from pathlib import Path

from nsc.clouds.cache import Entry, read_entry, write_entry
from nsc.clouds.extraction import Extraction
from nsc.clouds.frame_clouds import FrameClouds, Measure, Reference
from nsc.files import digest
from nsc.text.frames import Frame

SHIPPED = Path(__file__).with_name("reference_measures.safetensors")
VERSION = 1


def reference_for(
    extraction: Extraction,
    frames: tuple[Frame, ...],
    nouns: tuple[str, ...],
    read: Callable[[], FrameClouds],
) -> Reference:
    setup = setup_of(extraction, frames, nouns)
    if setup in shipped():
        return Reference(read, _measures(setup))
    # Any other model may change or go, so its nouns are read now.
    clouds = read()
    return Reference(lambda: clouds, _measures(setup) if extraction.info.cacheable else {})


def setup_of(extraction: Extraction, frames: tuple[Frame, ...], nouns: tuple[str, ...]) -> str:
    """A name for all that the nouns' states depend on."""
    return digest(extraction.identity, [astuple(frame) for frame in frames], nouns)


@cache
def shipped() -> dict[str, dict[str, Measure]]:
    """By set-up."""
    entry = read_entry(SHIPPED)
    measures: dict[str, Measure] = {}
    for path, array in entry.arrays.items():
        key, name = path.split("/")
        measures.setdefault(key, {})[name] = array
    return {entry.meta["setup"]: measures}


def ship(setup: str, measures: Mapping[str, Measure]) -> None:
    arrays = {f"{key}/{name}": a for key, one in measures.items() for name, a in one.items()}
    write_entry(SHIPPED, Entry(arrays, {"format_version": VERSION, "setup": setup}))


@lru_cache(maxsize=8)
def _measures(setup: str) -> dict[str, Measure]:
    """All the runs of a process add to these."""
    return dict(shipped().get(setup, {}))
