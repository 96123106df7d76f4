import numpy as np
import pytest
from numpy.testing import assert_array_equal

import nsc
from nsc import fit
from nsc.cli.launch import launch
from nsc.fitting.lessons import MOST_TERMS, lessons_of
from nsc.taxonomy.gold import builtin_gold
from nsc.text.terms import builtin_terms

# No model could know these, so only fitting can recover them.
ARCS = [(f"{a}x", f"{b} {a}x") for a in "abcdefgh" for b in ("red", "big", "old")]
NEW = [("qx", "big qx"), ("qx", "red qx"), ("zx", "old zx")]


def test_the_shipped_weights_recover_the_seed_list():
    gold = builtin_gold("seed")
    result = nsc.discover(builtin_terms("seed"), gold=gold, heuristic="learned", resamples=2)
    assert result.metrics["edge_f1"] > 0.75
    assert result.graph.degree("galaxy") == 0


@pytest.mark.parametrize("model", ["distilbert/distilbert-base-uncased", None])
def test_another_model_is_refused_with_the_way_to_refit(model, tiny_model):
    with pytest.raises(nsc.NSCError, match=r"fitted for google-bert.*nsc\.fit"):
        nsc.discover(["fruit", "apple"], heuristic="learned", model=model or tiny_model)


def test_a_users_fit_carries_over_to_new_terms(tiny_model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = [f"{parent},{parent},{child}" for parent, child in ARCS]
    (tmp_path / "train.csv").write_text("\n".join(["tree,parent,child", *rows]))
    launch("fit", fit.main, ["train=train.csv", f"model.name='{tiny_model}'", "output_dir=out"])
    heuristic = nsc.Heuristic("learned", weights="out/learned.safetensors")
    terms = sorted({term for arc in NEW for term in arc})
    options = {"heuristic": heuristic, "relatedness": False, "resamples": 0}
    assert set(nsc.discover(terms, model=tiny_model, **options).graph.edges) == set(NEW)


def test_damaged_weights_are_refused(tmp_path):
    (tmp_path / "w").write_bytes(b"no weights")
    with pytest.raises(nsc.NSCError, match="damaged"):
        nsc.discover(["a", "b"], heuristic=nsc.Heuristic("learned", weights=tmp_path / "w"))


def test_a_term_whose_parent_is_left_out_takes_its_grandparent():
    (lesson,) = lessons_of([(0, 1), (1, 2), (0, 3)], np.random.default_rng(0))
    without = type(lesson)(lesson.rows[[0, 2, 3]], lesson.above[np.ix_([0, 2, 3], [0, 2, 3])])
    parents, children = (without.rows[end] for end in without.pairs)
    true = without.answers[:, 0]
    assert_array_equal([parents[true], children[true]], [[0, 0], [2, 3]])


def test_a_large_tree_is_cut_into_short_lessons_that_cover_it():
    arcs = [((child - 1) // 6, child) for child in range(1, 400)]
    lessons = lessons_of(arcs, np.random.default_rng(0))
    assert max(len(lesson.rows) for lesson in lessons) <= MOST_TERMS + 4
    assert {row for lesson in lessons for row in lesson.rows} == set(range(400))
