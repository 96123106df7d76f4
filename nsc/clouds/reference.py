"""The statistics of the reference nouns that ship with NSC.

They are those that the defaults and `learned` need, so a first run encodes only its terms.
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
VERSION = 2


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
    """A digest of all that the nouns' states depend on."""
    return digest(extraction.identity, [astuple(frame) for frame in frames], nouns)


@cache
def shipped() -> dict[str, dict[str, Measure]]:
    """By set-up."""
    setups: dict[str, dict[str, Measure]] = {}
    for path, array in read_entry(SHIPPED).arrays.items():
        setup, key, name = path.split("/")
        setups.setdefault(setup, {}).setdefault(key, {})[name] = array
    return setups


def ship(setups: Mapping[str, Mapping[str, Measure]]) -> None:
    arrays = {
        f"{setup}/{key}/{name}": array
        for setup, measures in setups.items()
        for key, measure in measures.items()
        for name, array in measure.items()
    }
    write_entry(SHIPPED, Entry(arrays, {"format_version": VERSION}))


@lru_cache(maxsize=8)
def _measures(setup: str) -> dict[str, Measure]:
    """All the runs of a process add to these."""
    return dict(shipped().get(setup, {}))
