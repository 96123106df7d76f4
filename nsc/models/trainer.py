"""`Trainer.predict` for an encoder, on the devices that the `trainer` options name."""

import logging
import multiprocessing
import signal
import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import replace
from typing import Any

import lightning
import torch
from lightning.pytorch.callbacks import BasePredictionWriter
from lightning.pytorch.plugins.environments import LightningEnvironment
from lightning.pytorch.strategies import DDPStrategy
from lightning.pytorch.strategies.launchers import _MultiProcessingLauncher
from torch.multiprocessing.spawn import ProcessRaisedException

from nsc.errors import NSCError
from nsc.models.datamodule import EncoderDataModule
from nsc.models.download import first_line
from nsc.models.module import EncoderModule
from nsc.options.model import Model, Trainer
from nsc.progress import progress

Write = Callable[[Any], None]

_LOGGERS = [
    logging.getLogger(name)
    for name in ("lightning.pytorch", "lightning.fabric", "torch.multiprocessing.spawn")
]


def predict(
    module: EncoderModule,
    data: EncoderDataModule,
    options: Trainer,
    write: Callable[[slice, Any], None],
    description: str | None,
) -> None:
    """Call `write` with each chunk's place and prediction, in order and in this process.

    Without a `description`, no progress bar is shown.
    """
    used = devices(options)[: len(data.sampler)]
    if not used:
        return
    indices = tuple(device.index for device in used if device.index is not None)
    options = replace(options, devices=indices or len(used))
    if options.dtype:
        # The weights were loaded in this type. Lightning would also cast those that must stay in
        # float32, and change the default type under every other thread.
        options = replace(options, precision="32-true")
    chunks, sizes = iter(data.sampler), data.sampler.sizes
    bar = progress(description, sum(sizes)) if description else nullcontext(lambda _: None)
    with bar as advance, quiet(), _plain_errors():

        def write_next(prediction: Any) -> None:
            chunk = next(chunks)
            write(chunk, prediction)
            advance(sum(sizes[chunk]))

        try:
            if len(used) == 1:
                trainer = _trainer(options, callbacks=[PredictionWriter([write_next])])
                trainer.predict(module, datamodule=data, return_predictions=False)
            else:
                _predict_in_processes(module, data, options, len(used), write_next)
        finally:
            # The module is kept for the next call, and must not keep this one's data.
            module.trainer = None


def devices(options: Trainer) -> list[torch.device]:
    """The devices that the options name. Options that cannot work here are refused."""
    strategy = _trainer(options).strategy
    return list(getattr(strategy, "parallel_devices", None) or [strategy.root_device])


def trainer_for(model: Model, options: Trainer) -> Trainer:
    """The options to run a model with. Some models leave Lightning no device to choose."""
    if model.quantize and options.accelerator == "auto":
        options = replace(options, accelerator="cpu")
    if model.loaded is None and model.movable:
        return options
    mixed = options.full_precision != "32-true" and (model.loaded or not options.dtype)
    if mixed or len(devices(options)) > 1:
        raise NSCError(
            "A model that is already loaded, or spread by model.device_map, keeps its own devices "
            "and precision; leave trainer.devices and trainer.precision unset."
        )
    return options if model.movable else replace(options, accelerator="cpu", devices=1)


class PredictionWriter(BasePredictionWriter):
    """Hands each prediction to its device's `write`, so that none is kept."""

    def __init__(self, writes: Sequence[Write]) -> None:
        super().__init__("batch")
        self._writes = writes

    def write_on_batch_end(self, trainer: Any, _: Any, prediction: Any, *__: Any) -> None:
        self._writes[trainer.local_rank](prediction)

    def setup(self, *_: Any, **__: Any) -> None:
        self._handlers = {n: signal.getsignal(n) for n in (signal.SIGINT, signal.SIGTERM)}

    def on_predict_start(self, *_: Any) -> None:
        """Lightning's own handler would swallow SIGTERM until the prediction ends."""
        _set_handlers(self._handlers)


class _Launcher(_MultiProcessingLauncher):
    """Lightning refuses to spawn from a notebook, but nothing that is sent was defined in one."""

    is_interactive_compatible = True


class _IndependentDDP(DDPStrategy):
    """`ddp_spawn` with no process group: predictions need none, and it would open a port."""

    def _configure_launcher(self) -> None:
        self._launcher = _Launcher(self, start_method="spawn")

    def setup_distributed(self) -> None:
        assert self.cluster_environment
        self.cluster_environment.set_global_rank(self.local_rank)
        self.cluster_environment.set_world_size(self.num_processes)
        _silence_lightning()
        # Ctrl-C is for the main process, which ends this one.
        signal.signal(signal.SIGINT, signal.SIG_IGN)

    def setup(self, _: lightning.Trainer) -> None:
        """Each process has loaded the same weights, so there are none to broadcast."""
        self.model_to_device()


def _predict_in_processes(
    module: EncoderModule, data: EncoderDataModule, options: Trainer, count: int, write: Write
) -> None:
    """Lightning's launcher blocks, so a thread waits on it while this one reads the pipes."""
    ours, theirs = zip(*(multiprocessing.Pipe(duplex=False) for _ in range(count)), strict=True)
    writer = PredictionWriter([pipe.send for pipe in theirs])
    trainer = _trainer(options, strategy=_IndependentDDP(), callbacks=[writer])
    launcher = trainer.strategy.launcher
    assert launcher
    with ThreadPoolExecutor(1) as thread, ExitStack() as cleanup:
        for pipe in ours:
            cleanup.enter_context(pipe)
        cleanup.callback(launcher.kill, signal.SIGTERM)
        running = thread.submit(trainer.predict, module, datamodule=data, return_predictions=False)
        running.add_done_callback(lambda _: [pipe.close() for pipe in theirs])
        for number in range(len(data.sampler)):
            try:
                prediction = ours[number % count].recv()
            except (EOFError, OSError):
                raise _failure(running.exception()) from None
            write(prediction)
        running.result()


def _failure(error: BaseException | None) -> BaseException:
    """The error to raise for a device's process. torch passes on only its traceback's text."""
    if not isinstance(error, ProcessRaisedException):
        return NSCError(
            "An encoding process died; if memory ran out, lower trainer.devices, and in a script, "
            'call NSC under `if __name__ == "__main__":`.'
        )
    kind, _, message = str(error).strip().splitlines()[-1].partition(": ")
    return NSCError(message) if kind.startswith("nsc.") else error


def _trainer(options: Trainer, **more: Any) -> lightning.Trainer:
    named: Any = list(options.devices) if isinstance(options.devices, tuple) else options.devices
    precision: Any = options.precision
    try:
        with quiet():
            return lightning.Trainer(
                accelerator=options.accelerator,
                devices=named,
                precision=precision,
                # This is one machine's work, whatever a cluster's variables say.
                plugins=[LightningEnvironment()],
                logger=False,
                enable_checkpointing=False,
                enable_model_summary=False,
                enable_progress_bar=False,
                # A table that a user's model caches in that mode could never be trained through.
                inference_mode=False,
                **more,
            )
    except Exception as error:
        raise NSCError(
            f"Lightning cannot use trainer.accelerator={options.accelerator}, "
            f"trainer.devices={options.devices} and trainer.precision={options.precision} here "
            f"({first_line(error)}); the defaults are auto, 1 and 32-true."
        ) from error


@contextmanager
def _plain_errors() -> Iterator[None]:
    """Let Ctrl-C reach the caller, and say in one line that a device is full."""
    handler = signal.getsignal(signal.SIGINT)
    try:
        yield
    except SystemExit as error:
        if not isinstance(error.__context__, KeyboardInterrupt):
            raise
        # Lightning answers Ctrl-C by ignoring further ones and exiting.
        _set_handlers({signal.SIGINT: handler})
        raise KeyboardInterrupt from None
    except (RuntimeError, ProcessRaisedException) as error:
        # Apple's backend has no class of error for this.
        if not isinstance(error, torch.OutOfMemoryError) and "out of memory" not in str(error):
            raise
        raise NSCError(
            "The device ran out of memory; try model.dtype=bfloat16, model.device_map=auto, "
            "trainer.accelerator=cpu or a smaller model."
        ) from error


def _set_handlers(handlers: dict[signal.Signals, Any]) -> None:
    if threading.current_thread() is threading.main_thread():
        for number, handler in handlers.items():
            if handler is not None:
                signal.signal(number, handler)


def _silence_lightning() -> None:
    warnings.filterwarnings("ignore", module="lightning|torch")
    for logger in _LOGGERS:
        logger.setLevel(logging.ERROR)


@contextmanager
def quiet() -> Iterator[None]:
    """Lightning advises more workers and loggers at every start, which NSC has no use for."""
    with warnings.catch_warnings(), ExitStack() as levels:
        for logger in _LOGGERS:
            levels.callback(logger.setLevel, logger.level)
        _silence_lightning()
        yield
