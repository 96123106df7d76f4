import csv
import json

import pytest
from mlflow import MlflowClient

from nsc.cli.launch import launch
from nsc.evaluate import main
from nsc.taxonomy.gold import builtin_gold

TREE = "tree\tchild\tparent\n" + "".join(f"0\t{c}\t{p}\n" for p, c in builtin_gold("seed").arcs)


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    return f"sqlite:///{tmp_path_factory.mktemp('store')}/mlflow.db"


@pytest.fixture
def evaluate(tmp_path, store, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def evaluate(text, *overrides):
        (tmp_path / "gold.tsv").write_text(text)
        places = ["benchmark.path=gold.tsv", "output_dir=out", f"tracking.uri={store}"]
        launch(main, [*places, *overrides])
        return json.loads((tmp_path / "out" / "metrics.json").read_text())

    return evaluate


def read_rows(path):
    return list(csv.DictReader(path.read_text().splitlines(), delimiter="\t"))


def test_trees_beside_their_baselines(evaluate, tmp_path, store, capsys):
    (tmp_path / "corpus.txt").write_text(
        "Food, more food and good food. Fruit, or fruit. A carrot."
    )
    metrics = evaluate(
        TREE,
        "corpus.path=corpus.txt",
        "contexts=frames",
        "benchmark.train=gold.tsv",
        "baselines=[random,frequency,cosine,ends_in_parent,gold_root]",
    )
    assert metrics["baseline_gold_root_edge_f1"] == pytest.approx(3 / 9)
    assert metrics["baseline_frequency_edge_f1"] == pytest.approx(3 / 9)
    assert metrics["baseline_frequency_direction_accuracy"] == pytest.approx(5 / 9)
    assert metrics["baseline_ends_in_parent_edge_recall"] == pytest.approx(1 / 9)
    assert metrics["edge_f1_low"] <= metrics["edge_f1"] <= metrics["edge_f1_high"]
    assert metrics["edge_f1"] > metrics["baseline_random_edge_f1"]
    assert metrics["terms_in_training"] == 1

    verdicts = [row["verdict"] for row in read_rows(tmp_path / "out" / "predictions.tsv")]
    assert verdicts.count("hit") / 9 == pytest.approx(metrics["edge_recall"])
    by_cosine = read_rows(tmp_path / "out" / "predictions.cosine.tsv")
    assert sum(row["verdict"] != "miss" for row in by_cosine) == 9
    assert "gold_root" in capsys.readouterr().out

    client = MlflowClient(store)
    experiment = client.get_experiment_by_name("nsc").experiment_id
    run = client.search_runs([experiment])[0]
    assert run.data.metrics["edge_f1"] == metrics["edge_f1"]
    assert "predictions.tsv" in {file.path for file in client.list_artifacts(run.info.run_id)}


def test_pairs_beside_random_weights_and_without_a_corpus(evaluate, tmp_path, capsys, caplog):
    (tmp_path / "nouns.txt").write_text("river\nhammer\nidea\nuncle\n")
    pairs = "word1\tword2\tlabel\napple\tfruit\tTrue\napple\tgalaxy\tFalse\n"
    metrics = evaluate(pairs, "benchmark=pairs", "model=minilm", "contexts.reference=nouns.txt")
    trained, untrained = (
        read_rows(tmp_path / "out" / f"predictions{name}.tsv") for name in ("", ".random_weights")
    )
    assert (trained[0]["parent"], metrics["average_precision"]) == ("fruit", 1)
    assert trained[0]["score"] != untrained[0]["score"]
    assert not any("frequency" in name or "gold_root" in name for name in metrics)
    assert "frequency baseline needs a corpus" in capsys.readouterr().err + caplog.text


@pytest.mark.parametrize(
    ("text", "override", "message"),
    [
        (TREE + "0\tpear\n", "seed=0", "line 11"),
        (TREE, "baselines=[oracle]", "baselines=oracle is unknown"),
        (TREE, "benchmark.limit=0", "benchmark.limit=0"),
        (TREE, "benchmark.path=null", "give benchmark.path"),
        (TREE, "gold.file=gold.tsv", "brings its own gold"),
        (TREE + "0\tstar\tsky\n", "benchmark.root=true", "one root a tree"),
        (TREE, "benchmark.definitions=gold.tsv", "no header with `term`"),
        (TREE, "solver=exact", "only the published objectives"),
    ],
)
def test_bad_input_is_refused_before_the_model_is_needed(
    evaluate, tmp_path, capsys, text, override, message
):
    with pytest.raises(SystemExit) as exit:
        evaluate(text, override, "model.name=./absent")
    assert exit.value.code
    assert message in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


def test_a_branch_with_its_root_and_calibrated_arcs(evaluate, tmp_path, capsys):
    arcs = "".join(f"{p}>{c}\n" for p, c in [*builtin_gold("seed").arcs, ("matter", "food")])
    keys = ["benchmark=branches", "benchmark.tops=food", "benchmark.root=true", "heuristic=learned"]
    metrics = evaluate(arcs, *keys, "baselines=[ends_in_or_root,nearest_embedding]")
    assert metrics["terms"] == 10
    assert metrics["baseline_ends_in_or_root_edge_f1"] == pytest.approx(4 / 9)
    assert metrics["baseline_nearest_embedding_edge_f1"] > 3 / 9
    rows = [row for row in read_rows(tmp_path / "out" / "predictions.tsv") if row["score"]]
    assert "food" not in {row["child"] for row in rows}
    gap = sum((row["verdict"] == "hit") - float(row["probability"]) for row in rows) / len(rows)
    assert abs(gap) - 1e-3 <= metrics["calibration_error"] < 0.5
    assert "root given" in capsys.readouterr().out
