"""The prose of PDF and Word files."""

import ctypes
import io
import re
import zipfile
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing
from typing import IO, Any

from nsc.text.markup import html_text, raised
from nsc.text.records import BadFile

MAX_DOCUMENT = 2**29
"""Bytes in a PDF or Word file, pictures included."""
MAX_WORD_MARKUP = 2**25
"""Bytes of XML in a Word file, which is some thousand pages. Its parser needs 30 times as much."""

NO_TEXT = "has little or no text, as a scan would; put it through OCR first."

_DIGITS = re.compile(r"\d+")
# PDFium may put a space or a line's end around raised text.
_MAYBE_RAISED = re.compile(
    r"(?<=[^\s\d])(?: |\r\n)?(\d{1,3}(?:[,–-]\d{1,3})*)(?!\w)(?:\r\n(?=[.,;:)])|(\r\n))?"
)
_RAISED_BY = 0.2, 0.7
"""The least and most that a footnote's mark stands above its line, in the line's type size."""
_LEAST_REPEATS = 3
_MARGIN_LINES = 2
_SHORT_LINE = 0.7


def pdf_text(data: IO[bytes], warn: Callable[[str], None]) -> Iterator[str]:
    """The pages as one text, without running heads and page numbers."""
    import pypdfium2

    try:
        with closing(pypdfium2.PdfDocument(_whole(data))) as document:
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


def docx_text(data: IO[bytes], warn: Callable[[str], None]) -> Iterator[str]:
    """The body, tables, text boxes and notes, with tracked changes accepted."""
    import mammoth

    file = io.BytesIO(_whole(data))
    try:
        with zipfile.ZipFile(file) as archive:
            parts = (part for part in archive.infolist() if "/media/" not in part.filename)
            size = sum(part.file_size for part in parts if "/embeddings/" not in part.filename)
        if size > MAX_WORD_MARKUP:
            raise BadFile(
                f"unpacks to more than the limit of {MAX_WORD_MARKUP >> 20} MB; split it."
            )
        page = mammoth.convert_to_html(
            file, convert_image=lambda _: [], include_embedded_style_map=False
        ).value
    except BadFile:
        raise
    except Exception as error:  # a damaged document fails in many ways
        raise BadFile("is not a readable Word file; save it as .docx, with no password.") from error
    if not page:
        warn(NO_TEXT)
    return html_text([page])


def _whole(data: IO[bytes]) -> bytes:
    content = data.read(MAX_DOCUMENT + 1)
    if len(content) > MAX_DOCUMENT:
        raise BadFile(f"is above the limit of {MAX_DOCUMENT >> 20} MB; split it.")
    return content


def _page_lines(page: Any) -> list[str]:
    from pypdfium2 import raw

    def height(place: int) -> tuple[float, float]:
        index = raw.FPDFText_GetCharIndexFromTextIndex(characters, place)
        x, y = ctypes.c_double(), ctypes.c_double()
        raw.FPDFText_GetCharOrigin(characters, index, x, y)
        _, bottom, _, top = characters.get_charbox(max(index, 0), loose=True)
        return y.value, top - bottom

    def marked(found: re.Match[str]) -> str:
        (line, size), (mark, _) = height(found.start() - 1), height(found.start(1))
        if not _RAISED_BY[0] * size < mark - line < _RAISED_BY[1] * size:
            return found[0]
        return raised(found[1]) + " " * bool(found[2])

    with closing(page), closing(page.get_textpage()) as characters:
        text = _MAYBE_RAISED.sub(marked, characters.get_text_range(errors="replace"))
    # PDFium writes a hyphen at a line's end as U+FFFE.
    return [line.strip() for line in text.replace("\ufffe", "-\n").splitlines() if line.strip()]


def _margins(lines: list[str]) -> dict[int, str]:
    """The first and last lines of a page by place, without their numbers."""
    places = range(len(lines))
    ends = (*places[:_MARGIN_LINES], *places[-_MARGIN_LINES:])
    # A sentence is no running head.
    return {n: _DIGITS.sub("", lines[n]).strip(" -–—") for n in ends if not lines[n].endswith(".")}


def _paragraphs(lines: list[str]) -> Iterator[str]:
    """A PDF marks no paragraphs, so a short line before a capital is taken to end one."""
    usual = sorted(map(len, lines))[len(lines) * 3 // 4] if lines else 0
    for line, following in zip(lines, [*lines[1:], ""], strict=False):
        ends = len(line) < _SHORT_LINE * usual and not following[:1].islower()
        yield line + ("\n\n" if ends and not line.endswith(("-", ",")) else "\n")
