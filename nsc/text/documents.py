"""The prose of HTML, Markdown and PDF files."""

import codecs
import ctypes
import re
import warnings
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, suppress
from typing import IO, Any

from nsc.errors import NSCError
from nsc.text.cleaning import RAISED, cut_blocks
from nsc.text.decoding import decode
from nsc.text.records import BadFile

MAX_PAGE = 2**26
"""Bytes in an HTML file, which is parsed whole."""

_HIDDEN = {"script", "style", "title", "nav", "template", "svg", "noscript", "rt", "rp"}
_BLOCKS = set(
    """address article aside blockquote body button caption center dd details dialog div dl dt
    fieldset figcaption figure footer form h1 h2 h3 h4 h5 h6 head header hr html legend li main menu
    nav ol option p pre section select summary table td textarea th tr ul""".split()  # noqa: SIM905
)
_GAPS = {"br", "img", "svg", "input", "label", "sup"}
# Pages that name these standards use their wider successors.
_IN_BROWSERS = {
    "ascii": "cp1252",
    "iso8859-1": "cp1252",
    "iso8859-9": "cp1254",
    "shift_jis": "cp932",
    "euc_kr": "cp949",
    "gb2312": "gb18030",
    "gbk": "gb18030",
}
_LONGEST_MARK = 40
_TO_RAISED = str.maketrans("0123456789+-−–", RAISED + "⁺⁻⁻⁻", " ")
_FRONT_MATTER = re.compile(r"\A---\s*\n\w+:.*?\n---\s*\n", re.DOTALL)
_INDENT = re.compile(r"^[ \t]+", re.MULTILINE)
_EXTENSIONS = ["table", "strikethrough"]
_MARKDOWN_BLOCK = 2**20

MAX_DOCUMENT = 2**29
"""Bytes in a PDF or Word file, pictures included."""

NO_TEXT = "has little or no text, as a scan would; put it through OCR first."

_WIDE = re.compile("[\U00010000-\U0010ffff]")
_DIGITS = re.compile(r"\d+")
# PDFium may put a space or a line's end around raised text.
_MAYBE_RAISED = re.compile(
    r"(?<=[^\s\d])(?: |\r\n)?(\d{1,3}(?:[,–-]\d{1,3})*)(?!\w)(?:\r\n(?=[.,;:)])|(\r\n))?"
)
_MARK_HEIGHT = 0.2, 0.7
"""The least and most that a footnote's mark stands above its line, in the line's type size."""
_LEAST_REPEATS = 3
_MARGIN_LINES = 2
_SHORT_LINE = 0.7


def raised(text: str) -> str:
    """A superscript as plain text, in which it cannot pass for the end of the word before it."""
    if re.fullmatch(r"[\d,+−– -]+", text):
        return text.translate(_TO_RAISED)
    if re.fullmatch(r"\s*(?:\[.*\]|\(.*\)|[a-z*†‡§]|)\s*", text):
        return ""
    return text if text in ("st", "nd", "rd", "th") else " " + text


def page_text(file: IO[bytes], encoding: str | None, name: str, warn: Callable[[str], None]) -> str:
    """The prose of an HTML file, whose own declaration comes before `encoding`."""
    from bs4.dammit import EncodingDetector

    data = file.read(MAX_PAGE + 1)
    if len(data) > MAX_PAGE:
        raise BadFile(f"is above the limit of {MAX_PAGE >> 20} MB for a page; split it.")
    with suppress(LookupError, NSCError):  # a declaration may be unknown, or wrong
        label = codecs.lookup(EncodingDetector.find_declared_encoding(data, True) or "utf-8").name
        if not label.startswith("utf"):
            return html_text(decode(data, _IN_BROWSERS.get(label, label)))
    return html_text(decode(data, encoding, name, warn))


def html_text(page: str) -> str:
    """What a page shows, without its menus, scripts, readings in ruby and listings of code."""
    from bs4 import BeautifulSoup, NavigableString, Tag

    with warnings.catch_warnings(action="ignore"):  # of XHTML, and of text that looks like a URL
        waiting: list[object] = [BeautifulSoup(page, "lxml")]
    texts = []
    while waiting:  # unclosed tags nest too deeply for recursion
        node = waiting.pop()
        if not isinstance(node, Tag):
            texts.append(str(node) if type(node) in (str, NavigableString) else "")
        elif node.name == "sup" and _is_short(node):
            texts.append(raised(node.get_text()))
        else:
            gap = "\n\n" if node.name in _BLOCKS else " " if node.name in _GAPS else ""
            is_listing = node.name == "code" and node.parent and node.parent.name == "pre"
            shown = () if node.name in _HIDDEN or is_listing else reversed(node.contents)
            waiting += [gap, *shown, gap]
    return "".join(texts)


def _is_short(tag: Any) -> bool:
    """Whether a superscript can be a mark. One that is never closed holds the rest of the page."""
    parts = list(tag.contents[: _LONGEST_MARK + 1])
    for part in parts:  # grows as it goes
        if len(parts) > _LONGEST_MARK:
            return False
        parts += getattr(part, "contents", ())
    return len(tag.get_text()) <= _LONGEST_MARK


def markdown_text(pieces: Iterable[str]) -> Iterator[str]:
    import cmarkgfm

    def render(block: str) -> str:
        # Indented text is far more often a quotation or a verse than code.
        text = _INDENT.sub("", _FRONT_MATTER.sub("", block)).replace("\0", " ")
        options = cmarkgfm.Options.CMARK_OPT_UNSAFE | cmarkgfm.Options.CMARK_OPT_FOOTNOTES
        return str(cmarkgfm.markdown_to_html_with_extensions(text, options, _EXTENSIONS))

    return (html_text(render(block)) for block in cut_blocks(pieces, _MARKDOWN_BLOCK))


def pdf_text(data: IO[bytes], warn: Callable[[str], None]) -> Iterator[str]:
    """The pages as one text, without running heads and page numbers."""
    import pypdfium2

    try:
        with closing(pypdfium2.PdfDocument(whole_document(data))) as document:
            pages = [_page_lines(page) for page in document]
    except pypdfium2.PdfiumError as error:
        if error.err_code == pypdfium2.raw.FPDF_ERR_PASSWORD:
            raise BadFile("is locked with a password; save a copy without one.") from None
        raise BadFile("is not a readable PDF; replace or remove it.") from None
    margins = Counter(shape for lines in pages for shape in {*_margins(lines).values()})
    least = max(_LEAST_REPEATS, len(pages) / 4)
    bodies = []
    for lines in pages:
        running = {
            n for n, shape in _margins(lines).items() if margins[shape] >= least or not shape
        }
        bodies.append([line for n, line in enumerate(lines) if n not in running])
    if 2 * sum(map(bool, bodies)) <= len(bodies):
        warn(NO_TEXT)
    return _paragraphs([line for lines in bodies for line in lines])


def whole_document(data: IO[bytes]) -> bytes:
    content = data.read(MAX_DOCUMENT + 1)
    if len(content) > MAX_DOCUMENT:
        raise BadFile(f"is above the limit of {MAX_DOCUMENT >> 20} MB; split it.")
    return content


def _page_lines(page: Any) -> list[str]:
    from pypdfium2 import raw

    def height(place: int) -> tuple[float, float]:
        # PDFium counts UTF-16 units, of which a character above U+FFFF takes two.
        units = place + bisect_left(wide, place)
        index = raw.FPDFText_GetCharIndexFromTextIndex(characters, units)
        x, y = ctypes.c_double(), ctypes.c_double()
        raw.FPDFText_GetCharOrigin(characters, index, x, y)
        _, bottom, _, top = characters.get_charbox(max(index, 0), loose=True)
        return y.value, top - bottom

    def marked(found: re.Match[str]) -> str:
        (line, size), (mark, _) = height(found.start() - 1), height(found.start(1))
        if not _MARK_HEIGHT[0] * size < mark - line < _MARK_HEIGHT[1] * size:
            return found[0]
        return raised(found[1]) + " " * bool(found[2])

    with closing(page), closing(page.get_textpage()) as characters:
        text = characters.get_text_range(errors="replace")
        wide = [found.start() for found in _WIDE.finditer(text)]
        text = _MAYBE_RAISED.sub(marked, text)
    # PDFium writes a hyphen at a line's end as U+FFFE.
    return [line.strip() for line in text.replace("\ufffe", "-\n").splitlines() if line.strip()]


def _margins(lines: list[str]) -> dict[int, str]:
    """The first and last lines of a page by place, without their numbers."""
    places = range(len(lines))
    ends = (*places[:_MARGIN_LINES], *places[-_MARGIN_LINES:])
    # A sentence is no running head.
    return {n: _DIGITS.sub("", lines[n]).strip(" -–—") for n in ends if not lines[n].endswith(".")}


def _paragraphs(lines: list[str]) -> Iterator[str]:
    """A PDF's lines, with a paragraph's end after each short line before a capital."""
    usual = sorted(map(len, lines))[len(lines) * 3 // 4] if lines else 0
    for line, following in zip(lines, [*lines[1:], ""], strict=False):
        ends = len(line) < _SHORT_LINE * usual and not following[:1].islower()
        yield line + ("\n\n" if ends and not line.endswith(("-", ",")) else "\n")
