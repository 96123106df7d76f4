import pytest

from nsc.errors import NSCError
from nsc.taxonomy.gold import Gold, builtin_gold, gold_from_pairs, read_gold, relations

TERMS = ["Food", "fruit", "orange juice", "=x"]
ARCS = (("Food", "fruit"), ("fruit", "orange juice"))


@pytest.mark.parametrize(
    "text",
    [
        "parent\tchild\nFood\tfruit\nfruit\torange juice\n",
        "Relations;;\r\n\r\nChild;Note;Parent\r\nfood;root;\r\nFRUIT;;food\r\norange  juice;;fruit",
        "# known\nfood>fruit\n\nfruit > orange juice\nfood -> fruit\n",
        "food > fruit > orange juice",
        "parent\tchild\tscore\nFood\tfruit#1\t0.5\nfruit#2\torange juice\t0.4\n",
    ],
)
def test_relations_are_read_in_the_spelling_of_the_terms(tmp_path, text):
    (tmp_path / "gold.txt").write_text(text)
    assert read_gold(tmp_path / "gold.txt", TERMS) == Gold(ARCS, complete=False)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("food>pear\n", "not in the list: 'pear'"),
        ("food\tfruit\n", "line 1: write `parent>child`"),
        ("food>fruit\nfruit>\n", "line 2"),
        ("parent,child\nfood,\n", "line 2: 'food' has no child"),
        ("fruit>Fruit\n", "its own parent"),
        ("parent,child\n", "no relations"),
    ],
)
def test_bad_gold_is_refused_with_its_cause(tmp_path, text, message):
    (tmp_path / "gold.txt").write_text(text)
    with pytest.raises(NSCError, match=message):
        read_gold(tmp_path / "gold.txt", TERMS)


def test_a_row_that_lost_its_parent_is_reported(tmp_path, caplog):
    (tmp_path / "gold.csv").write_text("parent,child\nfood,fruit\n,orange juice\n")
    assert read_gold(tmp_path / "gold.csv", TERMS).arcs == ARCS[:1]
    assert "no parent are skipped: 'orange juice'" in caplog.text


def test_pairs_and_arrows_mean_the_same():
    assert gold_from_pairs([("food", "fruit"), "fruit>orange juice"], TERMS, True) == Gold(
        ARCS, True
    )
    with pytest.raises(NSCError, match="give \\(parent, child\\) pairs"):
        gold_from_pairs(("food", "fruit"), TERMS)


def test_relations_need_no_list_of_terms(tmp_path):
    (tmp_path / "parts.txt").write_text("Car>wheel\ncar>door\n")
    expected = (("Car", "wheel"), ("Car", "door"))
    assert relations(str(tmp_path / "parts.txt"), "examples") == expected
    assert relations(["Car>wheel", ("car", "door")], "examples") == expected


def test_a_version_1_graph_reads_back_whole(tmp_path):
    arcs = (("# of items", "=x"), ("parent", "child"), ("##", "child"))
    rows = "".join(f"{parent}\t{child}\t0.5\t1\n" for parent, child in arcs).replace("=", "'=")
    (tmp_path / "graph.tsv").write_text("parent\tchild\tscore\tconfidence\n" + rows)
    assert read_gold(tmp_path / "graph.tsv", {end for arc in arcs for end in arc}).arcs == arcs


def test_the_seed_relations():
    gold = builtin_gold("seed")
    assert gold.complete and len(gold.arcs) == 9
    assert ("juice", "orange juice") in gold.arcs
    assert all("galaxy" not in arc for arc in gold.arcs)
