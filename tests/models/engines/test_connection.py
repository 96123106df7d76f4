import socket
import sys

import pytest

from nsc.errors import NSCError
from nsc.models.engines import choose_engine
from nsc.models.engines.pool import Pool, connect
from nsc.options.model import Engine, Model, Trainer


def test_a_missing_extra_gets_its_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)
    with pytest.raises(NSCError, match=r'pip install "\.\[ray\]"'):
        choose_engine(Engine("ray"), Model(), Trainer())


def test_an_address_where_nothing_listens_is_refused(ray):
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        for address in (f"127.0.0.1:{ours.getsockname()[1]}", "127.0.0.1"):
            with pytest.raises(NSCError, match=f"Cannot join .* engine.address={address} "):
                connect(address)


def test_without_an_address_a_private_cluster_starts_on_loopback(ray):
    try:
        with Pool(None, abs) as pool:
            assert list(pool.map([-1, 2])) == [1, 2]
        assert [node["NodeManagerAddress"] for node in ray.nodes()] == ["127.0.0.1"]
        processes = ray._private.worker.global_worker.node.all_processes
        assert "raylet" in processes
        assert ray._private.ray_constants.PROCESS_TYPE_DASHBOARD not in processes
    finally:
        ray.shutdown()
