"""JSON and YAML: their shapes, their limits, and changes to their text."""

import json
from contextlib import suppress

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from nsc.concept import Concept
from nsc.errors import NSCError
from nsc.taxonomy.contents import LossyWriteError
from nsc.taxonomy.reading import read_concepts
from nsc.taxonomy.taxonomy import read_taxonomy

FOOD = {("food", "fruit"), ("food", "no"), ("fruit", "fig")}
SHAPES = """
{food: [{fruit: [fig]}, 'no']}
{food: {fruit: {fig: null}, 'no': {}}}
{food: [fruit, 'no'], fruit: [fig]}
{version: 2, taxonomy: [{food: [{fruit: [fig]}, 'no']}]}
{name: food, children: [{name: fruit, children: [{name: fig}]}, {name: 'no'}]}
{LabelName: food, Subcategory: [{LabelName: fruit, Subcategory: [fig]}, {LabelName: 'no'}]}
{title: food, parts: [{title: fruit, parts: [{title: fig}]}, {title: 'no'}]}
{children: [{id: food, children: [{id: fruit, children: [{id: fig}]}, {id: 'no'}]}]}
{food: {children: [fruit, 'no']}, fruit: {children: [fig]}}
{food: {children: {fruit: {description: sweet, children: {fig: null}}, 'no': {}}}}
{a: {name: food}, b: {name: fruit, parent: a}, c: {name: fig, parent: b}, d: {name: 'no', parent: a}}
{name: Menu, items: [{name: fruit, parent: food}, {name: fig, parent: fruit}, {name: 'no', parent: food}]}
[{id: 1, name: food, parent: null}, {id: 2, name: fruit, parent: {id: 1}}, {id: 3, name: fig, parent: {id: 2}}, {id: 4, name: 'no', parent: {id: 1}}]
[{code: a, labels: {en_US: food}}, {code: b, labels: {en_US: fruit}, parents: [{code: a}]}, {code: c, labels: {en_US: fig}, parents: [{code: b}]}, {code: d, labels: {en_US: 'no'}, parents: [{code: a}]}]
[{path: food > fruit > fig}, {path: food > no}]
[{name: fig, path: [food, fruit]}, {name: 'no', path: [food]}]
[{parent: food, child: fruit}, {parent: fruit, child: fig}, {parent: food, child: 'no'}]
""".strip().splitlines()  # noqa: E501


def labelled(taxonomy):
    labels = dict(taxonomy.graph.nodes.data("label"))
    return {(labels[parent], labels[child]) for parent, child in taxonomy.graph.edges}


def with_kiwi(taxonomy, parent="fruit", kiwi="kiwi"):
    (new,) = taxonomy.ids_for([kiwi])
    return taxonomy.changed(add={new: kiwi}, link=[(taxonomy.find(parent), new)])


@pytest.mark.parametrize("shape", SHAPES, ids=lambda shape: shape[:40])
def test_every_shape_gives_the_same_taxonomy_and_takes_a_term(save, shape):
    data = yaml.safe_load(shape)
    texts = {"a.yaml": shape, "b.yml": yaml.safe_dump(data), "c.json": json.dumps(data, indent=1)}
    for name, text in texts.items():
        taxonomy = read_taxonomy(save(name, text))
        assert labelled(taxonomy) == FOOD and len(taxonomy.graph) == 4
        for parent in ("fruit", "fig"):
            written = with_kiwi(taxonomy, parent).to_bytes(taxonomy.suffix).decode()
            assert labelled(read_taxonomy(save(name, written))) == FOOD | {(parent, "kiwi")}


def test_scalars_stay_as_they_are_spelt(save):
    terms = ["no", "null", "1.10", "010", "2024-01-02", "1e3"]
    file = save("t.yaml", "terms:\n" + "".join(f"- {term}\n" for term in terms))
    assert [concept.label for concept in read_concepts(file)] == terms
    text = '[{"code": 1, "name": "a"}, {"code": 1.10, "name": "b"}]'
    taxonomy = read_taxonomy(save("t.json", text), hierarchy="codes")
    assert list(taxonomy.graph.edges) == [("1", "1.10")]
    assert with_kiwi(taxonomy, "a").to_bytes(".json").endswith(b'{"code": 1.11, "name": "kiwi"}]')


def test_keys_name_fields_at_any_depth(save):
    text = """data:
    - {key: 1, attributes: {text: food, about: it is eaten}, aka: [fare]}
    - {key: 2, attributes: {text: fig}, over: [1]}"""
    names = {"id": "key", "term": "attributes.text", "definition": "attributes.about"}
    file = save("t.yaml", text)
    taxonomy = read_taxonomy(file, columns=names | {"parent": "over", "synonyms": "aka"})
    assert taxonomy.concepts["1"] == Concept(
        "food", id="1", definition="it is eaten", synonyms="fare"
    )
    assert list(taxonomy.graph.edges) == [("1", "2")]
    with pytest.raises(NSCError, match=r"'key', 'attributes', 'aka'.*columns\.term="):
        read_taxonomy(file)


def test_a_second_field_of_objects_is_named_and_not_followed(save, caplog):
    text = "{name: car, children: [{name: taxi}], parts: [{name: wheel}]}"
    assert labelled(read_taxonomy(save("t.yaml", text))) == {("car", "taxi")}
    assert "the objects under 'parts' are not read" in caplog.text
    parts = read_taxonomy(save("t.yaml", text), columns={"children": "parts"})
    assert labelled(parts) == {("car", "wheel")}


def test_labels_that_are_also_headings_stay_concepts_of_a_plain_tree(save):
    text = "Books:\n  Children: [Fables]\n  Title:\n  Name: []\n"
    assert len(read_taxonomy(save("t.yaml", text)).graph) == 5


def test_a_label_is_one_concept_unless_it_is_nested_in_itself(save, caplog):
    taxonomy = read_taxonomy(
        save("t.yaml", "{rock: [rock, metal: [doom]], noise: [metal: [drone]]}")
    )
    assert sorted(taxonomy.keys().values())[2:] == [
        "metal",
        "noise",
        "rock [rock/rock]",
        "rock [rock]",
    ]
    assert set(taxonomy.graph.pred["metal"]) == {"rock", "noise"}
    assert "mean two things: 'metal'" in caplog.text


def test_obo_graphs(save, caplog):
    meta = {
        "definition": {"val": "a fruit"},
        "synonyms": [
            {"pred": "hasExactSynonym", "val": "Ficus"},
            {"pred": "hasBroadSynonym", "val": "x"},
        ],
    }
    nodes = [
        {"id": "F:1", "lbl": "fruit", "type": "CLASS"},
        {"id": "F:2", "lbl": "fig", "type": "CLASS", "meta": meta},
        {"id": "F:3", "lbl": "old", "type": "CLASS", "meta": {"deprecated": True}},
        {"id": "F:4", "lbl": "part of", "type": "PROPERTY"},
    ]
    links = [("F:2", "is_a", "F:1"), ("F:1", "F:4", "F:2"), ("F:1", "is_a", "BFO:1")]
    edges = [dict(zip(("sub", "pred", "obj"), link, strict=True)) for link in links]
    taxonomy = read_taxonomy(
        save("t.json", json.dumps({"graphs": [{"nodes": nodes, "edges": edges}]}))
    )
    assert list(taxonomy.concepts.values()) == [
        Concept("fruit", id="F:1"),
        Concept("fig", id="F:2", definition="a fruit", synonyms=["Ficus"]),
    ]
    assert list(taxonomy.graph.edges) == [("F:1", "F:2")] and "top: 'BFO:1'" in caplog.text
    assert taxonomy.ids_for(["kiwi"], "F:") == ["F:5"]
    (graph,) = json.loads(with_kiwi(taxonomy).to_bytes(".json"))["graphs"]
    assert graph == {
        "nodes": [*nodes, {"id": "NSC:1", "lbl": "kiwi", "type": "CLASS"}],
        "edges": [*edges, {"sub": "NSC:1", "pred": "is_a", "obj": "F:1"}],
    }


@pytest.mark.parametrize(
    ("name", "before", "after"),
    [
        (
            "t.yaml",
            "# Menu\n- food:\n    - fruit  # ripe\n\n    # more\n    - 'nut'",
            "# Menu\n- food:\n    - fruit:  # ripe\n        - 'no'\n\n    # more\n    - 'nut'",
        ),
        (
            "t.yaml",
            "- id: 1\r\n  name: fruit\r\n  parent:\r\n  note: |\r\n    x\r\n\r\n",
            "- id: 1\r\n  name: fruit\r\n  parent:\r\n  note: |\r\n    x\r\n"
            "- id: NSC:1\r\n  name: 'no'\r\n  parent: 1\r\n\r\n".replace("NSC:1", "'NSC:1'"),
        ),
        (
            "t.yaml",
            "fruit: &f [fig]\nsnack: *f\nsweet:\n- x\n",
            None,
        ),
        (
            "t.json",
            '[\n\t{"id":1,"name":"fruit","parent":null,"n":1e2}\n]\n',
            '[\n\t{"id":1,"name":"fruit","parent":null,"n":1e2},\n'
            '\t{"id":"NSC:1","name":"no","parent":1}\n]\n',
        ),
    ],
)
def test_only_the_new_term_s_text_is_written(save, name, before, after):
    more = with_kiwi(read_taxonomy(save(name, before)), kiwi="no")
    if after is None:
        # The alias would give it a second parent.
        with pytest.raises(LossyWriteError):
            more.to_bytes(".yaml")
    else:
        assert more.to_bytes(more.suffix).decode() == after


def test_a_moved_object_keeps_its_other_fields_and_a_comment_is_never_dropped(save):
    text = "- name: a\n  children:\n  - {name: c, n: 010, ok: true}\n- name: b\n"
    move = {"unlink": [("a", "c")], "link": [("b", "c")]}
    assert read_taxonomy(save("t.yaml", text)).changed(**move).to_bytes(".yaml").decode() == (
        "- name: a\n  children: []\n- name: b\n  children:\n  - name: c\n    n: 010\n    ok: true\n"
    )
    commented = read_taxonomy(save("t.yaml", "a:\n- c # why\n- d\nb:\n"))
    with pytest.raises(LossyWriteError, match="a comment"):
        commented.changed(**move).to_bytes(".yaml")


def test_a_child_is_not_added_to_a_field_that_is_no_list(save):
    text = '[{"name": "a", "children": [{"name": "fruit", "children": "fig"}]}]'
    with pytest.raises(LossyWriteError, match=r"children\[0\]\.children is no list"):
        with_kiwi(read_taxonomy(save("t.json", text))).to_bytes(".json")


def test_aliases_and_merged_keys_are_read(save):
    text = "- &base {name: fig, parent: fruit}\n- {<<: *base, name: pear}\n"
    assert labelled(read_taxonomy(save("t.yaml", text))) == {("fruit", "fig"), ("fruit", "pear")}


LAUGHS = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(30))
LADDER = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(500))


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("t.json", "[" * 10**6, "deeper than the limit of 400"),
        ("t.json", '{"a":' * 401 + "null" + "}" * 401, "deeper than the limit of 400"),
        ("t.yaml", "[" * 10**6, "deeper than the limit of 400"),
        ("t.yaml", "- " * 10**5 + "a", "deeper than the limit of 400"),
        ("t.yaml", LADDER, "deeper than the limit of 400"),
        ("t.yaml", LAUGHS, "aliases that repeat more than the limit"),
        ("t.yaml", f"- &a {'x' * 10**5}\n" + "- *a\n" * 11, "aliases that repeat"),
        ("t.yaml", "a: &a [*a]", r"line 1: not valid YAML \(\*a has no whole value"),
        ("t.yaml", "a: [b]\na: [c]", "line 2: the key 'a' stands twice"),
        ("t.json", '{"a": ["b"], "a": ["c"]}', "the key 'a' stands twice"),
        ("t.yaml", "a: [b]\n---\nc: [d]", "several YAML documents"),
        ("t.yaml", "a: [b\nc: d: e", "line 2: not valid YAML"),
        ("t.json", '{"a":\n["b",]}', "line 2: not valid JSON"),
        ("t.jsonl", '{"name": "a"}\n{name}', "line 2: not valid JSON"),
        ("t.json", '{"a": ["\\ud83d"]}', "half a character"),
        ("t.yaml", "fig: fruit\n", "if 'fig' is a concept, put its children in a list"),
        ("t.yaml", "[a, [b]]", r"at \[1\]: a list in a list"),
        ("t.yaml", "[{name: a}, {size: 3, parent: a}]", r"at \[1\]: it has no term"),
        ("t.yaml", "just words", "no list or mapping"),
        ("t.json", "[]", "no concepts"),
    ],
    ids=lambda value: value[:16],
)
def test_a_bad_document_is_refused_in_one_line(save, name, text, message):
    with pytest.raises(NSCError, match=f"^taxonomy=[^\n]*{message}[^\n]*$"):
        read_taxonomy(save(name, text))


def test_a_document_within_the_limit_of_depth_is_read_and_extended(save):
    text = "".join(f'{{"name": "n{n}", "children": [' for n in range(199)) + '"fruit"' + "]}" * 199
    taxonomy = read_taxonomy(save("t.json", text))
    assert len(taxonomy.graph) == 200 and b"kiwi" in with_kiwi(taxonomy, "n198").to_bytes(".json")


@pytest.mark.parametrize(("name", "megabytes"), [("t.json", 128), ("t.yaml", 32)])
def test_a_document_past_the_limit_is_refused_unparsed(tmp_path, name, megabytes):
    with (tmp_path / name).open("wb") as file:
        file.truncate(megabytes * 2**20 + 1)
    with pytest.raises(NSCError, match=f"limit of {megabytes} MB"):
        read_taxonomy(tmp_path / name)


WORDS = st.sampled_from(
    ["a", "b", "", "id", "name", "parent", "children", "path", "en", "synonyms"]
)
VALUES = st.recursive(
    WORDS | st.sampled_from([None, True, 0, 1]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=4),
    max_leaves=12,
)


@settings(derandomize=True, deadline=None, max_examples=200, database=None)
@given(VALUES, st.sampled_from([(".json", json.dumps), (".yaml", yaml.safe_dump)]))
def test_any_document_gives_a_taxonomy_or_a_message(tmp_path_factory, data, syntax):
    file = tmp_path_factory.getbasetemp() / f"any{syntax[0]}"
    file.write_text(syntax[1](data))
    with suppress(NSCError):
        assert all(concept.label for concept in read_concepts(file))
    with suppress(NSCError):
        taxonomy = read_taxonomy(file)
        more = with_kiwi(taxonomy, next(iter(taxonomy.graph)))
        file.write_bytes(more.to_bytes(file.suffix))
        assert labelled(read_taxonomy(file)) == labelled(more)
