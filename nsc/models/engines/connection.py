"""Joining a Ray cluster, or starting a private one on this machine."""

import importlib.util
import logging
import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from unittest import mock
from urllib.parse import urlsplit

from nsc.errors import NSCError

_QUIET: dict[str, Any] = {"logging_level": logging.ERROR, "log_to_driver": False}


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
            _knock(address)
        ray.init(address=address, **_QUIET)
    except (OSError, ValueError, RuntimeError, ray.exceptions.RayError) as error:
        raise NSCError(
            f"Cannot join a Ray cluster at engine.address={address} ({summary(error)}); "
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


def summary(error: BaseException) -> str:
    return (str(error).strip() or type(error).__name__).splitlines()[0].split(". ")[0][:200]


def _start(ray: Any) -> None:
    try:
        with private():
            ray.init(address="local", include_dashboard=False, **_QUIET)
    except Exception as error:  # Ray raises the bare class when a node is slow to start.
        raise NSCError(
            f"Ray did not start on this machine ({summary(error)}); "
            "try again when the machine is less busy, or use engine=local."
        ) from error


def _knock(address: str) -> None:
    """Ray itself retries a wrong address for minutes."""
    parts = urlsplit(address if "://" in address else f"//{address}")
    if parts.hostname is None or parts.port is None:
        raise ValueError("it has no port")
    socket.create_connection((parts.hostname, parts.port), timeout=10).close()
