"""The progress bar of long stages."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from rich.console import Console
from rich.progress import Progress, TextColumn, TimeElapsedColumn

_shown: list[Progress] = []


@contextmanager
def progress(description: str, total: float) -> Iterator[Callable[[float], None]]:
    """Yield a function that advances a bar, with an estimate of the time left, on stderr.

    A stage within another leaves no line behind, as there may be hundreds of them.
    """
    with _bars() as bars:
        task = bars.add_task(description, total=total)
        yield partial(bars.advance, task)
        if len(bars.tasks) > 1:
            bars.remove_task(task)


@contextmanager
def _bars() -> Iterator[Progress]:
    if _shown:
        yield _shown[0]
        return
    columns = (*Progress.get_default_columns(), TextColumn("left, after"), TimeElapsedColumn())
    with Progress(*columns, console=Console(stderr=True), refresh_per_second=2) as bars:
        _shown.append(bars)
        try:
            yield bars
        finally:
            _shown.remove(bars)
