"""Where trials run: in this process, in several, or on a Ray cluster."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial

from nsc.errors import NSCError
from nsc.tuning.judge import Judge, Verdict
from nsc.tuning.space import Params

_judge: Judge


@dataclass(frozen=True)
class Workers:
    """`submit` starts a trial, and returns the function that waits for its verdict."""

    size: int
    submit: Callable[[Params], Callable[[], Verdict]]


def start_workers(judge: Judge, count: int | None) -> AbstractContextManager[Workers]:
    if judge.options.engine.name == "ray":
        return _on_ray(judge, count)
    if count is None or count == 1:
        return nullcontext(Workers(1, lambda params: partial(judge.trial, params)))
    return _in_processes(judge, count)


@contextmanager
def _on_ray(judge: Judge, count: int | None) -> Iterator[Workers]:
    from nsc.models.engines.pool import Pool

    with Pool(judge.options.engine.address, judge.trial) as pool:
        yield Workers(count or pool.size, pool.submit)


@contextmanager
def _in_processes(judge: Judge, count: int) -> Iterator[Workers]:
    threads = max(1, (os.cpu_count() or 1) // count)
    # A fork would inherit the locks of the study and of torch's threads.
    context = multiprocessing.get_context("spawn")
    others = set(multiprocessing.active_children())
    pool = ProcessPoolExecutor(count, context, _start_worker, (judge, threads))
    try:
        yield Workers(count, lambda params: pool.submit(_trial, params).result)
    except BrokenProcessPool as error:
        raise NSCError(
            "A worker process died, perhaps for want of memory; "
            "run the same command to resume, with a lower n_jobs."
        ) from error
    finally:
        # After Ctrl-C nobody wants to wait for the trials under way.
        for worker in set(multiprocessing.active_children()) - others:
            worker.kill()
        pool.shutdown(cancel_futures=True)


def _start_worker(judge: Judge, threads: int) -> None:
    from threadpoolctl import threadpool_limits

    global _judge
    _judge = judge
    threadpool_limits(threads)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_leave_with_parent, daemon=True).start()


def _leave_with_parent() -> None:
    """A worker whose sweep was killed would wait for the next trial for ever."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _trial(params: Params) -> Verdict:
    return _judge.trial(params)
