"""How much of one term's clouds, the guest's, passes through the conceptors of a host."""

import numpy as np

from nsc.clouds.frame_clouds import FrameClouds
from nsc.scoring.frame_views import View, view
from nsc.scoring.own_clouds import FrameCloudReader
from nsc.scoring.pairwise import by_first

# Directions have unit length, so this is what `aperture=1` means for them.
_APERTURE = 2.0


class Conceptors:
    """The conceptors of one view of n terms, each held as an F with C = Fᵀ F."""

    def __init__(self, clouds: View, aperture: float) -> None:
        self._states = clouds.directions
        root = np.sqrt(clouds.shares).astype(float)
        # With fewer states than dimensions, the Gram matrix holds all of R's eigenvalues.
        gram = (self._states @ self._states.mT) * np.outer(root, root)
        variances, mixes = np.linalg.eigh(gram)
        damped = variances.clip(min=0) + (_APERTURE * aperture) ** -2
        self._mixes = (root[:, None] * mixes / np.sqrt(damped)[:, None]).astype(np.float32)

    def passed(self, index: int, directions: np.ndarray) -> np.ndarray:
        """√(hᵀ C h) for unit directions h [m, d]: 1 inside the conceptor, and 0 outside it."""
        return np.linalg.norm(directions @ self._states[index].T @ self._mixes[index], axis=1)


class ConceptorEvidence:
    """Named readings of (host, guest) pairs. One that lacks its kind of slot is left out.

    `up_in_down` puts the guest's mean up state through the conceptor of the host's down cloud.
    """

    def __init__(self, frames: FrameClouds, layer: int, aperture: float) -> None:
        kinds = ("own", "up", "down", "neutral")
        views = {kind: found for kind in kinds if (found := view(frames, kind, layer))}
        self._centres = np.stack([clouds.centres for clouds in views.values()], axis=1)
        self._conceptors = {kind: Conceptors(clouds, aperture) for kind, clouds in views.items()}
        self._quotas = _log_quotas(frames, layer, aperture)

    def __call__(self, hosts: np.ndarray, guests: np.ndarray) -> dict[str, np.ndarray]:
        kinds = list(self._conceptors)
        passed = np.empty((len(kinds), len(hosts), len(kinds)), np.float32)
        for host, where in by_first(hosts):
            directions = self._centres[guests[where]].reshape(len(where) * len(kinds), -1)
            for outer, conceptors in enumerate(self._conceptors.values()):
                passed[outer, where] = conceptors.passed(host, directions).reshape(len(where), -1)
        return {"quota": self._quotas[hosts]} | {
            f"{inner}_in_{outer}": passed[i, :, j]
            for i, outer in enumerate(kinds)
            for j, inner in enumerate(kinds)
        }


def _log_quotas(frames: FrameClouds, layer: int, aperture: float) -> np.ndarray:
    """[n]: of the conceptor that the spectral heuristics give each term, up to a constant."""
    reader = FrameCloudReader(frames, layer)
    grams = np.array([(s := reader.states(i)) @ s.T / len(s) for i in range(len(frames.terms))])
    variances = np.linalg.eigvalsh(grams).clip(min=1e-6)
    return np.log((variances / (variances + aperture**-2)).sum(axis=1))
