"""Joining or starting a Ray cluster, and running one function on many items across it.

Each call is a stateless Ray task, so Ray repeats it elsewhere if its worker or node dies.
"""

import copy
import importlib.util
import logging
import os
import socket
import uuid
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from logging.handlers import BufferingHandler
from typing import Any, Generic, TypeVar
from unittest import mock
from urllib.parse import urlsplit

from nsc.errors import NSCError
from nsc.models.download import first_line
from nsc.version import __version__

Item = TypeVar("Item")
Value = TypeVar("Value")

_QUIET: dict[str, Any] = {"logging_level": logging.ERROR, "log_to_driver": False}
_RETRIES = 5
_CALLS_PER_SLOT = 3
_kept: dict[str, Callable[[Any], Any]] = {}


class Pool(Generic[Item, Value]):
    """Sends `function` to the cluster once. A worker keeps its copy from call to call.

    A call takes one core, or one GPU if `gpu` is asked for and the cluster has any.
    """

    def __init__(
        self, address: str | None, function: Callable[[Item], Value], *, gpu: bool = False
    ) -> None:
        self._ray = connect(address)
        self.on_gpu = gpu and self._ray.cluster_resources().get("GPU", 0) >= 1
        # By default Ray ends a GPU worker after each task, which would reload the model.
        options = {"num_gpus": int(self.on_gpu), "max_calls": 0, "max_retries": _RETRIES}
        self._task = self._ray.remote(num_cpus=1, **options)(_call)
        # Ray would unpack a bare reference anew for every call, but leaves one in a list alone.
        self._shared = __version__, uuid.uuid4().hex, [self._ray.put(function)]
        self._warned: set[str] = set()

    def __enter__(self) -> "Pool[Item, Value]":
        return self

    def __exit__(self, *_: object) -> None:
        """Let the cluster free its copy of the function."""
        # Calls under way are left to end: cancelling a task as it ends can abort this process.
        del self._shared

    @property
    def size(self) -> int:
        """How many calls the cluster can run at once, as it stands now."""
        return max(1, int(self._ray.cluster_resources().get("GPU" if self.on_gpu else "CPU", 0)))

    def submit(self, item: Item) -> Callable[[], Value]:
        """Start a call, and return the function that waits for its value."""
        return partial(self._wait, self._task.remote(*self._shared, item))

    def map(self, items: Iterable[Item]) -> Iterator[Value]:
        """The values in order. Only a few calls a slot are under way, so memory stays flat."""
        waiting: deque[Callable[[], Value]] = deque()
        for item in items:
            waiting.append(self.submit(item))
            while len(waiting) >= _CALLS_PER_SLOT * self.size:
                yield waiting.popleft()()
        while waiting:
            yield waiting.popleft()()

    def _wait(self, reference: Any) -> Value:
        try:
            value, warnings = self._ray.get(reference)
        except self._ray.exceptions.RayError as error:
            cause = getattr(error, "cause", None) or error
            if isinstance(cause, NSCError):
                raise cause from None
            raise NSCError(
                f"A Ray task failed ({first_line(cause)}); check that every node has this release "
                "of NSC and enough memory, then run the same command to resume."
            ) from error
        for name, message in warnings:
            if message not in self._warned:
                self._warned.add(message)
                logging.getLogger(name).warning("%s", message)
        # Ray's arrays are read-only views that would keep its object store from emptying.
        return copy.deepcopy(value)


def _call(
    version: str, key: str, function: list[Any], item: Any
) -> tuple[Any, list[tuple[str, str]]]:
    """On a worker: the value, and the warnings that the user would have seen in a local run."""
    if version != __version__:
        raise NSCError(
            f"A Ray node has NSC {__version__}, and this machine has {version}; "
            "install the same release on every node."
        )
    if key not in _kept:
        import ray

        _kept.clear()
        (_kept[key],) = ray.get(function)
    handler = BufferingHandler(capacity=10_000)
    handler.setLevel(logging.WARNING)
    logger = logging.getLogger("nsc")
    logger.addHandler(handler)
    try:
        return _kept[key](item), [(record.name, record.getMessage()) for record in handler.buffer]
    finally:
        logger.removeHandler(handler)


def require_ray() -> None:
    if importlib.util.find_spec("ray") is None:
        raise NSCError('engine=ray needs an extra; in the NSC folder, run: pip install ".[ray]"')


def connect(address: str | None) -> Any:
    """The `ray` module, connected until the process ends. A connection that is open is kept."""
    require_ray()
    import ray

    if ray.is_initialized():
        return ray
    address = address or os.environ.get("RAY_ADDRESS") or "local"
    if address == "local":
        _start(ray)
        return ray
    try:
        if address != "auto":
            _check_reachable(address)
        ray.init(address=address, **_QUIET)
    except (OSError, ValueError, RuntimeError, ray.exceptions.RayError) as error:
        raise NSCError(
            f"Cannot join a Ray cluster at engine.address={address} ({first_line(error)}); "
            "give the host:port that `ray start --head` printed."
        ) from error
    return ray


@contextmanager
def private() -> Iterator[None]:
    """Keep the Ray nodes that start in this block on loopback, and off the network.

    Left alone, Ray listens on every interface, and its head's API server asks the cloud metadata
    addresses where it is running, even with the dashboard and usage statistics off. It has no
    option against the latter, so that server, which tasks do not need, is not started.
    """
    switches = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0", "RAY_USAGE_STATS_ENABLED": "0"}
    with (
        mock.patch("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False),
        mock.patch("ray._private.node.Node.start_api_server"),
        mock.patch.dict(os.environ, switches),
    ):
        yield


def _start(ray: Any) -> None:
    try:
        with private():
            ray.init(address="local", include_dashboard=False, **_QUIET)
    except Exception as error:  # Ray raises the bare class when a node is slow to start.
        raise NSCError(
            f"Ray did not start on this machine ({first_line(error)}); "
            "try again when the machine is less busy, or use engine=local."
        ) from error


def _check_reachable(address: str) -> None:
    """Ray itself retries a wrong address for minutes."""
    parts = urlsplit(address if "://" in address else f"//{address}")
    if parts.hostname is None or parts.port is None:
        raise ValueError("it has no port")
    socket.create_connection((parts.hostname, parts.port), timeout=10).close()
