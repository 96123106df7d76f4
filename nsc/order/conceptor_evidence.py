"""What the conceptors of two terms' frame clouds say about their order."""

import numpy as np

from nsc.clouds.frame_clouds import FrameClouds
from nsc.order.frame_views import View, view
from nsc.order.pairwise import by_first

# Directions have unit length, so this is what `aperture=1` means for them.
_APERTURE = 2.0

# name: (the cloud that gives the conceptor, the other term's cloud that is put through it)
_READINGS = {
    "up_in_down": ("down", "up"),
    "up_in_own": ("own", "up"),
    "up_in_up": ("up", "up"),
    "own_in_down": ("down", "own"),
    "own_in_up": ("up", "own"),
    "down_in_own": ("own", "down"),
    "down_in_up": ("up", "down"),
}


class Conceptors:
    """The conceptors of one view of n terms, each held as an F with C = Fᵀ F."""

    def __init__(self, clouds: View, aperture: float) -> None:
        self._states = clouds.directions
        root = np.sqrt(clouds.shares).astype(float)
        # With fewer states than dimensions, the Gram matrix holds all of R's eigenvalues.
        gram = (self._states @ self._states.transpose(0, 2, 1)) * np.outer(root, root)
        variances, mixes = np.linalg.eigh(gram)
        variances = variances.clip(min=0)
        damped = variances + (_APERTURE * aperture) ** -2
        self.traces = (variances / damped).sum(axis=1)
        self._mixes = (root[:, None] * mixes / np.sqrt(damped)[:, None]).astype(np.float32)

    def passed(self, index: int, directions: np.ndarray) -> np.ndarray:
        """√(hᵀ C h) for unit directions h [m, d]: 1 inside the conceptor, and 0 outside it."""
        return np.linalg.norm(directions @ self._states[index].T @ self._mixes[index], axis=1)


class ConceptorEvidence:
    """Named measures of (parent, child) pairs. One that lacks its kind of frame is left out."""

    def __init__(self, frames: FrameClouds, layer: int, aperture: float) -> None:
        views = {kind: view(frames, kind, layer) for kind in ("own", "up", "down")}
        self._centres = {kind: clouds.centres for kind, clouds in views.items() if clouds}
        self._conceptors = {k: Conceptors(v, aperture) for k, v in views.items() if v}

    def __call__(self, parents: np.ndarray, children: np.ndarray) -> dict[str, np.ndarray]:
        groups = list(by_first(parents))
        found = {}
        for name, (outer, inner) in _READINGS.items():
            if outer in self._conceptors and inner in self._centres:
                found[name] = np.empty(len(parents))
                for parent, where in groups:
                    directions = self._centres[inner][children[where]]
                    found[name][where] = self._conceptors[outer].passed(parent, directions)
        for kind, conceptors in self._conceptors.items():
            found[f"{kind}_trace"] = conceptors.traces[parents]
        return found
