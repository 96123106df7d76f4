import zipfile

import docx
import matplotlib
import pytest
from docx.oxml import parse_xml
from fpdf import FPDF
from PIL import Image

from nsc.errors import NSCError
from nsc.options.contexts import Contexts, Corpus
from nsc.text import word_files
from nsc.text.corpus import read_blocks
from nsc.text.samples import sample_warnings
from nsc.text.sampling import sample_contexts

LONG = "This line of the report runs on and on, until it has come to the far margin"


def read(path):
    return "".join(read_blocks(path, Corpus(path))).strip().split("\n\n")


def pdf(*pages):
    made = FPDF()
    made.set_font("helvetica")
    for page in pages:
        made.add_page()
        if page:
            made.write_html(page)
        else:
            made.image(Image.new("L", (8, 8)))
    return made


def test_a_pdf_reads_as_its_prose(tmp_path):
    bodies = [
        f"Findings<br>Renin<sup>12</sup> and BRCA1 are in 3 m<sup>2</sup>. {LONG[:40]} of a vege-",
        f"table. {LONG} on a car-<br>pet, in a report.<sup>3</sup> The end.",
        f"{LONG}, again.",
    ]
    pages = (f"Annual Report {n}<br>{body}<br>{n}" for n, body in enumerate(bodies, 1))
    pdf(*pages).output(tmp_path / "a.pdf")
    assert read(tmp_path / "a.pdf") == [
        "Findings",
        f"Renin and BRCA1 are in 3 m². {LONG[:40].strip()} of a vegetable. {LONG} on a carpet, "
        "in a report. The end.",
        f"{LONG}, again.",
    ]


def test_a_scan_is_named_in_a_warning(tmp_path):
    pdf("A cat sat.").output(tmp_path / "typed.pdf")
    pdf("", "").output(tmp_path / "scan.pdf")
    samples = sample_contexts(Corpus(tmp_path), ["cat"], Contexts(), 0)
    [warning] = sample_warnings(samples)
    assert samples["cat"].occurrences == 1
    assert "'scan.pdf' has little or no text" in warning
    with pytest.raises(NSCError, match=r"holds no text.*OCR"):
        sample_contexts(Corpus(tmp_path / "scan.pdf"), ["cat"], Contexts(), 0)


def test_a_locked_pdf_is_refused(tmp_path):
    locked = pdf("A cat sat.")
    locked.set_encryption("owner", "reader")
    locked.output(tmp_path / "a.pdf")
    with pytest.raises(NSCError, match=r"a\.pdf is locked with a password"):
        read(tmp_path / "a.pdf")


def test_a_word_file_reads_as_its_prose(tmp_path):
    made = docx.Document()
    made.sections[0].header.paragraphs[0].text = "Draft"
    made.add_heading("Findings")
    paragraph = made.add_paragraph("Re")
    paragraph.add_run("nin").bold = True
    paragraph.add_run("1").font.superscript = True
    for change in (
        '<w:del {}><w:r><w:delText xml:space="preserve"> was</w:delText></w:r></w:del>',
        '<w:ins {}><w:r><w:t xml:space="preserve"> is &lt;b&gt;.</w:t></w:r></w:ins>',
    ):
        paragraph._p.append(parse_xml(change.format(docx.oxml.ns.nsdecls("w"))))
    for cell, text in zip(made.add_table(1, 2).rows[0].cells, ("hot", "dog"), strict=True):
        cell.text = text
    made.save(tmp_path / "a.docx")
    assert read(tmp_path / "a.docx") == ["Findings", "Renin is <b>.", "hot", "dog"]


def test_a_word_file_that_unpacks_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(word_files, "MAX_MARKUP", 2**20)
    with zipfile.ZipFile(tmp_path / "a.docx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("word/document.xml", " " * 2**21)
    with pytest.raises(NSCError, match="limit of 1 MB"):
        read(tmp_path / "a.docx")


@pytest.mark.parametrize("wide", ["", "𝔸", "𝔸 😀 𝔹 😀😀 𝔻𝔼"])
def test_a_footnote_mark_is_found_after_characters_above_u_ffff(tmp_path, wide):
    made = FPDF()
    made.add_font("wide", fname=f"{matplotlib.get_data_path()}/fonts/ttf/DejaVuSans.ttf")
    made.set_font("wide")
    made.add_page()
    made.write_html(f"Set{wide} has renin<sup>12</sup> and BRCA1 in a kettle<sup>3</sup> here.")
    made.output(tmp_path / "a.pdf")
    assert read(tmp_path / "a.pdf") == [f"Set{wide} has renin and BRCA1 in a kettle here."]


WORD = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
STYLES = """<w:style w:styleId="Secret"><w:rPr><w:vanish/></w:rPr></w:style>
<w:style w:styleId="Answer"><w:basedOn w:val="Secret"/></w:style>
<w:style w:styleId="Cite"><w:rPr><w:vertAlign w:val="superscript"/></w:rPr></w:style>"""


def run(text, settings=""):
    return f'<w:r><w:rPr>{settings}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def word_file(path, body, namespace=WORD):
    """The main part has the name that Word for the web gives it."""

    def links(**targets):
        listed = (f'<Relationship Type="x/{k}" Target="{v}"/>' for k, v in targets.items())
        return f"<Relationships>{''.join(listed)}</Relationships>"

    notes = (f'<w:footnote w:id="{n}"><w:p>{run(f"Note {n}.")}</w:p></w:footnote>' for n in "12")
    parts = {"document2": f"<w:body>{body}</w:body>", "styles": STYLES, "notes": "".join(notes)}
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("_rels/.rels", links(officeDocument="/word/document2.xml"))
        own = links(styles="styles.xml", footnotes="notes.xml")
        archive.writestr("word/_rels/document2.xml.rels", own)
        for name, inner in parts.items():
            root = f'<w:root xmlns:w="{namespace}" xmlns:x="urn:x">{inner}</w:root>'
            archive.writestr(f"word/{name}.xml", root)
    return path


BOX = f"<w:txbxContent><w:p>{run('In a box.')}</w:p></w:txbxContent>"
BETWEEN = {
    "simple field": (f'<w:fldSimple w:instr="REF a">{run(" tin ")}</w:fldSimple>', " tin "),
    "complex field": (f"<w:r><w:instrText>REF a</w:instrText></w:r>{run(' tin ')}", " tin "),
    "ruby": (
        f"<w:r><w:ruby><w:rt>{run('かん')}</w:rt>"
        f"<w:rubyBase>{run(' 缶 ')}</w:rubyBase></w:ruby></w:r>",
        " 缶 ",
    ),
    **{
        tag: (f"<w:{tag}>{run(' tin ')}</w:{tag}>", " tin ")
        for tag in ("moveTo", "smartTag", "customXml", "dir", "bdo", "hyperlink", "sdtContent")
    },
    **{
        mark: (f"<w:r><w:{mark}/></w:r>", " ")
        for mark in ("br", 'br w:type="page"', 'br w:type="column"', "cr", "tab", "ptab")
    },
    "moved away": (f"<w:moveFrom>{run(' tin ')}</w:moveFrom>", ""),
    "hard hyphen": ("<w:r><w:noBreakHyphen/></w:r>", "-"),
    "soft hyphen": ("<w:r><w:softHyphen/></w:r>", ""),
    "Greek symbol": ('<w:r><w:sym w:font="Symbol" w:char="F061"/></w:r>', "α"),
    "degree symbol": ('<w:r><w:sym w:font="Symbol" w:char="F0B0"/></w:r>', "°"),
    "dingbat": ('<w:r><w:sym w:font="Wingdings" w:char="F061"/></w:r>', " "),
    "formula": ("<x:oMath><x:r><x:t>y</x:t></x:r></x:oMath>", " y "),
    "hidden": (run("tin", "<w:vanish/>") + run(" "), " "),
    "hidden by a style": (run("tin", '<w:rStyle w:val="Answer"/>') + run(" "), " "),
    "shown again": (run(" tin ", '<w:rStyle w:val="Answer"/><w:vanish w:val="0"/>'), " tin "),
    "raised by a style": (run("1", '<w:rStyle w:val="Cite"/>') + run(" "), " "),
    "raised with its space": (run("a ", '<w:vertAlign w:val="superscript"/>'), " "),
}


@pytest.mark.parametrize("name", BETWEEN)
def test_word_s_markup_neither_drops_nor_fuses_words(tmp_path, name):
    markup, shown = BETWEEN[name]
    file = word_file(tmp_path / "a.docx", f"<w:p>{run('A kettle')}{markup}{run('boils.')}</w:p>")
    assert read(file) == [f"A kettle{shown}boils."]


@pytest.mark.parametrize("namespace", [WORD, "http://purl.oclc.org/ooxml/wordprocessingml/main"])
def test_boxes_and_notes_are_read_once_and_what_was_deleted_is_not(tmp_path, namespace):
    box = f"<x:Choice>{BOX}</x:Choice><x:Fallback><w:pict>{BOX}</w:pict></x:Fallback>"
    body = (
        f"<w:p>{run('A ket')}<w:r><x:AlternateContent>{box}</x:AlternateContent></w:r>"
        f'{run("tle")}<w:r><w:footnoteReference w:id="2"/></w:r>{run(" boils.")}</w:p>'
        f"<w:p><w:pPr><w:rPr><w:del/></w:rPr></w:pPr>{run('One ')}</w:p><w:p>{run('line.')}</w:p>"
        f'<w:p><w:pPr><w:pStyle w:val="Secret"/></w:pPr>{run("Hidden.")}</w:p>'
        f"<w:tbl><w:tr><w:trPr><w:del/></w:trPr><w:tc><w:p>{run('Gone.')}</w:p></w:tc></w:tr></w:tbl>"
    )
    file = word_file(tmp_path / "a.docx", body, namespace)
    assert read(file) == ["A kettle boils.", "In a box.", "One line.", "Note 2."]


def test_a_word_file_s_imported_parts_are_named_in_a_warning(tmp_path):
    file = word_file(tmp_path / "a.docx", f"<w:p>{run('A cat sat.')}</w:p><w:altChunk/>")
    [warning] = sample_warnings(sample_contexts(Corpus(file), ["cat"], Contexts(), 0))
    assert "has imported parts, which are not read" in warning
