"""Where sentences end in clean text."""

import re
from collections.abc import Iterator

import regex

_ABBREVIATION = (
    r"\b(?:\p{Lu}|Mr|Mrs|Ms|Messrs|Dr|Prof|Rev|St|Mt|Capt|Col|Gen|No|Fig|[Cc]f|[Vv]ol|pp?)\."
)
SENTENCE_BREAK = regex.compile(
    rf"""
      (?<=[.!?…।]["'”’»)\]_]{{0,3}} (?:\[\d{{1,4}}\])?) (?<!{_ABBREVIATION})
      [ ] (?=["'“‘«¿¡(\[_]*[\p{{Lu}}\p{{Lo}}])
    | (?<=[。！？]) (?![」』”]) [ ]?
    | \n+
    """,
    regex.VERBOSE,
)
"""What stands between two sentences that are shown whole: in quotes, and in the explorer."""

MARKS = ".!?。！？।؟"
STOP = re.compile(
    rf"""
    [{MARKS}]
    (?<!(?<![^ \n])[A-Z]\.)  # J.
    (?<!(?<![^ \n])[A-Z][^ \n]\.)  # Mr.
    (?<!(?<![^ \n])[A-Z]r[^ \n]\.)  # Mrs.
    (?<!\.[\s\S]\.)  # e.g.
    ["'”’»)\]_」』）]? (?=[ ])
    """,
    re.VERBOSE,
)
"""A mark that ends a context, whatever follows it. It decides which contexts are sampled, so a
change to it needs a new `MATCHER_VERSION`."""


def split_sentences(text: str) -> Iterator[str]:
    """The sentences of a text in which a blank line ends a paragraph."""
    for paragraph in regex.splititer(r"\n\s*\n", text):
        yield from SENTENCE_BREAK.splititer(" ".join(paragraph.split()))
