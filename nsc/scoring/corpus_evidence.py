"""What two terms' corpus clouds add to the evidence of their frames."""

import numpy as np

from nsc.clouds.cloud_set import CloudSet
from nsc.conceptor import Conceptors
from nsc.scoring.conceptor_evidence import APERTURE
from nsc.scoring.frame_views import view
from nsc.scoring.pairwise import by_first, dots, unit
from nsc.scoring.readings import both_ways

# A conceptor passes more as its cloud grows, so frequent terms must not get larger ones.
_CONCEPTOR_STATES = 32


class CorpusEvidence:
    """Readings of (parent, child) pairs, which are 0 unless both terms have a corpus cloud.

    `toward`: how much nearer the child's up cloud is to the parent's corpus cloud than the reverse.
    `overlap`: how much of each corpus cloud's mean direction passes the other's conceptor.
    """

    def __init__(self, clouds: CloudSet, aperture: float) -> None:
        assert clouds.frames and clouds.layer is not None
        self._clouds, self._frames, self._aperture = clouds.sampled, clouds.frames, aperture
        self._origin = clouds.frames.reference_means(clouds.layer)[0].mean(axis=0)
        self._present = np.array([cloud is not None for cloud in clouds.sampled])
        self._centres = np.zeros((len(clouds.terms), len(self._origin)), np.float32)
        for index in np.flatnonzero(self._present).tolist():
            self._centres[index] = unit(self._directions(index).mean(axis=0))
        up = view(clouds.frames, "up", clouds.layer)
        self._up = up.centres if up else np.zeros_like(self._centres)

    def __call__(self, parents: np.ndarray, children: np.ndarray) -> dict[str, np.ndarray]:
        found = both_ways(self._read, parents, children, self._frames)
        present = self._present[parents] & self._present[children]
        return {
            "toward": present * (found["child.up"] - found["parent.up"]),
            "overlap": present * (found["child.passed"] + found["parent.passed"]),
            "present": present.astype(float),
        }

    def _read(self, hosts: np.ndarray, guests: np.ndarray) -> dict[str, np.ndarray]:
        passed = np.zeros(len(hosts))
        for host, where in by_first(hosts):
            if self._present[host]:
                states = self._directions(host)[None, :_CONCEPTOR_STATES]
                conceptor = Conceptors(
                    states / states.shape[1] ** 0.5, 2 * APERTURE * self._aperture
                )
                passed[where] = conceptor.passed(0, self._centres[guests[where]])
        return {"up": dots(self._up, self._centres, hosts, guests), "passed": passed}

    def _directions(self, index: int) -> np.ndarray:
        cloud = self._clouds[index]
        assert cloud is not None
        return unit(cloud.states - self._origin)
