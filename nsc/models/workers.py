"""Sharing chunks among several devices, with a process for each.

The processes have nothing to tell one another, so each runs a Lightning trainer of its own. No
port is opened, and no chunk is repeated to even out the shares, as a distributed sampler would.
"""

import multiprocessing
import signal
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from multiprocessing.connection import Connection
from typing import Any

import torch

from nsc.errors import NSCError
from nsc.models.predicting import Job, devices, predict
from nsc.options.model import Trainer


def extract(
    job: Job, chunks: Sequence[Any], options: Trainer, deliver: Callable[[Any], None]
) -> None:
    """Call `deliver` with each chunk's result, in order and in this process."""
    used = devices(options)[: len(chunks)]
    shares = [replace(options, devices=1 if d.index is None else (d.index,)) for d in used]
    if len(shares) == 1:
        predict(job, chunks, shares[0], deliver)
        return
    context = multiprocessing.get_context("spawn")
    threads = max(1, torch.get_num_threads() // len(shares))
    with ExitStack() as cleanup:
        pipes = []
        for share in shares:
            ours, theirs = context.Pipe()
            worker = context.Process(target=_work, args=(theirs, share, threads), daemon=True)
            worker.start()
            theirs.close()
            cleanup.callback(worker.join)
            cleanup.callback(worker.kill)
            pipes.append(cleanup.enter_context(ours))
        for rank, pipe in enumerate(pipes):
            _exchange(pipe.send, (job, chunks[rank :: len(pipes)]))
        for number in range(len(chunks)):
            result = _exchange(pipes[number % len(pipes)].recv)
            if isinstance(result, NSCError):
                raise result
            deliver(result)


def _exchange(action: Callable[..., Any], *arguments: object) -> Any:
    try:
        return action(*arguments)
    except (EOFError, ConnectionError) as error:
        raise NSCError(
            "An encoding process died; if memory ran out, lower trainer.devices, and in a script, "
            'call NSC under `if __name__ == "__main__":`.'
        ) from error


def _work(pipe: Connection, options: Trainer, threads: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    torch.set_num_threads(threads)
    try:
        job, chunks = pipe.recv()
        predict(job, chunks, options, pipe.send)
    except NSCError as error:
        pipe.send(error)
