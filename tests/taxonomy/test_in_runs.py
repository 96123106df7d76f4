"""Taxonomies as a run's terms, constraints and gold, and a run's files read back."""

import numpy as np
import pytest

import nsc
from nsc.api.inputs import as_gold, concepts_of, resolved
from nsc.concept import Concept
from nsc.errors import NSCError
from nsc.options.run import Options
from nsc.options.search import Constraints
from nsc.taxonomy.taxonomy import Taxonomy, read_taxonomy

CONCEPTS = [
    Concept("# of items", id="n 1", definition="a count"),
    Concept("Turkey", id="c", synonyms=["Türkiye"]),
    Concept("turkey", id="http://example.org/b"),
    Concept("'=sports car"),
]
KEYS = ["# of items", "Turkey [c]", "turkey [http://example.org/b]", "'=sports car"]
ARCS = [(KEYS[0], KEYS[1]), (KEYS[0], KEYS[2]), (KEYS[2], KEYS[3])]


@pytest.mark.parametrize("form", ["t.ttl", "t.obo", "t.csv", "t.txt", "object"])
def test_one_new_term_joins_a_taxonomy_in_any_form(tmp_path, form):
    given = Taxonomy(CONCEPTS, ARCS)
    if form != "object":
        given.write(tmp_path / form)
        given = str(tmp_path / form)
    options = Options(constraints=Constraints(taxonomy=given, forbid=[("c", "HEN")]))
    concepts = concepts_of(["hen"], options)
    assert next(iter(concepts)) == "hen" and set(concepts) == {"hen", *KEYS}
    constraints = resolved(options.constraints, concepts, options)
    assert set(constraints.taxonomy) == set(ARCS) and constraints.forbid == ((KEYS[1], "hen"),)
    assert set(as_gold(given, concepts).arcs) == set(ARCS)
    # A saved run lists its concepts, and its taxonomy as arcs of their keys.
    assert concepts_of(concepts.values(), Options(constraints=constraints)) == concepts


def test_a_constraint_may_name_a_sense_but_not_an_absent_term():
    concepts = concepts_of(["plant", "tree"], Options())
    assert resolved(Constraints(root="Plant#2"), concepts, Options()).root == "plant#2"
    with pytest.raises(NSCError, match=r"constraints\.require names 'oak'"):
        resolved(Constraints(require=["tree>oak"]), concepts, Options())


def test_one_term_alone_is_refused():
    with pytest.raises(NSCError, match="only 'fruit'"):
        concepts_of(["fruit", "Fruit", " "], Options())


def test_every_graph_file_of_a_run_reads_back_whole(tmp_path):
    states = {key: np.random.default_rng(0).normal(size=(6, 4)) for key in KEYS}
    result = nsc.discover(
        CONCEPTS, states=states, constraints=Constraints(require=ARCS), solver="tree", resamples=0
    )
    result.save(tmp_path / "out")
    assert set(result.graph.edges) == set(ARCS)
    for name in ("graph.tsv", "graph.graphml", "graph.ttl"):
        assert set(as_gold(tmp_path / "out" / name, result.concepts).arcs) == set(ARCS)
        read = read_taxonomy(tmp_path / "out" / name)
        assert {(c.label, c.id) for c in read.concepts.values()} == {
            (c.label, c.id) for c in CONCEPTS
        }
        assert name == "graph.tsv" or set(read.concepts.values()) == set(CONCEPTS)
    assert '"n 1" -> "c"' in (tmp_path / "out/graph.dot").read_text()
    assert set(Taxonomy.from_graph(result.graph).concepts.values()) == set(CONCEPTS)


def test_a_run_in_python_takes_the_keys_and_saves_a_config_that_needs_no_file(save):
    gold = save("gold.csv", "Nr,Wort\n1,fruit\n1.1,fig\n")
    states = {key: np.random.default_rng(0).normal(size=(6, 4)) for key in ("fruit", "fig")}
    how = {"gold": gold, "solver": "tree", "resamples": 0, "hierarchy": "codes"}
    result = nsc.discover(states, columns={"id": "Nr", "term": "Wort"}, **how)
    assert result.gold.arcs == (("fruit", "fig"),)
    assert not any(result.config["columns"].values()) and not result.config["hierarchy"]
    with pytest.raises(NSCError, match=r"columns\.parent=Up is in no input"):
        nsc.discover(states, columns={"id": "Nr", "term": "Wort", "parent": "Up"}, **how)
