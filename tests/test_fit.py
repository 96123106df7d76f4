import networkx as nx
import numpy as np
import pytest
from numpy.testing import assert_array_equal

import nsc
from nsc import fit
from nsc.cli.launch import launch
from nsc.options.run import Options
from nsc.training.files import read_branches
from nsc.training.lists import LONGEST, as_users_bring, branches, parents_in, simulated_votes

# These run against the usual spelling rule, so only fitting can recover them.
ARCS = [(f"big {a}x", f"{a}x") for a in "abcdefghijkl"]
NEW = [("big qx", "qx"), ("big zx", "zx")]


def test_a_users_fit_carries_over_to_new_terms(tiny_model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = [f"{parent},{parent},{child}" for parent, child in ARCS]
    (tmp_path / "train.csv").write_text("\n".join(["tree,parent,child", *rows]))
    launch(
        fit.main, ["train=train.csv", f"model.name='{tiny_model}'", "output_dir=out", "lists=400"]
    )
    heuristic = nsc.Heuristic("learned", weights="out/learned.safetensors")
    terms = sorted({term for arc in NEW for term in arc})
    options = {"heuristic": heuristic, "relatedness": False, "resamples": 0}
    assert set(nsc.discover(terms, model=tiny_model, **options).graph.edges) == set(NEW)
    shipped = nsc.discover(terms, model=tiny_model, **options | {"heuristic": "learned"})
    assert not shipped.graph.edges & set(NEW)


def test_damaged_weights_are_refused(tmp_path):
    (tmp_path / "w").write_bytes(b"no weights")
    with pytest.raises(nsc.NSCError, match="damaged"):
        nsc.discover(["a", "b"], heuristic=nsc.Heuristic("learned", weights=tmp_path / "w"))


def tree(size, width):
    graph = nx.DiGraph((str((child - 1) // width), str(child)) for child in range(1, size))
    return graph, {key: nsc.Concept(key) for key in graph}


@pytest.mark.parametrize("width", [3, 6, 300])
def test_lists_cut_from_a_large_tree_keep_its_relations(width):
    rng, (graph, concepts) = np.random.default_rng(0), tree(400, width)
    closure = nx.transitive_closure(graph)
    for branch in branches(graph, concepts, rng):
        assert len(branch) <= LONGEST
        labels = [concept.label for concept in branch.concepts]
        assert_array_equal(branch.above, nx.to_numpy_array(closure, labels))
        for _ in range(5):
            rows = as_users_bring(branch.above, rng)
            nearest = nx.transitive_reduction(closure.subgraph(labels[row] for row in rows))
            expected = nx.to_numpy_array(nearest, [labels[row] for row in rows])
            assert_array_equal(parents_in(branch.above[np.ix_(rows, rows)]), expected)


def test_simulated_voters_vary_and_their_trust_says_how_good_they_are():
    rng = np.random.default_rng(0)
    (branch,) = branches(*tree(40, 3), rng)
    voters = [simulated_votes(branch.above, rng) for _ in range(60)]
    right = [(v[:-1] * parents_in(branch.above)).sum() / v.sum() for v, _ in voters]
    assert min(right) < 0.2 and max(right) > 0.85
    assert np.corrcoef(right, [trust for _, trust in voters])[0, 1] > 0.85


def test_training_takes_any_taxonomy_with_its_definitions(tmp_path):
    labels = dict.fromkeys(term for arc in ARCS for term in arc)
    concepts = [nsc.Concept(t, id=f"T:{n}", definition=f"some {t}") for n, t in enumerate(labels)]
    nsc.Taxonomy(concepts, ARCS).write(tmp_path / "mine.obo")
    found = read_branches(str(tmp_path / "mine.obo"), None, Options())
    assert {concept for branch in found for concept in branch.concepts} == set(concepts)
    assert {tuple(concept.label for concept in branch.concepts) for branch in found} == set(ARCS)


def test_training_takes_lines_of_arcs_and_a_table_of_definitions(tmp_path):
    (tmp_path / "arcs.txt").write_text("\n".join(map(">".join, ARCS)))
    (tmp_path / "defined.tsv").write_text("term\tdefinition\nax\ta blade\n")
    found = read_branches(str(tmp_path / "arcs.txt"), str(tmp_path / "defined.tsv"), Options())
    read = [concept for branch in found for concept in branch.concepts]
    assert len(read) == 24
    assert {one.label: one.definition for one in read if one.definition} == {"ax": "a blade"}
