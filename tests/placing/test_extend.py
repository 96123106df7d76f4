import json

import pandas as pd
import pytest

import nsc
from nsc import evaluate, extend
from nsc.cli.launch import launch


@pytest.fixture(scope="module")
def folder(tmp_path_factory, goods):
    folder = tmp_path_factory.mktemp("extend")
    ids = {label: f"G:{number}" for number, label in enumerate(goods.graph)}
    stanzas = [
        f"[Term]\nid: {id_}\nname: {label}\ncomment: keep me\n"
        + "".join(f"is_a: {ids[parent]}\n" for parent in goods.graph.pred[label])
        for label, id_ in ids.items()
    ]
    (folder / "goods.obo").write_text("format-version: 1.2\n\n" + "\n".join(stanzas))
    goods.write(folder / "goods.taxonomy.tsv")
    (folder / "goods.new.tsv").write_text("term\ncello\npeach\nquantum chromodynamics\n")
    (folder / "goods.gold.tsv").write_text("parent\tchild\ntool\tcello\nfruit\tpeach\n")
    return folder


@pytest.fixture
def run(folder, monkeypatch, tmp_path):
    monkeypatch.chdir(folder)

    def run(*keys, name="extend", main=extend.main):
        launch(name, main, [*keys, f"output_dir={tmp_path / 'out'}"])
        return tmp_path / "out"

    return run


def test_an_extension_s_files(run, capsys):
    out = run("taxonomy=goods.obo", "terms.file=goods.new.tsv", "gold.file=goods.gold.tsv")
    assert "no good parent" in capsys.readouterr().out
    table = pd.read_csv(out / "placements.tsv", sep="\t")
    assert list(table) == ["term", "rank", "parent", "parent_id", "path", "probability", "attached"]
    assert table["rank"].tolist() == [1, 2, 3, 4, 5] * 3
    taken = table[table.attached]
    assert taken.path.tolist() == ["goods > musical instrument", "goods > food > fruit"]

    assert (out / "taxonomy.obo").read_text().count("comment: keep me") == 35
    written = nsc.read_taxonomy(out / "taxonomy.obo")
    assert [*written.graph.pred[written.find("peach")]] == [taken.parent_id.iloc[1]]
    assert written.find("quantum chromodynamics") is None

    metrics = json.loads((out / "metrics.json").read_text())
    assert (metrics["top1"], metrics["judged"], metrics["baseline_ends_in_parent_top1"]) == (
        0.5,
        2,
        0,
    )

    result = nsc.load(out)
    assert "MiniLM" in result.provenance["sentence_model"]
    assert result.graph.nodes["peach"]["id"] == written.find("peach")
    again = result.solve().graph.edges["fruit", "peach"]["probability"]
    assert again == pytest.approx(taken.probability.iloc[1], abs=0.01)


def test_a_holdout_measures_and_writes_no_taxonomy(run):
    out = run("taxonomy=goods.obo", "holdout=8")
    metrics = json.loads((out / "metrics.json").read_text())
    assert metrics["judged"] == 8 and metrics["top1"] > metrics["baseline_nearest_top1"]
    assert {"top5", "mrr", "wu_palmer"} < set(metrics) and not (out / "taxonomy.obo").exists()


def test_the_expansion_benchmark(run):
    out = run("benchmark=expansion", "benchmark.path=goods", name="evaluate", main=evaluate.main)
    figures = pd.read_csv(out / "results.tsv", sep="\t").set_index(["system", "metric"]).value
    assert figures["placing", "top1"] == 0.5 and figures["baseline/ends_in_parent", "top1"] == 0


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("terms.list=[cello]", "Give the taxonomy"),
        ("taxonomy=goods.obo", "Give the new terms"),
        ("taxonomy=goods.obo holdout=99", "26 leaves"),
        ("taxonomy=goods.obo holdout=3 terms.list=[cello]", "give it alone"),
    ],
)
def test_refusals(run, capsys, keys, message):
    with pytest.raises(SystemExit) as stop:
        run(*keys.split())
    assert message in f"{stop.value} {capsys.readouterr().err}"
