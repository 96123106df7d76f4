import zipfile
from contextlib import suppress
from datetime import date

import networkx as nx
import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nsc.concept import Concept
from nsc.errors import NSCError
from nsc.files import write_table
from nsc.taxonomy.gold import builtin_gold, read_gold
from nsc.taxonomy.reading import read_concepts
from nsc.text.frames import load_frames
from nsc.text.terms import BUILT_IN, builtin_terms, check_terms

ODD = ["NA", "null", "1984", "C++", "C#", "café", "children's book"]


def read_terms(path, **how):
    return [concept.label for concept in read_concepts(path, **how)]


def save(folder, name, text, encoding="utf-8"):
    path = folder / name
    path.write_bytes(text.encode(encoding))
    return path


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "latin-1"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_odd_terms_stay_text_however_the_list_was_saved(tmp_path, encoding, end):
    lines = ["# my list", "", *(f" {term}\xa0" for term in ODD), "", "null"]
    assert read_terms(save(tmp_path, "mes données.txt", end.join(lines), encoding)) == ODD


@pytest.mark.parametrize("delimiter", [",", ";", "\t", "|"])
def test_a_table_may_have_a_title_and_other_columns(tmp_path, delimiter):
    rows = [["My terms", ""], ["", ""], ["#", " Term "], *([str(n), t] for n, t in enumerate(ODD))]
    text = "\n".join(delimiter.join(row) for row in rows)
    assert read_terms(save(tmp_path, "terms.csv", text)) == ODD


def test_a_workbook_with_a_year_stored_as_a_number(tmp_path):
    book = openpyxl.Workbook()
    for row in [["Survey"], [], ["note", "term"], ["x", "fruit"], [None, 1984], [None, "a, b"]]:
        book.active.append(row)
    book.create_sheet("Cover", 0).append(["Exported on Monday"])
    book.save(tmp_path / "terms.xlsx")
    assert read_terms(tmp_path / "terms.xlsx") == ["fruit", "1984", "a, b"]


def workbook(folder, rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(folder / "terms.xlsx")
    return folder / "terms.xlsx"


@pytest.mark.parametrize("header", [["term"], ["gene"]])
@pytest.mark.parametrize(
    ("cell", "message"),
    [
        (date(2024, 9, 2), "cell A3 holds the date 2024-09-02"),
        ("=UPPER(A2)", "cell A3 holds a formula with no stored value"),
        ("#NAME?", "cell A3 holds the error #NAME"),
    ],
)
def test_a_cell_that_is_no_term_is_named(tmp_path, header, cell, message):
    with pytest.raises(NSCError, match=message):
        read_terms(workbook(tmp_path, [header, ["TP53"], [cell], ["MYC"]]))


def test_dates_and_formulas_in_other_columns_do_no_harm(tmp_path):
    rows = [["term", "added"], ["dog_x000D_\n", date(2024, 9, 2)], ["hot_x000D_\ndog", "=1+1"]]
    assert read_terms(workbook(tmp_path, rows)) == ["dog", "hot dog"]
    with pytest.raises(NSCError, match="line 4: 'Total' is a row of totals"):
        read_terms(
            workbook(tmp_path, [["term", "n"], ["a", 1], ["b", 2], ["Total", "=SUM(B2:B3)"]])
        )


def test_a_list_s_other_columns_are_not_taken_for_ids(tmp_path):
    text = "term,code,path\nfig,7,a/b\npear,7,a/c\nfig,8,a/d\n"
    assert read_concepts(save(tmp_path, "t.csv", text)) == [Concept("fig"), Concept("pear")]


def test_total_may_be_a_term(tmp_path):
    assert read_terms(save(tmp_path, "t.csv", "term,n\nmean,4\ntotal,9\n")) == ["mean", "total"]
    assert read_terms(save(tmp_path, "t.csv", "id,term\n1,a\n2,b\n3,sum\n")) == ["a", "b", "sum"]
    assert read_terms(save(tmp_path, "t.txt", "MYC\nSUM1\n")) == ["MYC", "SUM1"]


def test_a_table_gives_ids_definitions_and_synonyms(tmp_path):
    text = "ID,Term,Synonyms,Definition\nc,Turkey,,a country\nb,turkey,gobbler | tom,\n,hen,,\n"
    assert read_concepts(save(tmp_path, "t.csv", text)) == [
        Concept("Turkey", id="c", definition="a country"),
        Concept("turkey", id="b", synonyms=["gobbler", "tom"]),
        Concept("hen"),
    ]


@pytest.mark.parametrize(
    "terms",
    [
        ["x > 5", "y", "z"],
        ["1 - one", "2 - two"],
        ["<html>", "<p>"],
        ["name", "id"],
        ["- a", "- b"],
    ],
)
def test_a_list_is_not_taken_for_a_taxonomy(tmp_path, terms):
    assert read_terms(save(tmp_path, "t.txt", "\n".join(terms))) == terms


@pytest.mark.parametrize(
    ("encoding", "terms"),
    [
        ("shift_jis", ["果物", "林檎"]),
        ("cp1251", ["фрукт", "яблоко"]),
        ("cp1254", ["ışık", "ağaç"]),
    ],
)
def test_an_old_encoding_is_named_by_its_key(tmp_path, caplog, encoding, terms):
    file = save(tmp_path, "t.csv", "\n".join(["term", *terms]), encoding)
    assert read_terms(file, encoding=encoding) == terms and not caplog.text
    assert read_terms(file) != terms and "encoding=" in caplog.text


def test_a_skipped_row_and_a_repeated_one_are_pointed_out(tmp_path, caplog):
    text = "term,n\nfig,1\n# of items,2\n'# of parts,3\nFig,4\n"
    assert read_terms(save(tmp_path, "t.csv", text)) == ["fig", "# of parts"]
    assert "line 3: rows that start with #" in caplog.text and "count once: 'Fig'" in caplog.text


def test_a_plain_list_keeps_commas_quotes_and_the_word_term(tmp_path):
    terms = ["semester", "term", "bread, white", '12" pizza', '"open']
    assert read_terms(save(tmp_path, "terms.txt", "\n".join(terms))) == terms


def test_a_table_that_nsc_wrote_reads_back(tmp_path):
    terms = ["=SUM(A1)", "-ism", 'say "hi"', "'tis", "<b>"]
    write_table(tmp_path / "coverage.tsv", ["term", "used"], [[term, 1] for term in terms])
    assert read_terms(tmp_path / "coverage.tsv") == terms


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("t.txt", "", "no terms"),
        ("t.csv", "term,note,n\nfig,a,1.5\npear,b,1200\nTotal,,1201.5", "line 4: 'Total' is a row"),
        ("t.csv", "term;n\nfig;1,5\npear;2\nGrand total;3,5\n", "line 4: .* a row of totals"),
        ("t.txt", "fig\npear\nTotal: 2\n", "line 3: .* a row of totals"),
        ("t.txt", "\n<html>\n<td>fig</td>\n<td>pear</td>\n", "line 2: this is HTML"),
        ("t.csv", "".join(f"note {n}\n" for n in range(30)) + "term\nfig", "line 31: a header"),
        ("t.csv", "word,count\nfruit,1\n", "line 1: several columns"),
        ("t.csv", 'term,n\nfruit,1\n"apple,2\npear,3\n', "line 3: a quote is never closed"),
        ("t.csv", "n,term\n1,bread, white\n", "line 2: more cells"),
        ("t.csv", "term,term\na,b\n", "two columns"),
        ("t.txt", "a\0b\nc", "not a text file"),
        ("t.xlsx", "a\nb", "not a readable workbook"),
        ("t.txt", "a\n" + "b" * 201, "limit of 200 characters"),
        ("t.txt", "a\n" + "b" * 10_001, "line 2: above the limit of 10,000"),
        ("t.txt", "\n".join(map(str, range(100_001))), "limit of 100,000 terms"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_list_is_refused_with_its_cause(tmp_path, name, text, message):
    with pytest.raises(NSCError, match=f"^terms.file=.*{message}"):
        read_terms(save(tmp_path, name, text))


def test_a_workbook_that_unpacks_to_too_much_is_refused_unread(tmp_path):
    with zipfile.ZipFile(
        tmp_path / "t.xlsx", "w", zipfile.ZIP_DEFLATED, compresslevel=1
    ) as archive:
        archive.writestr("xl/sharedStrings.xml", bytes(130 * 2**20))
    with pytest.raises(NSCError, match="limit of 32 MB"):
        read_terms(tmp_path / "t.xlsx")


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(NSCError, match=r"absent\.txt: No such file"):
        read_terms(tmp_path / "absent.txt")


def test_duplicates_are_dropped_with_a_warning(caplog):
    terms = [" caf\xe9", "hot dog", "Cafe\u0301", "hot  dog", "a\tb"]
    assert check_terms(terms) == ["caf\xe9", "hot dog", "a\tb"]
    assert "'hot  dog'" in caplog.text


@pytest.mark.parametrize(("terms", "message"), [("fruit", "single value"), (["a", 1], "not text")])
def test_terms_are_a_list_of_strings(terms, message):
    with pytest.raises(NSCError, match=message):
        check_terms(terms)


@pytest.mark.parametrize("name", BUILT_IN)
def test_a_built_in_list_is_a_forest_in_an_order_that_gives_nothing_away(name):
    terms, graph = builtin_terms(name), nx.DiGraph(builtin_gold(name).arcs)
    assert terms == sorted(terms)
    assert set(graph) <= set(terms)
    assert nx.is_branching(graph)


PIECES = [*b"term parent child kind frame up {term} [MASK] a b > , ; # ' \" \xe9 \xff\xfe".split()]


@settings(derandomize=True, deadline=None, max_examples=200)
@given(
    st.lists(st.sampled_from([*PIECES, b"\t", b"\n", b"\r", b" ", b"\0"]), max_size=25),
    st.sampled_from(["fuzz.txt", "fuzz.csv"]),
)
def test_any_bytes_give_a_result_or_a_message(tmp_path_factory, pieces, name):
    path = tmp_path_factory.getbasetemp() / name
    path.write_bytes(b"".join(pieces))
    with suppress(NSCError):
        assert all(term and term == term.strip() for term in read_terms(path))
    with suppress(NSCError):
        assert set(read_gold(path, ["a", "b"]).arcs) <= {("a", "b"), ("b", "a")}
    with suppress(NSCError):
        assert all(len(frame.fill("x").spans) == 1 for frame in load_frames(path))


WORDS = st.text("abé'\",;|=+-<>#` ", min_size=1, max_size=6).map(
    lambda text: " ".join(text.split())
)


@settings(derandomize=True, deadline=None, max_examples=100)
@given(st.lists(WORDS.filter(bool), min_size=2, max_size=5, unique=True))
def test_written_terms_and_graphs_read_back(tmp_path_factory, terms):
    path = tmp_path_factory.getbasetemp() / "written.tsv"
    write_table(path, ["term"], [[term] for term in terms])
    assert read_terms(path) == terms
    arcs = tuple((terms[0], child) for child in terms[1:])
    write_table(path, ["parent", "child", "score"], [[*arc, -0.5] for arc in arcs])
    assert read_gold(path, terms).arcs == arcs
