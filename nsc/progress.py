"""The progress bar of long stages."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import Progress, TextColumn, TimeElapsedColumn


@contextmanager
def progress(description: str, total: float) -> Iterator[Callable[[float], None]]:
    """Yield a function that advances a bar, with an estimate of the time left, on stderr."""
    columns = (*Progress.get_default_columns(), TextColumn("left, after"), TimeElapsedColumn())
    with Progress(*columns, console=Console(stderr=True), refresh_per_second=2) as bar:
        task = bar.add_task(description, total=total)
        yield lambda amount: bar.advance(task, amount)
