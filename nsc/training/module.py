"""The one trainer: a Lightning module that fits a network to choose each child's parent."""

import copy
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Protocol

import lightning
import torch
from torch import Tensor, nn
from torch.utils.data import DataLoader, Dataset

from nsc.models.trainer import quiet
from nsc.options.model import Trainer
from nsc.progress import progress

Log = Callable[[Mapping[str, float], int], None]
"""Takes metrics and their step, as a tracked run's `log_metrics` does."""

_CHECKS = 12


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


class RankerModule(lightning.LightningModule):
    """AdamW on one cycle. It keeps the weights that did best on the validation examples."""

    def __init__(
        self, network: nn.Module, rate: float, decay: float, log: Log, advance: Callable
    ) -> None:
        super().__init__()
        self.network, self._rate, self._decay = network, rate, decay
        self._record, self._advance = log, advance
        self._losses: dict[str, list[float]] = {"train": [], "validation": []}
        self.best: tuple[float, dict[str, Tensor]] | None = None

    def training_step(self, batch: Sequence[Example]) -> Tensor:
        self._advance(len(batch))
        return self._loss("train", batch)

    def validation_step(self, batch: Sequence[Example]) -> None:
        self._loss("validation", batch)

    def on_validation_epoch_end(self) -> None:
        means = {f"{part}_loss": sum(one) / len(one) for part, one in self._losses.items() if one}
        self._losses = {part: [] for part in self._losses}
        self._record(means, self.global_step)
        if self.best is None or means["validation_loss"] < self.best[0]:
            self.best = means["validation_loss"], copy.deepcopy(self.network.state_dict())

    def configure_optimizers(self) -> Any:
        optimizer = torch.optim.AdamW(
            self.parameters(), self._rate, (0.9, 0.98), weight_decay=self._decay, fused=True
        )
        steps = int(self.trainer.estimated_stepping_batches)
        cycle = torch.optim.lr_scheduler.OneCycleLR(
            optimizer,
            self._rate,
            steps,
            # Not 0.05: a warm-up of exactly one step divides by zero.
            pct_start=0.051,
            anneal_strategy="linear",
            cycle_momentum=False,
        )
        return [optimizer], [{"scheduler": cycle, "interval": "step"}]

    def transfer_batch_to_device(self, batch: Any, device: torch.device, _: int) -> Any:
        return batch if device.type == "cpu" else super().transfer_batch_to_device(batch, device, 0)

    def _loss(self, part: str, batch: Sequence[Example]) -> Tensor:
        loss = torch.stack([example.loss(self.network) for example in batch]).mean()
        self._losses[part].append(loss.item())
        return loss


def train(
    network: nn.Module,
    examples: Dataset | Sequence[Example],
    validation: Sequence[Example] = (),
    *,
    rate: float,
    decay: float,
    batch_size: int,
    trainer: Trainer | None = None,
    log: Log = lambda metrics, step: None,
    description: str = "Training",
) -> None:
    """Fit the network in place, in one pass over the examples, which come in a random order."""
    loader, checked = (
        DataLoader(one, batch_size, collate_fn=list)  # type: ignore[arg-type]
        for one in (examples, validation)
    )
    with progress(description, len(loader) * batch_size) as advance, quiet():
        module = RankerModule(network.train(), rate, decay, log, advance)
        lightning.Trainer(
            accelerator=(trainer or Trainer()).accelerator,
            devices=1,
            max_epochs=1,
            gradient_clip_val=1.0,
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
