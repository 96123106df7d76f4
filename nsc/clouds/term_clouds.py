"""The one frame cloud that stands for a term, and the term's breadth."""

import numpy as np

from nsc.clouds.cloud import Cloud
from nsc.clouds.frame_clouds import FrameClouds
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
        reference = frames.reference or frames
        require_choice("kind", kind, (None, "own", "up", "down"))
        kind = kind or ("down" if len(frames.slots_of("down")) >= _LEAST_DOWN_SLOTS else "own")
        self._frames, self._kind, self._in_slots = frames, kind, kind != "own"
        self._places = frames.slots_of(kind) if self._in_slots else np.arange(len(frames.frames))
        if not len(self._places):
            raise NSCError(f"The frames have no {kind} slot; add some, or ask for kind='own'.")
        self._states, usual = (
            (f.slots if self._in_slots else f.own)[layer] for f in (frames, reference)
        )
        self._mean = usual[:, self._places].mean(axis=0)
        length = float(np.sqrt(usual[:, self._places].var(axis=0).sum(axis=1).mean()))
        weights = frames.weights[
            frames.slot_frames[self._places] if self._in_slots else self._places
        ]
        self._unit = max(length, _noise(usual)) / FRAME_STATE_LENGTH
        scale = 1 / self._unit * np.sqrt(weights)
        self._breadths = breadths(frames, layer) if broad else np.ones(len(frames.terms))
        self._scales = np.outer(self._breadths, scale).astype(np.float32)

    def states(self, index: int | slice) -> np.ndarray:
        return (self._states[index].take(self._places, -2) - self._mean) * self._scales[
            index, :, None
        ]

    def cloud(self, index: int, raw: Space | None = None) -> Cloud:
        """`raw` is the space of the frames' states. Breadth counts as aperture, not as scale."""
        filled = [frame.fill(self._frames.terms[index]) for frame in self._frames.frames]
        places = [(p.text, s) for p in filled for s in (p.slots if self._in_slots else p.spans[:1])]
        texts, spans = zip(*(places[place] for place in self._places), strict=True)
        space, breadth = (
            raw and raw.moved(self._mean.mean(axis=0), self._unit),
            float(self._breadths[index]),
        )
        return Cloud(
            self.states(index), texts, spans, kind=self._kind, breadth=breadth, space=space
        )


def breadths(frames: FrameClouds, layer: int) -> np.ndarray:
    """[n]: above 1 for a term whose up slots hold little more than those of the broadest nouns.

    They are the third of the reference whose down slots stand out most beside their up slots.
    """
    own, usual = frames.slots[layer], (frames.reference or frames).slots[layer]
    if not len(frames.slots_of("up")):
        return np.ones(len(own))

    def distances(states: np.ndarray, kind: str, centre: np.ndarray) -> np.ndarray:
        slots, shares = frames.slot_shares(kind)
        squares = np.zeros(len(states))
        for slot, share in zip(slots, shares, strict=True):
            squares += share * np.square(states[:, slot] - centre[slot]).sum(axis=1)
        return np.sqrt(squares).clip(min=_noise(usual))

    up, down = (distances(usual, kind, usual.mean(axis=0)) for kind in ("up", "down"))
    broadest = usual[np.argsort(up / down, kind="stable")[: len(usual) // 3 + 1]].mean(axis=0)
    ratios = distances(usual, "up", broadest).mean() / distances(own, "up", broadest)
    return ratios**_BREADTH_POWER


def _noise(states: np.ndarray) -> float:
    """At the embedding layer a slot has not seen the term, and rounding must not be magnified."""
    return 1e-3 * float(np.linalg.norm(states[0, 0])) + 1e-12
