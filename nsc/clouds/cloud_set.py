"""The clouds of a list of terms at one layer, with their corpus counts and extra inputs."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from nsc.clouds.cloud import Cloud
from nsc.clouds.frame_clouds import FrameClouds
from nsc.clouds.member_clouds import MemberClouds
from nsc.clouds.term_clouds import TermClouds
from nsc.concept import Concept
from nsc.conceptor.space import Space
from nsc.errors import NSCError
from nsc.models.states import ModelInfo
from nsc.text.statements import Statement


def default_layer(info: ModelInfo) -> int:
    """The last, or a decoder's last but one: GPT-2's last layer holds little of a hierarchy.

    experiments/default_layer.py measures this.
    """
    return info.depth - (info.slot == "next" and info.depth > 1)


def middle_layer(depth: int) -> int:
    """Two thirds of the way up, where states say most about a word's meaning."""
    return round(2 * depth / 3)


@dataclass(frozen=True, eq=False, repr=False)
class CloudSet(Mapping[str, Cloud]):
    """The clouds of n terms at one layer. A term has its sampled, member or else frame cloud.

    Attributes:
        terms: the concepts' keys; a sense is spelt `plant#2`.
        sampled: each term's own cloud from a corpus, a media folder or the user's activations;
            None where it has none. Every term has this, or frames, or both.
        frames: None when no frames were read.
        members: None unless the heuristic reads them.
        occurrences: [n] matches in the corpus; None without one.
        model, layer: None for the user's activations.
        concepts: by key, as they were asked for, and so with those that a source dropped.
        senses: the term that each sense belongs to.
        spellings: by key, how often each spelling matched in the corpus.
        statements: by the child's key, its matches of patterns such as "X and other Y".
        extras: further inputs that a heuristic asked for, by name, with one item a term.
        notes: what the sources want the user to know.
        broad: whether frame clouds are scaled by their term's breadth.
        space: that of the raw states, where they are those of a text model's layer.
    """

    terms: tuple[str, ...]
    sampled: tuple[Cloud | None, ...]
    frames: FrameClouds | None = None
    members: MemberClouds | None = None
    occurrences: np.ndarray | None = None
    model: ModelInfo | None = None
    layer: int | None = None
    concepts: Mapping[str, Concept] = field(default_factory=dict)
    senses: Mapping[str, str] = field(default_factory=dict)
    spellings: Mapping[str, Mapping[str, int]] = field(default_factory=dict)
    statements: Mapping[str, Sequence[Statement]] = field(default_factory=dict)
    extras: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    broad: bool = True
    space: Space | None = None

    @property
    def words(self) -> list[str]:
        """The terms as the user gave them, with each sense replaced by its term."""
        return [self.senses.get(term, term) for term in self.terms]

    @property
    def described(self) -> list[Concept]:
        """Each term's concept."""
        return [self.concepts.get(word) or Concept(word) for word in self.words]

    @cached_property
    def rows(self) -> dict[str, int]:
        return {term: row for row, term in enumerate(self.terms)}

    @cached_property
    def framed(self) -> TermClouds:
        return TermClouds(self.frames, self.layer, self.broad)

    def __getitem__(self, term: str) -> Cloud:
        row = self.rows[term]
        if cloud := self.sampled[row]:
            return replace(cloud, space=self.space) if self.space else cloud
        return self.unsampled(row)

    def unsampled(self, row: int) -> Cloud:
        """The term's member cloud, or else its frame cloud."""
        if self.members and self.layer is not None:
            return self.members.cloud(row, self.layer, self.space)
        return self.framed.cloud(row, self.space)

    def in_frames(self, term: str, kind: str) -> Cloud:
        if not self.frames:
            raise NSCError("These clouds have no frames; make them with contexts=frames or both.")
        return TermClouds(self.frames, self.layer, False, kind).cloud(self.rows[term], self.space)

    def __iter__(self) -> Iterator[str]:
        return iter(self.terms)

    def __len__(self) -> int:
        return len(self.terms)

    def take(self, rows: np.ndarray) -> "CloudSet":
        """The clouds of some of the terms."""
        return replace(
            self,
            terms=tuple(self.terms[row] for row in rows),
            sampled=tuple(self.sampled[row] for row in rows),
            frames=self.frames and self.frames.take(rows),
            members=self.members and self.members.take(rows),
            occurrences=None if self.occurrences is None else self.occurrences[rows],
            extras={name: [items[row] for row in rows] for name, items in self.extras.items()},
        )

    def resamples(self, rng: np.random.Generator, count: int) -> Iterator["CloudSet"]:
        """The clouds as other draws of contexts and frames might have given them.

        Half of a sample, drawn without replacement, varies as much as a bootstrap does, and has
        no repeated states to lower its rank.
        """

        def half(cloud: Cloud) -> Cloud:
            size = len(cloud.states)
            return cloud.take(rng.permutation(size)[: max(2, size // 2)])

        sharing = self.frames and replace(self.frames, shared={})
        for _ in range(count):
            sampled = tuple(cloud and half(cloud) for cloud in self.sampled)
            frames = sharing and sharing.resample(rng)
            extras = {
                name: [item.resample(rng) if hasattr(item, "resample") else item for item in items]
                for name, items in self.extras.items()
            }
            members = self.members and self.members.resample(rng)
            yield replace(self, sampled=sampled, frames=frames, members=members, extras=extras)
