"""A command's warnings, one-line errors and exit status."""

import io
import logging
import os
import signal
import sys
import threading
import traceback
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import Any, TextIO

from nsc.errors import NSCError
from nsc.options.credentials import masked_message
from nsc.tracking.runs import is_interrupt

INTERRUPTED = 130
USER_ERRORS = (NSCError, OSError, MemoryError)
"""What a user can put right. Any other error is a bug, and keeps its traceback."""

_RERAISING = "NSC_RERAISING"


def debugging() -> bool:
    return os.environ.get("HYDRA_FULL_ERROR") == "1" and _RERAISING not in os.environ


@contextmanager
def hydra_reraising() -> Iterator[None]:
    """Have `hydra.main` pass errors on, which it does only for a user who is debugging."""
    if os.environ.get("HYDRA_FULL_ERROR") == "1":
        yield
        return
    os.environ.update({"HYDRA_FULL_ERROR": "1", _RERAISING: "1"})
    try:
        yield
    finally:
        del os.environ["HYDRA_FULL_ERROR"], os.environ[_RERAISING]


def show_error(error: BaseException) -> None:
    message = str(error)
    if not isinstance(error, USER_ERRORS) or debugging():
        sys.stderr.write(masked_message("".join(traceback.format_exception(error))))
        return
    if not isinstance(error, NSCError) and isinstance(error, OSError):
        place = f"{error.filename}: " if error.filename else ""
        message = f"{place}{error.strerror or error}; check the path, its rights and free space."
    elif isinstance(error, MemoryError):
        message = "Out of memory; use fewer terms or contexts, or a smaller model."
    print(f"Error: {masked_message(' '.join(message.splitlines()))}", file=sys.stderr)


@contextmanager
def plain_failures() -> Iterator[None]:
    """Turn a user's error or Ctrl-C into one line and an exit status."""
    try:
        with (
            own_warnings_only(),
            _terminate_as_interrupt(),
            redirect_stdout(_SafeStream(sys.stdout)),
            redirect_stderr(_SafeStream(sys.stderr)),
        ):
            yield
            sys.stdout.flush()
    except BaseException as error:
        sys.excepthook = lambda _, uncaught, __: show_error(uncaught)
        if debugging():
            raise
        if is_interrupt(error):
            print("Interrupted. Finished work is kept: the same command resumes.", file=sys.stderr)
            raise SystemExit(INTERRUPTED) from None
        if isinstance(error, USER_ERRORS):
            show_error(error)
            raise SystemExit(1) from None
        raise


class _SafeStream:
    """A stream that survives letters it cannot encode, and a reader like `head` that has left."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        self._try(self._stream.write, text)
        return len(text)

    def flush(self) -> None:
        self._try(self._stream.flush)

    def _try(self, action: Callable[..., object], *arguments: str) -> None:
        try:
            action(*arguments)
        except BrokenPipeError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), self._stream.fileno())


class _Console(logging.Handler):
    """What a command read is a part of its output, and is said once. The rest goes to stderr."""

    def __init__(self) -> None:
        super().__init__()
        self._read: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        if getattr(record, "is_output", False):
            if (line := masked_message(record.getMessage())) not in self._read:
                self._read.add(line)
                print(line, flush=True)
            return
        # sys.stderr is looked up each time, as a progress bar replaces it to print above itself.
        label = "Warning: " if record.levelno >= logging.WARNING else ""
        print(f"{label}{masked_message(record.getMessage())}", file=sys.stderr)


@contextmanager
def own_warnings_only() -> Iterator[None]:
    logger = logging.getLogger("nsc")
    level, handlers = logger.level, logger.handlers
    others = [handler for handler in handlers if not isinstance(handler, _Console)]
    logger.handlers = [*others, _Console()]
    logger.setLevel(logging.INFO)
    try:
        with warnings.catch_warnings():
            if not debugging():
                warnings.simplefilter("ignore")
            yield
    finally:
        logger.handlers = handlers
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
