"""The ranker's network. It holds a vector for every ordered pair of terms.

The pair stage reads one pair alone. The list stage then revises all pairs of a list together, in
blocks. Each block takes a softmax over every child's parents, and passes messages along those
probabilities. Matrices are indexed [parent, child], and "no parent" has log-odds 0.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

_CLOSED = -1e4
_RANK = 24
_CHANNELS = 4
_LIST_FEATURES = 14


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


@dataclass(frozen=True)
class Context:
    """What is known of a list of n terms besides its pairs.

    Attributes:
        open, given: [n, n], the arcs that may be drawn, and those that are known.
        root: a term that takes the probability of having no parent.
        labels: [n, d], the terms' sentence embeddings.
        votes: [n + 1, n], the share of a voter's answers that name each parent, or lastly none.
            A child that was not asked has zeros.
        trust: the share of the voter's answers that are believed to be right.
    """

    open: Tensor
    given: Tensor
    root: int | None = None
    labels: Tensor | None = None
    votes: Tensor | None = None
    trust: float = 0.0

    def log_softmax(self, odds: Tensor) -> Tensor:
        """[n + 1, n]: each child's log-probabilities over its parents, and lastly over none."""
        none = odds.new_zeros(1, odds.shape[1])
        if self.root is not None:
            is_root = torch.arange(len(odds), device=odds.device)[:, None] == self.root
            odds, none = torch.where(is_root, functional.softplus(odds), odds), none - 15
        return torch.cat([odds.masked_fill(~self.open, _CLOSED), none]).log_softmax(0)

    def softmax(self, odds: Tensor) -> Tensor:
        """[n, n]: the same as probabilities, with the known arcs in their children's place."""
        counts = self.given.sum(0)
        # Subnormal numbers would slow the matrix products down manyfold.
        chances = self.log_softmax(odds)[:-1].clamp(min=-30).exp()
        return torch.where(counts > 0, self.given / counts.clamp(min=1), chances)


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
        blocks: int = 3,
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
            self.context = nn.Linear(_LIST_FEATURES, width)
            self.vote_weight = nn.Parameter(torch.tensor(2.5))
        self.blocks = nn.ModuleList(_Block(width) for _ in range(blocks))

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

    def list_stage(self, vectors: Tensor, odds: Tensor, context: Context) -> list[Tensor]:
        """The log-odds [n, n] after each block."""
        vectors = vectors + self.context(_list_features(odds, context))
        if context.votes is not None:
            strength = -torch.tensor(1.02 - context.trust).log() * self.vote_weight
            odds = odds + strength * (context.votes[:-1] - context.votes[-1])
        revised = []
        for block in self.blocks:
            vectors, odds = block(vectors, odds, context)
            revised.append(odds)
        return revised


def _list_features(odds: Tensor, context: Context) -> Tensor:
    """[n, n, _LIST_FEATURES]"""
    size, zeros = len(odds), torch.zeros_like(odds)
    eye, root = torch.eye(size, device=odds.device), odds.new_zeros(size)
    if context.root is not None:
        root[context.root] = 1
    centred = partial = zeros
    if context.labels is not None:
        # In a narrow field all labels are alike, so they are compared without what they share.
        labels = functional.normalize(context.labels - context.labels.mean(0), dim=1)
        centred = labels @ labels.T
        precision = torch.linalg.inv(centred + 0.3 * eye)
        scale = precision.diagonal().rsqrt()
        centred, partial = centred - eye, 4 * (eye - precision * scale * scale[:, None])
    votes = odds.new_zeros(size + 1, size) if context.votes is None else context.votes
    columns = {
        "pair_odds": odds.detach().clamp(-10, 10) / 4,
        "parent_is_root": root[:, None],
        "has_root": root.sum(),
        "known": context.given,
        "known_reverse": context.given.T,
        "centred_cosine": 2 * centred,
        "below_nearest": 2 * (centred - centred.amax(0)),
        "partial_correlation": partial,
        "log_terms": torch.tensor(size / 40.0, device=odds.device).log(),
        "votes": votes[:-1],
        "trusted_votes": votes[:-1] * context.trust,
        "trusted_reverse_votes": votes[:-1].T * context.trust,
        "trusted_none": votes[-1] * context.trust,
        "trusted_asked": votes.sum(0) * context.trust,
    }
    return torch.stack([zeros + column for column in columns.values()], -1)


class _Block(nn.Module):
    """One revision of a list's pairs, from its paths and from what each term's arcs are like."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.gates = nn.Linear(width, 5 * _CHANNELS)
        self.pool = nn.Linear(5 * width + 6, width)
        self.terms = nn.Linear(2 * width, 5 * width)
        self.mix = nn.Linear(2 * width + 5 * _CHANNELS + 8, 2 * width)
        self.update = nn.Linear(2 * width, width + 1)
        nn.init.normal_(self.update.weight, std=0.02)

    def forward(self, vectors: Tensor, odds: Tensor, context: Context) -> tuple[Tensor, Tensor]:
        normed, chances = self.norm(vectors), context.softmax(odds)
        width = normed.shape[-1]
        as_parent, as_child, habit = self._terms(normed, chances, context).split(
            [2 * width, 2 * width, width], -1
        )
        inputs = [normed, normed * habit[:, None], self._paths(normed, chances, context)]
        hidden = self.mix(torch.cat(inputs, -1)) + as_parent[:, None] + as_child
        change = self.update(hidden.relu())
        return vectors + change[..., 1:], odds + change[..., 0]

    def _terms(self, vectors: Tensor, chances: Tensor, context: Context) -> Tensor:
        """[n, ·]: each term's likely arcs up and down, pooled, beside those of the whole list."""
        family, placed = chances.sum(1), chances.sum(0)
        weighted, known = chances[..., None] * vectors, context.given.any(0).float()
        counts = [
            family.log1p(),
            family / len(family),
            placed,
            known,
            (chances @ known).log1p(),
            (chances @ family).log1p(),
        ]
        pools = [
            weighted.sum(0),
            weighted.sum(1) / (family[:, None] + 0.5),
            vectors.mean(1),
            vectors.max(0).values,
            vectors.max(1).values,
        ]
        own = self.pool(torch.cat([*pools, torch.stack(counts, -1)], -1)).relu()
        return self.terms(torch.cat([own, own.mean(0).expand_as(own)], -1))

    def _paths(self, vectors: Tensor, chances: Tensor, context: Context) -> Tensor:
        """[n, n, ·]: sums over third terms k, each along a likely arc and a learned likeness."""
        itself = torch.eye(len(chances), device=chances.device)
        gates = (self.gates(vectors).permute(2, 0, 1) - 30 * itself).contiguous()
        attention, likeness = gates[:_CHANNELS], (gates[_CHANNELS:] - 2).sigmoid()
        below, above, nephews, uncles = likeness.chunk(4)
        # A child whose parent is known has more to say than one that is guessed.
        siblings = (2 * attention + 1.5 * context.given.any(0)[:, None]).softmax(1)
        two = chances @ chances
        ancestors = chances + two + two @ (chances + two)
        sums = torch.cat(
            [chances @ below, above @ chances, nephews @ chances.T, ancestors @ uncles]
        )
        fixed = [
            *(chances, chances.T, two, two.T, ancestors, ancestors.T),
            *(chances.T @ chances, (chances + 1e-4).log() / 5),
        ]
        paths = [2 * chances @ siblings, sums.log1p(), torch.stack(fixed)]
        return torch.cat(paths).permute(1, 2, 0)
