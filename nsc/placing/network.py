"""The ranker's network on shortlists: its log-odds, and its training."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torch.utils.data import Dataset

from nsc.options.model import Trainer
from nsc.placing.features import GROUPS, SHORTLIST, Shortlists
from nsc.scoring.ranker.network import Network, Pairs

_INPUT = "shortlist"
_FEATURES = [f"{group}.{name}" for group, names in GROUPS.items() for name in names]
_BATCH = 32


def log_odds(network: Network, features: np.ndarray, labels: np.ndarray) -> Tensor:
    """[q, k], from [q, k, ·] features and the new terms' [q, d] embeddings.

    A term's embedding shows whether its name means anything. The parents' are left out.
    """
    rows = torch.arange(len(features))[:, None]
    embedded = functional.pad(torch.tensor(labels), (0, 0, 1, 0))
    pairs = Pairs({_INPUT: torch.from_numpy(features).float()}, None, embedded, 0 * rows, rows + 1)
    return network.pair_stage(pairs)[1]


@dataclass(frozen=True)
class Examples:
    """Terms whose parents are known, with their shortlists padded to one length.

    Attributes:
        features, labels: [q, k, ·] and [q, d].
        listed, true: [q, k], the places that hold a candidate, and a true parent.
    """

    features: np.ndarray
    labels: np.ndarray
    listed: np.ndarray
    true: np.ndarray

    def __len__(self) -> int:
        return len(self.true)

    @classmethod
    def of(cls, block: Shortlists, parents: Sequence[np.ndarray]) -> "Examples":
        true = np.array([np.isin(*pair) for pair in zip(block.candidates, parents, strict=True)])
        padding = [(0, 0), (0, SHORTLIST - true.shape[1])]
        features = np.pad(block.features.astype(np.float16), [*padding, (0, 0)])
        return cls(
            features, block.labels, np.pad(np.ones_like(true), padding), np.pad(true, padding)
        )

    @classmethod
    def joined(cls, pieces: Sequence["Examples"]) -> "Examples":
        return cls(*(np.concatenate([getattr(p, f.name) for p in pieces]) for f in fields(cls)))

    def take(self, rows: np.ndarray) -> "Examples":
        return Examples(*(getattr(self, field.name)[rows] for field in fields(self)))

    def loss(self, network: Network) -> Tensor:
        from nsc.training.module import parent_loss

        odds = log_odds(network, self.features, self.labels)
        odds = odds.masked_fill(torch.tensor(~self.listed), -1e4)
        logs = functional.pad(odds, (0, 1)).log_softmax(1)
        return parent_loss(logs.T, torch.tensor(self.true).T).mean()


class _Batches(Dataset):
    """Shuffled epochs of batches, with their features standardised."""

    def __init__(self, examples: Examples, epochs: int, mean: np.ndarray, scale: np.ndarray):
        self._examples, self._mean, self._scale = examples, mean, scale
        rng, count = np.random.default_rng(0), -(-len(examples) // _BATCH)
        orders = (rng.permutation(len(examples)) for _ in range(epochs))
        self._rows = [rows for order in orders for rows in np.array_split(order, count)]

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, number: int) -> Examples:
        batch = self._examples.take(self._rows[number])
        features = (torch.from_numpy(batch.features).float().numpy() - self._mean) * self._scale
        return replace(batch, features=features)


def trained(
    start: Network | None,
    examples: Examples,
    validation: Examples | None = None,
    *,
    epochs: int,
    rate: float,
    decay: float,
    **how: Any,
) -> Network:
    """A copy of the network, or a new one, trained as `nsc.training.module.train` is told `how`.

    It is trained on standardised features, and then takes them as they come.
    """
    from nsc.training.module import one_cycle, train

    sample = examples.features[::5][examples.listed[::5]].astype(np.float32)
    mean, scale = sample.mean(axis=0), 1 / (sample.std(axis=0) + 0.05)
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        if start is None:
            network = Network({_INPUT: _FEATURES}, examples.labels.shape[1], blocks=0)
        else:
            network = copy.deepcopy(start).requires_grad_()
            _absorb(network, -mean * scale, 1 / scale)
        checks = list(_Batches(validation, 1, mean, scale)) if validation else []  # type: ignore[call-overload]
        batches = _Batches(examples, epochs, mean, scale)
        how |= {"optimizers": one_cycle(rate, decay), "trainer": Trainer(accelerator="cpu")}
        train(network, batches, checks, batch_size=1, **how)
    _absorb(network, mean, scale)
    return network.requires_grad_(False)


@torch.no_grad()
def _absorb(network: Network, mean: np.ndarray, scale: np.ndarray) -> None:
    """Make the first layer do on x what it did on (x - mean) * scale."""
    weight = network.forwards[_INPUT].get_parameter("weight").mul_(torch.tensor(scale))
    network.bias.sub_(weight @ torch.tensor(mean))
