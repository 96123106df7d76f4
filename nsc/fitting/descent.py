"""Fitting one network by gradient descent."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
from torch.nn import functional

from nsc.scoring.learned.network import Inputs, Weights, forward


@dataclass(frozen=True)
class Example:
    """A list with its answers.

    Attributes:
        answers: [m, 3].
        shares: [m], how often each pair is looked at. Most pairs are plainly unrelated, and a few
            of those stand for the rest.
        judged: [n], the terms whose choice of a parent counts.
        may_abstain: [n], the terms for which choosing none is right.
    """

    inputs: Inputs
    answers: np.ndarray
    shares: np.ndarray
    judged: np.ndarray
    may_abstain: np.ndarray


@dataclass(frozen=True)
class Recipe:
    width: int
    epochs: int
    dropout: float
    decay: float
    rate: float = 5e-3
    lists_a_step: int = 8


Hider = Callable[[np.random.Generator], tuple[np.ndarray, np.ndarray]]
"""Draws the columns of the terms and of the pairs that one list keeps for one step."""


def descend(
    examples: Sequence[Example], recipe: Recipe, seed: int, hider: Hider | None = None
) -> Weights:
    rng = np.random.default_rng(seed)
    fixed = _standardisation(examples, rng)
    size = max(1, min(recipe.lists_a_step, len(examples) // 8))
    # A few lists need more passes to take enough steps.
    epochs = max(recipe.epochs, 100 * size // len(examples))
    batches = [
        batch
        for _ in range(epochs)
        for batch in np.array_split(rng.permutation(len(examples)), len(examples) // size)
    ]
    with torch.random.fork_rng(devices=[]), torch.enable_grad():
        torch.manual_seed(seed)
        free = _initial(len(fixed["term_mean"]), len(fixed["pair_mean"]), recipe.width)
        optimiser = torch.optim.AdamW(
            free.values(), recipe.rate, weight_decay=recipe.decay, fused=True
        )
        schedule = torch.optim.lr_scheduler.OneCycleLR(
            optimiser, recipe.rate, total_steps=len(batches), pct_start=0.15
        )
        dropout = partial(_dropout, share=recipe.dropout, rng=rng)
        for batch in batches:
            inputs, *known = _stacked([examples[index] for index in batch], rng, hider)
            optimiser.zero_grad()
            _loss(forward(fixed | free, inputs, dropout), inputs, *known).backward()
            optimiser.step()
            schedule.step()
    return {name: tensor.detach().numpy() for name, tensor in (fixed | free).items()}


def choice_losses(
    odds: torch.Tensor,
    children: torch.Tensor,
    true: torch.Tensor,
    size: int,
    may_abstain: torch.Tensor | None = None,
) -> torch.Tensor:
    """[size]: minus the log of each term's chance of picking a true parent, or rightly none."""
    zeros = odds.new_zeros(size)
    every = 1 + zeros.index_add(0, children, odds)
    right = zeros.index_add(0, children, odds * true)
    return every.log() - (right + ((right == 0) | (may_abstain is not None and may_abstain))).log()


def _loss(
    logits: torch.Tensor,
    inputs: Inputs,
    answers: torch.Tensor,
    shares: torch.Tensor,
    judged: torch.Tensor,
    may_abstain: torch.Tensor,
) -> torch.Tensor:
    """Each child picks its parent, or none. Ancestors and siblings are judged pair by pair."""
    odds, size = logits[:, 0].clip(-30, 30).exp() / shares, len(inputs.terms)
    picking = choice_losses(odds, inputs.children, answers[:, 0], size, may_abstain > 0) @ judged
    others = functional.binary_cross_entropy_with_logits(
        logits[:, 1:], answers[:, 1:], reduction="none"
    )
    return (picking + (1 / shares) @ others @ torch.tensor([0.3, 0.05])) / size


def _dropout(values: torch.Tensor, share: float, rng: np.random.Generator) -> torch.Tensor:
    """Torch's own draws its mask several times more slowly on a CPU."""
    kept = np.frombuffer(rng.bytes(values.numel()), np.uint8) >= 256 * share
    return values * torch.from_numpy(kept).view(values.shape) / (1 - share)


def _standardisation(
    examples: Sequence[Example], rng: np.random.Generator
) -> dict[str, torch.Tensor]:
    inputs, *_ = _stacked(examples[:: len(examples) // 300 + 1], rng, None)
    weights: dict[str, torch.Tensor] = {}
    for name, values in (("term", inputs.terms), ("pair", inputs.pairs)):
        # A rare yes-or-no feature would otherwise be scaled far past the rest.
        weights |= {f"{name}_mean": values.mean(0), f"{name}_scale": 1 / (values.std(0) + 0.05)}
        # What was never seen to vary keeps its random first weights, which must not count later.
        weights[f"{name}_scale"] *= values.std(0) > 0
    return weights


def _initial(terms: int, pairs: int, width: int) -> dict[str, torch.Tensor]:
    shapes = {"pair": pairs, "parent": terms, "child": terms, "hidden": width}
    weights = {name: torch.randn(rows, width) * 0.3 / rows**0.5 for name, rows in shapes.items()}
    weights |= {"bias": torch.zeros(width), "hidden_bias": torch.zeros(width)}
    weights |= {"out": torch.randn(width, 3) / width**0.5, "out_bias": torch.zeros(3)}
    return {name: tensor.requires_grad_() for name, tensor in weights.items()}


def _stacked(
    examples: Sequence[Example], rng: np.random.Generator, hider: Hider | None
) -> tuple[Inputs, torch.Tensor, torch.Tensor, torch.Tensor, torch.Tensor]:
    """The lists as one, with a sample of their pairs."""
    columns, first = [], 0
    for one in examples:
        inputs, rows = one.inputs, np.flatnonzero(rng.random(len(one.shares)) < one.shares)
        terms, pairs = inputs.terms, inputs.pairs[rows]
        if hider:
            kept = hider(rng)
            terms, pairs = terms * kept[0], pairs * kept[1]
        start = np.broadcast_to(np.float32(inputs.start), one.answers.shape)[rows]
        ends = inputs.parents[rows] + first, inputs.children[rows] + first
        known = one.answers[rows], one.shares[rows], one.judged, one.may_abstain
        columns.append((terms, pairs, *ends, start, *known))
        first += len(terms)
    found = [torch.from_numpy(np.concatenate(parts)) for parts in zip(*columns, strict=True)]
    answers, shares, judged, may_abstain = (tensor.float() for tensor in found[5:])
    return Inputs(*found[:5]), answers, shares, judged, may_abstain
