"""A chat model in the library and the commands, with the real encoders and ranker."""

import json
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest
import requests
from mlflow import MlflowClient

import nsc
from nsc import evaluate, extend, run, sweep
from nsc.cli.launch import launch
from nsc.options.chat import Chat
from nsc.pages.review.synonyms import likely_synonyms
from nsc.scoring import shortlist
from tests.chat.stand_in import answer_file, asked, completion, knowing

# The ranker cannot know where this shop files its juice.
PARENTS = {"apple": "fruit", "banana": "fruit", "juice": "food", "orange juice": "juice"}
PARENTS |= dict.fromkeys(("carrot", "onion", "potato"), "vegetable")
PARENTS |= {"fruit": "food", "vegetable": "food"}
TERMS = sorted({*PARENTS, "food", "galaxy"})
ARCS = {(parent, child) for child, parent in PARENTS.items()}
SMALL_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def discover(terms=TERMS, **options):
    return nsc.discover(terms, solver="tree", resamples=0, **options)


@pytest.fixture(scope="module")
def alone():
    return discover(heuristic="learned")


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    return f"sqlite:///{tmp_path_factory.mktemp('store')}/mlflow.db"


@pytest.fixture
def command(store, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", store)
    return lambda module, *arguments: launch(module.main, [*arguments, "output_dir=out"])


def last_run(store):
    client = MlflowClient(store)
    return client.search_runs([client.get_experiment_by_name("nsc").experiment_id])[0]


def test_votes_move_the_ranker_and_constraints_win(server, chat, alone, tmp_path):
    server.model = knowing(PARENTS, [["onion", "carrot"]])
    result = discover(chat=chat())
    assert set(result.graph.edges) == ARCS != set(alone.graph.edges)
    assert result.pairs.heuristic == "learned" and 0.8 < result.pairs.reranker.trust < 1
    result.save(tmp_path / "run")
    saved = nsc.load(tmp_path / "run")
    assert set(saved.solve().graph.edges) == ARCS
    pair = TERMS.index("carrot"), TERMS.index("onion")
    assert "chat model" in likely_synonyms(saved)[pair] and pair not in likely_synonyms(alone)
    rules = nsc.Constraints(require=[("vegetable", "banana")], forbid=[("food", "juice")])
    ruled = discover(chat=chat(), constraints=rules).graph
    assert [*ruled.pred["banana"]] == ["vegetable"] and "food" not in ruled.pred["juice"]
    assert len(server.bodies) == 3


@pytest.mark.parametrize(
    "model",
    [
        lambda _: completion("I would rather talk about the weather."),
        lambda _: completion('{"families": [{"parent": "fr', "length"),
        knowing(dict.fromkeys(TERMS, "galaxy")),
        knowing({parent: child for child, parent in PARENTS.items()}),
    ],
    ids=["nonsense", "cut off", "one parent", "upside down"],
)
def test_a_useless_model_leaves_the_rankers_own_graph(server, chat, alone, model):
    server.model = model
    result = discover(chat=chat())
    assert [*result.graph.edges(data=True)] == [*alone.graph.edges(data=True)]
    assert "trusted stand-in little" in result.notes[-1]


def test_heuristic_chat_is_the_votes_alone(server, chat):
    server.model = knowing({"food": "galaxy", "fruit": "apple"})
    result = discover(chat=chat(), heuristic="chat")
    assert set(result.graph.edges) == {("galaxy", "food"), ("apple", "fruit")}


def test_a_vote_from_outside_the_shortlist_counts(server, chat, monkeypatch):
    monkeypatch.setattr(shortlist, "ALL_PAIRS_UP_TO", 0)
    monkeypatch.setattr(shortlist, "CANDIDATES", 1)
    assert discover(heuristic="learned").scores[TERMS.index("galaxy"), TERMS.index("food")] < 0
    server.model = knowing(PARENTS | {"food": "galaxy"})
    result = discover(chat=chat())
    row = result.pairs.find(TERMS.index("galaxy"), TERMS.index("food"))
    assert result.pairs.readings["votes"][row] == 1 and result.choice.open[row]


def test_the_model_names_the_groups(server, chat):
    parents = {"apple": "tree fruit", "banana": "tree fruit", "galaxy": "sky"}
    parents |= {"carrot": "root crop", "potato": "root crop"}

    def model(body):
        naming = "new parent" in body["messages"][0]["content"]
        return knowing(parents if naming else parents | {"galaxy": None})(body)

    server.model = model
    graph = discover([*parents], chat=chat(), propose=True).graph
    assert {node for node, made in graph.nodes(data="proposed") if made} == {
        "tree fruit",
        "root crop",
    }
    assert set(graph.succ["root crop"]) == {"carrot", "potato"}


def test_a_command_sends_no_corpus_stores_no_key_and_is_not_replayed(
    server, command, store, monkeypatch, capsys
):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-private")
    Path("terms.csv").write_text("id,term,definition\nG1,tool,A thing for work\nG2,saw,\n")
    Path("book.txt").write_text(
        "\n\n".join(f"Zanzibar {i} has a saw and a tool." for i in range(9))
    )
    server.model, url = knowing({"saw": "tool"}), f"chat.url={server.url}"
    given = "terms.file=terms.csv", "corpus.path=book.txt", "solver=tree"
    command(run, *given, url, "chat.model=stand-in")
    sent = json.dumps(server.bodies)
    assert "A thing for work" in sent and "Zanzibar" not in sent and "G1" not in sent
    recorded = last_run(store).data
    assert recorded.tags["chat_model"] == "stand-in"
    assert (recorded.metrics["chat_prompt_tokens"], recorded.metrics["chat_dropped"]) == (300, 0)
    files = [*Path().rglob("*"), *Path(store.removeprefix("sqlite:///")).parent.rglob("*")]
    assert not any(b"sk-private" in file.read_bytes() for file in files if file.is_file())

    Path("saved.yaml").write_text(Path("out/config.yaml").read_text())
    command(run, "--config", "saved.yaml")
    with pytest.raises(SystemExit):
        command(run, "--config", "saved.yaml", "seed=1")
    assert f"add {url}" in capsys.readouterr().err and len(server.bodies) == 3
    command(run, "--config", "saved.yaml", "seed=1", url)
    assert len(server.bodies) == 6


def test_an_evaluation_writes_one_file_of_requests_and_stops(command, store, capsys):
    rows = [f"{tree}\t{child}\t{parent}\n" for tree in "ab" for parent, child in sorted(ARCS)]
    Path("trees.tsv").write_text("".join(["tree\tchild\tparent\n", *rows[:-1]]))
    given = "benchmark.path=trees.tsv", "solver=tree", "baselines=[]", "chat.model=large"
    command(evaluate, *given, "chat.requests=ask.jsonl")
    assert "Wrote 6 requests" in capsys.readouterr().out
    assert last_run(store).info.status == "FINISHED" and not Path("out").exists()
    answer_file(Path("ask.jsonl"), Path("answers.jsonl"), knowing(PARENTS))
    command(evaluate, *given, "chat.answers=answers.jsonl", "heuristic=chat")
    metrics = json.loads(Path("out/metrics.json").read_text())
    assert metrics["edge_f1"] == 1 > metrics["baseline_ranker_alone_edge_f1"]


def test_a_sweep_asks_no_chat_model(command, capsys):
    with pytest.raises(SystemExit):
        command(sweep, "chat.model=large", "chat.requests=ask.jsonl")
    assert "Only nsc.run" in capsys.readouterr().err


def test_new_terms_are_placed_by_the_votes(server, chat, command):
    Path("shop.tsv").write_text("parent\tchild\n" + "".join(f"{p}\t{c}\n" for p, c in sorted(ARCS)))
    new = {"tomato": "juice", "leek": "vegetable"}
    assert nsc.place(new, "shop.tsv")["tomato"][0].parent != "juice"
    server.model = knowing(PARENTS | new)
    given = "taxonomy=shop.tsv", "terms.list=[tomato,leek]", "chat.model=stand-in"
    command(extend, *given, f"chat.url={server.url}")
    assert {("juice", "tomato"), ("vegetable", "leek")} <= set(nsc.load("out").graph.edges)
    assert set(asked(server.bodies[0])) > new.keys()
    server.model = knowing(dict.fromkeys([*TERMS, *new], "nothing known"))
    assert nsc.place(new, "shop.tsv", chat=chat(), seed=1)["tomato"][0].parent != "juice"


@pytest.fixture
def real_server(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    serve = [sys.executable, "-m", "transformers.cli.transformers", "serve", SMALL_MODEL]
    serve += ["--host", "127.0.0.1", "--port", str(port), "--device", "cpu", "--dtype", "float32"]
    with (
        (tmp_path / "log").open("w") as log,
        subprocess.Popen(serve, stdout=log, stderr=log) as process,
    ):
        try:
            for _ in range(600):
                assert process.poll() is None, (tmp_path / "log").read_text()
                try:
                    requests.get(f"http://127.0.0.1:{port}/health", timeout=5).raise_for_status()
                    break
                except requests.RequestException:
                    time.sleep(0.5)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            process.kill()


def test_a_small_model_on_a_real_server_is_trusted_little(real_server):
    terms = ["apple", "food", "fruit"]
    result = discover(terms, chat=Chat(SMALL_MODEL, url=real_server, votes=1))
    assert int(result.provenance["chat_completion_tokens"]) > 0
    assert float(result.provenance["chat_trust"]) < 0.5
    assert set(result.graph.edges) == {("food", "fruit"), ("fruit", "apple")}
