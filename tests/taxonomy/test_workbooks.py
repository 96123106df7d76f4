"""Choosing a workbook's sheet, and writing back into it with all else kept."""

import io
import shutil
import subprocess
import zipfile

import openpyxl
import pytest
from openpyxl.chart import BarChart, Reference
from openpyxl.worksheet.table import Table, TableFormula

from nsc.errors import NSCError
from nsc.taxonomy.contents import LossyWriteError
from nsc.taxonomy.gold import read_gold
from nsc.taxonomy.reading import check_sheet, read_concepts
from nsc.taxonomy.taxonomy import load_taxonomy, read_taxonomy

SHEET = "xl/worksheets/sheet1.xml"
ROWS = [
    ["id", "term", "parent", "owner"],
    [1, "tool", None, "A"],
    [2, "saw", 1, "B"],
    [3, "axe", 1],
]
DROPDOWN = (
    '<extLst><ext uri="{CCE6A557-97BC-4b89-ADB6-D9C93CAAB3DF}" xmlns:x14="http://schemas.'
    'microsoft.com/office/spreadsheetml/2009/9/main"><x14:dataValidations count="1" xmlns:xm='
    '"http://schemas.microsoft.com/office/excel/2006/main"><x14:dataValidation type="list">'
    "<x14:formula1><xm:f>Prices!$A$1:$A$2</xm:f></x14:formula1><xm:sqref>D2:D50</xm:sqref>"
    "</x14:dataValidation></x14:dataValidations></ext></extLst>"
)


def workbook(rows=ROWS, **others):
    book = openpyxl.Workbook()
    book.active.title = "Tools"
    for sheet, own in [
        (book.active, rows),
        *((book.create_sheet(t), r) for t, r in others.items()),
    ]:
        for row in own:
            sheet.append(row)
    return book


def parts(file):
    with zipfile.ZipFile(file) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def saved(book, file, *replacements):
    """openpyxl writes no formula's value and few of Excel's features, so they are patched in."""
    book.save(file)
    members = parts(file)
    for old, new in replacements:
        assert old.encode() in members[SHEET]
        members[SHEET] = members[SHEET].replace(old.encode(), new.encode())
    with zipfile.ZipFile(file, "w") as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return file


def computed(formula, value):
    return f"<f>{formula}</f><v></v>", f"<f>{formula}</f><v>{value}</v>"


def with_drill(file, **changes):
    taxonomy = read_taxonomy(file)
    return taxonomy.changed(add={"9": "drill"}, link=[("1", "9")], **changes)


def extended(file, **changes):
    return io.BytesIO(with_drill(file, **changes).to_bytes(".xlsx"))


def values(file, **how):
    return [list(row) for row in openpyxl.load_workbook(file, **how)["Tools"].values]


@pytest.fixture
def shop(tmp_path):
    book = workbook([*ROWS[:3], ["=A3+1", "axe", 1]], Prices=[[4], [5], ["=COUNT(Tools!A:A)"]])
    chart = BarChart()
    chart.add_data(Reference(book["Prices"], 1, 1, 1, 2))
    book["Tools"].add_chart(chart, "G2")
    book["Tools"]["B4"].font = openpyxl.styles.Font(bold=True)
    book.calculation.fullCalcOnLoad = False
    dropdown = "</worksheet>", f"{DROPDOWN}</worksheet>"
    return saved(book, tmp_path / "shop.xlsx", computed("A3+1", 3), dropdown)


def test_formulas_their_values_and_all_other_parts_are_kept(shop):
    written = extended(shop)
    before, after = parts(shop), parts(written)
    assert list(after) == list(before)
    assert {name for name in before if before[name] != after[name]} == {SHEET, "xl/workbook.xml"}
    assert (
        DROPDOWN[DROPDOWN.index("<x14:formula1>") :].encode() in after[SHEET]
        and b"<drawing " in after[SHEET]
    )
    assert values(written)[3:] == [["=A3+1", "axe", 1, None], [9, "drill", 1, None]]
    assert values(written, data_only=True)[3][0] == 3
    book = openpyxl.load_workbook(written)
    assert book.calculation.fullCalcOnLoad and book["Tools"]["B5"].font.bold


@pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice is not installed")
def test_libreoffice_opens_it_and_counts_the_new_row(shop, tmp_path):
    with_drill(shop).write(tmp_path / "more.xlsx")
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    command = ["soffice", profile, "--convert-to", "xlsx", "--outdir", "again", "more.xlsx"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True, timeout=300)
    book = openpyxl.load_workbook(tmp_path / "again/more.xlsx", data_only=True)
    assert (book["Tools"]["B5"].value, book["Prices"]["A3"].value) == ("drill", 4)


@pytest.mark.parametrize(("merged", "row"), [("A5:D6", 7), ("F1:J1048576", 5)])
def test_new_rows_pass_merged_cells(tmp_path, merged, row):
    merge = f'</sheetData><mergeCells count="1"><mergeCell ref="{merged}"/></mergeCells>'
    written = extended(saved(workbook(), tmp_path / "t.xlsx", ("</sheetData>", merge)))
    assert merge.encode() in parts(written)[SHEET]
    assert values(written, read_only=True)[row - 1][:3] == [9, "drill", 1]


def with_table(rows, ref, **how):
    book = workbook(rows)
    table = Table(displayName="Stock", ref=ref, **how)
    table._initialise_columns()
    for column, name in zip(table.tableColumns, rows[0], strict=True):
        column.name = name
    book["Tools"].add_table(table)
    return book, table


def test_an_excel_table_takes_in_new_rows_and_columns(tmp_path):
    book, table = with_table(ROWS, "A1:D4")
    table.tableColumns[3].calculatedColumnFormula = TableFormula(attr_text="LEN(B2)")
    written = extended(saved(book, tmp_path / "t.xlsx"), synonyms={"3": "hatchet"})
    table = openpyxl.load_workbook(written)["Tools"].tables["Stock"]
    assert (table.ref, table.autoFilter.ref) == ("A1:E5", "A1:E5")
    assert table.column_names == values(written)[0] == [*ROWS[0], "synonyms"]
    assert values(written)[4] == [9, "drill", 1, "=LEN(B5)", None]


def test_a_row_of_totals_is_never_passed(tmp_path):
    book, _ = with_table([*ROWS, [None, None, None, 2]], "A1:D5", totalsRowCount=1)
    with pytest.raises(LossyWriteError, match="'Stock' ends in a row of totals"):
        extended(saved(book, tmp_path / "t.xlsx"))


def test_a_change_to_a_formula_s_cell_is_listed_and_not_written(tmp_path, caplog):
    book = workbook([*ROWS[:3], [3, "axe", "=A2"]])
    file = saved(book, tmp_path / "t.xlsx", computed("A2", 1))
    before = file.read_bytes()
    changed = with_drill(file, rename={"2": "=saw"}).changed(unlink=[("1", "3")], link=[("2", "3")])
    assert changed.write(file) == tmp_path / "t.changes.tsv"
    assert "cell C4 holds a formula" in caplog.text and file.read_bytes() == before
    assert (tmp_path / "t.changes.tsv").read_text().splitlines() == [
        "change\tid\tterm\told\tnew",
        "renamed\t2\t'=saw\tsaw\t'=saw",
        "moved\t3\taxe\ttool [1]\t'=saw [2]",
        "added\t9\tdrill\t\ttool [1]",
    ]


def test_a_row_is_emptied_unless_a_formula_may_need_it(tmp_path, shop):
    file = saved(workbook([*ROWS[:2], [2, "saw", 1, "=1+1"], ROWS[3]]), tmp_path / "t.xlsx")
    assert values(extended(file, remove=["2"]))[2] == [None, None, None, "=1+1"]
    with pytest.raises(LossyWriteError, match="formula in A4 may depend on row 3"):
        extended(shop, remove=["2"])


def test_merged_tiers_are_renamed_in_their_first_cell(tmp_path):
    book = workbook([["Tier 1", "Tier 2"], ["tool", "saw"], [None, "axe"]])
    book["Tools"].merge_cells("A2:A3")
    renamed = read_taxonomy(saved(book, tmp_path / "t.xlsx")).changed(rename={"tool": "gear"})
    assert values(io.BytesIO(renamed.to_bytes(".xlsx")))[1:] == [["gear", "saw"], [None, "axe"]]


@pytest.mark.parametrize(
    "candidates", [[["term", "definition"], ["awl", "it pierces"]], [["term", "parent"], ["awl"]]]
)
def test_the_sheet_with_the_arcs_is_read_and_named(tmp_path, caplog, candidates):
    book = workbook(Candidates=candidates, Notes=[["x" * 20_000]])
    book.active = 1
    file = saved(book, tmp_path / "t.xlsx")
    assert values(extended(file))[4][1] == "drill"
    assert "the sheet 'Tools' is read" in caplog.text
    assert len(read_gold(file, ["tool", "saw", "axe"]).arcs) == 2
    assert [concept.label for concept in read_concepts(file, sheet="candidates")] == ["awl"]
    assert len(read_concepts(file, sheet="Tools")) == 3


def test_arcs_on_two_sheets_need_the_key(tmp_path):
    file = saved(workbook(Old=[["parent", "child"], ["tool", "flint"]]), tmp_path / "t.xlsx")
    with pytest.raises(NSCError, match="several sheets: 'Tools', 'Old'; choose one with sheet="):
        read_taxonomy(file)
    old = read_taxonomy(file, sheet="Old").changed(add={"club": "club"}, link=[("tool", "club")])
    old.write(file)
    assert list(read_taxonomy(file, sheet="Old").graph["tool"]) == ["flint", "club"]
    assert len(read_taxonomy(file, sheet="Tools").graph) == 3


def test_a_sheet_applies_to_the_inputs_that_have_it(tmp_path, save):
    file, text = saved(workbook(), tmp_path / "t.xlsx"), save("t.txt", "a>b\n")
    check_sheet("Tools", [text, None, file])
    assert len(load_taxonomy(text, sheet="Tools").graph) == 2
    with pytest.raises(NSCError, match="sheet=Tolls is in no input; choose one of: 'Tools'"):
        read_taxonomy(file, sheet="Tolls")
    with pytest.raises(NSCError, match="no input is a workbook"):
        read_taxonomy(text, sheet="Tools")


def test_a_text_layout_that_cannot_hold_a_change_keeps_its_comments(save):
    file = save("t.txt", "# CC BY\nfruit>fig\ntree>oak\n")
    changed = read_taxonomy(file).changed(add={"N:1": "fig"}, link=[("tree", "N:1")])
    assert changed.write(file).read_text().endswith("added\tN:1\tfig\t\ttree\n")
    assert file.read_text() == "# CC BY\nfruit>fig\ntree>oak\n"
