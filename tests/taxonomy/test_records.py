"""Tables and lists in their makers' layouts, and the keys that say how to read them."""

import gzip
import logging
import re

import openpyxl
import pytest

from nsc.concept import Concept
from nsc.errors import NSCError
from nsc.taxonomy.contents import LossyWriteError
from nsc.taxonomy.reading import check_keys, read_concepts
from nsc.taxonomy.taxonomy import read_taxonomy, taxonomy_with_arcs

KITCHEN = {("Home", "Kitchen"), ("Kitchen", "Woks"), ("Kitchen", "Pipes 1/2")}
RANKS = {"tiers": ["Category", "Topic", "Term"]}


def labelled(taxonomy):
    labels = dict(taxonomy.graph.nodes.data("label"))
    return {(labels[parent], labels[child]) for parent, child in taxonomy.graph.edges}


def with_pans(taxonomy, concept="Pans"):
    (new,) = taxonomy.ids_for([concept])
    return taxonomy.changed(add={new: concept}, link=[(taxonomy.find("Kitchen"), new)])


@pytest.mark.parametrize(
    ("name", "text", "keys", "line"),
    [
        (
            "tiers.csv",
            '"Version 10"\nCategory,Topic,Term,UUID\n"Home","Kitchen","Woks","a"\n'
            '"Home","Kitchen","Pipes 1/2","b"\n',
            RANKS,
            '"Home","Kitchen","Pans",""',
        ),
        (
            "akeneo.csv",
            "code;parent;label-de_DE;label-en_US\nm;;Heim;Home\nk;m;Küche;Kitchen\n"
            "w;k;Woks;Woks\np;k;Rohre;Pipes 1/2\n",
            {},
            "NSC:1;k;;Pans",
        ),
        (
            "magento.csv",
            "path\nHome\nHome/Kitchen\nHome/Kitchen/Woks\nHome/Kitchen/Pipes 1\\/2\n",
            {},
            "Home/Kitchen/Pans",
        ),
        (
            "bare.txt",
            "/Home\n/Home/Kitchen\n/Home/Kitchen/Woks\n/Home/Kitchen/Pipes 1\\/2\n",
            {},
            "/Home/Kitchen/Pans",
        ),
        (
            "odoo.csv",
            "Complete Name\nHome / Kitchen\nHome / Kitchen / Woks\nHome / Kitchen / Pipes 1/2\n",
            {},
            "Home / Kitchen / Pans",
        ),
        (
            "trove.tsv",
            "n\tTopic\n1\tHome :: Kitchen :: Woks\n2\tHome :: Kitchen :: Pipes 1/2\n",
            {"tiers": "topic"},
            "\tHome :: Kitchen :: Pans",
        ),
        (
            "products.csv",
            'ID,SKU,Name,Categories\n7,a,Big wok,"Home > Kitchen > Woks, Home > Kitchen"\n'
            "8,b,Gift card,\n9,c,Elbow,Home > Kitchen > Pipes 1/2\n",
            {},
            ",,,Home > Kitchen > Pans",
        ),
        (
            "shopify.txt",
            "# {GID} : {Ancestor name} > ...\n\ngid://s/C/h     : Home\ngid://s/C/h-1   : Home > "
            "Kitchen\ngid://s/C/h-1-1 : Home > Kitchen > Woks\ngid://s/C/h-1-2 : Home > Kitchen > "
            "Pipes 1/2\n",
            {},
            "gid://s/C/h-1-3 : Home > Kitchen > Pans",
        ),
        (
            "customs.csv",
            "section,hscode,description,parent\nI,01,Home,TOTAL\nI,0101,Kitchen,01\n"
            "I,010110,Woks,0101\nI,010121,Pipes 1/2,0101\n",
            {"id": "hscode", "term": "description"},
            ",010122,Pans,0101",
        ),
        (
            "prestashop.csv",
            "Category ID;Active (0/1);Name *;Parent category\n10;1;Kitchen;Home\n"
            "11;1;Woks;Kitchen\n12;1;Pipes 1/2;Kitchen\n",
            {},
            "NSC:1;;Pans;Kitchen",
        ),
        (
            "items.csv",
            "Segment,Family,Item\nHome,Kitchen,Woks\nHome,Kitchen,Pipes 1/2\n",
            {"tiers": ["Segment", "Family"], "term": "Item"},
            "Home,Kitchen,Pans",
        ),
        (
            "edges.csv",
            "source,target\nHome,Kitchen\nKitchen,Woks\nKitchen,Pipes 1/2\n",
            {"parent": "source", "children": "target"},
            "Kitchen,Pans",
        ),
    ],
    ids=lambda value: value[:14] if isinstance(value, str) else "",
)
def test_an_export_is_read_and_gains_one_line(save, name, text, keys, line):
    taxonomy = read_taxonomy(save(name, text), columns=keys)
    assert labelled(taxonomy) == KITCHEN and len(taxonomy.graph) == 4
    assert with_pans(taxonomy).to_bytes(taxonomy.suffix).decode() == f"{text}{line}\n"


def test_a_comma_in_a_product_s_category_is_escaped(save):
    text = 'SKU,Categories\na,"Home > Pots\\, pans, Sale"\n'
    taxonomy = read_taxonomy(save("t.csv", text))
    assert list(taxonomy.graph) == ["Home", "Pots, pans", "Sale"]
    renamed = taxonomy.changed(rename={"Sale": "Old, cheap"}).to_bytes(".csv").decode()
    assert renamed == 'SKU,Categories\na,"Home > Pots\\, pans,Old\\, cheap"\n'
    with pytest.raises(LossyWriteError, match="product at line 2 would lose a category"):
        taxonomy.changed(remove=["Sale"]).to_bytes(".csv")


def test_a_line_of_an_outline_is_no_header(save):
    assert len(read_taxonomy(save("t.txt", "way\n  path, trail\n  road\n")).graph) == 3


def test_a_slash_in_a_label_or_an_address_gives_no_arc(save):
    assert len(read_concepts(save("t.txt", "AC\nAC/DC\nQueen\n"))) == 3
    assert labelled(read_taxonomy(save("t.txt", "Audio\nAudio/Video\nAudio/Video > TV\n"))) == {
        ("Audio/Video", "TV")
    }
    with pytest.raises(NSCError, match="no arcs"):
        read_taxonomy(save("t.csv", "id,name,path\n1,Home,1\n2,Kitchen,1/2\n"))


def test_labels_come_in_the_language_asked_for(save, caplog):
    file = save("t.csv", "code;parent;label-de_DE;label-en_US\nm;;Heim;\nk;m;Küche;Kitchen\n")
    assert labelled(read_taxonomy(file, language="de")) == {("Heim", "Küche")}
    assert labelled(read_taxonomy(file)) == {("m", "Kitchen")}
    assert "no label-en_US go by their id: 'm'" in caplog.text


def test_ids_are_not_taken_for_terms_beside_an_unknown_column_of_text(save):
    file = save("t.csv", "code,parent,Bezeichnung\nm,,Heim\nk,m,Küche\n")
    with pytest.raises(NSCError, match=r"columns\.term=Bezeichnung"):
        read_taxonomy(file)
    assert labelled(read_taxonomy(file, columns={"term": "code"})) == {("m", "k")}
    assert labelled(read_taxonomy(save("t.csv", "id,parent,n\nm,,1\nk,m,2\n"))) == {("m", "k")}


@pytest.mark.parametrize("cell", ["1|2", '"1,2"', '"1, 2"', "1;2", '"1,2,9"', "01|2.0"])
def test_several_parents_in_one_cell(save, cell):
    taxonomy = read_taxonomy(save("t.csv", f"id,term,parent\n1,fruit,\n2,veg,\n3,tomato,{cell}\n"))
    assert labelled(taxonomy) == {("fruit", "tomato"), ("veg", "tomato")}


def test_a_comma_in_a_parent_s_label_parts_nothing(save):
    text = 'term,parent\nnuts,\nseeds,\nchia,"nuts, seeds"\n'
    assert labelled(read_taxonomy(save("t.csv", text))) == {("nuts, seeds", "chia")}


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("id,term,parent\n1,a,owl:Thing\n2,b,1|9\n", "2 parents are .*: 'owl:Thing', '9'"),
        ("term,parent\na,owl:Thing\nb,a\n", "1 parent is .* top: 'owl:Thing'"),
        ("term,parent\na,http://e.org/x\nb,a\n", "1 parent is .* top: 'http://e.org/x'"),
        ("id,term,parent\n1,a,1\n2,b,1\n", "its own parent is a top: 'a'"),
    ],
)
def test_a_parent_outside_the_file_makes_a_top(save, caplog, text, named):
    taxonomy = read_taxonomy(save("t.csv", text))
    assert labelled(taxonomy) == {("a", "b")} and len(taxonomy.graph) == 2
    (warning,) = caplog.messages
    assert re.search(named, warning)


def test_a_column_that_repeats_the_parents_is_not_taken_for_ids(save):
    text = "term,parent,group\nfig,fruit,fruit\nleek,veg,veg\n"
    assert labelled(read_taxonomy(save("t.csv", text))) == {("fruit", "fig"), ("veg", "leek")}


def test_an_empty_column_beside_the_paths_is_ignored(save):
    assert list(read_taxonomy(save("t.csv", "path,\na,\na/b,\n")).graph) == ["a", "b"]


def test_an_outside_parent_stays_in_its_cell(save):
    taxonomy = read_taxonomy(save("t.csv", "id,term,parent\n1,a,\n2,b,\n3,c,1|9\n"))
    moved = taxonomy.changed(unlink=[("1", "3")], link=[("2", "3")])
    assert moved.to_bytes(".csv").endswith(b"3,c,2|9\n")


def test_a_glossary_s_descriptions_are_definitions(save):
    file = save("t.csv", "Term,Description\nledger,a book of accounts\n")
    assert read_concepts(file) == [Concept("ledger", definition="a book of accounts")]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("t.csv", "Category,Topic,Term,UUID\na,b,c,1\n", "no arcs: .*'Topic', 'Term'.*tiers="),
        ("t.csv", "Nr,Text\n1,a\n11,b\n", "line 1: .*'Nr', 'Text'.*columns.term=.*hierarchy=codes"),
        ("t.csv", "id,term,parent\n1,a,8\n2,b,9\n", "no arcs"),
        ("t.csv", "nr,name,parent\n01,a,\n011,b,01\n", "its column 'nr'; give columns.id=nr"),
        ("t.csv", "id,slug,name,parent\n1,a-b,A B,\n2,c,C,a-b\n", "give columns.id=slug"),
        ("t.csv", "Category,Level 1,Level 2\na,b,\na,b,c\n", "'Category' repeats itself as a tier"),
        ("t.txt", "fig\npear\n", "no arcs.*terms.file"),
        ("t.json", '[{"name": "a", "up": "b"}]', "no arcs: its fields are 'name', 'up'"),
    ],
)
def test_a_file_that_would_be_misread_is_refused_with_the_keys_to_try(save, name, text, message):
    with pytest.raises(NSCError, match=message):
        read_taxonomy(save(name, text))


def test_an_empty_parent_column_is_flat_in_python_but_nothing_to_extend(save, caplog):
    file = save("t.csv", "term,parent\nfig,\npear,\n")
    assert len(read_taxonomy(file).graph) == 2 and "has no arcs" in caplog.text
    with pytest.raises(NSCError, match="has no arcs"):
        taxonomy_with_arcs(file)


def test_a_key_applies_to_the_inputs_that_have_it(save):
    tree, new = save("t.csv", "term,parent\na,\nb,a\n"), save("n.csv", "word,gloss\nc,a letter\n")
    keys = {"columns": {"term": "Word", "definition": "gloss"}}
    assert labelled(taxonomy_with_arcs(tree, others={"terms.file": new}, **keys)) == {("a", "b")}
    assert read_concepts(new, **keys) == [Concept("c", definition="a letter")]
    with pytest.raises(NSCError, match=r"columns\.term=Word is in no input \(taxonomy has 'term'"):
        read_taxonomy(tree, **keys)
    with pytest.raises(NSCError, match=r"columns\.id=nr is in no input"):
        check_keys({"gold.file": tree, "terms.file": None}, columns={"id": "nr"})
    with pytest.raises(NSCError, match="hierarchy=codes finds no codes"):
        read_taxonomy(tree, hierarchy="codes")
    with pytest.raises(NSCError, match=r"none fits columns\.term=wort"):
        read_concepts(new, columns={"term": "wort"})


def test_what_was_read_is_logged(tmp_path, caplog):
    book = openpyxl.Workbook()
    book.active.title = "Old"
    for sheet, header in [(book.active, "term"), (book.create_sheet("New"), "Wort")]:
        for row in [[header, "parent", "Description"], ["a", None, "first"], ["b", "a"]]:
            sheet.append(row)
    book.save(file := tmp_path / "t.xlsx")
    with caplog.at_level(logging.INFO, "nsc"):
        read_taxonomy(file, columns={"term": "Wort"})
    assert caplog.messages[-1] == (
        f"Read taxonomy={file}, sheet 'New': 2 concepts, 1 arc, 1 definition "
        "(term: Wort, parent: parent, definition: Description)."
    )


def test_a_table_that_is_read_by_keys_keeps_its_columns(save, caplog):
    text = "Category,Topic,Term\nHome,Kitchen,Woks\n"
    taxonomy = read_taxonomy(save("t.csv", text), columns=RANKS)
    written = with_pans(taxonomy, Concept("Pans", definition="flat pots")).to_bytes(".csv")
    assert written.decode() == text + "Home,Kitchen,Pans\n" and "left out" in caplog.text
    with pytest.raises(LossyWriteError, match="no tier below 'Term'"):
        taxonomy.changed(add={"Lids": "Lids"}, link=[("Woks", "Lids")]).to_bytes(".csv")


def test_limits_hold_only_for_the_cells_that_are_read(save):
    file = save("t.csv", f"term,parent,notes\na,,{'x' * 200_000}\nb,a,\n")
    assert labelled(read_taxonomy(file)) == {("a", "b")}
    with pytest.raises(NSCError, match="line 2: above the limit of 10,000"):
        read_taxonomy(file, columns={"definition": "notes"})


def test_limits_hold_only_for_the_sheet_that_is_read(tmp_path, monkeypatch):
    book = openpyxl.Workbook()
    for row in [["term", "parent"], ["a"], ["b", "a"]]:
        book.active.append(row)
    book.active.cell(20_000, 1).font = openpyxl.styles.Font(bold=True)
    log = book.create_sheet("Log")
    for number in range(3000):
        log.append(["term" if not number else "x" * 30, number])
    book.save(tmp_path / "t.xlsx")
    monkeypatch.setattr("nsc.text.tables.MAX_BYTES", 50_000)
    monkeypatch.setattr("nsc.text.tables.MAX_ROWS", 10_000)
    assert labelled(read_taxonomy(tmp_path / "t.xlsx")) == {("a", "b")}
    with pytest.raises(NSCError, match="holds more than the limit"):
        read_concepts(tmp_path / "t.xlsx", sheet="Log")


def test_a_gzipped_table_is_written_back_gzipped(tmp_path):
    (file := tmp_path / "t.csv.gz").write_bytes(gzip.compress(b"term;parent\nKitchen;Home\n"))
    with_pans(read_taxonomy(file)).write(file)
    assert gzip.decompress(file.read_bytes()) == b"term;parent\nKitchen;Home\nPans;Kitchen\n"
    file.write_bytes(gzip.compress(bytes(2**25 + 1), 1))
    with pytest.raises(NSCError, match="limit of 32 MB when unpacked"):
        read_taxonomy(file)
