import subprocess
import sys

import pytest
from numpy.testing import assert_allclose

import nsc
from nsc.cli.config import as_dict, to_options
from nsc.cli.schema import CONF_DIR
from nsc.options.run import Options
from nsc.storage.run_config import to_config

TERMS = ["fruit", "apple", "galaxy", "food"]


@pytest.mark.parametrize("heuristic", ["containment", "learned", "median", "cosine"])
def test_a_pair_scores_the_same_whatever_the_other_pairs(heuristic):
    pairs = [("fruit", "apple"), ("galaxy", "food"), ("apple", "fruit"), ("fruit", "apple")]
    together = nsc.score_pairs(pairs, heuristic=heuristic)
    alone = [nsc.score_pairs([pair], heuristic=heuristic)[0] for pair in pairs]
    matrix = nsc.discover(TERMS, heuristic=heuristic, resamples=0).scores
    assert_allclose(together, alone, rtol=1e-4, atol=1e-6)
    assert_allclose(together, matrix[[0, 2, 1, 0], [1, 3, 0, 1]], rtol=1e-4, atol=1e-6)


def test_the_order_of_the_terms_changes_nothing():
    forward, backward = nsc.discover(TERMS), nsc.discover(TERMS[::-1])
    assert forward.terms == TERMS
    assert_allclose(forward.scores, backward.scores[::-1, ::-1], rtol=1e-4, atol=1e-6)
    assert set(forward.graph.edges) == set(backward.graph.edges)


def test_relatedness_is_symmetric_and_sets_the_unrelated_apart():
    on, off = (nsc.discover(TERMS, heuristic="mean", relatedness=r).scores for r in (True, False))
    assert on[0, 1] / off[0, 1] == pytest.approx(on[1, 0] / off[1, 0])
    assert on[0, 2] / off[0, 2] < 0.5 * on[0, 1] / off[0, 1]


def test_new_terms_join_a_taxonomy_that_stays_as_it_is(tmp_path):
    old = [("food", "fruit"), ("food", "vegetable"), ("vegetable", "banana")]
    result = nsc.discover(["apple"], constraints=nsc.Constraints(taxonomy=old))
    assert set(result.graph.edges) == {*old, ("fruit", "apple")}
    result.save(tmp_path)
    assert "fruit" in (tmp_path / "parents.tsv").read_text().splitlines()[1]


def test_the_library_writes_nothing_in_the_working_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    nsc.discover(TERMS, resamples=0)
    assert not list(tmp_path.iterdir())


def test_a_misspelt_option_is_named():
    with pytest.raises(TypeError, match="aperature"):
        nsc.discover(TERMS, aperature=2)


def test_importing_the_library_loads_no_framework():
    script = (
        "import sys, nsc; [getattr(nsc, name) for name in nsc.__all__];"
        "assert not {'torch', 'transformers', 'mlflow', 'hydra', 'nsc.run'} & set(sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_the_library_and_the_config_share_names_and_defaults(config):
    spelt_out = nsc.Objective(**nsc.Objective().weights._asdict())
    assert to_options(config("config")) == Options(objective=spelt_out)
    asking = Options(chat=nsc.Chat("any", requests="ask.jsonl"))
    composed, written = as_dict(config("config")), to_config(TERMS, None, asking)
    assert composed.keys() == written.keys()
    for key, group in composed.items():
        if isinstance(group, dict):
            assert group.keys() == written[key].keys(), key


@pytest.mark.parametrize(
    "group", ["terms", "contexts", "model", "kernel", "heuristic", "objective", "solver", "engine"]
)
def test_every_option_of_a_group_declares_the_same_keys(config, group):
    keys = set(config("config")[group])
    for option in (CONF_DIR / group).glob("*.yaml"):
        cfg = config("config", f"{group}={option.stem}", "corpus.path=books")
        assert set(cfg[group]) == keys
        to_options(
            cfg, chat=nsc.Chat("any", requests="ask.jsonl") if option.stem == "chat" else None
        )
