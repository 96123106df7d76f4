"""Sentences that state that one concept is a kind of another, in the patterns of Hearst (1992).

    animals such as dogs, cats and mice      animals, including (especially) dogs
    dogs, cats and other animals             a dog is a (kind of) animal

No tagger is needed: function words and marks show where each noun phrase ends, and a concept
counts only as the head of its phrase. So "such as dog food" says nothing of dogs.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

from nsc.text.passage import Span
from nsc.text.word_lists import word_list

REACH = 160
"""How far a statement and its quote go from their first concept, in characters."""
QUOTES = 3

_EXAMPLES = ("such as", "including", "especially", "particularly", "notably", "for example")
OPENERS = {
    **{f"{mark} {words}": 90 for words in _EXAMPLES for mark in ("", ",")},
    " (such as": 90,
    " (including": 90,
    " is a": 50,
    " are ": 24,
}
"""What follows a concept in a statement, and the longest gap from there to the next concept."""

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
        self.modifiers = re.compile(rf"(?:{_KINDS} of )?(?:{word} ){{0,2}}")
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
        self.inside_phrase = re.compile(
            rf"\b(?P<before>\w+) (?:of|from|in|on|for) {_DETERMINER}(?:{word} ){{0,2}}\Z"
        )


@cache
def _patterns() -> _Patterns:
    return _Patterns()


def stated_pairs(text: str, spans: Sequence[Span]) -> Iterator[tuple[int, int]]:
    """(parent, child) among `spans`, which are concepts in order, for statements from the first."""
    patterns = _patterns()
    start, end = spans[0]
    limit = end + REACH
    later = [(n, span) for n, span in enumerate(spans) if span[0] >= end]
    later = [(n, span) for n, span in later if patterns.ends.match(text, span[1])]
    if not later:
        return
    before = max(start - REACH // 2, 0)
    if listed := patterns.examples.match(text, end, limit):
        inside = patterns.inside_phrase.search(text, before, start)
        if not inside or re.fullmatch(_KINDS, inside["before"]):
            yield from ((0, n) for n, span in later if listed.start(1) < span[1] <= listed.end())
    elif others := patterns.others.match(text, end, limit):
        gap = others.end()
        yield from ((n, 0) for n, (at, _) in later if patterns.modifiers.fullmatch(text, gap, at))
    elif patterns.subject.search(text, before, start):
        copula = patterns.plural_copula if text.startswith(" are ", end) else patterns.copula
        yield from [(n, 0) for n, span in later if copula.fullmatch(text, end, span[0])][:1]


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
