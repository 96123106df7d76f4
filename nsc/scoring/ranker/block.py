"""One block of the list stage, which passes messages along a list's likely arcs."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from nsc.scoring.ranker.context import Context

_CHANNELS = 4


class Block(nn.Module):
    """One revision of a list's pairs, from its paths and from what each term's arcs are like."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.gates = nn.Linear(width, 5 * _CHANNELS)
        self.pool = nn.Linear(5 * width + 6, width)
        self.terms = nn.Linear(2 * width, 5 * width)
        self.mix = nn.Linear(2 * width + 5 * _CHANNELS + 8, 2 * width)
        self.update = nn.Linear(width, width + 1)
        nn.init.normal_(self.update.weight, std=0.02)

    def forward(self, vectors: Tensor, odds: Tensor, context: Context) -> tuple[Tensor, Tensor]:
        normed, chances = self.norm(vectors), context.softmax(odds)
        width = normed.shape[-1]
        as_parent, as_child, habit = self._terms(normed, chances, context).split(
            [2 * width, 2 * width, width], -1
        )
        inputs = [normed, normed * habit[:, None], self._paths(normed, chances, context)]
        hidden = self.mix(torch.cat(inputs, -1)) + as_parent[:, None] + as_child
        change = self.update(2 * functional.glu(hidden))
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
