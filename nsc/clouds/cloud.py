"""One term's cloud of states."""

from dataclasses import dataclass, field, replace

import numpy as np

from nsc.clouds.cache import Entry
from nsc.conceptor import Conceptor, Moments, from_moments
from nsc.conceptor.space import Space

SAMPLE_LIMIT = 1024
"""The most single states that a cloud keeps."""


@dataclass(frozen=True, repr=False)
class Cloud:
    """A bounded sample of states in random order, so that any prefix is a fair sample.

    Attributes:
        contexts, spans: each state's text (or file) and its place in it, where there is one.
        overflow: the moments of all the states, when the sample leaves some out.
        kind: `own` for the term's own states, `masked` for those of a slot in its place, or
            `up` or `down` for those of its frames' slots. A cloud of `members` is no sample: it
            holds the term's own state and then each member's, times the root of its weight.
        correlation: the R that suits the cloud's source.
        breadth: the factor that a frame cloud's states were scaled by.
        space: the affine map from the states to the model's own, where there is one.
        members: the weight of each member, the heaviest first.
    """

    states: np.ndarray  # [N, d]
    contexts: tuple[str, ...] = ()
    spans: tuple[tuple[int, int], ...] = ()
    overflow: Moments | None = None
    kind: str = "own"
    correlation: str = "uncentered"
    breadth: float = 1.0
    space: Space | None = None
    members: dict[str, float] = field(default_factory=dict)

    @classmethod
    def bounded(
        cls,
        states: np.ndarray,
        contexts: tuple[str, ...] = (),
        spans: tuple[tuple[int, int], ...] = (),
    ) -> "Cloud":
        overflow = Moments.of(states) if len(states) > SAMPLE_LIMIT else None
        sample = np.array(states[:SAMPLE_LIMIT], dtype=np.float32)
        return cls(sample, contexts[:SAMPLE_LIMIT], spans[:SAMPLE_LIMIT], overflow)

    @property
    def count(self) -> int:
        return self.overflow.count if self.overflow else len(self.states)

    @property
    def moments(self) -> Moments:
        """Members' R is a sum and not a mean, as in Jaeger's OR, so that it grows with them."""
        if self.kind == "members":
            return Moments.of(self.states.astype(float) * self.count**0.5)
        return self.overflow or Moments.of(self.states)

    def conceptor(self, *, aperture: float | str = 1.0, correlation: str = "auto") -> Conceptor:
        chosen = self.correlation if correlation == "auto" else correlation
        return from_moments(self.moments, aperture, chosen, self.space)

    def first(self, count: int) -> "Cloud":
        """A fair sample of that many states."""
        return self if count == self.count else self.take(np.arange(count))

    def take(self, rows: np.ndarray) -> "Cloud":
        """The cloud of some of the sampled states."""
        return replace(
            self,
            states=self.states[rows],
            contexts=tuple(self.contexts[row] for row in rows) if self.contexts else (),
            spans=tuple(self.spans[row] for row in rows) if self.spans else (),
            overflow=None,
        )

    def __repr__(self) -> str:
        held = f"{self.count} {self.kind} states"
        if self.kind == "members":
            held = f"the states of a term and {len(self.members)} members,"
        return f"<nsc cloud: {held} of width {self.states.shape[1]}>"


def pack_cloud(cloud: Cloud) -> Entry:
    arrays = {"states": cloud.states}
    if moments := cloud.overflow:
        arrays |= {"count": np.array([moments.count]), "mean": moments.mean, "root": moments.root}
    return Entry(arrays)


def unpack_cloud(
    entry: Entry, contexts: tuple[str, ...], spans: tuple[tuple[int, int], ...]
) -> Cloud:
    arrays = entry.arrays
    overflow = None
    if "count" in arrays:
        overflow = Moments(int(arrays["count"][0]), arrays["mean"], arrays["root"])
    return Cloud(arrays["states"], contexts, spans, overflow)
