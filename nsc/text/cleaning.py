"""From raw text to clean blocks of a bounded size.

In clean text one space separates words, a blank line paragraphs, and two blank lines documents.
"""

import io
import re
import unicodedata
from collections.abc import Iterable, Iterator

import numpy as np

BLOCK = 2**17
"""Characters in a block: few enough for the processor's cache, enough to hide NumPy's overhead."""

PAGE_BREAK = "\f"
"""What a reader puts between two documents."""

DOCUMENT_BREAK = "\n\n\n"

_ASCII = bytes(range(128))
_INVISIBLE = "\u00ad\u200b\u200e\u200f\u2060\ufeff"
_SPACES = "\x85\xa0\u2028\u2029\u202f\u205f\u3000" + "".join(map(chr, range(0x2000, 0x200B)))
_WIKIEXTRACTOR = re.compile(r"<(?:doc id=[^\n]{0,999}>(?=\n)|/doc>)")
_WRAPPED_HYPHEN = re.compile(r"-(?<=\w-)\n *(?=\w)")
_SPACE_RUN = re.compile(r"\s*")


def clean_blocks(pieces: Iterable[str]) -> Iterator[str]:
    """Blocks that add up to the clean text. Each ends between paragraphs where it can."""
    newlines = io.IncrementalNewlineDecoder(None, translate=True)
    held = ""
    for block in cut_blocks(map(newlines.decode, pieces), BLOCK):
        if text := clean(block).lstrip():
            if held:
                yield held
            held = text
    if held:
        yield held.rstrip() + DOCUMENT_BREAK


def clean(text: str) -> str:
    """Undo hard wraps, drop invisible marks, and compose accents."""
    if "<" in text:
        text = _WIKIEXTRACTOR.sub(PAGE_BREAK, text)
    if not text.isascii():
        rare = text.encode(errors="ignore").translate(None, _ASCII).decode()
        for mark in _INVISIBLE + _SPACES:
            if mark in rare:
                text = text.replace(mark, " " if mark in _SPACES else "")
        text = unicodedata.normalize("NFC", text)
    return _squeeze(_WRAPPED_HYPHEN.sub("-", text))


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
    words_end = start + len(text[start:limit].rstrip())
    for mark in (PAGE_BREAK, "\n\n", ".\n", ". ", " ", "\n"):
        found = text.rfind(mark, (start + limit) // 2, words_end)
        if found >= 0:
            return next(_SPACE_RUN.finditer(text, found + len(mark))).end()
    return limit


def _squeeze(text: str) -> str:
    """Reduce each run of white space to one break. A regular expression takes ten times as long."""
    raw = np.frombuffer(text.encode(errors="replace"), np.uint8)
    blank = raw <= ord(" ")
    repeated = np.zeros_like(blank)
    repeated[1:] = blank[1:] & blank[:-1]
    squeezed = np.maximum(raw[~repeated], ord(" "))
    dropped = np.flatnonzero(repeated)

    def runs_holding(mark: str) -> np.ndarray:
        places = np.flatnonzero(raw == ord(mark))
        return places - np.searchsorted(dropped, places, side="right")

    lines = runs_holding("\n")
    squeezed[lines[1:][lines[1:] == lines[:-1]]] = ord("\n")
    squeezed[runs_holding(PAGE_BREAK)] = ord(PAGE_BREAK)
    return squeezed.tobytes().replace(b"\n", b"\n\n").replace(b"\f", b"\n\n\n").decode()
