"""Where trials are scored: in this process, in several, or on a Ray cluster."""

import os
import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import NamedTuple

from joblib.externals.loky import BrokenProcessPool, get_reusable_executor
from threadpoolctl import threadpool_limits

from nsc.clouds.cache import Cache
from nsc.errors import NSCError
from nsc.tuning.objective import Objective
from nsc.tuning.space import Params
from nsc.tuning.tasks import Part

_objective: Objective


class Workers(NamedTuple):
    """`score` waits for one trial's scores, and up to `size` threads may call it at once."""

    size: int
    score: Callable[[Params], dict[Part, float]]


@contextmanager
def start_workers(objective: Objective, count: int | None) -> Iterator[Workers]:
    if objective.options.engine.name == "ray":
        from nsc.models.engines.pool import Pool

        # A worker has another working folder.
        if folder := objective.options.cache_dir:
            options = replace(objective.options, cache_dir=Cache(folder).root)
            objective = replace(objective, options=options)
        with Pool(objective.options.engine.address, objective) as pool:
            yield Workers(count or pool.size, lambda params: pool.submit(params)())
    elif count is None or count == 1:
        yield Workers(1, objective)
    else:
        threads = max(1, (os.cpu_count() or 1) // count)
        executor = get_reusable_executor(count, initializer=_start, initargs=(objective, threads))
        try:
            yield Workers(count, lambda params: executor.submit(_score, params).result())
        except BrokenProcessPool as error:
            raise NSCError(
                "A worker process died, perhaps for want of memory; "
                "run the same command to resume, with a lower n_jobs."
            ) from error
        finally:
            executor.shutdown(kill_workers=True)


def _start(objective: Objective, threads: int) -> None:
    global _objective
    _objective = objective
    threadpool_limits(threads)
    signal.signal(signal.SIGINT, signal.SIG_IGN)


def _score(params: Params) -> dict[Part, float]:
    return _objective(params)
