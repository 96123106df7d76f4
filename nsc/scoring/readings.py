"""Evidence about (parent, child) pairs, on a scale that every model shares."""

from collections.abc import Callable, Hashable, Mapping
from typing import Any

import numpy as np

from nsc.clouds.frame_clouds import FrameClouds

Evidence = Callable[[np.ndarray, np.ndarray], dict[str, np.ndarray]]
"""(hosts [m], guests [m]) to named readings [m]."""

USUAL_RELATEDNESS = 0.9
"""What stands in for the factor where it is switched off or cannot tell: a typical true arc's."""

_PARTNERS = 8
_LEAST_SPREAD = 1e-4


class Readings:
    """Each reading in standard deviations from its mean over pairs of reference nouns.

    `parent.up` is the reading `up` with the parent as the host, and `child.up` with the child.
    """

    def __init__(
        self, frames: FrameClouds, make: Callable[..., Evidence], *arguments: Hashable
    ) -> None:
        reference = frames.reference
        assert reference

        def scales() -> dict[str, tuple[float, float]]:
            count = len(reference.terms)
            hosts, steps = np.divmod(np.arange(count * _PARTNERS), _PARTNERS)
            guests = (hosts + 1 + steps * (count - 1) // _PARTNERS) % count
            return {
                name: (float(values.mean()), float(values.std()))
                for name, values in make(reference, *arguments)(hosts, guests).items()
                if values.std() > _LEAST_SPREAD
            }

        self._evidence, self._size = make(frames, *arguments), len(frames.terms)
        self._usual = reference.remembered((make, arguments), scales)

    def __call__(self, parents: np.ndarray, children: np.ndarray) -> dict[str, np.ndarray]:
        found = both_ways(self._evidence, parents, children, self._size)
        return {
            name: (values - usual[0]) / usual[1]
            for name, values in found.items()
            if (usual := self._usual.get(name.partition(".")[2]))
        }


def weighted(values: Mapping[str, Any], weights: Mapping[str, Any]) -> Any:
    return sum(weight * values[name] for name, weight in weights.items() if name in values)


def both_ways(
    evidence: Evidence, parents: np.ndarray, children: np.ndarray, size: int
) -> dict[str, np.ndarray]:
    """A list mostly holds each pair's reverse too, so each (host, guest) is read once."""
    ends = np.array([parents, children], dtype=np.int64)
    keys, where = np.unique((ends * size + ends[::-1]).ravel(), return_inverse=True)
    return {
        f"{host}.{name}": values[places]
        for name, values in evidence(*np.divmod(keys, size)).items()
        for host, places in zip(("parent", "child"), where.reshape(2, -1), strict=True)
    }
