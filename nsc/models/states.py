"""What an encoder returns."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from nsc.text.passage import Passage


@dataclass(frozen=True)
class ModelInfo:
    """What is known of a model without loading it.

    Attributes:
        revision: the hub commit, or a fingerprint of a folder's files.
        depth: the number of layers after the embedding layer, which is layer 0.
        slot: `mask` where a slot may stand anywhere, `next` where it must come last.
        has_head: whether the checkpoint holds a trained output head.
        logit_cap: c, where the head squeezes a logit x into c tanh(x / c).
        edition: raised for a kind of model when its states were corrected, to retire cached ones.
        cacheable: False where the revision cannot vouch for the states, as under a user's hooks.
    """

    name: str
    revision: str
    depth: int
    width: int
    slot: str
    has_head: bool
    logit_cap: float | None = None
    edition: int = 1
    cacheable: bool = True

    def capped(self, logits: np.ndarray) -> np.ndarray:
        """The head's logits, from the products `head_states @ row + bias`."""
        return capped(logits, self.logit_cap)


def capped(logits: np.ndarray, cap: float | None) -> np.ndarray:
    return cap * np.tanh(logits / cap) if cap else logits


@dataclass(frozen=True)
class States:
    """The float32 states of a group of passages, in the order of their spans and slots.

    The head gives a vocabulary entry the log-probability
    `info.capped(head_states @ row + bias) - log_normaliser` at a slot, so no vocabulary-wide array
    is kept.
    """

    spans: dict[int, np.ndarray]  # layer: [spans, d]
    slots: dict[int, np.ndarray]  # layer: [slots, d]
    head_states: np.ndarray | None = None  # [slots, h]
    log_normaliser: np.ndarray | None = None  # [slots]


@dataclass(frozen=True)
class Pieces:
    """A term's subwords, as they appear after a space, with their rows of the output head."""

    ids: np.ndarray  # [k]
    words: np.ndarray  # [k], which of the term's words each subword belongs to
    rows: np.ndarray  # [k, h]
    biases: np.ndarray  # [k]


class Question(NamedTuple):
    """How does a causal model go on, once a word's first token fills the slot of a passage?

    Each passage ends in its slot, and each word is two or more token ids. The answer is
    [words, passages]: the summed log-probabilities of a word's later tokens, by the chain rule.
    """

    passages: Sequence[Passage]
    words: Sequence[tuple[int, ...]]

    @property
    def tokens(self) -> int:
        """The most tokens that the answer adds to the passages."""
        return len(self.passages) * sum(len(word) - 1 for word in self.words)
