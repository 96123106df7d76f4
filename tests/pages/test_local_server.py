import socket

import pytest
from fastapi import APIRouter
from fastapi.testclient import TestClient

from nsc.errors import NSCError
from nsc.pages import server
from nsc.pages.server import listen, local_app


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({}, 200),
        ({"Origin": "http://127.0.0.1:8765"}, 200),
        ({"Host": "localhost:9000", "Origin": "http://localhost:9000"}, 200),
        ({"Origin": "http://127.0.0.1:9000"}, 403),
        ({"Origin": "http://example.test"}, 403),
        ({"Origin": "null"}, 403),
        ({"Host": "example.test", "Origin": "http://example.test"}, 400),
    ],
)
def test_only_its_own_page_can_change_anything(tmp_path, headers, status):
    routes, changes = APIRouter(), []
    routes.post("/change")(lambda: changes.append(1))
    client = TestClient(local_app(tmp_path, {}, routes), base_url="http://127.0.0.1:8765")
    assert client.post("/change", headers=headers).status_code == status
    assert len(changes) == (status == 200)


def test_it_binds_to_loopback_and_explains_a_busy_port(monkeypatch):
    with listen(0) as taken:
        host, port = taken.getsockname()
        assert (taken.family, host) == (socket.AF_INET, "127.0.0.1")
        with pytest.raises(NSCError, match=f"Port {port} is busy"):
            listen(port)
        monkeypatch.setattr(server, "USUAL_PORT", port)
        with listen(None) as other:
            assert other.getsockname()[1] != port


@pytest.mark.parametrize("port", [-1, 70_000, "web", 80.5])
def test_an_impossible_port_is_refused(port):
    with pytest.raises(NSCError, match=f"port={port} is not valid"):
        listen(port)
