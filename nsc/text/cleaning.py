"""From raw text to clean blocks of a bounded size.

In clean text one space separates words, a blank line paragraphs, and two blank lines documents.
"""

import re
import unicodedata
from collections.abc import Container, Iterable, Iterator

BLOCK = 2**17
"""Characters in a block: few enough for the processor's cache, enough to hide NumPy's overhead."""

PAGE_BREAK = "\f"
"""What a reader puts between two documents."""

DOCUMENT_BREAK = "\n\n\n"

_ASCII = bytes(range(128))
_CONTROLS = bytes.maketrans(_ASCII[:32], b" " * 10 + b"\n \f\n" + b" " * 18)
_BLANK_LINE = re.compile(rb"\n *\n")
_SPACES_IN_A_ROW = re.compile(b"  +")
_INVISIBLE = "\u00ad\u200b\u200e\u200f\u2060\ufeff"
_SPACES = "\x85\xa0\u2028\u2029\u202f\u205f\u3000" + "".join(map(chr, range(0x2000, 0x200B)))
_LIGATURES = "ﬀﬁﬂﬃﬄﬅﬆĳĲ"
_REPLACED = {
    **dict.fromkeys(_INVISIBLE, ""),
    **dict.fromkeys(_SPACES, " "),
    **{ligature: unicodedata.normalize("NFKC", ligature) for ligature in _LIGATURES},
}
_BEYOND_LATIN = re.compile("[^\x80-\u02ff\u2002-\u205f]")
RAISED = "⁰¹²³⁴⁵⁶⁷⁸⁹"
# Raised digits after a word or a stop mark a footnote, unlike those of "cm³" and "10⁶".
_FOOTNOTE = re.compile(
    rf"[{RAISED}](?:(?<=[^\W\d{RAISED}]{{3}}.)|(?<=[^\d{RAISED}][.,;:)”].))(?:[,⁻]?[{RAISED}])*"
)
# Hebrew and Arabic vowel points are optional, and most texts leave them out.
_POINTS = re.compile("[\u0591-\u05bd\u05c1\u05c2\u05c7\u0640\u064b-\u0652\u0670]")
UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
"""Thai, kana and Han are written without spaces between words."""
_WIDE = f"[{UNSPACED}\u3001-\u303f\uff01-\uff60]"
_LINE_END = r"(?>\r\n?|\n)"
_WIDE_WRAP = re.compile(f"(?<={_WIDE}){_LINE_END} *(?={_WIDE})")
_WIDE_STOP = re.compile("[。！？]+[」』”’）]?")
_WIKIEXTRACTOR = re.compile(r"<(?:doc id=[^\r\n]{0,999}>(?=[\r\n])|/doc>)")
_WRAPPED_HYPHEN = re.compile(rf"-(?<=\w-) *+{_LINE_END}[ \t]*+(?=(\w+)(-?))")
_WRAPPED_SOFT_HYPHEN = re.compile(rf"\u00ad *+{_LINE_END}[ \t]*+(?=\w)")
_LAST_WORD = re.compile(r"(-?)\b(\w+)\Z")
_LONGEST_HALF = 30
_LINKS = ("a", "and", "at", "by", "in", "of", "on", "the", "to")
_COLOUR_CODE = re.compile(r"\x1b\[[\d;]*m")
_SPACE_RUN = re.compile(r"\s*")


Compounds = Container[tuple[str, str]]
"""Pairs of lower-case words that keep the hyphen between them at a line's end."""


def clean_blocks(pieces: Iterable[str], compounds: Compounds = ()) -> Iterator[str]:
    """Blocks that add up to the clean text. Each ends between paragraphs where it can."""
    held = ""
    for block in cut_blocks(pieces, BLOCK):
        if text := clean(block, compounds).lstrip():
            if held:
                yield held
            held = text
    if held:
        yield held.rstrip() + DOCUMENT_BREAK


def clean(text: str, compounds: Compounds = ()) -> str:
    """Undo wraps, hyphenation and ligatures, drop invisible and footnote marks, compose accents."""
    if "<" in text:
        text = _WIKIEXTRACTOR.sub(PAGE_BREAK, text)
    if "\x1b" in text:
        text = _COLOUR_CODE.sub("", text)
    if not text.isascii():
        text = _plain_characters(text)
    return _squeezed(_WRAPPED_HYPHEN.sub(lambda found: _hyphen(found, compounds), text))


def _squeezed(text: str) -> str:
    """Each run of white space becomes a space, a blank line, or two for a page break."""
    raw = text.encode(errors="replace").replace(b"\r\n", b"\n").translate(_CONTROLS)
    # The dots keep any space at the ends.
    pages = (_BLANK_LINE.split(page) for page in (b"." + raw + b".").split(PAGE_BREAK.encode()))
    joined = (b"\v".join(filter(None, map(bytes.strip, paragraphs))) for paragraphs in pages)
    raw = _SPACES_IN_A_ROW.sub(b" ", b"\f".join(filter(None, joined)).replace(b"\n", b" "))
    return raw.replace(b"\v", b"\n\n").replace(b"\f", DOCUMENT_BREAK.encode()).decode()[1:-1]


def _plain_characters(text: str) -> str:
    rare = text.encode(errors="ignore").translate(None, _ASCII).decode()
    if "\u00ad" in rare:
        text = _WRAPPED_SOFT_HYPHEN.sub("", text)
    if "‐" in rare:
        text = re.sub(r"‐(?=[\r\n])", "-", text)
    for mark, replacement in _REPLACED.items():
        if mark in rare:
            text = text.replace(mark, replacement)
    if any(digit in rare for digit in RAISED):
        text = _FOOTNOTE.sub("", text)
    if not _BEYOND_LATIN.search(rare):
        return text
    if _POINTS.search(rare):
        text = _POINTS.sub("", text)
    if re.search(_WIDE, rare):
        # A space after each sentence lets windows end there, as they do in other scripts.
        text = _WIDE_STOP.sub(r"\g<0> ", _WIDE_WRAP.sub("", text))
    return unicodedata.normalize("NFC", text)


def _hyphen(found: re.Match[str], compounds: Compounds) -> str:
    """What replaces a hyphen at a line's end: nothing in "vege-/table", but one in "T-/cell"."""
    before = _LAST_WORD.search(found.string, max(found.start() - _LONGEST_HALF, 0), found.start())
    if before is None or (before[1] and before[2] in _LINKS) or (found[2] and found[1] in _LINKS):
        return "-"
    left, right = before[2], found[1]
    if right in ("and", "or"):
        return "- "
    is_one_word = len(left) > 1 and left[-1].islower() and right[0].islower()
    is_listed = (left.lower(), right.lower()) in compounds
    return "" if is_one_word and not is_listed and f"{left}-{right}" not in found.string else "-"


def cut_blocks(pieces: Iterable[str], size: int) -> Iterator[str]:
    """The same text in blocks of at most `size` characters, cut at the widest break in reach."""
    waiting: list[str] = []
    length = 0
    for piece in pieces:
        waiting.append(piece)
        length += len(piece)
        if length > size:
            text, start = "".join(waiting), 0
            while len(text) - start > size:
                end = _last_break(text, start, start + size)
                yield text[start:end]
                start = end
            waiting, length = [text[start:]], len(text) - start
    yield "".join(waiting)


def _last_break(text: str, start: int, limit: int) -> int:
    # A run of white space stays in one block, since its length says what it separates.
    words_end = limit
    while words_end > start and text[words_end - 1].isspace():
        words_end -= 1
    for mark in (PAGE_BREAK, "\n\r", "\n\n", "\r\r", ".\r", ".\n", ". ", " ", "\n", "\r"):
        found = text.rfind(mark, (start + limit) // 2, words_end)
        if found >= 0:
            return next(_SPACE_RUN.finditer(text, found + len(mark))).end()
    return limit
