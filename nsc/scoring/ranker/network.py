"""The ranker's network. It holds a vector for every ordered pair of terms.

The pair stage reads one pair alone. The list stage then revises all pairs of a list together, in
blocks. Each block takes a softmax over every child's parents, and passes messages along those
probabilities. Matrices are indexed [parent, child], and "no parent" has log-odds 0.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from nsc.scoring.ranker.block import Block
from nsc.scoring.ranker.context import LIST_FEATURES, Context, list_features

_RANK = 24


class Pairs(NamedTuple):
    """The pair stage's input, for pairs of any shape.

    Attributes:
        features: [..., k] by group. A group that is absent counts as zeros.
        reverse: the same for each pair's reverse; None where that has no meaning.
        labels: [n, d], the terms' sentence embeddings; None to leave them out.
        parents, children: each pair's rows of `labels`. They may broadcast.
    """

    features: Mapping[str, Tensor]
    reverse: Mapping[str, Tensor] | None
    labels: Tensor | None
    parents: Tensor
    children: Tensor


class Network(nn.Module):
    """
    Args:
        groups: the names of each group's features.
        embedding: the width of the sentence embeddings.
        blocks: of the list stage. With none, the network ranks given candidates pair by pair.
    """

    def __init__(
        self,
        groups: Mapping[str, Sequence[str]],
        embedding: int,
        *,
        hidden: int = 96,
        width: int = 32,
        blocks: int = 4,
    ) -> None:
        super().__init__()
        self.groups = {name: tuple(features) for name, features in groups.items()}
        self.sizes = {"embedding": embedding, "hidden": hidden, "width": width, "blocks": blocks}

        def by_group() -> nn.ModuleDict:
            return nn.ModuleDict(
                {g: nn.Linear(len(f), hidden, bias=False) for g, f in groups.items()}
            )

        self.forwards, self.backwards = by_group(), by_group()
        self.labels = nn.Sequential(nn.Dropout(0.3), nn.Linear(embedding, 4 * _RANK, bias=False))
        self.as_parent, self.as_child, self.product = (nn.Linear(_RANK, hidden) for _ in range(3))
        self.bias = nn.Parameter(torch.zeros(hidden))
        self.vector = nn.Sequential(nn.ReLU(), nn.Linear(hidden, width))
        self.logits = nn.Sequential(nn.Linear(width, width), nn.ReLU(), nn.Linear(width, 2))
        if blocks:
            self.context = nn.Linear(LIST_FEATURES, width)
            self.vote_weight = nn.Parameter(torch.tensor(2.5))
            # For training only: the log-odds of sibling, of ancestor, and of having children.
            self.relations = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 3))
        self.blocks = nn.ModuleList(Block(width) for _ in range(blocks))

    def pair_stage(self, pairs: Pairs) -> tuple[Tensor, Tensor, Tensor]:
        """Each pair's vector [..., width], and its log-odds of parent and of ancestor."""
        hidden: Tensor = self.bias
        for layers, groups in ((self.forwards, pairs.features), (self.backwards, pairs.reverse)):
            if groups:
                weight = torch.cat([layers[name].get_parameter("weight") for name in groups], 1)
                hidden = hidden + functional.linear(torch.cat([*groups.values()], -1), weight)
        if pairs.labels is not None:
            # A unit vector's entries are small, and the layer expects them near 1.
            projected = self.labels(pairs.labels * pairs.labels.shape[-1] ** 0.5 / 2)
            above, below, left, right = projected.chunk(4, -1)
            hidden = hidden + self.as_parent(above)[pairs.parents]
            hidden = hidden + self.as_child(below)[pairs.children]
            hidden = hidden + self.product(left[pairs.parents] * right[pairs.children])
        vectors = self.vector(hidden)
        odds, ancestor = self.logits(vectors).unbind(-1)
        return vectors, odds - 3, ancestor - 2

    def list_stage(
        self, vectors: Tensor, odds: Tensor, context: Context
    ) -> tuple[Tensor, list[Tensor]]:
        """The revised vectors, and the log-odds [n, n] after each block."""
        vectors = vectors + self.context(list_features(odds, context))
        if context.votes is not None:
            strength = -torch.tensor(1.02 - context.trust).log() * self.vote_weight
            odds = odds + strength * (context.votes[:-1] - context.votes[-1])
        revised = []
        for block in self.blocks:
            vectors, odds = block(vectors, odds, context)
            revised.append(odds)
        return vectors, revised
