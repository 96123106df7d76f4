"""Sentences that state that one concept is a kind of another, in the patterns of Hearst (1992).

    animals such as dogs, cats and mice      animals, including (especially) dogs
    dogs, cats and other animals             a dog is a (kind of) animal

No tagger is needed: function words and marks show where each noun phrase ends, and a concept
counts only as the head of its phrase. So "such as dog food" says nothing of dogs.
"""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import compress, repeat

import numpy as np

from nsc.text.labels import head_forms, singular
from nsc.text.matching import Matches
from nsc.text.passage import Passage, Span
from nsc.text.sentences import SENTENCE_BREAK
from nsc.text.word_lists import word_list

REACH = 160
"""How far a statement and its quote go from their first concept, in characters."""
QUOTES = 3
_LONGEST_PHRASE = 50

_EXAMPLES = ("such as", "including", "especially", "particularly", "notably", "for example")
# What follows a concept in a statement, by the longest gap from there to the next concept.
_LONGEST_GAP = 90
_OPENERS = {
    _LONGEST_GAP: (
        *(f"{mark} {words}" for words in _EXAMPLES for mark in ("", ",")),
        " (such as",
        " (including",
    ),
    50: (" is a ", " is an "),
    24: (" are ",),
}
_OPENER = re.compile("|".join(map(re.escape, sum(_OPENERS.values(), ()))))
# What comes shortly before a parent, and how far that and its children may be from it.
_OTHERS = ("and other ", " or other ", "any other ", "ome other ")
_PARENT_AFTER_OTHER, _CHILD_BEFORE_OTHER = 40, 100

_KINDS = "(?:kind|type|sort|form|species|breed|variet(?:y|ie)|genus|class|family|group|range)s?"
_DETERMINER = "(?:(?:the|an?|some|certain|various|many|most|all|its|their) )?"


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
        # The words before the first comma may be anything, so only their last is an item.
        self.listed = re.compile(rf"\b({word}(?:, {item}){{0,6}}),? (?:and|or) other \Z")
        self.separator = re.compile(rf"(?:^|,? and |,? or |, ){_DETERMINER}")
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


def find_statements(text: str, matches: Matches, counted: range) -> Iterator[tuple[int, int, str]]:
    """The spellings of parent and child, and a quote, for each statement opening in `counted`."""
    starts, ends, spellings = (column.tolist() for column in matches)
    for at in _candidates(text, matches):
        first = starts[at], ends[at]
        if first[0] not in counted:
            continue
        near = range(at, bisect_left(starts, first[1] + REACH))
        spelt = {(starts[row], ends[row]): spellings[row] for row in near}
        for above, below in _stated_pairs(text, first, spelt):
            yield spelt[above], spelt[below], _quote(text, first, max(above, below))


def member_cues(term: str) -> list[str]:
    """The phrases that open or close a list of the term's kinds.

    Each holds one word of the term, so that no term's cue can swallow another's.
    """
    words = head_forms(term)[1].split()
    lasts = dict.fromkeys((words[-1], words[-1].capitalize()))
    openers = (f"{last}{mark} {cue}" for last in lasts for cue in _EXAMPLES for mark in ("", ","))
    return [*openers, f"and other {words[0]}", f"or other {words[0]}"]


def stated_members(term: str, passages: Iterable[Passage]) -> Counter[str]:
    """How many of the passages call each phrase a kind of the term, in the singular."""
    patterns, counts = _patterns(), Counter[str]()
    many = re.compile(rf"(?<![\w-]){re.escape(head_forms(term)[1].lower())}\b")
    for text in dict.fromkeys(passage.text.lower() for passage in passages):
        items = set[str]()
        for start, end in (found.span() for found in many.finditer(text)):
            listed = patterns.ends.match(text, end) and patterns.listed.search(text, 0, start)
            if not listed and _is_whole_phrase(text, start):
                listed = patterns.examples.match(text, end)
            items.update(patterns.separator.split(listed[1]) if listed else ())
        counts.update(sorted({singular(item) for item in items if item}))
    return counts


def _is_whole_phrase(text: str, start: int) -> bool:
    """Whether examples after the noun at `start` are of that noun, and not of an earlier one."""
    patterns, before = _patterns(), max(start - _LONGEST_PHRASE, 0)
    inside = patterns.inside_phrase.search(text, before, start)
    return not inside or bool(patterns.kinds.search(text, before, inside.start() + len(" of ")))


def _candidates(text: str, matches: Matches) -> set[int]:
    """The matches that an opener follows, or that come shortly before "other" and a concept."""
    starts, ends, _ = matches
    gaps = np.append(starts[1:] - ends[:-1], 0)
    has_room = (gaps >= len(" are ")) & (gaps <= _LONGEST_GAP)
    rows, found = np.flatnonzero(has_room), set[int]()
    for at in compress(rows.tolist(), map(_OPENER.match, repeat(text), ends[rows].tolist())):
        if any(
            gaps[at] <= most and text.startswith(own, ends[at]) for most, own in _OPENERS.items()
        ):
            found.add(at)
    places = [other.start() for other in re.finditer(" other ", text)]
    for at in (ends.searchsorted(places, "right") - 1).tolist():
        if at >= 0 and has_room[at]:
            following = starts[at + 1]
            near = max(ends[at], following - _PARENT_AFTER_OTHER)
            if (other := max(text.rfind(words, near, following) for words in _OTHERS)) >= 0:
                found.update(range(ends.searchsorted(other - _CHILD_BEFORE_OTHER, "right"), at + 1))
    return found


def _stated_pairs(text: str, first: Span, later: Iterable[Span]) -> list[tuple[Span, Span]]:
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
        if _is_whole_phrase(text, start):
            pairs = [(first, span) for span in later if span[1] <= listed.end()]
    elif others := patterns.others.match(text, end, limit):
        gap = others.end()
        later = (span for span in later if span[0] >= gap)
        pairs = [
            (span, first) for span in later if patterns.modifiers.fullmatch(text, gap, span[0])
        ]
    return [pair for pair in pairs if patterns.ends.match(text, max(pair)[1])]


def _quote(text: str, first: Span, last: Span) -> str:
    """The sentence that holds both spans, cut to whole words where it is too long."""
    low, high = max(first[0] - REACH, 0), max(first[1] + REACH, last[1] + REACH // 4)
    breaks = list(SENTENCE_BREAK.finditer(text, low, high))
    starts = [found.end() for found in breaks if found.end() <= first[0]]
    stop = next((found for found in breaks if found.start() >= last[1]), None)
    opening = text[starts[-1] if starts else low : first[0]]
    closing = text[last[1] : stop.start() if stop else high]
    if not starts and low:
        opening = "… " + opening.partition(" ")[2]
    if not stop and high < len(text):
        closing = closing.rpartition(" ")[0] + " …"
    return (opening + text[first[0] : last[1]] + closing).strip()
