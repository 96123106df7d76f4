"""What release 72fc375 wrote still opens. fixtures/write_release_2.py made the archive."""

import csv
import json
import tarfile
from pathlib import Path

import pytest
from numpy.testing import assert_allclose

import nsc
from nsc import compare, extend, run, sweep
from nsc.cli.launch import launch
from nsc.pages.explorer.index import read_index
from nsc.tracking.store import connect, find_store

ARCHIVE = Path(__file__).parent / "fixtures" / "release-2.tar.xz"
RUNS = ["run", "median", "learned", "defined"]


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    with tarfile.open(ARCHIVE) as archive:
        archive.extractall(tmp_path, filter="data")
    monkeypatch.chdir(tmp_path)


def rows(path):
    with Path(path).open() as file:
        return list(csv.DictReader(file, delimiter="\t"))


@pytest.mark.parametrize("folder", [*RUNS, "extend", "decided"])
def test_a_result_opens_whole(folder):
    drawn = {(row["parent"], row["child"]) for row in rows(f"{folder}/graph.tsv")}
    result = nsc.load(folder)
    assert set(result.graph.edges) == drawn
    result.save("copy")
    assert set(nsc.load("copy").solve().graph.edges) == drawn


@pytest.mark.parametrize("folder", RUNS)
def test_a_result_is_solved_again_as_it_was(folder):
    for case, arcs in json.loads(Path("answers.json").read_text())["solved"][folder]:
        graph = nsc.load(folder).solve(nsc.Constraints(**case)).graph
        found = {(parent, child): p for parent, child, p in graph.edges(data="probability")}
        assert found == pytest.approx({(parent, child): p for parent, child, p in arcs}, abs=1e-4)


@pytest.mark.parametrize("folder", [*RUNS, "decided"])
def test_its_config_and_fitted_weights_give_the_same_scores(folder):
    launch(run.main, ["--config", folder, "output_dir=again"])
    before, after = nsc.load(folder), nsc.load("again")
    assert sorted(after.terms) == sorted(before.terms)
    order = [after.terms.index(term) for term in before.terms]
    assert_allclose(after.scores[order][:, order], before.scores, rtol=1e-3, atol=1e-5)
    # In a new run it is the ranker that lets the other arcs follow a review's decisions.
    kept = set(before.constraints.require if folder == "decided" else before.graph.edges)
    assert kept and kept <= set(after.graph.edges)
    assert folder == "decided" or len(after.graph.edges) == len(kept)


def test_its_extension_runs_again_and_an_edit_is_moved_aside(capsys):
    Path("extend/taxonomy.tsv").write_text("edited")
    launch(extend.main, ["--config", "extend", "output_dir=extend"])
    assert {("animal", "cow"), ("tool", "hammer")} < set(nsc.load("extend").graph.edges)
    assert Path("extend/earlier-1/taxonomy.tsv").read_text() == "edited"
    assert "earlier-1" in capsys.readouterr().err

    Path("extend/taxonomy.tsv").write_text("edited again")
    with pytest.raises(SystemExit):
        launch(extend.main, ["--config", "extend", "output_dir=extend"])
    assert Path("extend/taxonomy.tsv").read_text() == "edited again"


def test_its_saved_conceptor_and_explorer_index_open():
    saved, fitted = nsc.load_conceptor("dog.safetensors"), nsc.load("run").conceptors["dog"]
    assert_allclose(saved.matrix, fitted.matrix, atol=1e-5)
    assert read_index(Path("explore")).text.sentences[0] == "The dog ran home."


def test_its_mlflow_runs_are_compared(capsys):
    client = connect(find_store())
    experiment = client.get_experiment_by_name("nsc").experiment_id
    runs = client.search_runs([experiment], "tags.`nsc.command`='run'")[-3:]
    compare.start([*(stored.info.run_id for stored in runs), "output_dir=compared"])
    assert "heuristic=learned" in capsys.readouterr().out


def test_its_sweep_resumes():
    (folder,) = Path("outputs").iterdir()
    before = rows(folder / "trials.tsv")
    launch(sweep.main, ["--config", str(folder), "n_trials=5", f"output_dir={folder}"])
    after = rows(folder / "trials.tsv")
    assert len(after) == 5
    assert [old.items() <= new.items() for old, new in zip(before, after, strict=False)] == [1] * 4
