"""The one frame cloud that stands for a term, and the term's breadth."""

import numpy as np

from nsc.clouds.cloud import Cloud
from nsc.clouds.frame_clouds import FrameClouds, Measure
from nsc.clouds.vectors import grams
from nsc.conceptor.space import Space
from nsc.errors import NSCError, require_choice

# The root-mean-square length of a reference noun's centred state. Fixing it lets one aperture
# serve models whose states differ a hundredfold in length.
FRAME_STATE_LENGTH = 1.0
_LEAST_DOWN_SLOTS = 3
_BREADTH_POWER = 1.5  # chosen by hand


class TermClouds:
    """The states of a term's down slots, or with too few of those its own, less each frame's mean.

    How far they spread says little by itself, so `broad` scales them by the term's breadth.
    `kind` asks for the term's `own` states, or those of its `up` or `down` slots.
    """

    def __init__(
        self,
        frames: FrameClouds | None,
        layer: int | None,
        broad: bool = True,
        kind: str | None = None,
    ) -> None:
        assert frames and layer is not None
        kind, self._places = term_places(frames, kind)
        self._frames, self._kind, self._in_slots = frames, kind, kind != "own"
        self._layer, self._states = layer, self._raw(frames, layer)
        own, slots = frames.reference_means(layer)
        self._mean = (slots if self._in_slots else own)[self._places]

        def length(nouns: FrameClouds) -> Measure:
            states = self._raw(nouns, layer)
            found = float(np.sqrt(states[:, self._places].var(axis=0).sum(axis=1).mean()))
            return {"length": np.array([max(found, _noise(states))])}

        weights = frames.weights[
            frames.slot_frames[self._places] if self._in_slots else self._places
        ]
        typical = frames.reference_statistic(("length", layer, kind), length, weighted=False)
        self._unit = typical["length"].item() / FRAME_STATE_LENGTH
        scale = 1 / self._unit * np.sqrt(weights)
        self._breadths = breadths(frames, layer) if broad else np.ones(len(frames.terms))
        self._scales = np.outer(self._breadths, scale).astype(np.float32)

    def states(self, index: int | slice) -> np.ndarray:
        return self._centred(index) * self._scales[index, :, None]

    def spectra(self) -> np.ndarray:
        """[n, k]: the eigenvalues of each term's uncentred correlation matrix."""
        key = "term grams", self._layer, self._kind
        found = self._frames.unweighted(key, lambda: grams(self._centred(slice(None))))
        scaled = found * self._scales[:, :, None] * self._scales[:, None]
        return np.linalg.eigvalsh(scaled).clip(min=0) / len(self._places)

    def cloud(self, index: int, raw: Space | None = None) -> Cloud:
        """`raw` is the space of the frames' states. Breadth counts as aperture, not as scale."""
        frames, term = self._frames, self._frames.terms[index]
        used = (f for f in frames.frames if not self._in_slots or f.kind == self._kind)
        filled = (frame.fill(term) for frame in used)
        places = [(p.text, s) for p in filled for s in (p.slots if self._in_slots else p.spans[:1])]
        texts, spans = zip(*places, strict=True)
        space, breadth = (
            raw and raw.moved(self._mean.mean(axis=0), self._unit),
            float(self._breadths[index]),
        )
        return Cloud(
            self.states(index), texts, spans, kind=self._kind, breadth=breadth, space=space
        )

    def _raw(self, frames: FrameClouds, layer: int) -> np.ndarray:
        return (frames.slots if self._in_slots else frames.own)[layer]

    def _centred(self, index: int | slice) -> np.ndarray:
        return self._states[index].take(self._places, -2) - self._mean


def term_places(frames: FrameClouds, kind: str | None = None) -> tuple[str, np.ndarray]:
    """The kind of a term's cloud, and the slots, or for `own` the frames, that make it up."""
    require_choice("kind", kind, (None, "own", "up", "down"))
    kind = kind or ("down" if len(frames.slots_of("down")) >= _LEAST_DOWN_SLOTS else "own")
    places = np.arange(len(frames.frames)) if kind == "own" else frames.slots_of(kind)
    if not len(places):
        raise NSCError(f"The frames have no {kind} slot; add some, or ask for kind='own'.")
    return kind, places


def breadths(frames: FrameClouds, layer: int) -> np.ndarray:
    """[n]: above 1 for a term whose up slots hold little more than those of the broadest nouns.

    They are the third of the reference whose down slots stand out most beside their up slots.
    """
    if not len(frames.slots_of("up")):
        return np.ones(len(frames.terms))

    def distances(clouds: FrameClouds, kind: str, centre: np.ndarray, least: float) -> np.ndarray:
        """`centre` holds a state for each slot of that kind."""
        squares = np.zeros(len(clouds.terms))
        for slot, share, middle in zip(*clouds.slot_shares(kind), centre, strict=True):
            gaps = clouds.slots[layer][:, slot] - middle
            squares += share * np.vecdot(gaps, gaps)
        return np.sqrt(squares).clip(min=least)

    def broadest(nouns: FrameClouds) -> Measure:
        slots, mean = nouns.slots[layer], nouns.reference_means(layer)[1]
        noise = _noise(slots)
        up, down = (distances(nouns, k, mean[nouns.slots_of(k)], noise) for k in ("up", "down"))
        third = np.argsort(up / down, kind="stable")[: len(slots) // 3 + 1]
        centre = slots[third[:, None], nouns.slots_of("up")].mean(axis=0)
        distance = distances(nouns, "up", centre, noise).mean()
        return {"centre": centre, "distances": np.array([distance, noise])}

    found = frames.reference_statistic(("broadest", layer), broadest)
    distance, noise = found["distances"]
    return (distance / distances(frames, "up", found["centre"], noise)) ** _BREADTH_POWER


def _noise(states: np.ndarray) -> float:
    """At the embedding layer a slot has not seen the term, and rounding must not be magnified."""
    return 1e-3 * float(np.linalg.norm(states[0, 0])) + 1e-12
