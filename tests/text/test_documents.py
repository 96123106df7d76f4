import zipfile

import docx
import pytest
from docx.oxml import parse_xml
from fpdf import FPDF
from PIL import Image

from nsc.errors import NSCError
from nsc.options.contexts import Contexts, Corpus
from nsc.text import documents
from nsc.text.corpus import read_blocks
from nsc.text.sampling import sample_contexts, sample_warnings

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
    monkeypatch.setattr(documents, "MAX_WORD_MARKUP", 2**20)
    with zipfile.ZipFile(tmp_path / "a.docx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("word/document.xml", " " * 2**21)
    with pytest.raises(NSCError, match="limit of 1 MB"):
        read(tmp_path / "a.docx")
