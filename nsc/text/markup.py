"""The prose of HTML and Markdown."""

import re
from collections.abc import Iterable, Iterator
from html.parser import HTMLParser

from nsc.text.cleaning import cut_blocks
from nsc.text.records import MAX_RECORD, BadFile

_HIDDEN = {"script", "style", "title", "nav", "template", "svg", "noscript"}
_INLINE = set(
    """a abbr b big cite code del dfn em font i ins kbd mark q s samp small span strong sub sup
    time tt u var wbr""".split()  # noqa: SIM905
)
_FRONT_MATTER = re.compile(r"\A---\s*\n\w+:.*?\n---\s*\n", re.DOTALL)
_MARKDOWN_BLOCK = 2**20


class _Prose(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.parts: list[str] = []
        self._hidden_by: list[str] = []
        self._last_tag = ""

    def handle_starttag(self, tag: str, attrs: object) -> None:
        if tag in _HIDDEN or (self._last_tag, tag) == ("pre", "code"):
            self._hidden_by.append(tag)
        self._separate(tag)
        self._last_tag = tag

    def handle_endtag(self, tag: str) -> None:
        if tag in self._hidden_by[-1:]:
            self._hidden_by.pop()
        self._separate(tag)
        self._last_tag = ""

    def handle_data(self, data: str) -> None:
        self.parts.append("" if self._hidden_by else data)

    def _separate(self, tag: str) -> None:
        self.parts.append("" if tag in _INLINE else " " if tag in ("br", "img") else "\n\n")


def html_text(pieces: Iterable[str]) -> Iterator[str]:
    """What a page shows, without its menus, scripts and listings of code."""
    parser = _Prose()
    unparsed = 0
    for piece in pieces:
        parser.feed(piece)
        unparsed = 0 if parser.parts else unparsed + len(piece)
        if unparsed > MAX_RECORD:
            raise BadFile(f"has a tag above the limit of {MAX_RECORD:,} characters; close it.")
        yield "".join(parser.parts)
        parser.parts.clear()
    parser.close()
    yield "".join(parser.parts)


def markdown_text(pieces: Iterable[str]) -> Iterator[str]:
    from markdown_it import MarkdownIt

    # Indented text is far more often a quotation or a verse than code.
    renderer = MarkdownIt("commonmark").enable(["table", "strikethrough"]).disable("code")
    blocks = cut_blocks(pieces, _MARKDOWN_BLOCK)
    return html_text(renderer.render(_FRONT_MATTER.sub("", block)) for block in blocks)
