"""Hierarchies that lie in codes."""

import openpyxl
import pytest

from nsc.errors import NSCError
from nsc.taxonomy.contents import LossyWriteError
from nsc.taxonomy.taxonomy import read_taxonomy

NINE = " ".join(f"1.{n}" for n in range(1, 10))


@pytest.fixture
def coded(save):
    def coded(codes):
        rows = "".join(f"{code};term {n}\n" for n, code in enumerate(codes.split()))
        return read_taxonomy(save("t.csv", "code;title\n" + rows), hierarchy="codes")

    return coded


@pytest.mark.parametrize(
    ("codes", "parents"),
    [
        ("01 01.1 01.1.1 10 10.1", "- 01 01.1 - 10"),
        ("01 01.00 01.0000 01.01 01.0101", "- 01 01.00 01 01.01"),
        ("02 02.1 02.10 02.2 02.20", "- 02 02.1 02 02.2"),
        ("1 11 111 1121 2", "- 1 11 11 -"),
        ("A A01 A01A A01AA B", "- A A01 A01A -"),
        ("1 1.1 1.1.1 1.10 10 10.1", "- 1 1.1 1 - 10"),
        (f"1 {NINE} 1.10 1.11", "- 1 1 1 1 1 1 1 1 1 1 1"),
        ("1. 1.1. 1.10. 10.", "- 1. 1. -"),
    ],
)
def test_a_parent_is_the_longest_code_that_a_code_begins_with(coded, codes, parents):
    graph = coded(codes).graph
    assert [next(iter(graph.pred[code]), "-") for code in codes.split()] == parents.split()


@pytest.mark.parametrize(
    ("codes", "parent", "issued"),
    [
        ("01 01.1 01.2 02", "01", "01.3 01.4"),
        ("01 01.1 01.2 02", "02", "02.1 02.2"),
        ("01 01.01 01.0101 01.0102 01.0199", "01.01", "01.0103 01.0104"),
        ("01 01.01 01.0101 01.02", "01.02", "01.0201 01.0202"),
        ("01 0101 010121", "010121", "01012101 01012102"),
        ("A A01 A01A A01B", "A01", "A01C A01D"),
        (f"1 {NINE}", "1", "1.10 1.11"),
        ("01 " + NINE.replace("1.", "01."), "01", "01.0 01.A"),
        ("1 11 13 121", "1", "14 15"),
        ("1 11 121 19", "1", "13 14"),
    ],
)
def test_a_new_concept_gets_the_next_free_code(coded, save, codes, parent, issued):
    taxonomy, expected = coded(codes), issued.split()
    assert taxonomy.ids_for(["x", "y"], parents=[parent, parent]) == expected
    ids = taxonomy.ids_for(["x", "y"])
    more = taxonomy.changed(add=dict(zip(ids, "xy", strict=True)), link=[(parent, i) for i in ids])
    written = more.to_bytes(".csv").decode()
    assert written.splitlines()[-2:] == [f"{expected[0]};x", f"{expected[1]};y"]
    again = read_taxonomy(save("more.csv", written), hierarchy="codes").graph
    assert set(again.edges) == {*taxonomy.graph.edges, *((parent, code) for code in expected)}


def test_a_moved_concept_takes_its_descendants_and_its_other_cells_along(save, caplog):
    text = "code,name,fr\n1,a,A\n1.1,b,B\n1.1.1,c,C\n2,d,D\n2.1,e,E\n"
    taxonomy = read_taxonomy(save("t.csv", text), hierarchy="codes")
    moved = taxonomy.changed(unlink=[("1", "1.1")], link=[("2", "1.1")])
    assert moved.to_bytes(".csv") == b"code,name,fr\n1,a,A\n2.2,b,B\n2.2.1,c,C\n2,d,D\n2.1,e,E\n"
    assert "2 ids change: '1.1 is 2.2', '1.1.1 is 2.2.1'" in caplog.text
    with pytest.raises(LossyWriteError, match="a code gives one parent"):
        taxonomy.changed(link=[("2", "1.1")]).to_bytes(".csv")


def test_a_concept_with_several_codes_has_several_parents(save):
    text = (
        "ui\tname\ttree\nD1\tfruit\tA01\nD2\tveg\tB01\nD3\ttomato\tA01.200\nD3\ttomato\tB01.500\n"
    )
    keys = {"id": "ui", "term": "name", "code": "tree"}
    taxonomy = read_taxonomy(save("t.tsv", text), columns=keys)
    assert set(taxonomy.graph.edges) == {("D1", "D3"), ("D2", "D3")}
    (new,) = taxonomy.ids_for(["leek"], parents=["D2"])
    more = taxonomy.changed(add={new: "leek"}, link=[("D2", new)])
    assert more.to_bytes(".tsv").decode() == text + "NSC:1\tleek\tB01.501\n"


@pytest.mark.parametrize(
    ("codes", "message"),
    [
        ("1 1.1 01.1.1 2 2.1", "line 3: the code '1.1' seems to have been made a number"),
        ("1 101 10121 102 2 201 10 1001 100111 TOTAL", "the code '101' seems"),
        ("1 101 102 10", "the code '101' seems"),
        ("1 1.01 1.0101 1.1 1.1001 1.11", "seems to have been made a number"),
        ("1 1,01 1,0101 1,1 1,1001 1,11", "seems to have been made a number"),
        ("1 1 1.01", "line 3: 'term 1' has the code '1', as 'term 0' has.*dropped zeros"),
        ("1 1-Jan 2-Jan 2 2.1.1", "line 3: the code '1-Jan' seems"),
        ("1 01.01.2001 1.1 2", "the code '01.01.2001' seems"),
        ("10 1010 1.01011E+11", r"the code '1.01011E\+11' seems"),
    ],
)
def test_codes_that_a_spreadsheet_changed_are_named(coded, codes, message):
    with pytest.raises(NSCError, match=message):
        coded(codes)


def test_a_code_whose_parent_is_absent_is_a_top_with_a_warning(coded, caplog):
    assert list(coded("A A.1 B.1").graph.edges) == [("A", "A.1")]
    assert "no code above them: 'B.1'" in caplog.text


def test_a_workbook_s_numbers_keep_the_zeros_that_it_shows(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["code", "title"])
    for row, (code, shown) in enumerate([(1, "00"), (1.1, "00.00"), (1.1, "00.0000")], 2):
        book.active.append([code, f"term {row}"])
        book.active.cell(row, 1).number_format = shown
    book.save(tmp_path / "t.xlsx")
    graph = read_taxonomy(tmp_path / "t.xlsx", hierarchy="codes").graph
    assert list(graph.edges) == [("01", "01.10"), ("01.10", "01.1000")]
