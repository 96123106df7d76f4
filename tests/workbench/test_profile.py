import csv

import networkx as nx
import numpy as np
import pytest

import nsc
from nsc import profile
from nsc.cli.launch import launch
from nsc.models.engines.local import LocalEngine
from nsc.scoring.arc_table import ArcTable
from nsc.tracking.uploads import shareable
from nsc.workbench.inference import Inference, p_of_best
from nsc.workbench.outcomes import Outcomes, top_is_ancestor
from nsc.workbench.probes import Families, probe, shares_in_siblings, shuffles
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
    children, found = top_is_ancestor(scores, rows, nx.DiGraph(ARCS))
    assert dict(zip(children, found.diagonal(), strict=True)) == {
        "fruit": True,
        "apple": True,
        "pear": False,
    }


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
    launch(profile.main, [*LISTS, *keys, f"models=[{tiny_model},{causal}]"])

    # The terms and the other reference nouns, for two models and their untrained twins.
    assert passes == [4, 4] * 4
    with (tmp_path / "out" / "profile.tsv").open() as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    assert list(rows[0]) == [
        "model",
        "layer",
        "system",
        "metric",
        "value",
        "low",
        "high",
        "position",
    ]
    assert all(float(r["low"]) < float(r["high"]) for r in rows if r["value"] in ("0.0", "1.0"))
    assert all((tmp_path / "out" / name).stat().st_size for name in profile.FILES)
    assert shareable(list((tmp_path / "out").glob("profile.*")), tmp_path) == list(
        (tmp_path / "out").glob("profile.*")
    )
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
    from nsc.scoring.baselines import cooccurrence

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


def test_the_closed_forms_are_what_refitting_without_each_child_gives():
    from sklearn.linear_model import Ridge

    rng = np.random.default_rng(0)
    states = rng.normal(size=(9, 6))
    states /= np.linalg.norm(states, axis=1, keepdims=True)
    families = Families(list("abcdefghi"), np.array([0, 2, 5]))
    orders = np.array([np.arange(9), *(rng.permutation(9) for _ in range(4))])
    right = probe(states @ states.T, families, orders)
    shares = shares_in_siblings(states @ states.T, families, orders)
    inputs = np.column_stack([states, np.ones(9)])
    for number, order in enumerate(orders):
        labels = np.repeat([0, 1, 2], [2, 3, 4])[order.argsort()]
        for child, state in enumerate(states):
            rest = np.arange(9) != child
            ridge = Ridge(fit_intercept=False).fit(inputs[rest], np.eye(3)[labels[rest]])
            assert right[number, child] == (
                ridge.predict(inputs[[child]]).argmax() == labels[child]
            )
            siblings = states[rest & (labels == labels[child])]
            conceptor = nsc.Conceptor.fit(siblings * len(siblings) ** 0.5, aperture=1.0)
            assert shares[number, child] == pytest.approx(state @ conceptor.apply(state), abs=1e-5)
    assert 0 < right.mean() < 1


def test_labels_are_shuffled_among_terms_of_one_article():
    orders = shuffles(["apple", "pear", "owl", "crow"], None, 0)
    assert {tuple(order) for order in orders} == {
        *((0, 1, 2, 3), (2, 1, 0, 3), (0, 3, 2, 1), (2, 3, 0, 1))
    }


def test_the_best_of_many_layers_is_not_significant_by_chance():
    draws = np.random.default_rng(0).normal(size=(1000, 13, 200))
    assert np.mean([p_of_best(one[:, 0], one[:, 1:]) <= 0.05 for one in draws]) < 0.07
    # A test of the chosen layer alone would be.
    chosen = (one[one[:, 0].argmax()][None] for one in draws)
    assert np.mean([p_of_best(one[:, 0], one[:, 1:]) <= 0.05 for one in chosen]) > 0.4
    draws[0, 4, 0] = 5
    assert p_of_best(draws[0, :, 0], draws[0, :, 1:]) <= 0.01


def test_differences_are_paired_and_an_untrained_twin_can_explain_the_best_layer():
    right, none, shuffled = np.arange(60) % 2, np.ones(60), np.linspace(0, 0.2, 199)
    better = np.maximum(right, np.arange(60) < 24)

    def curve(system, *layers, **more):
        return [Outcomes(k, system, "m", "", one, none, **more) for k, one in enumerate(layers)]

    def model(*layers, twin):
        own = curve("probe", *layers, shuffled=shuffled)
        return [*own, *curve("twin", twin, control_of="probe")]

    models = {"a": model(right, better, better, twin=0 * right), "b": model(right, twin=right)}
    inference = Inference(models, 0)
    assert list(inference.best().significant) == [True, False]
    table = inference.differences().set_index("between")
    # The two intervals overlap, and yet the same terms show the difference.
    first, second = inference.profile().iloc[:2].itertuples()
    assert second.low < first.high
    assert list(table.low["layers"] > 0) == [True, False]
    assert table.difference["best layers"] == pytest.approx(0.2) and table.low["best layers"] > 0
    assert list(table.low["untrained"] > 0) == [True, False]


def test_gpt2_holds_categories_at_the_terms_token_before_the_heuristic_sees_them():
    members = {
        "bird": ["hawk", "crow", "duck", "swan", "sparrow"],
        "fruit": ["pear", "lemon", "peach", "mango", "cherry"],
        "vehicle": ["truck", "bus", "van", "taxi", "wagon"],
    }
    arcs = [(parent, child) for parent, children in members.items() for child in children]
    terms = [*members, *(child for _, child in arcs)]
    table = nsc.layer_profile(terms, gold=arcs, model="openai-community/gpt2", untrained=False)
    rows = table[~table.metric.isin(["best_ancestor", "direction_accuracy"])].itertuples()
    values = {(row.system, row.layer): row.value for row in rows}
    assert values["probe_own", 2] > 0.85 > 0.4 > values["probe_own_shuffled", 2]
    assert values["containment", 2] < 0.4 < values["containment", 11]
    assert values["nesting_own", 2] > 0.85
    assert values["nesting_own_shuffled", 2] == pytest.approx(0.5, abs=0.01)
    assert table.best.set_index("system").significant["probe_own"]
    assert "own tokens" in table.position[table.system == "probe_own"].iloc[0]
    own = table.terms.query("system == 'containment' and layer == 11 and metric == 'edge_f1'")
    assert np.average(own.value, weights=own.weight) == pytest.approx(values["containment", 11])
    assert (table.low[table.value == 1] < 1).all() and (table.value == 1).any()
