"""The one trainer: a Lightning module that fits a network to choose each child's parent."""

import copy
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Protocol

import lightning
import torch
from torch import Tensor, nn
from torch.optim import AdamW, Muon, Optimizer
from torch.optim.lr_scheduler import OneCycleLR
from torch.utils.data import DataLoader, Dataset

from nsc.models.trainer import quiet
from nsc.options.model import Trainer
from nsc.progress import progress

Log = Callable[[Mapping[str, float], int], None]
"""Takes metrics and their step, as a tracked run's `log_metrics` does."""

Optimizers = Callable[[nn.Module, int], Any]
"""From a network and its number of steps, to what Lightning's `configure_optimizers` returns."""

_CHECKS = 12
_WIDE = 16


class Example(Protocol):
    def loss(self, network: Any) -> Tensor: ...


def parent_loss(logs: Tensor, true: Tensor) -> Tensor:
    """[n]: minus the log-probability that each child picks a true parent, or rightly none.

    Args:
        logs: [k + 1, n], log-probabilities over k candidates, and lastly over none.
        true: [k, n].
    """
    right = torch.cat([true, ~true.any(0, keepdim=True)])
    return -logs.masked_fill(~right, -1e4).logsumexp(0)


def one_cycle(rate: float, decay: float, *, muon: bool = False) -> Optimizers:
    """AdamW on one cycle. With `muon`, Muon trains the wide matrices, which takes fewer steps."""

    def configure(network: nn.Module, steps: int) -> Any:
        wide: list[nn.Parameter] = []
        others: list[nn.Parameter] = []
        for name, one in network.named_parameters():
            # Muon would learn the embeddings of the training terms by heart.
            is_wide = one.ndim == 2 and min(one.shape) >= _WIDE and not name.startswith("labels")
            (wide if muon and is_wide else others).append(one)
        optimizers: list[Optimizer] = [
            AdamW(others, rate, (0.9, 0.98), weight_decay=decay, fused=True)
        ]
        if wide:
            optimizers.append(Muon(wide, rate, decay, adjust_lr_fn="match_rms_adamw"))
        # Not 0.05: a warm-up of exactly one step divides by zero.
        shape: Any = {"pct_start": 0.051, "anneal_strategy": "linear", "cycle_momentum": False}
        return optimizers, [OneCycleLR(one, rate, steps, **shape) for one in optimizers]

    return configure


class RankerModule(lightning.LightningModule):
    """It keeps the weights that did best on the validation examples."""

    def __init__(
        self, network: nn.Module, optimizers: Optimizers, clip: float, log: Log, advance: Callable
    ) -> None:
        super().__init__()
        self.automatic_optimization = False
        self.network, self._configure, self._clip = network, optimizers, clip
        self._record, self._advance = log, advance
        self._losses: dict[str, list[float]] = {"train": [], "validation": []}
        self.best: tuple[float, dict[str, Tensor]] | None = None

    def training_step(self, batch: Sequence[Example]) -> None:
        def closure() -> Tensor:
            self.zero_grad()
            self.manual_backward(loss := self._loss("train", batch))
            nn.utils.clip_grad_norm_(self.parameters(), self._clip)
            return loss

        first, *others = _listed(self.optimizers())
        first.step(closure)
        for one in (*others, *_listed(self.lr_schedulers() or [])):
            one.step()
        self._advance(len(batch))

    def validation_step(self, batch: Sequence[Example]) -> None:
        self._loss("validation", batch)

    def on_validation_epoch_end(self) -> None:
        means = {f"{part}_loss": sum(one) / len(one) for part, one in self._losses.items() if one}
        self._losses = {part: [] for part in self._losses}
        self._record(means, self.global_step)
        if self.best is None or means["validation_loss"] < self.best[0]:
            self.best = means["validation_loss"], copy.deepcopy(self.network.state_dict())

    def configure_optimizers(self) -> Any:
        return self._configure(self.network, int(self.trainer.estimated_stepping_batches))

    def transfer_batch_to_device(self, batch: Any, device: torch.device, _: int) -> Any:
        return batch if device.type == "cpu" else super().transfer_batch_to_device(batch, device, 0)

    def _loss(self, part: str, batch: Sequence[Example]) -> Tensor:
        loss = torch.stack([example.loss(self.network) for example in batch]).mean()
        self._losses[part].append(loss.item())
        return loss


def _listed(found: Any) -> list[Any]:
    """Lightning gives one optimizer or scheduler bare, and several in a list."""
    return found if isinstance(found, list) else [found]


def train(
    network: nn.Module,
    examples: Dataset | Sequence[Example],
    validation: Sequence[Example] = (),
    *,
    optimizers: Optimizers,
    batch_size: int,
    clip: float = 1.0,
    trainer: Trainer | None = None,
    log: Log = lambda metrics, step: None,
    description: str = "Training",
) -> None:
    """Fit the network in place, in one pass over the examples, which come in a random order.

    Args:
        clip: the largest norm of a step's gradient.
    """
    loader, checked = (
        DataLoader(one, batch_size, collate_fn=list)  # type: ignore[arg-type]
        for one in (examples, validation)
    )
    with progress(description, len(loader) * batch_size) as advance, quiet():
        module = RankerModule(network.train(), optimizers, clip, log, advance)
        lightning.Trainer(
            accelerator=(trainer or Trainer()).accelerator,
            devices=1,
            max_epochs=1,
            val_check_interval=max(1, len(loader) // _CHECKS),
            num_sanity_val_steps=0,
            logger=False,
            enable_checkpointing=False,
            enable_progress_bar=False,
            enable_model_summary=False,
        ).fit(module, loader, checked if validation else None)
    if module.best:
        network.load_state_dict(module.best[1])
    network.cpu().eval()
