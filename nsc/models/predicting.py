"""Running a network over chunks of work with Lightning, on one device."""

import logging
import signal
import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, Protocol

import lightning
import numpy as np
import torch
from lightning.pytorch.plugins.environments import LightningEnvironment
from torch import nn

from nsc.errors import NSCError
from nsc.models.download import first_line
from nsc.models.states import ModelInfo
from nsc.options.model import Model, Trainer


class Job(Protocol):
    """What to do with each chunk. A job pickles as the recipe for its network."""

    @property
    def movable(self) -> nn.Module | None:
        """The network, unless it has to stay on the devices where it lies."""

    def prepare(self, chunk: Any) -> Any:
        """The chunk's tensors, made on the CPU."""

    def read(self, prepared: Any) -> Any:
        """The chunk's result, from its tensors on the device."""


def predict(
    job: Job, chunks: Sequence[Any], options: Trainer, deliver: Callable[[Any], None]
) -> None:
    """Call `deliver` with each chunk's result, in order."""
    module = _Module(job, deliver)
    with _quiet(), ThreadPoolExecutor(1) as pool:

        def prepared() -> Iterator[Any]:
            # The next chunk is made ready while the network reads this one.
            coming = pool.submit(job.prepare, chunks[0])
            for chunk in chunks[1:]:
                ready, coming = coming.result(), pool.submit(job.prepare, chunk)
                yield ready
            yield coming.result()

        try:
            # Weights are loaded in a true precision. Lightning would also cast those that must
            # stay in float32, and change the default type under every other thread.
            trainer = _trainer(replace(options, precision="32-true") if options.dtype else options)
            if job.movable is not None:
                job.movable.to(trainer.strategy.root_device)
            trainer.predict(module, prepared(), return_predictions=False)
        except SystemExit as error:
            # Lightning answers Ctrl-C by exiting, which is not a library's choice to make.
            if isinstance(error.__context__, KeyboardInterrupt):
                raise KeyboardInterrupt from None
            raise
        except RuntimeError as error:
            # Apple's backend has no class of error for this.
            if not isinstance(error, torch.OutOfMemoryError) and "out of memory" not in str(error):
                raise
            raise NSCError(
                "The device ran out of memory; try model.dtype=bfloat16, model.device_map=auto, "
                "trainer.accelerator=cpu or a smaller model."
            ) from error
        finally:
            module.restore_signals()


def finite(states: torch.Tensor, info: ModelInfo) -> np.ndarray:
    """States as a float32 array. Half precision can overflow, and that must not reach a cache."""
    if not states.isfinite().all():
        raise NSCError(
            f"{info.name} gave states that are not finite; "
            "run it in float32, or check the model's weights."
        )
    return states.float().cpu().numpy()


def devices(options: Trainer) -> list[torch.device]:
    """The devices that the options name. Options that cannot work here are refused."""
    strategy = _trainer(options).strategy
    return list(getattr(strategy, "parallel_devices", None) or [strategy.root_device])


def stays_put(model: Model) -> bool:
    """Whether the model's devices were chosen by its user or by a device map."""
    return (model.loaded is not None or model.device_map is not None) and model.weights != "random"


def trainer_for(model: Model, options: Trainer) -> Trainer:
    """The options to run with: Lightning has no device to choose for a model that stays put."""
    if model.loaded is None and not stays_put(model):
        return options
    mixed = options.full_precision != "32-true" and (model.loaded or not options.dtype)
    if mixed or len(devices(options)) > 1:
        raise NSCError(
            "A model that is already loaded, or spread by model.device_map, keeps its own devices "
            "and precision; leave trainer.devices and trainer.precision unset."
        )
    return replace(options, accelerator="cpu", devices=1) if stays_put(model) else options


class _Module(lightning.LightningModule):
    """It does not own the network, which Lightning would move to the CPU after every call."""

    def __init__(self, job: Job, deliver: Callable[[Any], None]) -> None:
        super().__init__()
        self.job, self.deliver = job, deliver
        self._handlers = {n: signal.getsignal(n) for n in (signal.SIGINT, signal.SIGTERM)}

    def restore_signals(self) -> None:
        """Lightning swallows SIGTERM while it predicts, and ignores Ctrl-C after the first."""
        if threading.current_thread() is threading.main_thread():
            for number, handler in self._handlers.items():
                if handler is not None:
                    signal.signal(number, handler)

    def on_predict_start(self) -> None:
        self.restore_signals()

    def predict_step(self, batch: Any) -> None:
        self.deliver(self.job.read(batch))


def _trainer(options: Trainer) -> lightning.Trainer:
    named: Any = list(options.devices) if isinstance(options.devices, tuple) else options.devices
    precision: Any = options.precision
    try:
        with _quiet():
            return lightning.Trainer(
                accelerator=options.accelerator,
                devices=named,
                precision=precision,
                # Each process works alone, whatever a cluster's variables say.
                plugins=[LightningEnvironment()],
                barebones=True,
                # A table that a user's model caches in that mode could never be trained through.
                inference_mode=False,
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
