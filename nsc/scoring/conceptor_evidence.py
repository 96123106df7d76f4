"""How much of one term's clouds, the guest's, passes through the conceptors of a host."""

from collections.abc import Collection

import numpy as np

from nsc.clouds.frame_clouds import FrameClouds
from nsc.clouds.term_clouds import TermClouds
from nsc.conceptor import Conceptors
from nsc.scoring.frame_views import view
from nsc.scoring.pairwise import by_first

KINDS = ("own", "up", "down", "neutral")
# Directions have unit length, so this is what `aperture=1` means for them. Chosen by hand.
APERTURE = 2.0


class ConceptorEvidence:
    """Named readings of (host, guest) pairs: the wanted ones whose kinds of slot the frames have.

    `up_in_down` puts the guest's mean up state through the conceptor of the host's down cloud.
    `quota` is the log quota of the host's conceptor, as the spectral heuristics see it.
    """

    def __init__(
        self, frames: FrameClouds, layer: int, aperture: float, wanted: Collection[str]
    ) -> None:
        asked = [(a, b) for a in KINDS for b in KINDS if f"{a}_in_{b}" in wanted]
        views = {
            k: v
            for k in KINDS
            if any(k in pair for pair in asked) and (v := view(frames, k, layer))
        }
        self._asked = [(inner, outer) for inner, outer in asked if {inner, outer} <= set(views)]
        self._centres = {inner: views[inner].centres for inner, _ in self._asked}
        self._conceptors = {
            kind: Conceptors(
                clouds.directions * np.sqrt(clouds.shares)[:, None], APERTURE * aperture
            )
            for kind, clouds in views.items()
            if any(kind == outer for _, outer in self._asked)
        }
        states = TermClouds(frames, layer).states(slice(None))
        traces = Conceptors(states / states.shape[1] ** 0.5, aperture).values.sum(axis=1)
        self._quotas = np.log(traces.clip(min=1e-6))

    def __call__(self, hosts: np.ndarray, guests: np.ndarray) -> dict[str, np.ndarray]:
        passed = np.empty((len(self._asked), len(hosts)), np.float32)
        for host, where in by_first(hosts):
            for reading, (inner, outer) in zip(passed, self._asked, strict=True):
                directions = self._centres[inner][guests[where]]
                reading[where] = self._conceptors[outer].passed(host, directions)
        names = (f"{inner}_in_{outer}" for inner, outer in self._asked)
        return {"quota": self._quotas[hosts], **dict(zip(names, passed, strict=True))}
