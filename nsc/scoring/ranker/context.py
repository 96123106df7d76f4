"""What the network knows of a whole list: its constraints, its votes and its geometry."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

LIST_FEATURES = 32
_GEOMETRY = 21
_CLOSED = -1e4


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


def list_features(odds: Tensor, context: Context) -> Tensor:
    """[n, n, LIST_FEATURES]"""
    size, zeros = len(odds), torch.zeros_like(odds)
    root = odds.new_zeros(size)
    if context.root is not None:
        root[context.root] = 1
    votes = odds.new_zeros(size + 1, size) if context.votes is None else context.votes
    columns = {
        "pair_odds": odds.detach().clamp(-10, 10) / 4,
        "parent_is_root": root[:, None],
        "has_root": root.sum(),
        "known": context.given,
        "known_reverse": context.given.T,
        "log_terms": torch.tensor(size / 40.0, device=odds.device).log(),
        "votes": votes[:-1],
        "trusted_votes": votes[:-1] * context.trust,
        "trusted_reverse_votes": votes[:-1].T * context.trust,
        "trusted_none": votes[-1] * context.trust,
        "trusted_asked": votes.sum(0) * context.trust,
    }
    geometry = [zeros] * _GEOMETRY if context.labels is None else _geometry(context.labels)
    return torch.stack([zeros + column for column in (*columns.values(), *geometry)], -1)


def _geometry(labels: Tensor) -> list[Tensor]:
    """Where the embeddings [n, d] lie among each other. Each result broadcasts to [n, n].

    In a narrow field all labels are alike, so they are compared without what they share, and by
    rank. A parent tends to lie near the centre, and to be a neighbour of many terms.
    """
    eye, centre = torch.eye(len(labels), device=labels.device), labels.mean(0)
    cosines, apart = labels @ labels.T - 2 * eye, functional.normalize(labels - centre, dim=1)
    centred = apart @ apart.T
    precision = torch.linalg.inv(centred + 0.3 * eye)
    scale, others = precision.diagonal().rsqrt(), centred * (1 - eye)
    profiles, neighbours = functional.normalize(others, dim=1), (15 * cosines).softmax(0)
    ranks, centred_ranks = _ranks(cosines), _ranks(others - eye)
    centrality = labels @ functional.normalize(centre, dim=0)
    of_pairs = {
        "centred_cosine": 2 * others,
        "below_nearest": 2 * (others - others.amax(0)),
        "partial_correlation": 4 * (eye - precision * scale * scale[:, None]),
        "same_neighbours": profiles @ profiles.T,
        "two_steps": (neighbours @ neighbours).sqrt(),
    }
    both_ways = {
        "rank": ranks.log() / 2,
        "centred_rank": centred_ranks.log() / 2,
        "neighbour": neighbours.sqrt(),
        "centrality": (centrality - centrality.mean()) / (2 * centrality.std(correction=0) + 0.04),
        "neighbour_of": neighbours.sum(1).log1p(),
        "ranked_high": (1 / ranks).sum(1).log() / 2,
        "nearest": cosines.amax(0),
        "density": others.relu().square().sum(1).log1p(),
    }
    columns = [*map(torch.atleast_2d, both_ways.values())]
    return [*of_pairs.values(), *columns, *(column.T for column in columns)]


def _ranks(values: Tensor) -> Tensor:
    """Within each column, from 1 for the highest. Twins share one, whatever the terms' order."""
    rows = -values.T.round(decimals=3).contiguous()
    return torch.searchsorted(rows.sort().values, rows).T + 1.0
