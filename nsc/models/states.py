"""What an encoder returns."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class ModelInfo:
    """What is known of a model without loading it.

    Attributes:
        revision: the hub commit, or a fingerprint of a folder's files.
        depth: the number of layers after the embedding layer, which is layer 0.
        slot: `mask` where a slot may stand anywhere, `next` where it must come last.
        has_head: whether the checkpoint holds a trained output head.
    """

    name: str
    revision: str
    depth: int
    width: int
    slot: str
    has_head: bool


@dataclass(frozen=True)
class States:
    """The float32 states of a group of passages, in the order of their spans and slots.

    The head gives a vocabulary entry the log-probability
    `head_states @ row + bias - log_normaliser` at a slot, so no vocabulary-wide array is kept.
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
