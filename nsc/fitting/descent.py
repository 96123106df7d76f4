"""Fitting one network by gradient descent."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
from torch.nn import functional

from nsc.scoring.learned.network import Inputs, Weights, forward

Example = tuple[Inputs, np.ndarray]
"""A list's inputs and its answers [m, 3]."""


@dataclass(frozen=True)
class Recipe:
    width: int
    epochs: int
    dropout: float
    decay: float
    rate: float = 5e-3
    lists_a_step: int = 8


def descend(examples: Sequence[Example], recipe: Recipe, seed: int) -> Weights:
    rng = np.random.default_rng(seed)
    fixed = _standardisation(examples)
    size = max(1, min(recipe.lists_a_step, len(examples) // 8))
    # A few lists need more passes to take enough steps.
    epochs = max(recipe.epochs, 150 * size // len(examples))
    batches = [
        batch
        for _ in range(epochs)
        for batch in np.array_split(rng.permutation(len(examples)), len(examples) // size)
    ]
    with torch.random.fork_rng(devices=[]), torch.enable_grad():
        torch.manual_seed(seed)
        free = _initial(len(fixed["term_mean"]), len(fixed["pair_mean"]), recipe.width)
        optimiser = torch.optim.AdamW(free.values(), recipe.rate, weight_decay=recipe.decay)
        schedule = torch.optim.lr_scheduler.OneCycleLR(
            optimiser, recipe.rate, total_steps=len(batches), pct_start=0.15
        )
        dropout = partial(functional.dropout, p=recipe.dropout)
        for batch in batches:
            inputs, answers = _stacked([examples[index] for index in batch])
            optimiser.zero_grad()
            _loss(forward(fixed | free, inputs, dropout), inputs, answers).backward()
            optimiser.step()
            schedule.step()
    return {name: tensor.detach().numpy() for name, tensor in (fixed | free).items()}


def choice_losses(
    odds: torch.Tensor, children: torch.Tensor, true: torch.Tensor, size: int
) -> torch.Tensor:
    """[size]: minus the log of each term's chance of picking a true parent, or rightly none."""
    zeros = odds.new_zeros(size)
    every = 1 + zeros.index_add(0, children, odds)
    right = zeros.index_add(0, children, odds * true)
    return every.log() - (right + (right == 0)).log()


def _loss(logits: torch.Tensor, inputs: Inputs, answers: torch.Tensor) -> torch.Tensor:
    """Each child picks its parent, or none. Ancestors and siblings are judged pair by pair."""
    odds = logits[:, 0].clip(-30, 30).exp()
    picking = choice_losses(odds, inputs.children, answers[:, 0], len(inputs.terms)).sum()
    others = functional.binary_cross_entropy_with_logits(
        logits[:, 1:], answers[:, 1:], reduction="none"
    )
    return (picking + others.sum(dim=0) @ torch.tensor([0.5, 0.1])) / len(inputs.terms)


def _standardisation(examples: Sequence[Example]) -> dict[str, torch.Tensor]:
    inputs, _ = _stacked(examples[:: len(examples) // 100 + 1])
    weights: dict[str, torch.Tensor] = {}
    for name, values in (("term", inputs.terms), ("pair", inputs.pairs)):
        # A rare yes-or-no feature would otherwise be scaled far past the rest.
        weights |= {f"{name}_mean": values.mean(0), f"{name}_scale": 1 / (values.std(0) + 0.05)}
    return weights


def _initial(terms: int, pairs: int, width: int) -> dict[str, torch.Tensor]:
    shapes = {"pair": pairs, "parent": terms, "child": terms, "hidden": width}
    weights = {name: torch.randn(rows, width) * 0.3 / rows**0.5 for name, rows in shapes.items()}
    weights |= {"bias": torch.zeros(width), "hidden_bias": torch.zeros(width)}
    weights |= {"out": torch.randn(width, 3) / width**0.5, "out_bias": torch.zeros(3)}
    return {name: tensor.requires_grad_() for name, tensor in weights.items()}


def _stacked(examples: Sequence[Example]) -> tuple[Inputs, torch.Tensor]:
    lists = [inputs for inputs, _ in examples]
    starts = np.cumsum([0, *(len(inputs.terms) for inputs in lists)])
    arrays = (
        [inputs.terms for inputs in lists],
        [inputs.pairs for inputs in lists],
        [inputs.parents + start for inputs, start in zip(lists, starts, strict=False)],
        [inputs.children + start for inputs, start in zip(lists, starts, strict=False)],
        [answers for _, answers in examples],
    )
    *tensors, answers = (torch.from_numpy(np.concatenate(parts)) for parts in arrays)
    return Inputs(*tensors), answers.float()
