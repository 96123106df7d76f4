"""Sentences that state that one concept is a kind of another, in the patterns of Hearst (1992).

    animals such as dogs, cats and mice      animals, including (especially) dogs
    dogs, cats and other animals             a dog is a (kind of) animal

No tagger is needed: function words and marks show where each noun phrase ends, and a concept
counts only as the head of its phrase. So "such as dog food" says nothing of dogs.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache

from nsc.text.passage import Span
from nsc.text.word_lists import word_list

REACH = 160
"""How far a statement and its quote go from their first concept, in characters."""
QUOTES = 3
_LONGEST_PHRASE = 50

_EXAMPLES = ("such as", "including", "especially", "particularly", "notably", "for example")
OPENERS = {
    **{f"{mark} {words}": 90 for words in _EXAMPLES for mark in ("", ",")},
    " (such as": 90,
    " (including": 90,
    " is a ": 50,
    " is an ": 50,
    " are ": 24,
}
"""What follows a concept in a statement, and the longest gap from there to the next concept."""
OTHERS = ("and other ", " or other ", "any other ", "ome other ")
"""What comes shortly before a parent, cut to one length."""

_KINDS = "(?:kind|type|sort|form|species|breed|variet(?:y|ie)|genus|class|family|group|range)s?"
_DETERMINER = "(?:(?:the|an?|some|certain|various|many|most|all|its|their) )?"
_SENTENCE_END = re.compile(r"\n|(?<=[a-z\d)\]]{2})(?<!Mr|Dr|St)(?<!Mrs)[.!?][\"'”’]? (?![a-z])")


@dataclass(frozen=True)
class Statement:
    """How often a corpus calls a concept a kind of `parent`, and its shortest such sentences."""

    parent: str
    count: int
    quotes: tuple[str, ...]

    def __add__(self, other: "Statement") -> "Statement":
        quotes = sorted({*self.quotes, *other.quotes}, key=lambda quote: (len(quote), quote))
        return Statement(self.parent, self.count + other.count, tuple(quotes[:QUOTES]))


class _Patterns:
    def __init__(self) -> None:
        function = f"(?:{'|'.join(sorted(word_list('function_words')))})(?![\\w-])"
        word = rf"(?!{function})[^\W_]+(?:-[^\W_]+)*"
        item = rf"{_DETERMINER}(?:{word} ){{0,2}}{word}"
        adjectives = rf"(?:(?:very |most )?{word},? ){{0,3}}"
        self.examples = re.compile(
            rf"(?:,? | \()(?:{'|'.join(_EXAMPLES)}),? "
            rf"((?:{item}, ){{0,9}}(?:{item},? (?:and|or) )?{item})"
        )
        self.others = re.compile(rf"(?:, {item}){{0,6}},? (?:and|or) (?:any |some |many )?other ")
        self.modifiers = re.compile(rf"(?:{_KINDS} of )?(?:{word}(?<![^su]s) ){{0,2}}")
        self.copula = re.compile(rf" is an? (?:{adjectives}{_KINDS} of )?{adjectives}")
        self.plural_copula = re.compile(rf" are (?:(?:an? )?{_KINDS} of )?(?:{word} )?")
        # A phrase goes on into a noun, but ends before a verb that is plainly one.
        self.ends = re.compile(
            rf"[,.;:!?)\n]|--|—| \(| (?:{function}|[a-z]{{2,}}(?:ed|ly)\b|native\b|found\b|made\b)"
        )
        self.subject = re.compile(
            r"(?:^|\n|[.!?;:] |\b(?:that|because|since|while|but) )[\"“]?(?:(?:the|an?) )?"
            rf"(?:{word} )?[\"“]?\Z",
            re.IGNORECASE,
        )
        self.kinds = re.compile(rf"\b{_KINDS} of \Z")
        # The examples may be of an earlier noun: "parts of plants", "fruits and vegetables".
        self.inside_phrase = re.compile(
            rf" (?:(?:of|from|in|on|for) {_DETERMINER}(?:{word} ){{0,2}}|(?<=s )(?:and|or) )\Z"
        )


@cache
def _patterns() -> _Patterns:
    return _Patterns()


def stated_pairs(text: str, first: Span, later: Iterable[Span]) -> list[tuple[Span, Span]]:
    """Each (parent, child) of a statement that opens with `first`. The spans are of concepts."""
    patterns = _patterns()
    start, end = first
    limit, before = end + REACH, max(start - _LONGEST_PHRASE, 0)
    later = (span for span in later if span[0] >= end)
    pairs: list[tuple[Span, Span]] = []
    if text.endswith("-", 0, start):  # a sea-horse is no horse
        return pairs
    if text.startswith((" is a", " are "), end):
        if patterns.subject.search(text, before, start):
            copula = patterns.plural_copula if text.startswith(" are", end) else patterns.copula
            pairs = [(span, first) for span in later if copula.fullmatch(text, end, span[0])]
    elif listed := patterns.examples.match(text, end, limit):
        inside = patterns.inside_phrase.search(text, before, start)
        if not inside or patterns.kinds.search(text, before, inside.start() + len(" of ")):
            pairs = [(first, span) for span in later if span[1] <= listed.end()]
    elif others := patterns.others.match(text, end, limit):
        gap = others.end()
        later = (span for span in later if span[0] >= gap)
        pairs = [
            (span, first) for span in later if patterns.modifiers.fullmatch(text, gap, span[0])
        ]
    return [pair for pair in pairs if patterns.ends.match(text, max(pair)[1])]


def quote(text: str, first: Span, last: Span) -> str:
    """The sentence that holds both spans, cut to whole words where it is too long."""
    low, high = max(first[0] - REACH, 0), max(first[1] + REACH, last[1] + REACH // 4)
    starts = [found.end() for found in _SENTENCE_END.finditer(text, low, first[0] + 1)]
    stop = _SENTENCE_END.search(text, last[1], high)
    opening = text[starts[-1] if starts else low : first[0]]
    closing = text[last[1] : stop.end() if stop else high]
    if not starts and low:
        opening = "… " + opening.partition(" ")[2]
    if not stop and high < len(text):
        closing = closing.rpartition(" ")[0] + " …"
    return (opening + text[first[0] : last[1]] + closing).strip()
