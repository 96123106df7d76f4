"""The one cloud that stands for a term, where a heuristic wants a single conceptor of it."""

from collections.abc import Iterator, Mapping
from functools import cached_property

import numpy as np

from nsc.clouds.cloud import Cloud
from nsc.clouds.cloud_set import CloudSet

# The root-mean-square length of a reference noun's centred state. Fixing it lets one aperture
# serve models whose states differ a hundredfold in length.
FRAME_STATE_LENGTH = 8.0


class FrameCloudReader:
    """A term's own states and its down slots' states, each less the mean of its frame."""

    def __init__(self, clouds: CloudSet) -> None:
        assert clouds.frames and clouds.frames.reference and clouds.layer is not None
        self._frames, self._layer = clouds.frames, clouds.layer
        self._down = self._frames.slots_of("down")
        reference = clouds.frames.reference
        states = np.hstack(
            [reference.own[self._layer], reference.slots[self._layer][:, self._down]]
        )
        self._mean = states.mean(axis=0)
        length = float(np.sqrt(states.var(axis=0).sum(axis=1).mean())) or 1.0
        weights = self._frames.weights
        weights = np.concatenate([weights, weights[self._frames.slot_frames[self._down]]])
        self._scale = (FRAME_STATE_LENGTH / length * np.sqrt(weights)[:, None]).astype(np.float32)

    def states(self, index: int) -> np.ndarray:
        own, slots = self._frames.own[self._layer], self._frames.slots[self._layer]
        return (np.vstack([own[index], slots[index, self._down]]) - self._mean) * self._scale

    def cloud(self, index: int) -> Cloud:
        filled = [frame.fill(self._frames.terms[index]) for frame in self._frames.frames]
        slots = [(passage.text, slot) for passage in filled for slot in passage.slots]
        places = [(p.text, p.spans[0]) for p in filled] + [slots[slot] for slot in self._down]
        texts, spans = zip(*places, strict=True)
        return Cloud(self.states(index), texts, spans)


class TermClouds(Mapping[str, Cloud]):
    """Each term's sampled cloud where it has one, and else its frame cloud."""

    def __init__(self, clouds: CloudSet) -> None:
        self._clouds = clouds
        self._index = {term: index for index, term in enumerate(clouds.terms)}

    @cached_property
    def _reader(self) -> FrameCloudReader:
        return FrameCloudReader(self._clouds)

    def __getitem__(self, term: str) -> Cloud:
        index = self._index[term]
        return self._clouds.sampled[index] or self._reader.cloud(index)

    def __iter__(self) -> Iterator[str]:
        return iter(self._index)

    def __len__(self) -> int:
        return len(self._index)


def resolve_correlation(correlation: str, source: str) -> str:
    """A word's states in running text share a large mean, which Pearson's R removes."""
    if correlation != "auto":
        return correlation
    return "pearson" if source == "corpus" else "uncentered"
