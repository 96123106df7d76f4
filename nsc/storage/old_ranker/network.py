"""The network that turns features into three logits a pair: parent, ancestor and sibling."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

Weights = Mapping[str, Any]

CLUES = (
    "label_cosine",
    "ends_in_name",
    "same_head",
    "parent_words_shared",
    "child_words_shared",
    "rest_cosine",
    "starts_with_name",
    "named_early",
    "stems_named",
    "genus_is_parent",
    "definition_cosine",
    "defined",
)
"""The readings that the list rounds see beside the logits of parent, ancestor and sibling."""


@dataclass(frozen=True)
class Inputs:
    """The features of n terms and of m pairs of them, as NumPy arrays or torch tensors.

    `start` holds the logits so far, to which the network adds.
    """

    terms: Any  # [n, j]
    pairs: Any  # [m, k]
    parents: Any  # [m]
    children: Any  # [m]
    start: Any = 0.0  # [m, 3]


def forward(w: Weights, inputs: Inputs, dropout: Callable[[Any], Any] = lambda x: x) -> Any:
    """[m, 3]. It uses only what NumPy and torch share, so fitting and scoring run the same code."""
    terms = dropout((inputs.terms - w["term_mean"]) * w["term_scale"])
    pairs = (inputs.pairs - w["pair_mean"]) * w["pair_scale"]
    parents, children = inputs.parents, inputs.children
    hidden = (
        pairs @ w["pair"]
        + (terms @ w["parent"] + w["bias"])[parents]
        + (terms @ w["child"])[children]
    ).clip(min=0)
    hidden = hidden + (hidden @ w["hidden"] + w["hidden_bias"]).clip(min=0)
    return inputs.start + hidden @ w["out"] + w["out_bias"]


def ensemble(networks: Sequence[Weights], inputs: Inputs) -> np.ndarray:
    return np.mean([forward(weights, inputs) for weights in networks], axis=0)
