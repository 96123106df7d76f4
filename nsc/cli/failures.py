"""What a command shows besides its result: NSC's warnings, and errors of one line."""

import logging
import os
import signal
import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from nsc.errors import NSCError
from nsc.tracking.runs import is_interrupt

INTERRUPTED = 130


def debugging() -> bool:
    return os.environ.get("HYDRA_FULL_ERROR") == "1"


def show_error(error: Exception) -> None:
    message = str(error)
    if not isinstance(error, NSCError) and isinstance(error, OSError):
        place = f"{error.filename}: " if error.filename else ""
        message = f"{place}{error.strerror or error}; check the path, its rights and free space."
    elif isinstance(error, MemoryError):
        message = "Out of memory; use fewer terms or contexts, or a smaller model."
    print(f"Error: {' '.join(message.splitlines())}", file=sys.stderr)


@contextmanager
def plain_failures() -> Iterator[None]:
    """Turn what a user can put right into one line and an exit status. A bug keeps its trace."""
    try:
        with _own_warnings_only(), _terminate_as_interrupt():
            yield
    except BrokenPipeError:
        # The reader, such as `head`, has left. Python would complain again when it flushes.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise SystemExit(1) from None
    except BaseException as error:
        if debugging():
            raise
        if is_interrupt(error):
            print("Interrupted. Finished work is kept: the same command resumes.", file=sys.stderr)
            raise SystemExit(INTERRUPTED) from None
        if isinstance(error, NSCError | OSError | MemoryError):
            show_error(error)
            raise SystemExit(1) from None
        raise


class _Console(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        # sys.stderr is looked up each time, as a progress bar replaces it to print above itself.
        label = "Warning: " if record.levelno >= logging.WARNING else ""
        print(f"{label}{record.getMessage()}", file=sys.stderr)


@contextmanager
def _own_warnings_only() -> Iterator[None]:
    logger, handler = logging.getLogger("nsc"), _Console()
    level = logger.level
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    try:
        with warnings.catch_warnings():
            if not debugging():
                warnings.simplefilter("ignore")
            yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)


@contextmanager
def _terminate_as_interrupt() -> Iterator[None]:
    """Schedulers end a job by SIGTERM, which should close its MLflow run as Ctrl-C does."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, previous)
