import gzip
import json

import pandas as pd
import pytest

import nsc
from nsc import evaluate, extend
from nsc.cli.launch import launch
from nsc.pages.review.outcome import Outcome
from nsc.pages.review.session import Review
from nsc.pages.review.steps import Steps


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

    def run(*keys, main=extend.main):
        launch(main, [*keys, f"output_dir={tmp_path / 'out'}"])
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
    out = run("benchmark=expansion", "benchmark.path=goods", main=evaluate.main)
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


@pytest.fixture(scope="module")
def coded(folder, goods):
    codes = {"goods": "1"}
    for parent in goods.graph:
        codes |= {child: f"{codes[parent]}.{n}" for n, child in enumerate(goods.graph[parent], 1)}
    text = "Nr;Ware;Stock\n" + "".join(f"{code};{label};7\n" for label, code in codes.items())
    (folder / "coded.csv.gz").write_bytes(gzip.compress(text.encode()))
    return text


def test_a_file_that_needs_keys_is_extended_and_reviewed_in_its_own_layout(run, coded, capsys):
    keys = "taxonomy=coded.csv.gz", "columns.id=Nr", "columns.term=Ware", "hierarchy=codes"
    out = run(*keys, "terms.list=['quantum chromodynamics',peach]")
    assert (
        "Read taxonomy=coded.csv.gz: 35 concepts, 34 arcs, 0 definitions (id: Nr, term: Ware, "
        "code: Nr)." in capsys.readouterr().out
    )
    written = gzip.decompress((out / "taxonomy.csv.gz").read_bytes()).decode()
    assert written == coded + "1.4.1.5;peach;\n"
    result = nsc.load(out)
    assert result.graph.nodes["peach"]["id"] == "1.4.1.5"

    review = Review(result, out)
    review.take(Steps(review).move(*map(result.terms.index, ("peach", "vegetable"))))
    outcome = Outcome(review)
    assert outcome.suffix == ".csv.gz"
    assert outcome.taxonomy().to_bytes(".csv").decode() == coded + "1.4.2.4;peach;\n"


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("columns.term=Ware", "has no arcs: its columns are 'Nr', 'Ware', 'Stock'"),
        ("columns.term=Ware columns.code=Nr columns.parent=Up", "columns.parent=Up is in no input"),
        ("hierarchy=levels", "hierarchy=levels"),
    ],
)
def test_a_taxonomy_is_not_misread(run, coded, capsys, keys, message):
    with pytest.raises(SystemExit):
        run("taxonomy=coded.csv.gz", "holdout=3", *keys.split())
    assert message in capsys.readouterr().err
