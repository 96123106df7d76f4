"""OBO files are read and changed as version 1.4 of the format says."""

import pytest

from nsc.concept import Concept
from nsc.taxonomy.taxonomy import read_taxonomy

TOP = "[Term]\nid: X:1\nname: top\n\n"


@pytest.fixture
def read(save):
    return lambda text: read_taxonomy(save("t.obo", text))


def written(taxonomy, **change):
    return taxonomy.changed(**change).to_bytes(".obo").decode()


def test_only_a_synonym_that_says_so_is_exact(read):
    lines = [
        'synonym: "none" []',
        'synonym: "typed" ABBREVIATION []',
        'synonym: "near" RELATED [] ! EXACT',
        'synonym: "a" EXACT ABBREVIATION [] {by="}"}',
        'exact_synonym: "b" []',
        'related_synonym: "old" []',
    ]
    assert read(TOP + "\n".join(lines)).concepts["X:1"].synonyms == ("a", "b")


@pytest.mark.parametrize(
    ("value", "is_arc"),
    [
        ("X:1!a", True),
        ("X:1\t! a {gci_relation=x}", True),
        ('X:1{by="a"}', True),
        ('X:1 {by="{a} ! \\"b\\"", on="c"} ! d', True),
        ("X:1 {is_inferred=true}", True),
        ("X:1 {}", True),
        ('X:1 {note="no gci_relation=here"}', True),
        ('X:1 {gci_relation="part_of", gci_filler="T:9"} ! top', False),
        ('X:1 {by="}!", gci_filler="T:9", gci_relation="part_of"}', False),
    ],
)
def test_is_a_is_an_arc_unless_it_has_a_condition(read, value, is_arc, caplog):
    graph = read(f"{TOP}[Term]\nid: X:2!b\nis_a: {value}\n").graph
    assert list(graph) == ["X:1", "X:2"] and "not in the file" not in caplog.text
    assert list(graph.edges) == [("X:1", "X:2")] * is_arc


@pytest.mark.parametrize(
    ("spelt", "label"),
    [
        ("N-{2-[(a)b]}amide", "N-{2-[(a)b]}amide"),
        ("PIP{3}", "PIP{3}"),
        ('5" nail {by="x"} ! old', '5" nail'),
        (r"a\!\Wb\: \{c=d\}", "a! b: {c=d}"),
    ],
)
def test_a_name_ends_at_its_modifiers_or_comment(read, spelt, label):
    assert read(f"[Term]\nid: X:1\nname: {spelt}\n").concepts["X:1"].label == label


def test_repeated_stanzas_are_one_term_and_are_changed_as_one(read):
    first = "[Term]\nid: X:2\nname: two\nis_a: X:1\n\n[Term]\nid: X:3\n\n"
    second = '[Term]\nid: X:2\nname: two\ndef: "d" []\nis_a: X:1\nis_a: X:3\n'
    taxonomy = read(TOP + first + second)
    assert taxonomy.concepts["X:2"] == Concept("two", id="X:2", definition="d")
    assert set(taxonomy.graph.pred["X:2"]) == {"X:1", "X:3"}
    assert written(taxonomy, rename={"X:2": "new"}, unlink=[("X:1", "X:2")]) == (
        TOP + first.replace("name: two\n", "") + second.replace("two", "new")
    ).replace("is_a: X:1\n", "")
    assert "X:2" not in read(TOP + first + second + "[Term]\nid: X:2\nis_obsolete: true").graph


def test_unlinking_leaves_an_is_a_with_a_condition(read):
    kept = TOP + '[Term]\nid: X:2\nis_a: X:1 {gci_relation="part_of", gci_filler="T:9"}\n'
    assert written(read(kept + "is_a: X:1!top\n"), unlink=[("X:1", "X:2")]) == kept


def test_a_retired_term_has_no_relations_and_none_points_at_it(read, caplog):
    text = """[Term]
id: X:2
alt_id: X:9
is_obsolete: false <
xref: W:1
is_a: X:1 <
is_a: Y:1 ! in another file <
is_a: X:3 {gci_relation="part_of", gci_filler="T:9"} <
relationship: part_of X:1 <
intersection_of: X:1 <
intersection_of: part_of X:3 <
disjoint_from: X:3 <
equivalent_to: Y:2 <

[Term]
id: X:3
name: three
relationship: part_of X:1
relationship: part_of X:9 {by="a b"} ! two <
intersection_of: X:1 <
intersection_of: part_of X:2 <
union_of: X:1
union_of: Y:1

[Term]
id: X:4
is_a: X:2 <
"""
    kept = "".join(line for line in text.splitlines(True) if not line.endswith("<\n"))
    after = written(read(TOP + text.replace(" <\n", "\n")), remove=["X:2"])
    assert after == TOP + kept.replace("W:1\n", "W:1\nis_obsolete: true\n")
    assert "lose their relations to removed ones: 'three'." in caplog.text


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_a_new_term_takes_the_file_s_line_ends(read, newline):
    text = TOP.strip().replace("\n", newline)
    new = "\n\n[Term]\nid: X:2\nname: two\n".replace("\n", newline)
    assert written(read(text), add={"X:2": "two"}) == text + new


def test_a_new_id_is_none_that_the_file_points_at(read):
    assert read(TOP + "is_a: X:7\n").ids_for(["new"], "X:") == ["X:8"]
