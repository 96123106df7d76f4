import csv
import json
import os
import signal
import sqlite3
import subprocess
import sys
import time
from collections import Counter
from contextlib import closing, suppress
from pathlib import Path

import pytest
from omegaconf import OmegaConf

from nsc import evaluate, run, sweep
from nsc.cli.launch import launch
from nsc.tracking.store import connect, find_store


def tune(*argv, folder="out"):
    launch(sweep.main, [*argv, f"output_dir={folder}"])
    return read_metrics(folder)


def read_metrics(folder):
    return json.loads(Path(folder, "metrics.json").read_text())


def trials(folder):
    with Path(folder, "trials.tsv").open() as file:
        return list(csv.DictReader(file, delimiter="\t"))


def recorded(planted, folder):
    """The client, and the MLflow runs of a study from first to last."""
    client = connect(find_store(planted[-1].partition("=")[2]))
    experiment = client.get_experiment_by_name("nsc").experiment_id
    study = Path(folder, "study.db").absolute()
    return client, client.search_runs([experiment], f"tags.`nsc.study` = '{study}'")[::-1]


@pytest.fixture
def small_model(planted):
    Path("frames.txt").write_text(
        "kind\tframe\nup\t{a term} is a kind of [MASK].\nup\t{terms} and other [MASK].\n"
        "down\t{terms} such as [MASK].\ndown\ta [MASK] is {a term}.\n"
    )
    Path("nouns.txt").write_text("door\nriver\nidea\nsong\nwheel\nuncle\n")
    contexts = ["contexts.frames=frames.txt", "contexts.reference=nouns.txt"]
    return ["model=minilm", *contexts, "cache_dir=cache", planted[-1]]


def test_one_pass_serves_every_layer_and_the_best_config_repeats(small_model, monkeypatch):
    from nsc.models.text_encoder import TextEncoder

    read, encode = Counter(), TextEncoder.encode

    def counted(self, groups, *args, **kwargs):
        read.update(passage for group in groups for passage in group)
        return encode(self, groups, *args, **kwargs)

    monkeypatch.setattr(TextEncoder, "encode", counted)
    metrics = tune(*small_model, "n_trials=12", "resamples=0")
    assert len({trial["layer"] for trial in trials("out")}) > 3
    assert metrics["tuned_edge_f1"] == max(float(t["tuned_edge_f1"]) for t in trials("out"))
    launch(run.main, ["--config", "out/best.yaml", "output_dir=again"])
    assert read_metrics("again")["edge_f1"] == metrics["edge_f1"] > 0
    assert (len(read), set(read.values())) == (4 * (11 + 6), {1})


def test_a_benchmark_is_tuned_and_evaluate_repeats_it(small_model):
    trees = {"animal": "dog cat", "tool": "saw axe", "fruit": "fig pear", "bird": "owl hen"}
    rows = [f"{root}\t{child}\t{root}" for root in trees for child in trees[root].split()]
    Path("trees.tsv").write_text("\n".join(["tree\tchild\tparent", *rows]))
    metrics = tune(*small_model, "benchmark=trees", "benchmark.path=trees.tsv", "n_trials=3")
    assert Path("out/split.tsv").read_text().count("held_out") == 1
    again = ["--config", "out/best.yaml", "baselines=[]", "output_dir=again"]
    launch(evaluate.main, again)
    assert read_metrics("again")["edge_f1"] == pytest.approx(metrics["edge_f1"])


def test_a_resumed_sweep_is_one_run_with_every_trial_and_the_best_settings(planted, capsys):
    task = [*planted, "aperture=2", "heuristic.name=random", "search.heuristic=[random,k_ba]"]
    task += ["solver=tree", "objective.arc_density=0", "objective.children_error=0"]
    tune(*task, "n_trials=1")
    client, (first,) = recorded(planted, "out")
    client.set_tag(first.info.run_id, "verdict", "promising")
    client.update_run(first.info.run_id, name="sweep of mine")
    Path("out").rename("moved")
    for _ in range(2):
        metrics = tune(*task, "n_trials=6", folder="moved")
    assert {"held_out_edge_f1", "untuned_held_out_edge_f1", "baseline_random_edge_f1"} < {*metrics}
    assert "held out" in capsys.readouterr().out
    best = OmegaConf.load("moved/best.yaml")
    assert best.aperture == 2 and metrics["best_trial"] > 0
    assert not recorded(planted, "out")[1]
    client, (parent,) = recorded(planted, "moved")
    assert parent.data.params["heuristic.name"] == best.heuristic.name
    assert float(parent.data.params["objective.abstraction"]) == best.objective.abstraction
    assert (parent.data.tags["verdict"], parent.info.run_name) == ("promising", "sweep of mine")
    assert "it is noisy" in parent.data.tags["mlflow.note.content"]
    assert min(parent.data.metrics) == "1. held_out_edge_f1"
    nested = f"tags.`mlflow.parentRunId` = '{parent.info.run_id}'"
    children = client.search_runs([parent.info.experiment_id], nested)
    assert {child.info.run_name: child.data.metrics["tuned_edge_f1"] for child in children} == {
        f"trial {trial['trial']}": float(trial["tuned_edge_f1"]) for trial in trials("moved")
    }
    winner = next(c for c in children if c.info.run_name == f"trial {metrics['best_trial']}")
    assert winner.data.metrics["edge_f1"] == metrics["edge_f1"]
    files = {file.path for file in client.list_artifacts(parent.info.run_id)}
    assert {"best.yaml", "history.png", "importance.png"} < files


def test_other_gold_is_refused_in_a_given_folder_and_gets_its_own_by_default(planted, capsys):
    def by_default(total):
        launch(sweep.main, [*planted, f"n_trials={total}"])
        return sorted(Path("outputs").iterdir(), key=lambda folder: -len(trials(folder)))

    (first,) = by_default(1)
    assert by_default(2) == [first]
    Path("gold.txt").write_text("a>b\nb>d")
    assert [len(trials(folder)) for folder in by_default(1)] == [2, 1]
    assert "Nothing is held out" in capsys.readouterr().err
    with pytest.raises(SystemExit):
        tune(*planted, folder=first)
    assert "other settings (gold" in capsys.readouterr().err


def test_the_first_trial_is_the_users_own_and_a_perfect_start_is_named(planted, capsys):
    metrics = tune(*planted, "n_trials=2", "search.aperture=[3,10]")
    first = trials("out")[0]
    assert first["solver.steps"] == "" and float(first["aperture"]) in (3, 10)
    assert metrics["untuned_tuned_edge_f1"] == 1 and "nothing to gain" in capsys.readouterr().err
    tune(*planted, "n_trials=1", "heuristic=random", folder="poor")
    assert "nothing to gain" not in capsys.readouterr().err


def test_given_arcs_earn_a_trial_nothing(planted):
    given = ["constraints.require=['a>b','a>c','b>d','b>e']", "constraints.forbid=['c>f','c>g']"]
    assert tune(*planted, *given, "n_trials=1")["tuned_edge_f1"] == 0
    assert Path("out/split.tsv").read_text().split()[2::2] == ["f", "g"]


def test_a_sweep_without_gold_is_refused(planted, capsys):
    with pytest.raises(SystemExit):
        tune("states.path=states.npz")
    assert "give gold.file" in capsys.readouterr().err


def stored_trials(path):
    with suppress(sqlite3.Error), closing(sqlite3.connect(f"file:{path}?mode=ro", uri=True)) as db:
        return db.execute("SELECT count(*) FROM trial_values").fetchone()[0]
    return 0


@pytest.mark.skipif(os.name != "posix", reason="needs SIGKILL")
def test_a_killed_sweep_on_two_processes_keeps_its_trials_and_resumes(planted):
    command = [sys.executable, "-m", "nsc.sweep", *planted, "n_jobs=2", "output_dir=killed"]
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).parents[2])}
    with subprocess.Popen([*command, "n_trials=5000"], env=environment) as process:
        while stored_trials("killed/study.db") < 5:
            assert process.poll() is None
            time.sleep(0.05)
        process.send_signal(signal.SIGKILL)
    total = stored_trials("killed/study.db") + 5
    assert tune(*planted, f"n_trials={total}", folder="killed")["trials"] == total
    assert len({trial["objective.abstraction"] for trial in trials("killed")}) == total
    assert [r.info.status for r in recorded(planted, "killed")[1]] == ["FINISHED"]
