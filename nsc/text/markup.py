"""The prose of HTML and Markdown."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from html.parser import HTMLParser
from itertools import chain

from nsc.text.cleaning import RAISED, cut_blocks
from nsc.text.records import MAX_RECORD, BadFile

MAX_ATTRIBUTES = 100_000
"""Words in one tag that is still open. The parser needs a kilobyte for each."""

_HIDDEN = {"script", "style", "title", "nav", "template", "svg", "noscript", "rt", "rp"}
_BLOCKS = set(
    """address article aside blockquote body button caption center dd details dialog div dl dt
    fieldset figcaption figure footer form h1 h2 h3 h4 h5 h6 head header hr html legend li main menu
    nav ol option p pre section select summary table td textarea th tr ul""".split()  # noqa: SIM905
)
_GAPS = {"br", "img", "svg", "input", "label"}
# A page may leave out these end tags: what else closes each.
_CLOSED_BY = {
    "rt": {"rt", "rp", "rb", "ruby", *_BLOCKS},
    "rp": {"rt", "rp", "rb", "ruby", *_BLOCKS},
    "title": {"head", "body"},
}
_LONGEST_MARK = 40
_TO_RAISED = str.maketrans("0123456789+-−–", RAISED + "⁺⁻⁻⁻", " ")
_FRONT_MATTER = re.compile(r"\A---\s*\n\w+:.*?\n---\s*\n", re.DOTALL)
_INDENT = re.compile(r"^[ \t]+", re.MULTILINE)
_QUOTED = re.compile(r"""=\s*(?:"[^"]*"?|'[^']*'?)""")
_EXTENSIONS = ["table", "strikethrough"]
_MARKDOWN_BLOCK = 2**20


class _Prose(HTMLParser):
    # In newer Pythons, an open <title> would swallow the page.
    RCDATA_CONTENT_ELEMENTS = ()  # type: ignore[misc,assignment,unused-ignore]

    def __init__(self) -> None:
        super().__init__()
        self.parts: list[str] = []
        self._hidden_by: list[str] = []
        self._open: Counter[str] = Counter()
        self._superscript: str | None = None
        self._last_tag = ""

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self._meet(tag)
        if tag in _HIDDEN or (self._last_tag, tag) == ("pre", "code"):
            self._hidden_by.append(tag)
            self._open[tag] += 1
        if tag == "sup":
            self._superscript = ""
        self._last_tag = tag

    def handle_endtag(self, tag: str) -> None:
        self._meet(tag)
        if self._open[tag]:
            while self._close() != tag:
                pass
        self._last_tag = ""

    def handle_data(self, data: str) -> None:
        if self._hidden_by:
            self.parts.append("")
        elif self._superscript is None:
            self.parts.append(data)
        else:
            self._superscript += data
            if len(self._superscript) > _LONGEST_MARK:
                self._meet("sup")

    def parse_marked_section(self, i: int, report: bool = True) -> int:
        """As in a browser, "<![" opens a comment. Older Pythons fail on most of these."""
        return self.parse_bogus_comment(i)

    def _meet(self, tag: str) -> None:
        if self._hidden_by and tag in _CLOSED_BY.get(self._hidden_by[-1], ()):
            self._close()
        if self._superscript is not None and (tag == "sup" or tag in _BLOCKS):
            self.parts.append(raised(self._superscript))
            self._superscript = None
        self.parts.append("\n\n" if tag in _BLOCKS else " " if tag in _GAPS else "")

    def _close(self) -> str:
        tag = self._hidden_by.pop()
        self._open[tag] -= 1
        return tag


def raised(text: str) -> str:
    """A superscript as plain text, in which it cannot pass for the end of the word before it."""
    if re.fullmatch(r"[\d,+−– -]+", text):
        return text.translate(_TO_RAISED)
    if re.fullmatch(r"\s*(?:\[.*\]|\(.*\)|[a-z*†‡§]|)\s*", text):
        return ""
    return text if text in ("st", "nd", "rd", "th") else " " + text


def html_text(pieces: Iterable[str]) -> Iterator[str]:
    """What a page shows, without its menus, scripts, readings in ruby and listings of code."""
    parser = _Prose()
    waiting = ""
    for piece in chain(pieces, [None]):
        waiting += piece or ""
        # The parser reads an open tag anew at each feed, so feeds must grow with it.
        if piece is not None and len(waiting) < min(len(parser.rawdata), MAX_RECORD // 4):
            continue
        parser.feed(waiting)
        waiting = ""
        _check_open_tag(parser.rawdata, parser.cdata_elem is None)
        yield "".join(parser.parts)
        parser.parts.clear()
    # As in a browser, a tag that the file leaves open is dropped.
    if not re.match("<[a-zA-Z/!?]", parser.rawdata):
        parser.close()
    yield "".join(parser.parts)


def markdown_text(pieces: Iterable[str]) -> Iterator[str]:
    import cmarkgfm

    def render(block: str) -> str:
        # Indented text is far more often a quotation or a verse than code.
        text = _INDENT.sub("", _FRONT_MATTER.sub("", block)).replace("\0", " ")
        options = cmarkgfm.Options.CMARK_OPT_UNSAFE | cmarkgfm.Options.CMARK_OPT_FOOTNOTES
        return str(cmarkgfm.markdown_to_html_with_extensions(text, options, _EXTENSIONS))

    return html_text(map(render, cut_blocks(pieces, _MARKDOWN_BLOCK)))


def _check_open_tag(unparsed: str, is_markup: bool) -> None:
    if len(unparsed) > MAX_RECORD:
        raise BadFile(f"has a tag above the limit of {MAX_RECORD:,} characters; close it.")
    is_tag = is_markup and re.match("<[a-zA-Z]", unparsed)
    if is_tag and len(_QUOTED.sub("", unparsed).split(None, MAX_ATTRIBUTES)) > MAX_ATTRIBUTES:
        raise BadFile(f"has a tag above the limit of {MAX_ATTRIBUTES:,} attributes; close it.")
