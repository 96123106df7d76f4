"""Lexical features of a pair of concepts, which need no model: shared head words, one name inside
the other, and whether and how early one's definition mentions the other.

Word order is read as English. In another language the features still count shared words.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import takewhile

import numpy as np

from nsc.concept import Concept
from nsc.text.inflection import singular
from nsc.text.labels import plain

Words = tuple[str, ...]

LABEL_FEATURES = (
    "same_name",
    "ends_in_label",
    "ends_in_name",
    "ends_in_letters",
    "starts_with_name",
    "holds_name",
    "held_by_parent",
    "same_head",
    "head_in_parent",
    "parent_head_in_child",
    "parent_words_shared",
    "child_words_shared",
    "parent_trigrams_shared",
    "child_trigrams_shared",
    "common_start",
    "common_end",
)
DEFINITION_FEATURES = (
    "named",
    "named_early",
    "named_length",
    "named_as_kind",
    "head_named",
    "head_named_early",
    "stems_named",
    "stems_named_early",
    "named_by_parent",
)
FEATURES = LABEL_FEATURES + DEFINITION_FEATURES

LONGEST_NAME = 6
"""In words. A longer name is not looked for inside a text."""

# What a definition says about its subject's kind comes early.
_DEFINITION_WORDS = 80
# Enough to join "geological" to "geology", and to keep "biology" from "biomass".
_STEM = 5
_WORD = re.compile(r"[^\W_]+")
_ASIDE = re.compile(r"\([^()]*\)|\[[^\[\]]*\]")
_CONJUNCTION = re.compile(r"[,&/]|\b(?:and|or)\b")
_PREPOSITIONS = frozenset(["of", "in", "for", "with", "on", "to", "by", "from"])
_COPULAS = frozenset(["is", "are", "was", "were", "refer"])
_FILLERS = _PREPOSITIONS | _COPULAS | {"a", "an", "the", "and", "or", "any", "that", "which", "as"}
_KINDS = frozenset(
    """kind type form sort class variety species genus branch field subfield area part division
    subdivision discipline subdiscipline subtype subclass member""".split()  # noqa: SIM905
)

_LONGEST_GENUS = 5
_COPULA = re.compile(r"\b(?:is|are|was|were|refers? to)\b")
_OPENING = re.compile(
    r"^(?:[^;:.]{0,40}?\b(?:any|one|either|each|kind|type|form|sort|variety|breed|species|class"
    r"|piece|branch)s? of )+"
)
_DETERMINERS = frozenset(["a", "an", "the", "any", "some", "various", "several", "numerous"])
_END_OF_GENUS = re.compile(
    r"[;:.]|\s(?:of|in|for|with|on|to|by|from|at|as|into|between|within|without|over|under|during"
    r"|through|whereby|that|which|who|whose|where|when|having|consisting|containing|resembling|used|made"
    r"|found|worn|grown|known|held|built|native|living|especially|usually|often|typically|such"
    r"|\w+ing(?= (?:an?|the) ))\b"
)


def words(text: str) -> Words:
    """The words in lower case and in the singular, so that two spellings of a name are equal."""
    return tuple(map(_singular, _WORD.findall(text.casefold())))


def phrases(text: Words) -> Iterator[tuple[Words, int]]:
    """Every run of words that could be a name, with its start."""
    for start in range(len(text)):
        for end in range(start + 1, min(start + LONGEST_NAME, len(text)) + 1):
            yield text[start:end], start


class Wording:
    """One concept's words. Each view of them is computed on first use."""

    def __init__(self, concept: Concept) -> None:
        self._concept = concept
        self._plain = plain(concept.label)
        self.label = words(self._plain) or (concept.label,)

    @cached_property
    def names(self) -> frozenset[Words]:
        """The label and the synonyms."""
        return frozenset(filter(None, [self.label, *map(words, self._concept.synonyms)]))

    @cached_property
    def parts(self) -> frozenset[Words]:
        """The names, and each thing that a label such as "Pots & Pans" lists."""
        listed = _CONJUNCTION.split(self._plain.casefold())
        return self.names | frozenset(filter(None, map(words, listed)))

    @cached_property
    def core(self) -> Words:
        """The label up to its head word: "history of art" is a history."""
        return _core(self.label)

    @cached_property
    def content(self) -> frozenset[str]:
        return frozenset(self.label) - _FILLERS or frozenset(self.label)

    @cached_property
    def definition(self) -> Words:
        """The definition, less an opening that only repeats the term ("A quasar is")."""
        text = words(_ASIDE.sub(" ", self._concept.definition or ""))[:_DEFINITION_WORDS]
        copula = next((at for at, word in enumerate(text) if word in _COPULAS), 0)
        subject = text[:copula]
        repeats = self.content <= set(subject) and not {"that", "which"} & set(subject)
        if not repeats:
            return text
        # "In mathematics, a ring is" names a field, which is kept but comes last.
        return text[copula:] + tuple(word for word in subject if word not in self.content)

    @cached_property
    def _heads(self) -> frozenset[str]:
        return frozenset(_core(part)[-1] for part in self.parts)

    @cached_property
    def _endings(self) -> frozenset[Words]:
        texts = {text for part in self.parts for text in (part, _core(part))}
        return frozenset(text[start:] for text in texts for start in range(len(text)))

    @cached_property
    def _inner(self) -> frozenset[Words]:
        return frozenset(phrase for name in self.names for phrase, _ in phrases(name))

    @cached_property
    def _letters(self) -> str:
        return "".join(self.label)

    @cached_property
    def _trigrams(self) -> frozenset[str]:
        text = f" {' '.join(self.label)} "
        return frozenset(text[at : at + 3] for at in range(max(len(text) - 2, 1)))

    @cached_property
    def _stems(self) -> frozenset[str]:
        return frozenset(word[:_STEM] for word in self.content)

    @cached_property
    def _mentions(self) -> dict[Words | str, int]:
        """Where each phrase, and each stem, of the definition first starts."""
        found: list[tuple[Words | str, int]] = list(phrases(self.definition))
        found += [(word[:_STEM], at) for at, word in enumerate(self.definition)]
        return dict(reversed(found))

    @cached_property
    def _earliness(self) -> list[float]:
        """For each word of the definition: 1 for the first that means something, then less."""
        said = np.cumsum([0] + [w not in _FILLERS and w not in _KINDS for w in self.definition])
        return list((2 / (2 + said)).tolist())

    def ends_in(self, parent: "Wording") -> bool:
        """Whether this label ends in the parent's, as "spiral galaxies" does in "Galaxy"."""
        size = len(parent.label)
        return size < len(self.label) and self.label[-size:] == parent.label


def pair_features(parent: Wording, child: Wording) -> tuple[float, ...]:
    """One value in [0, 1] for each of `FEATURES`."""
    return _of_labels(parent, child) + _of_definitions(parent, child)


def wording_features(
    wordings: Sequence[Wording], parents: np.ndarray, children: np.ndarray
) -> np.ndarray:
    """[m, len(FEATURES)], for pairs given as positions in `wordings`."""
    pairs = zip(parents.tolist(), children.tolist(), strict=True)
    rows = [pair_features(wordings[parent], wordings[child]) for parent, child in pairs]
    return np.array(rows, np.float32).reshape(len(rows), len(FEATURES))


def _of_labels(parent: Wording, child: Wording) -> tuple[float, ...]:
    shared = len(parent.content & child.content)
    trigrams = len(parent._trigrams & child._trigrams)
    above, below = parent._letters, child._letters
    return (
        not parent.names.isdisjoint(child.names),
        child.ends_in(parent),
        not parent.parts.isdisjoint(child._endings),
        len(above) > 2 and below.endswith(above),
        any(child.label[: len(part)] == part for part in parent.parts),
        not parent.parts.isdisjoint(child._inner),
        child.label in parent._inner,
        not parent._heads.isdisjoint(child._heads),
        child.core[-1] in parent.content,
        parent.core[-1] in child.content,
        shared / len(parent.content),
        shared / len(child.content),
        trigrams / len(parent._trigrams),
        trigrams / len(child._trigrams),
        _common_start(above, below),
        _common_start(above[::-1], below[::-1]),
    )


def _of_definitions(parent: Wording, child: Wording) -> tuple[float, ...]:
    by_parent = bool(parent.definition) and _holds(parent.definition, child.label)
    if not child.definition:
        return (0.0,) * (len(DEFINITION_FEATURES) - 1) + (by_parent,)
    mentions, early = child._mentions, child._earliness
    named = [(mentions[part], -len(part)) for part in parent.parts if part in mentions]
    start, length = min(named, default=(0, 0))
    before = child.definition[max(start - 3, 0) : start]
    head = mentions.get(parent.core[-1:])
    stems = [mentions[stem] for stem in parent._stems if stem in mentions]
    return (
        bool(named),
        early[start] if named else 0.0,
        min(-length, 3) / 3,
        "of" in before and not _KINDS.isdisjoint(before),
        head is not None,
        0.0 if head is None else early[head],
        len(stems) / len(parent._stems),
        sum(early[at] for at in sorted(stems)) / len(parent._stems),
        by_parent,
    )


@lru_cache(maxsize=2**17)
def _singular(word: str) -> str:
    return word if word in _COPULAS or word in _KINDS or word in _FILLERS else singular(word)


def _core(name: Words) -> Words:
    return name[:1] + tuple(takewhile(lambda word: word not in _PREPOSITIONS, name[1:]))


def _holds(text: Words, name: Words) -> bool:
    return name[0] in text and f" {' '.join(name)} " in f" {' '.join(text)} "


def _common_start(first: str, second: str) -> float:
    """The share of the first eight letters that agree before any differ."""
    return sum(takewhile(bool, map(str.__eq__, first[:8], second))) / 8


def genus(concept: Concept) -> str:
    """The phrase that opens an English definition: "small dog" in "a small dog bred for...".

    It is found by function words alone, so it is sometimes wrong. Empty without a definition.
    """
    text = " ".join(_ASIDE.sub(" ", (concept.definition or "")[:400]).replace("_", " ").split())
    subject, *rest = _COPULA.split(text.casefold(), maxsplit=1)
    label = set(words(plain(concept.label)))
    named = 2 * len(label & set(words(subject))) > len(label) and not re.search(r"[.;]", subject)
    repeats = rest and named and not re.search(r"\b(?:that|which|who)\b", subject)
    text = _OPENING.sub("", rest[0].strip() if repeats else text.casefold())
    phrase = [
        w for w in _END_OF_GENUS.split(text)[0].replace(",", " ").split() if w not in _DETERMINERS
    ]
    while len(phrase) > 1 and re.search(r"(?:\w\w[^e]ed|\w{4}ly)$", phrase[-1]):
        phrase.pop()
    return " ".join(phrase[-_LONGEST_GENUS:])
