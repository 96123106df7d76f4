import csv

import networkx as nx
import numpy as np
import pytest

import nsc
from nsc import profile
from nsc.cli.launch import launch
from nsc.models.engines.local import LocalEngine
from nsc.scoring.arc_table import ArcTable
from nsc.workbench.layer_quality import top_is_ancestor
from tests.models import tiny

TERMS = ["food", "fruit", "apple", "pear"]
ARCS = [("food", "fruit"), ("fruit", "apple"), ("fruit", "pear")]
LISTS = [
    "terms.list=[food,fruit,apple,pear]",
    "gold.list=['food>fruit','fruit>apple','fruit>pear']",
]


def test_the_top_candidate_must_be_an_ancestor_and_a_tie_is_wrong():
    matrix = np.array([[0, -1, 1, 2], [-5, 0, 3, 2], [-5, -2, 0, 2], [-5, -3, 0, 0]], dtype=float)
    parents, children = np.nonzero(~np.eye(4, dtype=bool))
    scores = ArcTable(4, parents, children, "custom", matrix[parents, children])
    rows = {term: row for row, term in enumerate(TERMS)}
    found = top_is_ancestor(scores, rows, nx.DiGraph(ARCS))
    assert found == {"fruit": True, "apple": True, "pear": False}


def test_a_profile_of_two_models(tmp_path, tiny_model, reference, monkeypatch):
    from mlflow import MlflowClient

    causal = tiny.save(tmp_path / "causal", tiny.network("GPT2LMHeadModel"), tiny.tokenizer(False))
    corpus, uri = tmp_path / "corpus.txt", f"sqlite:///{tmp_path}/runs.db"
    uses = {"food": "red soft hot cold", "fruit": "red soft hot", "apple": "red", "pear": "soft"}
    lines = [f"{word} {term}." for term, words in uses.items() for word in words.split()]
    corpus.write_text("\n\n".join(lines))
    passes, encode = [], LocalEngine.encode

    def counted(self, groups, *args, **options):
        passes.append(len(groups))
        encode(self, groups, *args, **options)

    monkeypatch.setattr(LocalEngine, "encode", counted)
    paths = {"corpus.path": corpus, "contexts.reference": reference, "tracking.uri": uri}
    paths |= {"output_dir": tmp_path / "out", "cache_dir": tmp_path / "cache"}
    keys = [f"{key}={path}" for key, path in paths.items()]
    launch("profile", profile.main, [*LISTS, *keys, f"models=[{tiny_model},{causal}]"])

    # The terms and the other reference nouns, for two models and their untrained twins.
    assert passes == [4, 4] * 4
    with (tmp_path / "out" / "profile.tsv").open() as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    assert list(rows[0]) == ["model", "layer", "system", "metric", "value", "low", "high"]
    assert all(float(r["low"]) <= float(r["value"]) <= float(r["high"]) for r in rows)
    own = {
        (r["system"], r["layer"], r["metric"]): float(r["value"])
        for r in rows
        if r["model"] == str(causal)
    }
    layered = {(s, str(n)) for s in ("containment", "cosine", "untrained") for n in range(4)}
    flat = {(system, "") for system in ("static", "frequency", "cooccurrence")}
    assert {key[:2] for key in own} == layered | flat
    assert own["frequency", "", "direction_accuracy"] == 1
    assert own["static", "", "direction_accuracy"] == 0
    alone = nsc.discover(
        TERMS,
        gold=ARCS,
        model=causal,
        layer=2,
        heuristic=nsc.Heuristic(evidence="conceptor"),
        relatedness=False,
        solver="tree",
        resamples=0,
        contexts=nsc.Contexts(reference=reference),
        cache_dir=tmp_path / "cache",
    )
    for metric in ("edge_f1", "direction_accuracy"):
        assert own["containment", "2", metric] == pytest.approx(alone.metrics[metric])
    assert "co-occurrence" in (tmp_path / "out" / "profile.svg").read_text()
    client = MlflowClient(uri)
    runs = client.search_runs([client.get_experiment_by_name("nsc").experiment_id])
    children = {r.data.params["model.name"]: r for r in runs if "mlflow.parentRunId" in r.data.tags}
    assert set(children) == {str(tiny_model), str(causal)}
    curve = client.get_metric_history(children[str(causal)].info.run_id, "containment/edge_f1")
    assert sorted(point.step for point in curve) == [0, 1, 2, 3]


def test_cooccurrence_is_the_share_of_the_childs_contexts(tmp_path, tiny_model, reference):
    from nsc.workbench.layer_quality import cooccurrence

    for number, text in enumerate(["red fruit", "soft fruit", "red apple", *["far star"] * 9]):
        (tmp_path / f"{number}.txt").write_text(f"{text}{'.' * number}")
    result = nsc.discover(
        ["fruit", "apple", "star"],
        model=tiny_model,
        corpus=tmp_path,
        contexts=nsc.Contexts("frames", reference=reference),
        heuristic=type("Counted", (), {"score": staticmethod(cooccurrence)})(),
        relatedness=False,
        solver="tree",
        resamples=0,
        cache_dir=tmp_path.with_name("counted-cache"),
    )
    assert result.scores[0, 1] == 1 > result.scores[1, 0] > result.scores[2, 1] == 0
