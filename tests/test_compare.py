import numpy as np
import pytest
from scipy.stats import spearmanr

import nsc
from nsc import run as run_command
from nsc.cli.launch import launch
from nsc.compare import start
from nsc.storage import run_folder
from nsc.tracking.runs import start_run
from nsc.tracking.store import connect, find_store
from tests.pages.report.planted import page_data, planted

TERMS = ["food", "fruit", "apple"]
GRAPHS = {1: [("food", "apple")], 2: [("food", "fruit"), ("fruit", "apple")], 10: []}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """A multirun's folders, and its runs in MLflow under names that a query could trip on."""
    root = tmp_path_factory.mktemp("project")
    ids = {}
    for (layer, arcs), name in zip(
        GRAPHS.items(), ["layer=1", "a='é' \"%", "layer=1"], strict=True
    ):
        folder = root / "all, été" / f"{layer}-job"
        run_folder.write(planted(TERMS, arcs, provenance={"layer": str(layer)}), folder)
        with start_run(str(root / "mlruns"), "nsc", name, {}) as run:
            run.log_files([folder / "result.json", folder / "scores.npz"])
            ids[layer] = run.id
    with pytest.raises(KeyError), start_run(str(root / "mlruns"), "nsc", "broken", {}):
        raise KeyError
    return root, ids


@pytest.fixture(autouse=True)
def in_project(project, monkeypatch):
    monkeypatch.chdir(project[0])
    monkeypatch.delenv("MLFLOW_TRACKING_URI", raising=False)


def compared(folder, *arguments):
    start([*arguments, f"output_dir={folder}"])
    html = (folder / "compare.html").read_text(encoding="utf-8")
    return [run["label"] for run in page_data(html)["runs"]]


def test_a_multiruns_folder_stands_for_its_jobs_and_the_result_is_tracked(tmp_path, capsys):
    assert compared(tmp_path, "all, été") == ["layer=1", "layer=2", "layer=10"]
    assert "0 arcs kept, 2 gained, 1 lost" in capsys.readouterr().out
    client = connect(find_store())
    experiment = client.get_experiment_by_name("nsc").experiment_id
    run = client.search_runs([experiment], "tags.`nsc.command` = 'compare'")[0].info.run_id
    assert client.get_run(run).info.run_name == "compare layer=1,2,10"
    assert [file.path for file in client.list_artifacts(run)] == ["compare.html"]
    assert {m.step: m.value for m in client.get_metric_history(run, "gained")} == {2: 2, 3: 0}


def test_two_layers_of_a_model_are_run_and_compared(tiny_model, tmp_path):
    (tmp_path / "nouns.txt").write_text("door\nriver\nidea\nsong\n")
    model = [f"model.name='{tiny_model}'", f"contexts.reference='{tmp_path}/nouns.txt'"]
    task = ["terms.list=[food,fig,nut]", "gold.list=['food>fig']", "heuristic=mean", "resamples=0"]
    places = [
        f"cache_dir={tmp_path}/cache",
        f"output_dir={tmp_path}/layers",
        "tracking.experiment=x",
    ]
    launch(run_command.main, ["-m", *model, *task, "solver=tree", "layer=1,2", *places])
    assert compared(tmp_path / "layers", f"{tmp_path}/layers") == ["layer=1", "layer=2"]
    data = page_data((tmp_path / "layers" / "compare.html").read_text())
    results = [nsc.load(tmp_path / "layers" / job) for job in ("0-layer-1", "1-layer-2")]
    scores = [result.scores[~np.eye(3, dtype=bool)] for result in results]
    assert not np.allclose(*scores)
    assert data["agreements"][0]["spearman"] == pytest.approx(spearmanr(*scores).statistic)
    (line,) = data["layers"]["panels"][0]["series"]
    assert line["x"] == [1, 2]
    assert line["y"] == pytest.approx([result.metrics["edge_f1"] for result in results], abs=1e-3)


def test_ids_names_and_folders_mix(project, tmp_path, capsys):
    listed = f"runs=['{project[1][1]}','all, été/2-job']"
    labels = compared(tmp_path, "layer=1", "a='é' \"%", listed)
    assert labels == ["layer=10", "layer=2", "layer=1", "layer=2"]
    (warning,) = capsys.readouterr().err.splitlines()
    assert "2 runs are named layer=1; taking the newest" in warning


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "takes 2 to 60 runs, not 0"),
        (["runs=one"], "takes 2 to 60 runs, not 1"),
        (["all, été", "layer=_"], "layer=_ is not a folder, nor the id or name of a run"),
        (["all, été", "0" * 32], "is not a folder, nor the id or name of a run"),
        (["all, été", "broken"], "broken (failed) holds no graph"),
        (["all, été", "mlruns"], "holds no result.json"),
        (["a", "b", "tracking.uri=elsewhere"], "a is not a folder"),
    ],
)
def test_bad_input_gets_one_line_and_leaves_nothing(project, arguments, cause, capsys):
    with pytest.raises(SystemExit) as exit_:
        start(arguments)
    (line,) = capsys.readouterr().err.splitlines()
    assert exit_.value.code == 1 and cause in line
    assert {path.name for path in project[0].iterdir()} == {"all, été", "mlruns"}
