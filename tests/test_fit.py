import networkx as nx
import numpy as np
import pytest
from numpy.testing import assert_array_equal

import nsc
from nsc import fit
from nsc.cli.launch import launch
from nsc.fitting.courses import read_course
from nsc.fitting.lessons import lessons_of, varied
from nsc.graph.list_rounds import LONGEST_LESSON

# No model could know these, so only fitting can recover them.
ARCS = [(f"{a}x", f"{b} {a}x") for a in "abcdefgh" for b in ("red", "big", "old")]
NEW = [("qx", "big qx"), ("qx", "red qx"), ("zx", "old zx")]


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
    without = lesson.take(np.array([0, 2, 3]))
    parents, children = (without.rows[end] for end in without.pairs)
    true = without.answers[:, 0]
    assert_array_equal([parents[true], children[true]], [[0, 0], [2, 3]])


def test_a_large_tree_is_cut_into_short_lessons_that_cover_it():
    arcs = [((child - 1) // 6, child) for child in range(1, 400)]
    lessons = lessons_of(arcs, np.random.default_rng(0))
    assert max(len(lesson.rows) for lesson in lessons) <= LONGEST_LESSON
    assert {row for lesson in lessons for row in lesson.rows} == set(range(400))


def test_lists_mixed_from_one_tree_keep_its_relations():
    arcs = [((child - 1) // 4, child) for child in range(1, 300)]
    rng, true = np.random.default_rng(0), nx.transitive_closure(nx.DiGraph(arcs))
    lessons = varied(lessons_of(arcs, rng) * 3, rng)
    assert any(not lesson.above.any() for lesson in lessons)
    for lesson in lessons:
        assert_array_equal(lesson.above, nx.to_numpy_array(true, lesson.rows.tolist()))


def test_training_takes_any_taxonomy_with_its_definitions(tmp_path):
    labels = dict.fromkeys(term for arc in ARCS for term in arc)
    concepts = [nsc.Concept(t, id=f"T:{n}", definition=f"some {t}") for n, t in enumerate(labels)]
    nsc.Taxonomy(concepts, ARCS).write(tmp_path / "mine.obo")
    course, read = read_course(str(tmp_path / "mine.obo"), None, None, None)
    assert set(read) == set(concepts)
    assert {(read[a].label, read[b].label) for a, b in course.trees[0]} == set(ARCS)


def test_training_takes_lines_of_arcs_and_a_table_of_definitions(tmp_path):
    (tmp_path / "arcs.txt").write_text("\n".join(map(">".join, ARCS)))
    (tmp_path / "defined.tsv").write_text("term\tdefinition\nax\ta blade\n")
    _, read = read_course(str(tmp_path / "arcs.txt"), str(tmp_path / "defined.tsv"), None, None)
    assert len(read) == 32
    assert {one.label: one.definition for one in read if one.definition} == {"ax": "a blade"}
