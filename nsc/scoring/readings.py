"""Evidence about (parent, child) pairs, on a scale that every model shares."""

import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from nsc.clouds.frame_clouds import FrameClouds, Measure
from nsc.scoring.pairwise import pairs_key

PairReader = Callable[[np.ndarray, np.ndarray], dict[str, np.ndarray]]
"""(hosts [m], guests [m]) to named readings [m]."""

USUAL_RELATEDNESS = 0.9
"""What stands in for the factor where it is switched off or cannot tell: a typical true arc's."""

_PARTNERS = 8
_LEAST_SPREAD = 1e-4


class Readings:
    """Each reading in standard deviations from its mean over pairs of reference nouns.

    `parent.up` is the reading `up` with the parent as the host, and `child.up` with the child.
    The `arguments` of `make`, after the frames, must be JSON.
    """

    def __init__(
        self, frames: FrameClouds, make: Callable[..., PairReader], *arguments: Any
    ) -> None:
        def scales(nouns: FrameClouds) -> Measure:
            count = len(nouns.terms)
            hosts, steps = np.divmod(np.arange(count * _PARTNERS), _PARTNERS)
            guests = (hosts + 1 + steps * (count - 1) // _PARTNERS) % count
            return {
                name: np.array([values.mean(), values.std()], float)
                for name, values in make(nouns, *arguments)(hosts, guests).items()
                if values.std() > _LEAST_SPREAD
            }

        self._frames, self._evidence = frames, make(frames, *arguments)
        usual = frames.reference_statistic((make.__name__, arguments), scales)
        self._usual = {name: scale.tolist() for name, scale in usual.items()}

    def __call__(self, parents: np.ndarray, children: np.ndarray) -> dict[str, np.ndarray]:
        found = both_ways(self._evidence, parents, children, self._frames)
        return {
            name: (values - usual[0]) / usual[1]
            for name, values in found.items()
            if (usual := self._usual.get(name.partition(".")[2]))
        }


def shipped_weights(name: str) -> dict[str, Any]:
    """The weights of readings, by name. `python -m experiments.<name>_weights` fits them."""
    return dict(json.loads(Path(__file__).with_name(f"{name}.json").read_bytes()))


def weighted(values: Mapping[str, Any], weights: Mapping[str, Any]) -> Any:
    return sum(weight * values[name] for name, weight in weights.items() if name in values)


def both_ways(
    evidence: PairReader, parents: np.ndarray, children: np.ndarray, frames: FrameClouds
) -> dict[str, np.ndarray]:
    """A list mostly holds each pair's reverse too, so each (host, guest) is read once."""
    ends, size = np.array([parents, children], dtype=np.int64), len(frames.terms)

    def distinct() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        keys, where = np.unique((ends * size + ends[::-1]).ravel(), return_inverse=True)
        return *np.divmod(keys, size), where

    hosts, guests, where = frames.unweighted(("both ways", pairs_key(*ends)), distinct)
    return {
        f"{host}.{name}": values[places]
        for name, values in evidence(hosts, guests).items()
        for host, places in zip(("parent", "child"), where.reshape(2, -1), strict=True)
    }
