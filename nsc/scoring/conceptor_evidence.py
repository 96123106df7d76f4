"""How much of one term's clouds, the guest's, passes through the conceptors of a host."""

from collections.abc import Collection
from functools import partial

import numpy as np

from nsc.clouds.frame_clouds import FrameClouds
from nsc.clouds.term_clouds import TermClouds
from nsc.clouds.vectors import grams
from nsc.scoring.frame_views import view
from nsc.scoring.pairwise import dots

KINDS = ("own", "up", "down", "neutral")
CONCEPTOR_READINGS = {f"{inner}_in_{outer}" for inner in KINDS for outer in KINDS}
# Directions have unit length, so this is what `aperture=1` means for them. Chosen by hand.
APERTURE = 2.0
# Below this share of the largest, an eigenvalue of a Gram matrix is rounding.
_ROUNDING = 1e-13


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
        self._frames, self._layer, self._views = frames, layer, views
        self._outers: dict[str, list[str]] = {}
        self._roots: dict[str, np.ndarray] = {}
        for inner, outer in (pair for pair in asked if set(pair) <= set(views)):
            self._outers.setdefault(inner, []).append(outer)
            if outer not in self._roots:
                clouds = views[outer]
                gram = frames.unweighted(("grams", outer, layer), partial(grams, clouds.directions))
                self._roots[outer] = _roots(gram, clouds.shares, APERTURE * aperture)
        spectra = TermClouds(frames, layer).spectra()
        traces = (spectra / (spectra + float(aperture) ** -2)).sum(axis=1)
        self._quotas = np.log(traces.clip(min=1e-6))

    def __call__(self, hosts: np.ndarray, guests: np.ndarray) -> dict[str, np.ndarray]:
        found = {"quota": self._quotas[hosts]}
        for inner, outers in self._outers.items():
            # Fetching a guest's state costs more than its products, so the clouds share that.
            clouds = [self._views[outer].directions for outer in outers]
            joined = self._frames.unweighted(
                ("joined", self._layer, *outers), partial(np.concatenate, clouds, axis=1)
            )
            along = dots(joined, self._views[inner].centres, hosts, guests).astype(np.float32)
            cuts = np.cumsum([cloud.shape[1] for cloud in clouds])[:-1]
            for outer, some in zip(outers, np.split(along, cuts, axis=1), strict=True):
                passed = np.einsum("mij,mj->mi", self._roots[outer][hosts], some)
                found[f"{inner}_in_{outer}"] = np.sqrt(np.einsum("mi,mi->m", passed, passed))
        return found


def _roots(gram: np.ndarray, shares: np.ndarray, aperture: float) -> np.ndarray:
    """[n, k, k]: for clouds D [n, k, d] with these Gram matrices, W such that C = (W D)ᵀ W D.

    With F = √shares D, the conceptor is Fᵀ (F Fᵀ + aperture⁻² I)⁻¹ F. So other shares cost a
    problem of size k, and none of the states' width.
    """
    scales = np.sqrt(shares, dtype=float)
    values, vectors = np.linalg.eigh(gram * np.outer(scales, scales))
    real = values > _ROUNDING * values[:, -1:]
    gains = real / np.sqrt(values.clip(min=0) + aperture**-2)
    return (gains[:, :, None] * vectors.mT * scales).astype(np.float32)
