import pytest
from fastapi.testclient import TestClient

from nsc.pages.explorer.server import make_app
from tests.pages.explorer.counting import random_index


@pytest.fixture(scope="module")
def client():
    with TestClient(make_app(random_index(0)), base_url="http://127.0.0.1:8765") as opened:
        yield opened


@pytest.mark.parametrize(
    ("url", "status", "reason"),
    [
        ("layers/7", 404, "choose one of: 1, 2"),
        ("layers/x", 400, "layer: "),
        ("layers/1/brushed?members=0,0.5", 400, "cluster,low,high"),
        ("layers/1/brushed?members=0,nan,1", 400, "low <= high"),
        ("layers/1/brushed?members=0,0.9,0.1", 400, "low <= high"),
        ("layers/1/brushed?lengths=0,0,9", 400, "low <= high <= 8"),
        ("layers/1/brushed?lengths=6,1,2", 404, "no cluster 6"),
        ("layers/1/sentences", 400, "give pair, word or cluster"),
        ("layers/1/sentences?pair=0,-1,0", 404, "no cluster -1"),
        ("layers/1/sentences?pair=0,1,5", 400, "0 to 4"),
        ("layers/1/sentences?cluster=" + "9" * 40, 404, "no cluster"),
        ("layers/1/sentences?cluster=0&offset=-1", 400, "offset: "),
        ("layers/1/sentences?word=" + "x" * 201, 400, "word: "),
        ("layers/1/flow", 400, "give word or clusters"),
        ("layers/1/flow?clusters=1,,2", 400, "clusters=1,,2"),
        ("words", 400, "prefix: "),
    ],
)
def test_a_bad_request_gets_a_reason(client, url, status, reason):
    response = client.get(f"/api/{url}")
    assert response.status_code == status
    assert reason in response.json()["detail"]


def test_an_absent_word_or_a_late_page_is_an_empty_answer(client):
    assert client.get("/api/layers/1/sentences?word=squid").json()["total"] == 0
    assert client.get("/api/layers/1/flow?word=squid").json()["total"] == 0
    assert (
        client.get(f"/api/layers/1/sentences?cluster=0&offset={10**30}").json()["sentences"] == []
    )


def test_suggestions_come_commonest_first(client):
    assert client.get("/api/words?prefix=S").json() == {"words": ["sea", "ship"]}


@pytest.mark.parametrize(
    ("host", "status"), [("localhost:1234", 200), ("example.test", 400), ("localhost.test", 400)]
)
@pytest.mark.parametrize("path", ["/", "/api/index", "/static/nsc.css", "/explorer/main.js"])
def test_the_host_header_is_checked(client, path, host, status):
    assert client.get(path, headers={"Host": host}).status_code == status


@pytest.mark.parametrize(
    "path",
    ["/explorer/%2e%2e/server.py", "/static/..%2fversion.py", "/static/", "/docs", "/static/%00"],
)
def test_only_its_own_files_are_served(client, path):
    assert client.get(path).status_code == 404


def test_the_page_may_run_only_its_own_scripts(client):
    assert "default-src 'self';" in client.get("/").headers["Content-Security-Policy"]
