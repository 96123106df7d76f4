"""Everything that was gathered about a list of terms."""

from dataclasses import dataclass, field, replace

import numpy as np

from nsc.clouds.cloud import Cloud
from nsc.clouds.frame_clouds import FrameClouds
from nsc.models.states import ModelInfo


def middle_layer(depth: int) -> int:
    """Two thirds of the way up, where states say most about a word's meaning."""
    return round(2 * depth / 3)


@dataclass(frozen=True)
class CloudSet:
    """The clouds of n terms at one layer.

    Attributes:
        sampled: each term's own cloud from a corpus, a media folder or the user's activations;
            None where it has none. Every term has this, or frames, or both.
        source: where `sampled` came from: `corpus`, `states`, `image` or `audio`.
        frames: None when no frames were read.
        occurrences: [n] matches in the corpus; None without one.
        model, layer: None for the user's activations.
        senses: the term that each sense, such as `plant#2`, belongs to.
    """

    terms: tuple[str, ...]
    sampled: tuple[Cloud | None, ...]
    source: str = "corpus"
    frames: FrameClouds | None = None
    occurrences: np.ndarray | None = None
    model: ModelInfo | None = None
    layer: int | None = None
    senses: dict[str, str] = field(default_factory=dict)

    @property
    def words(self) -> list[str]:
        """The terms as the user gave them, with each sense replaced by its term."""
        return [self.senses.get(term, term) for term in self.terms]

    def take(self, rows: np.ndarray) -> "CloudSet":
        """The clouds of some of the terms."""
        return replace(
            self,
            terms=tuple(self.terms[row] for row in rows),
            sampled=tuple(self.sampled[row] for row in rows),
            frames=self.frames and self.frames.take(rows),
            occurrences=None if self.occurrences is None else self.occurrences[rows],
        )

    def resample(self, rng: np.random.Generator) -> "CloudSet":
        """The clouds as another draw of contexts and frames might have given them.

        Half of a sample, drawn without replacement, varies as much as a bootstrap does, and has
        no repeated states to lower its rank.
        """

        def half(cloud: Cloud) -> Cloud:
            size = len(cloud.states)
            return cloud.take(rng.permutation(size)[: max(2, size // 2)])

        sampled = tuple(cloud and half(cloud) for cloud in self.sampled)
        return replace(self, sampled=sampled, frames=self.frames and self.frames.resample(rng))
