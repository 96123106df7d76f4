"""What release 375486c wrote still opens. fixtures/write_release.py made the archive."""

import csv
import json
import re
import shutil
import sqlite3
import tarfile
from contextlib import closing
from pathlib import Path

import pytest
from numpy.testing import assert_allclose

import nsc
from nsc import compare, run, sweep
from nsc.cli.launch import launch
from nsc.errors import NSCError
from nsc.pages.explorer.index import read_index
from nsc.storage.output_folder import claim
from nsc.tracking.store import connect, find_store

ARCHIVE = Path(__file__).parent / "fixtures" / "release-1.tar.xz"
TASK = [
    *("model.name=./model", "cache_dir=cache", "terms.file=terms.txt", "gold.file=gold.txt"),
    *("contexts.frames=frames.txt", "contexts.reference=nouns.txt", "resamples=2"),
]


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    """The release's project folder, which has thereby also been moved."""
    with tarfile.open(ARCHIVE) as archive:
        archive.extractall(tmp_path, filter="data")
    monkeypatch.chdir(tmp_path)


def rows(path):
    with Path(path).open() as file:
        return list(csv.DictReader(file, delimiter="\t"))


def recorded(command):
    client = connect(find_store())
    experiment = client.get_experiment_by_name("nsc")
    return client, client.search_runs([experiment.experiment_id], f"tags.`nsc.command`='{command}'")


def test_a_result_opens_whole_and_is_saved_over_itself():
    result = nsc.load("run")
    drawn = {(row["parent"], row["child"]): float(row["score"]) for row in rows("run/graph.tsv")}
    assert drawn and {(p, c): score for p, c, score in result.graph.edges(data="score")} == drawn
    assert result.metrics.items() <= json.loads(Path("run/metrics.json").read_text()).items()
    assert result.contexts["dog"] and result.conceptors["dog"].matrix.shape == (8, 8)
    Path("run/parents.tsv").write_text("mine")
    result.save("run")
    assert_allclose(nsc.load("run").scores, result.scores)
    assert Path("run/parents.tsv").read_text() == "mine"


def test_its_config_runs_again_from_its_cache_in_the_moved_project():
    def entries():
        found = Path("cache").glob("*/states/*/*")
        # The release kept no vocabulary, and no description of the model.
        return {
            path: path.stat().st_ino
            for path in found
            if not re.search("vocabulary|-info", path.name)
        }

    before, cached = nsc.load("run"), entries()
    launch(run.main, ["--config", "run", "output_dir=run"])
    assert cached and entries() == cached
    assert_allclose(nsc.load("run").clouds["dog"].states, before.clouds["dog"].states, atol=1e-5)

    client, runs = recorded("run")
    assert len(runs) == 3
    for stored in runs:
        assert stored.info.artifact_uri.startswith(Path("mlruns").absolute().as_uri())
        assert "report.html" in {file.path for file in client.list_artifacts(stored.info.run_id)}


def test_its_mlflow_runs_are_compared(capsys):
    _, runs = recorded("run")
    compare.start([*(stored.info.run_id for stored in runs), "output_dir=compare"])
    assert "heuristic=learned" in capsys.readouterr().out


def test_its_fitted_weights_give_the_same_scores():
    launch(run.main, ["--config", "learned", "output_dir=again"])
    assert_allclose(nsc.load("again").scores, nsc.load("learned").scores, rtol=1e-3, atol=1e-5)


def test_its_explorer_index_opens():
    index = read_index(Path("explore"))
    sizes = [int(row["occurrences"]) for row in rows("explore/clusters.tsv") if row["layer"] == "2"]
    assert index.text.sentences[0] == "The dog ran home."
    assert [list(index.layers[2].labels).count(cluster) for cluster in range(3)] == sizes


def test_its_sweep_resumes_with_the_older_trials_scored_again():
    (folder,) = Path("outputs").iterdir()
    before = rows(folder / "trials.tsv")
    with closing(sqlite3.connect(folder / "study.db")) as database, database:
        database.execute("UPDATE trial_values SET value = 2 WHERE trial_id = 3")
    with pytest.raises(SystemExit):
        launch(sweep.main, [*TASK, "breadth=true", f"output_dir={folder}"])
    launch(sweep.main, [*TASK, "n_trials=6", "search.solver.steps=null"])

    assert list(Path("outputs").iterdir()) == [folder]
    after = rows(folder / "trials.tsv")
    scores = [float(row.pop("tuned_edge_f1")) for row in after]
    assert [row.items() <= old.items() for row, old in zip(after, before, strict=False)] == [1] * 4
    assert len(scores) == 6
    assert json.loads((folder / "metrics.json").read_text())["tuned_edge_f1"] == max(scores) <= 1
    client, sweeps = recorded("sweep")
    nested = f"tags.`mlflow.parentRunId` = '{sweeps[0].info.run_id}'"
    assert len(client.search_runs([sweeps[0].info.experiment_id], nested)) == 6


@pytest.mark.parametrize(
    "command", ["run", "sweep", "evaluate", "explore", "senses", "fit", "compare"]
)
def test_its_folders_belong_to_their_command(command):
    folder = next(Path("outputs").iterdir()) if command == "sweep" else Path(command)
    with pytest.raises(NSCError, match=f"results of nsc {command}"), claim(folder, "other"):
        pass
    before = {file.name: file.read_bytes() for file in folder.glob("[!.]*")}
    (folder / "notes.txt").write_text("mine")
    with claim(folder, command):
        pass
    assert {file.name for file in folder.glob("[!.]*")} == {"notes.txt", "earlier-1"}
    assert {file.name: file.read_bytes() for file in folder.glob("earlier-1/*")} == before


def test_a_killed_runs_leftovers_are_replaced_but_not_the_files_beside_them():
    result = nsc.load("run")
    scratch = Path("run", f".{'0' * 32}.partial.npz")
    scratch.touch()
    Path("run/result.json").write_text("")
    result.save("run")
    assert nsc.load("run").terms == result.terms and not scratch.exists()

    shutil.copy("learned/graph.tsv", ".")
    with pytest.raises(NSCError, match=r"graph\.tsv is not part"):
        result.save(".")
    shutil.copy("learned/graph.graphml", ".")
    Path("config.yaml").write_text("mine: true")
    with pytest.raises(NSCError, match=r"config\.yaml is not part"):
        result.save(".")
