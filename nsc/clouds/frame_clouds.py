"""The states that frames give a list of terms."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from nsc.files import digest
from nsc.models.states import Pieces, Question, capped
from nsc.text.frames import Frame
from nsc.text.passage import Passage

Word = tuple[int, ...]
"""Token ids."""

Measure = dict[str, np.ndarray]
"""A statistic of the reference nouns, as a few small named arrays."""

Value = TypeVar("Value")


@dataclass(frozen=True)
class Chain:
    """A decoder's chain rule for words of several tokens, memoized for each term and word."""

    passages: tuple[tuple[Passage, ...], ...]  # n, each term's S filled frames with a slot
    answer: Callable[[Sequence[Question]], list[np.ndarray]]
    known: dict[tuple[Passage, ...], dict[Word, np.ndarray]] = field(default_factory=dict)

    def later_tokens(self, hosts: np.ndarray, words: Sequence[Word]) -> np.ndarray:
        """[m, S]: the log-probability of the rest of each word, given its first token."""
        known = {
            host: self.known.setdefault(self.passages[host], {}) for host in set(hosts.tolist())
        }
        pairs = list(zip(hosts.tolist(), words, strict=True))
        new: dict[int, list[Word]] = {}
        for host, word in pairs:
            if len(word) > 1 and word not in known[host]:
                new.setdefault(host, []).append(word)
        if new:
            answers = self.answer([Question(self.passages[host], new[host]) for host in new])
            for host, answer in zip(new, answers, strict=True):
                known[host].update(zip(new[host], answer, strict=True))
        logs = np.zeros((len(pairs), len(self.passages[0])), np.float32)
        for row, (host, word) in enumerate(pairs):
            if len(word) > 1:
                logs[row] = known[host][word]
        return logs


@dataclass(frozen=True)
class Head:
    """The output head's state at every slot, and each term's rows of that head."""

    states: np.ndarray  # [n, S, h]
    log_normaliser: np.ndarray  # [n, S]
    pieces: tuple[Pieces, ...]  # n
    plurals: tuple[Pieces, ...]  # n, the pieces of each term's plural
    cap: float | None = None
    chain: Chain | None = None  # of a model that reads left to right

    def capped(self, products: np.ndarray) -> np.ndarray:
        """Logits, from `states @ row + bias`."""
        return capped(products, self.cap)

    def take(self, rows: np.ndarray) -> "Head":
        chain = self.chain
        return Head(
            self.states[rows],
            self.log_normaliser[rows],
            tuple(self.pieces[row] for row in rows),
            tuple(self.plurals[row] for row in rows),
            self.cap,
            chain and replace(chain, passages=tuple(chain.passages[row] for row in rows)),
        )


@dataclass(eq=False)
class Reference:
    """The fixed nouns that centre the frames' states and scale their readings.

    Attributes:
        read: gives their states. It is called only for a measure that is not yet known.
        measures: by a digest of what was measured.
    """

    read: Callable[[], "FrameClouds"]
    measures: dict[str, Measure] = field(default_factory=dict)

    @cached_property
    def clouds(self) -> "FrameClouds":
        return self.read()

    def __getstate__(self) -> dict[str, Any]:
        """Another process gets the states, so that it needs no model."""
        return {"clouds": self.clouds, "measures": self.measures}


@dataclass(frozen=True)
class FrameClouds:
    """Raw states of n terms in F frames, which hold S slots between them.

    Attributes:
        terms: the labels that filled the frames.
        own, slots: by layer. The asked layers, the middle one and the last are present.
        weights: each frame's weight, with mean 1 within a kind. They are all 1 except in a
            resample, so every average over frames must use them.
        nouns: the reference, whose own clouds have it too.
        shared: what `unweighted` holds for a set of resamples; None outside one.
        few: whether these are only the built-in frames that the ranker reads.
    """

    terms: tuple[str, ...]
    frames: tuple[Frame, ...]
    own: dict[int, np.ndarray]  # [n, F, d]
    slots: dict[int, np.ndarray]  # [n, S, d]
    head: Head | None
    weights: np.ndarray  # [F]
    nouns: Reference | None = None
    shared: dict[Hashable, Any] | None = None
    few: bool = False

    @property
    def reference(self) -> "FrameClouds":
        """The reference nouns' states. Unlike a known statistic, they may have to be encoded."""
        assert self.nouns
        shared = None if self.shared is None else self.shared.setdefault("reference", {})
        return replace(self.nouns.clouds, weights=self.weights, nouns=self.nouns, shared=shared)

    def reference_statistic(
        self, key: object, measure: Callable[["FrameClouds"], Measure], *, weighted: bool = True
    ) -> Measure:
        """A measure of the reference nouns, taken once, or once for each weighting of the frames.

        Args:
            key: JSON that names the measure and all else that it depends on.
        """
        assert self.nouns
        name = digest(key, weighted and self.weights.tobytes().hex())
        if name not in self.nouns.measures:
            self.nouns.measures[name] = measure(self.reference)
        return self.nouns.measures[name]

    def reference_means(self, layer: int) -> tuple[np.ndarray, np.ndarray]:
        """The reference nouns' mean own states [F, d], and their mean slots [S, d]."""

        def means(nouns: FrameClouds) -> Measure:
            return {"own": nouns.own[layer].mean(axis=0), "slots": nouns.slots[layer].mean(axis=0)}

        found = self.reference_statistic(("states", layer), means, weighted=False)
        return found["own"], found["slots"]

    def reference_head_means(self) -> tuple[np.ndarray, np.ndarray]:
        """The reference nouns' mean head states [S, h], and their mean log-normalisers [S]."""

        def means(nouns: FrameClouds) -> Measure:
            head = nouns.head
            assert head
            return {"states": head.states.mean(axis=0), "logs": head.log_normaliser.mean(axis=0)}

        found = self.reference_statistic("head", means, weighted=False)
        return found["states"], found["logs"]

    def unweighted(self, key: Hashable, make: Callable[[], Value]) -> Value:
        """A value that no frame weight changes. Resamples share it, so never edit it."""
        if self.shared is None:
            return make()
        if key not in self.shared:
            self.shared[key] = make()
        return self.shared[key]

    @property
    def slot_frames(self) -> np.ndarray:
        """[S]: the frame that each slot is in."""
        counts = (frame.slot_count for frame in self.frames)
        return self.unweighted("frames", lambda: np.arange(len(self.frames)).repeat([*counts]))

    def slots_of(self, kind: str) -> np.ndarray:
        """The indices of the slots in frames of one kind."""
        return self.unweighted(
            ("slots", kind),
            lambda: np.flatnonzero([self.frames[frame].kind == kind for frame in self.slot_frames]),
        )

    def slot_shares(self, kind: str) -> tuple[np.ndarray, np.ndarray]:
        """The slots of one kind, and each one's share in an average over them."""
        slots = self.slots_of(kind)
        weights = self.weights[self.slot_frames[slots]]
        return slots, (weights / (weights.sum() or 1.0)).astype(np.float32)

    def take(self, rows: np.ndarray) -> "FrameClouds":
        """The clouds of some of the terms."""
        return replace(
            self,
            terms=tuple(self.terms[row] for row in rows),
            own={layer: states[rows] for layer, states in self.own.items()},
            slots={layer: states[rows] for layer, states in self.slots.items()},
            head=self.head and self.head.take(rows),
            shared=None,
        )

    def only(self, frames: tuple[Frame, ...]) -> "FrameClouds":
        """The clouds in some of a masked model's frames. They have no reference yet."""
        places = np.array([*map(self.frames.index, frames)])
        slots = np.concatenate([np.flatnonzero(self.slot_frames == place) for place in places])
        head = self.head and replace(
            self.head,
            states=self.head.states[:, slots],
            log_normaliser=self.head.log_normaliser[:, slots],
        )
        own = {layer: states[:, places] for layer, states in self.own.items()}
        slotted = {layer: states[:, slots] for layer, states in self.slots.items()}
        return FrameClouds(self.terms, frames, own, slotted, head, np.ones(len(frames)))

    def resample(self, rng: np.random.Generator) -> "FrameClouds":
        """A Bayesian bootstrap over the frames, shared by all terms so that they stay paired."""
        weights = rng.exponential(size=len(self.frames))
        kinds = np.array([frame.kind for frame in self.frames])
        for kind in np.unique(kinds):
            weights[kinds == kind] /= weights[kinds == kind].mean()
        return replace(self, weights=weights)
