"""Running a network over chunks of work with Lightning, on one device or several."""

import logging
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import lightning
from torch import nn

from nsc.encoding.download import first_line
from nsc.encoding.options import Trainer
from nsc.errors import NSCError


class Extraction(lightning.LightningModule):
    """A job: `prepare` makes a chunk's tensors on the CPU, and `read` runs the network on them."""

    def __init__(self, network: nn.Module, chunks: Sequence[Any]) -> None:
        super().__init__()
        self.network, self.chunks = network, chunks
        self.deliver: Callable[[int, Any], None]

    def prepare(self, chunk: Any) -> Any:
        raise NotImplementedError

    def read(self, prepared: Any) -> Any:
        raise NotImplementedError

    def predict_dataloader(self) -> Iterator[tuple[int, Any]]:
        for number in range(self.global_rank, len(self.chunks), self.trainer.world_size):
            yield number, self.prepare(self.chunks[number])

    def predict_step(self, batch: tuple[int, Any]) -> None:
        number, prepared = batch
        self.deliver(number, self.read(prepared))


def extract(job: Extraction, options: Trainer, deliver: Callable[[int, Any], None]) -> None:
    """Call `deliver` with each chunk's number and result."""
    job.deliver = deliver
    with _quiet():
        make_trainer(options).predict(job, return_predictions=False)


def make_trainer(options: Trainer) -> lightning.Trainer:
    devices: Any = list(options.devices) if isinstance(options.devices, tuple) else options.devices
    precision: Any = options.precision
    try:
        with _quiet():
            return lightning.Trainer(
                accelerator=options.accelerator,
                devices=devices,
                precision=precision,
                barebones=True,
                use_distributed_sampler=False,
            )
    except Exception as error:
        raise NSCError(
            f"Lightning cannot use trainer.accelerator={options.accelerator}, "
            f"trainer.devices={options.devices} and trainer.precision={options.precision} here "
            f"({first_line(error)}); the defaults are auto, 1 and 32-true."
        ) from error


@contextmanager
def _quiet() -> Iterator[None]:
    loggers = [logging.getLogger(f"lightning.{part}") for part in ("pytorch", "fabric")]
    levels = [logger.level for logger in loggers]
    for logger in loggers:
        logger.setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="lightning|torch")
            yield
    finally:
        for logger, level in zip(loggers, levels, strict=True):
            logger.setLevel(level)
