"""One term's cloud of states."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from nsc.conceptor import Conceptor, Moments, from_moments

SAMPLE_LIMIT = 1024
"""The most single states that a cloud keeps."""


@dataclass(frozen=True)
class Cloud:
    """A bounded sample of states in random order, so that any prefix is a fair sample.

    `contexts` and `spans` give each state's text (or file) and the term's place in it, where
    there is one. `overflow` holds the moments of all the states when the sample leaves some out.
    """

    states: np.ndarray  # [N, d]
    contexts: tuple[str, ...] = ()
    spans: tuple[tuple[int, int], ...] = ()
    overflow: Moments | None = None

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
        return self.overflow or Moments.of(self.states)

    def take(self, rows: np.ndarray) -> "Cloud":
        """The cloud of some of the sampled states."""
        return Cloud(
            self.states[rows],
            tuple(self.contexts[row] for row in rows) if self.contexts else (),
            tuple(self.spans[row] for row in rows) if self.spans else (),
        )


class LazyConceptors(Mapping[str, Conceptor]):
    """Each term's conceptor, fitted when asked for, since a long list's would fill memory."""

    def __init__(
        self, clouds: Mapping[str, Cloud], correlations: Mapping[str, str], aperture: float
    ) -> None:
        self._clouds, self._correlations, self._aperture = clouds, correlations, aperture

    def __getitem__(self, term: str) -> Conceptor:
        return from_moments(self._clouds[term].moments, self._aperture, self._correlations[term])

    def __iter__(self) -> Iterator[str]:
        return iter(self._clouds)

    def __len__(self) -> int:
        return len(self._clouds)
