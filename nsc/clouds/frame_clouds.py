"""The states that frames give a list of terms."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import numpy as np

from nsc.models.states import Pieces, Question, capped
from nsc.text.frames import Frame
from nsc.text.passage import Passage

Word = tuple[int, ...]
"""Token ids."""

Value = TypeVar("Value")


@dataclass(frozen=True)
class Chain:
    """Asks a left-to-right model how a word goes on in a term's frames, once for each pair."""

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
    """The output head's reading of every slot, and each term's rows of that head."""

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


@dataclass(frozen=True)
class FrameClouds:
    """Raw states of n terms in F frames, which hold S slots between them.

    Attributes:
        terms: the labels that filled the frames.
        own, slots: by layer. The asked layers, the middle one and the last are present.
        weights: each frame's weight, with mean 1 within a kind. They are all 1 except in a
            resample, so every average over frames must use them.
        reference: the same for the fixed reference vocabulary (None in the reference itself).
        memo: what `remembered` holds, which every copy of the same reference states shares.
    """

    terms: tuple[str, ...]
    frames: tuple[Frame, ...]
    own: dict[int, np.ndarray]  # [n, F, d]
    slots: dict[int, np.ndarray]  # [n, S, d]
    head: Head | None
    weights: np.ndarray  # [F]
    reference: "FrameClouds | None" = None
    memo: dict[Hashable, Any] = field(default_factory=dict)

    def remembered(self, key: Hashable, measure: Callable[[], Value]) -> Value:
        """A small measure of the reference nouns, taken once for each weighting of the frames."""
        key = key, self.weights.tobytes()
        if key not in self.memo:
            self.memo[key] = measure()
        return self.memo[key]

    @property
    def slot_frames(self) -> np.ndarray:
        """[S]: the frame that each slot is in."""
        return np.repeat(np.arange(len(self.frames)), [f.slot_count for f in self.frames])

    def slots_of(self, kind: str) -> np.ndarray:
        """The indices of the slots in frames of one kind."""
        return np.flatnonzero([self.frames[frame].kind == kind for frame in self.slot_frames])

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
        )

    def resample(self, rng: np.random.Generator) -> "FrameClouds":
        """A Bayesian bootstrap over the frames, shared by all terms so that they stay paired."""
        weights = rng.exponential(size=len(self.frames))
        kinds = np.array([frame.kind for frame in self.frames])
        for kind in np.unique(kinds):
            weights[kinds == kind] /= weights[kinds == kind].mean()
        reference = self.reference and replace(self.reference, weights=weights)
        return replace(self, weights=weights, reference=reference)
