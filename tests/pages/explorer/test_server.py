import numpy as np
import pytest
from fastapi.testclient import TestClient

from nsc.pages.explorer.index import Index, Layer
from nsc.pages.explorer.routes import explorer_app
from nsc.pages.explorer.text import split_text
from tests.pages.explorer.counting import random_index


@pytest.fixture(scope="module")
def client():
    with TestClient(explorer_app(random_index(0)), base_url="http://127.0.0.1:8765") as opened:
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


@pytest.fixture(scope="module")
def ask():
    """Verbs are cluster 0, names are 1, and all else is 2."""
    text = split_text(
        "Ann met Mary Ann. Bob saw Ann. Ann saw Bob. We met St. Olaf’s co-workers. So saw Mary"
    )
    kinds = dict.fromkeys(["met", "saw"], 0) | dict.fromkeys(["Ann", "Mary", "Bob", "Olaf"], 1)
    labels = np.array([kinds.get(form, 2) for form in text.forms], dtype=np.uint8)
    labels[text.forms.index("Bob")] = 2
    index = Index("names", "none", "0", 1, text, {1: Layer(labels, 0.0, ())})
    with TestClient(explorer_app(index), base_url="http://127.0.0.1") as opened:
        yield lambda route, **query: opened.get(f"/api/layers/1/{route}", params=query).json()


@pytest.mark.parametrize(
    ("brush", "phrases"),
    [
        ({}, ["met Mary Ann", "saw Ann", "saw Bob", "saw Mary"]),
        ({"lengths": "1,2,8"}, ["met Mary Ann"]),
        ({"lengths": "1,3,8"}, []),
        ({"members": "1,0,0.6"}, ["saw Bob"]),
        ({"members": "1,0.9,1", "lengths": "1,1,1"}, ["saw Ann", "saw Mary"]),
    ],
)
def test_a_brush_on_the_columns_cluster_tests_the_right_span(ask, brush, phrases):
    answer = ask("sentences", pair="0,1,0", **brush)
    assert [phrase["text"] for phrase in answer["phrases"]] == phrases
    brushed = ask("brushed", **brush)
    assert (brushed["overlay"] or brushed)["cooccurrence"][0][1][0] == len(phrases)


def test_a_length_brush_filters_the_words_and_their_counts(ask):
    def words(lengths):
        answer = ask("sentences", cluster=1, lengths=lengths)
        return {word["text"]: word["count"] for word in answer["words"]}

    assert words("1,2,8") == {"Mary": 1, "Ann": 1}
    assert words("1,1,1") == {"Ann": 3, "Mary": 1, "Bob": 1, "Olaf": 1}
    assert words("1,3,8") == {}


def test_a_brush_in_another_cluster_leaves_a_clusters_sentences_whole(ask):
    whole = ask("sentences", cluster=0)
    assert whole["matches"] == 5
    assert ask("sentences", cluster=0, members="1,0.9,1", lengths="1,2,8") == whole


@pytest.mark.parametrize(
    ("query", "found", "cluster"),
    [
        ("olaf's", ["Olaf", "’s"], 1),
        ("Co-workers", ["co", "-", "workers"], 2),
        ("St. Olaf", ["St", ".", "Olaf"], 2),
        ("'s", ["’s"], 2),
        (" saw  bob ", ["saw", "Bob"], 1),
    ],
)
def test_a_search_is_split_as_the_text_was(ask, query, found, cluster):
    answer = ask("sentences", word=query, cluster=cluster)
    [sentence] = answer["sentences"]
    [[[start, stop]]] = sentence["matches"]
    assert sentence["words"][start:stop] == found
    assert answer["clusters"] == [{"cluster": cluster, "count": 1, "membership": 1}]
    assert ask("flow", word=query)["total"] == 1


@pytest.mark.parametrize("query", ["Ann Mary", "Ann. Bob", "saw Mary Ann", " ", "met Zed"])
def test_a_phrase_must_lie_whole_in_one_sentence(ask, query):
    assert ask("sentences", word=query)["total"] == 0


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
