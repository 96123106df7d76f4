"""What encoders take and return, as types that need no torch."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from nsc.errors import NSCError
from nsc.text.passage import Passage

_DEPTH_KEYS = ("encoder_layers", "num_hidden_layers", "n_layers", "n_layer", "num_layers")
_WIDTH_KEYS = ("hidden_size", "dim", "n_embd", "d_model")
_CAP_KEYS = ("final_logit_softcapping", "logits_soft_cap", "output_logit_soft_cap")
_FIRST_EDITION = ("bert", "distilbert", "gpt2", "mpnet", "roberta", "t5", "xlm-roberta")


@dataclass(frozen=True)
class ModelInfo:
    """A model's identity and shape.

    Attributes:
        revision: the hub commit, or a fingerprint of a folder's files.
        depth: the number of layers after the embedding layer, which is layer 0.
        slot: `mask` where a slot may stand anywhere, `next` where it must come last.
        has_head: whether the checkpoint holds a trained output head.
        logit_cap: c, where the head squeezes a logit x into c tanh(x / c).
        edition: raised for a kind of model when its states were corrected, to retire cached ones.
        cacheable: False where the revision does not determine the states, as under a user's hooks.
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

    @classmethod
    def from_config(cls, name: str, revision: str, config: dict[str, Any]) -> "ModelInfo":
        """The shape that a config gives. `Network` finds `slot` and `has_head` by running."""
        text = config.get("text_config") or config
        depth, width = (
            next((text[key] for key in keys if isinstance(text.get(key), int)), None)
            for keys in (_DEPTH_KEYS, _WIDTH_KEYS)
        )
        if depth is None or width is None:
            raise NSCError(
                f"model.name={name} ({config.get('model_type')}) is not one stack of layers of "
                "equal width; choose a transformer, or give your own activations with states.path."
            )
        cap = next((float(text[key]) for key in _CAP_KEYS if text.get(key)), None)
        edition = 1 if config.get("model_type") in _FIRST_EDITION else 2
        return cls(name, revision, depth, width, "mask", False, cap, edition)

    def capped(self, logits: np.ndarray) -> np.ndarray:
        """The head's logits, from the products `head_states @ row + bias`."""
        return capped(logits, self.logit_cap)


def resolve_layer(info: ModelInfo, layer: int) -> int:
    """A layer's number from 0, the embedding layer. Negative layers count from the end."""
    if isinstance(layer, bool) or layer not in range(-info.depth - 1, info.depth + 1):
        raise NSCError(
            f"layer={layer} is not in {info.name}; choose 0 to {info.depth}, "
            "or count from the end with -1."
        )
    return int(layer) % (info.depth + 1)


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

    @classmethod
    def empty(cls, layers: Sequence[int], width: int, head: bool) -> "States":
        none = np.zeros((0, width), np.float32)
        by_layer = dict.fromkeys(layers, none)
        return cls(by_layer, by_layer, *((none, none[:, 0]) if head else ()))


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


Positions = slice | Sequence[int]


class Intervention(NamedTuple):
    """An affine change of a layer's states: h becomes `h + (target - h) @ read @ write + shift`."""

    target: np.ndarray  # [d]
    read: np.ndarray  # [d, rank]
    write: np.ndarray  # [rank, d]
    shift: np.ndarray  # [d]
