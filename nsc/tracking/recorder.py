"""Recording a run from a second process, so that its work never waits for MLflow.

Importing MLflow and opening its store take longer than a cached run does. Only an embedded store is
left to the recorder: what a server refuses should be known before any work.
"""

import gc
import os
import pickle
import signal
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from nsc.errors import NSCError
from nsc.tracking.runs import Log, cause_of, is_interrupt, kept_in, milliseconds, start_run
from nsc.tracking.store import explained, find_store, import_mlflow

# By process id, as a fork must not write to its parent's recorder.
_waiting: dict[int, subprocess.Popen[bytes]] = {}


@contextmanager
def standing_by() -> Iterator[None]:
    """Start a recorder, which the block's first `record` takes."""
    _waiting[os.getpid()] = subprocess.Popen(
        [sys.executable, "-P", "-W", "ignore", "-m", __name__],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
        # Ctrl-C is for the command, which then has the recorder mark its run.
        start_new_session=True,
    )
    try:
        yield
    finally:
        _dismiss(_waiting.pop(os.getpid(), None))


@contextmanager
def record(
    uri: str | None, experiment: str, name: str, config: Mapping[str, Any], *, command: str
) -> Iterator[Log]:
    """As `start_run`, but by a recorder if one stands by. Then the store's errors come last."""
    store = find_store(uri)
    if store.database:
        with explained(store):
            store.database.parent.mkdir(parents=True, exist_ok=True)
    process = _waiting.pop(os.getpid(), None)
    if process is None or store.database is None:
        _dismiss(process)
        with start_run(uri, experiment, name, config, command=command) as run:
            yield run
        return
    log = _Distant(process)
    try:
        log.send((store.uri, experiment, name, config, command, milliseconds()))
        yield log
    except BaseException as error:
        log.end((KeyboardInterrupt if is_interrupt(error) else NSCError)(cause_of(error)))
        raise
    with kept_in(log.folder), explained(store):
        if complaint := log.end(None):
            raise NSCError(complaint)
        if process.returncode:
            raise ChildProcessError("the recording process died")


class _Distant(Log):
    def __init__(self, process: subprocess.Popen[bytes]) -> None:
        self._process = process
        self.folder: Path | None = None

    def log_batch(self, metrics: Any = (), params: Any = (), tags: Any = ()) -> None:
        self.send(("log_batch", metrics, params, tags))

    def log_files(self, files: Sequence[Path]) -> None:
        files = [file.absolute() for file in files]
        self.folder = files[0].parent if files else self.folder
        self.send(("log_files", files))

    def send(self, message: object) -> None:
        assert self._process.stdin
        # A recorder that has stopped gives its reason at the end.
        with suppress(OSError):
            self._process.stdin.write(pickle.dumps(message))
            self._process.stdin.flush()

    def end(self, error: BaseException | None) -> str:
        """Wait until all is recorded, and give the recorder's complaint if it has one."""
        return os.fsdecode(self._process.communicate(pickle.dumps(error))[0])


def _dismiss(process: subprocess.Popen[bytes] | None) -> None:
    if process:
        process.kill()
        process.communicate()


def _receive() -> Any:
    """The next message. The error that ended the command is raised here too."""
    try:
        message = pickle.load(sys.stdin.buffer)
    except (EOFError, pickle.UnpicklingError):
        raise KeyboardInterrupt("The process was killed.") from None
    if isinstance(message, BaseException):
        raise message
    return message


def _serve() -> str:
    """Record one run, and give the complaint."""
    try:
        import_mlflow()
        *arguments, command, started = _receive()
        with start_run(*arguments, command=command, started=started) as run:
            for method, *arguments in iter(_receive, None):
                getattr(run, method)(*arguments)
    except (NSCError, KeyboardInterrupt) as error:
        return str(error)
    return ""


if __name__ == "__main__":
    # A scheduler sends this to every process of a job. The recorder ends when its command does.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    gc.disable()
    answers, sys.stdout = sys.stdout.buffer, sys.stderr
    answer = os.fsencode(_serve())
    with suppress(OSError):
        answers.write(answer)
        answers.flush()
    # The command is waiting, and taking MLflow's modules apart would be slow.
    os._exit(0)
