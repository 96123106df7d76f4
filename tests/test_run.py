import io
import json
import subprocess
import sys
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from mlflow import MlflowClient
from numpy.testing import assert_allclose

import nsc
from nsc import run
from nsc.cli.launch import launch
from nsc.taxonomy.gold import builtin_gold

FILES = {
    *("graph.tsv", "graph.graphml", "scores.npz", "coverage.tsv"),
    *("metrics.json", "config.yaml", "report.html"),
}


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    return f"sqlite:///{tmp_path_factory.mktemp('store')}/mlflow.db"


@pytest.fixture
def command(store, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MLFLOW_TRACKING_URI", store)

    def start(*arguments, folder="out"):
        launch(run.main, [*arguments, f"output_dir={folder}"])
        return nsc.load(folder)

    return start


@pytest.fixture
def book(tmp_path):
    lines = [f"On day {i} she took the {term} home." for i in range(9) for term in ("tool", "saw")]
    (tmp_path / "book.txt").write_text("\n\n".join([*lines, "Two Hammers fell."]))
    return "corpus.path=book.txt", "terms.list=[tool,saw,hammer]"


def test_the_default_run_recovers_the_seed_list(command, store, capsys):
    result = command()
    found, gold = set(result.graph.edges), set(builtin_gold("seed").arcs)
    assert len(found & gold) >= 8
    assert len(found - gold) <= 2
    assert result.graph.degree("galaxy") == 0

    table = pd.read_csv("out/graph.tsv", sep="\t")
    assert set(zip(table.parent, table.child, strict=True)) == found
    assert table.confidence.between(0, 1).all()
    assert_allclose(table.conceptor_share + table.head_share, 1)
    metrics = json.loads(Path("out/metrics.json").read_text())
    assert metrics["edge_recall"] == pytest.approx(len(found & gold) / 9)
    assert metrics["edge_f1"] > metrics["baseline_cosine_edge_f1"]

    printed = capsys.readouterr().out
    for expected in ("── apple", "Unattached: galaxy", "random (baseline)", "report.html"):
        assert expected in printed

    client = MlflowClient(store)
    logged = client.search_runs([client.get_experiment_by_name("nsc").experiment_id])[0]
    assert logged.info.status == "FINISHED"
    assert logged.data.metrics["edge_f1"] == metrics["edge_f1"]
    assert {file.path for file in client.list_artifacts(logged.info.run_id)} >= FILES


@pytest.mark.parametrize("heuristic", ["mean", "median", "sign_ratio"])
def test_the_published_heuristics_need_no_corpus(command, heuristic):
    graph = command(f"heuristic={heuristic}").graph
    assert graph.has_edge("fruit", "apple")
    assert nx.is_directed_acyclic_graph(graph)


def test_a_term_that_the_corpus_lacks_falls_back_on_frames(command, book, capsys):
    result = command(*book, "contexts=corpus")
    rows = [(row.term, row.occurrences, row.source) for row in result.coverage]
    assert rows == [("tool", 9, "corpus"), ("saw", 9, "corpus"), ("hammer", 1, "frames")]
    assert len(result.contexts["saw"]) == 9
    assert "fall back on frames: 'hammer'" in " ".join(capsys.readouterr().err.split())


def test_the_thesis_drops_rare_terms_and_scores_by_the_plain_mean(command, book):
    result = command(*book, "experiment=thesis", "contexts.min=2", "contexts.max=2")
    assert result.terms == ["tool", "saw"]
    assert result.coverage[2].source == "dropped"
    matrices = []
    for term in result.terms:
        r = np.corrcoef(result.clouds[term].states.T.astype(float))
        matrices.append(r @ np.linalg.inv(r + np.eye(768) / 20**2))
    assert result.scores[0, 1] == pytest.approx(np.trace(matrices[0] - matrices[1]) / 768, abs=1e-8)


def test_a_saved_config_repeats_the_run(command):
    first = nsc.discover(["fruit", "apple", "food"], gold=["food>fruit"], aperture=2, seed=3)
    first.save("first")
    again = command("--config", "first/config.yaml")
    assert_allclose(again.scores, first.scores)
    assert again.metrics == first.metrics


def test_a_heuristic_plugs_in_by_its_target(command, monkeypatch, tmp_path):
    (tmp_path / "mine.py").write_text("def gap(a, b, times): return times * (a.quota - b.quota)")
    monkeypatch.syspath_prepend(tmp_path)
    mine = command("heuristic._target_=mine.gap", "+heuristic.times=2", "resamples=0")
    assert_allclose(mine.scores, 2 * command("heuristic=mean", "resamples=0").scores)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["terms.file=missing.txt"], "missing.txt"),
        (["corpus.path=missing"], "missing"),
        (["terms.list=[]"], "two terms"),
        (["terms.list=[fruit]"], "two terms"),
        (["heuristic=best"], "sign_ratio"),
        (["heuristic=frequency"], "corpus.path"),
        (["contexts=corpus"], "corpus.path"),
        (["layer=13"], "layer"),
        (["layer=1.5"], "layer"),
        (["aperture=0"], "aperture"),
        (["aperture=nan"], "aperture"),
        (["gold.list=['fruit>durian']"], "durian"),
        (["solver=exact"], "published"),
        (["constraints.root=durian"], "durian"),
        (["model.name=./no/such/model"], "no/such/model"),
    ],
)
def test_bad_input_gets_one_line_and_no_files(command, capsys, arguments, cause):
    with pytest.raises(SystemExit) as caught:
        command(*arguments)
    assert caught.value.code
    (line,) = capsys.readouterr().err.strip().splitlines()
    assert cause in line
    assert not Path("out").exists()


def test_a_cached_run_is_quiet_loads_no_torch_and_prints_before_it_loads_mlflow(command):
    command("resamples=0")
    script = (
        "import runpy, sys\n"
        "sys.addaudithook(lambda e, a: a[:1] == ('mlflow.version',) and print(a[0]))\n"
        "runpy.run_module('nsc.run', run_name='__main__')\n"
        "assert not {'torch', 'transformers'} & set(sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.index("Report:") < done.stdout.index("mlflow.version")


def test_a_terminal_without_accents_does_not_fail_a_run(command, monkeypatch):
    np.savez("states.npz", café=np.eye(3), thé=np.eye(3)[:2])
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(printed := io.BytesIO(), "ascii"))
    assert command("states.path=states.npz").terms == ["café", "thé"]
    sys.stdout.flush()
    assert rb"caf\xe9" in printed.getvalue()
