"""Project Gutenberg's header and licence, which every one of its books repeats."""

import re
from collections.abc import Iterable, Iterator

from nsc.text.cleaning import DOCUMENT_BREAK

_LONGEST_HEADER = 30_000
_CREDITS = r"(?:\s*(?:(?:This e\S+ was )?[Pp]roduced by|E-?text prepared by|Note: Project G).*)*"
_START = r"\*\*\* ?START OF TH(?:E|IS) PROJECT GUTENBERG[^*\n]*\**" + _CREDITS
_SMALL_PRINT = r"\*END[* ]THE SMALL PRINT[^*\n]*(?:\*END\*)?" + _CREDITS
_END = r"\*\*\* ?END OF TH(?:E|IS) PROJECT GUTENBERG"
_LAST_WORDS = r"\nEnd of (?:[Tt]h(?:e|is) )?Project Gutenberg"

# A search is ten times as quick when all that it looks for starts with the same character.
_IN_BOOK = (
    re.compile(f"{_START}|{_SMALL_PRINT}|{_END}(?P<end>)"),
    re.compile(f"{_LAST_WORDS}(?P<end>)"),
)
_TELLTALES = ("PROJECT GUTENBERG", "Project Gutenberg", "THE SMALL PRINT")
_IN_LICENCE = re.compile(_START), re.compile(DOCUMENT_BREAK)


def drop_boilerplate(blocks: Iterable[str]) -> Iterator[str]:
    """Clean blocks without the text around each book, even where one file holds several."""
    in_licence = False
    at_start = True
    for block in blocks:
        if in_licence or any(words in block for words in _TELLTALES):
            kept, in_licence = _drop(block, in_licence, at_start)
        else:
            kept = block
        if kept:
            yield kept
        at_start = block.endswith(DOCUMENT_BREAK)


def _drop(block: str, in_licence: bool, at_start: bool) -> tuple[str, bool]:
    text = (DOCUMENT_BREAK if at_start else "\n") + block
    kept, position = [], 0
    while marker := _first(_IN_LICENCE if in_licence else _IN_BOOK, text, position):
        ends_book = marker.lastgroup == "end"
        if not in_licence:
            before = text[position : marker.start()]
            document = before.rfind(DOCUMENT_BREAK)
            if not ends_book and document >= 0 and len(before) - document < _LONGEST_HEADER:
                before = before[:document]
            kept.append(before.strip() + DOCUMENT_BREAK)
        # A document break stays, since it shows where the next header begins.
        position = marker.start() if marker.group() == DOCUMENT_BREAK else marker.end()
        in_licence = ends_book
    if not in_licence:
        kept.append(text[position:].lstrip())
    return "".join(part for part in kept if part.strip()), in_licence


def _first(patterns: Iterable[re.Pattern[str]], text: str, position: int) -> re.Match[str] | None:
    found = (match for pattern in patterns if (match := pattern.search(text, position)))
    return min(found, key=lambda match: match.start(), default=None)
