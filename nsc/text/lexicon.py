"""The ways in which a corpus may spell each concept, and whose a given spelling is."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from enum import IntEnum
from itertools import pairwise
from typing import NamedTuple

from nsc.concept import Concept
from nsc.text import inflection, labels
from nsc.text.cleaning import clean
from nsc.text.word_lists import word_list

_HYPHENS = "-‐‑‒–−_"
_SAME = str.maketrans(_HYPHENS + "’İıΣς₀₁₂₃₄₅₆₇₈₉", " " * len(_HYPHENS) + "'iiσσ0123456789")
_SAME |= {wide: wide - 0xFEE0 for wide in range(0xFF01, 0xFF5F)}  # full-width ASCII
_GREEK_ACCENTS = str.maketrans("ΆΈΉΊΌΎΏ", "ΑΕΗΙΟΥΩ")
_WORD = re.compile(r"[^\W_]+")
_LONGEST_SYMBOL = 4
_SHORTEST_CUE = 3


class Priority(IntEnum):
    """The priority of a spelling, lowest first: "glasses", if listed, is not "glass"."""

    LABEL = 0
    SYNONYM = 1
    INFLECTED_LABEL = 2
    INFLECTED_SYNONYM = 3
    PART = 4
    """Shared with any other claim, since ovens are "Ovens & Stoves" even beside "Ovens"."""


class _Form(NamedTuple):
    owner: int
    priority: Priority
    text: str
    """In the case that prose would give it."""
    has_capital: bool
    """As the user typed it."""


def fold(text: str) -> str:
    """The text without case and hyphens, character for character."""
    return text.translate(_SAME).lower()


class Lexicon:
    """Every spelling of the concepts. An owner is a concept's number in the order given."""

    def __init__(
        self, concepts: Mapping[str, Concept], match: str = "inflected", language: str | None = None
    ) -> None:
        self.keys = list(concepts)
        self.match = match
        self._concepts = list(concepts.values())
        self._language = language
        spelt = [labels.bare(concept.label) for concept in self._concepts]
        # In a list that is all in capitals, "DOG" is no acronym.
        self._is_shouted = all(text == text.upper() for text in spelt) and any(
            labels.plain(text) != text for text in spelt
        )
        self.forms: dict[str, list[_Form]] = defaultdict(list)
        for owner, concept in enumerate(self._concepts):
            for form in self._forms(owner, concept):
                self.forms[form.text if match == "verbatim" else fold(form.text)].append(form)
        self.forms.pop("", None)
        self.compounds = frozenset(
            pair for text in self.forms if " " in text for pair in pairwise(text.split(" "))
        )
        """Words that follow each other in a term."""

    def owners(self, spelling: str) -> list[int]:
        if self.match == "verbatim":
            return self.claimants(spelling)
        forms = [form for form in self.forms.get(fold(spelling), ()) if _fits(spelling, form.text)]
        shared = [form for form in forms if form.priority == Priority.PART]
        forms = [form for form in forms if form.priority != Priority.PART]
        if len(forms) > 1:
            if spelling.islower():
                forms = [form for form in forms if form.text.islower()] or forms
            lowest = min(form.priority for form in forms)
            forms = [form for form in forms if form.priority == lowest]
            forms = [form for form in forms if form.text == spelling != spelling.lower()] or forms
            if not spelling.isupper():
                forms = [f for f in forms if f.has_capital == spelling[0].isupper()] or forms
        return sorted({form.owner for form in forms + shared})

    def claimants(self, spelling: str) -> list[int]:
        """The concepts that have this spelling in any case and at any priority."""
        key = spelling if self.match == "verbatim" else fold(spelling)
        return sorted({form.owner for form in self.forms.get(key, ())})

    def sense_cues(self) -> dict[int, tuple[frozenset[str], frozenset[str]]]:
        """For each concept that is one sense of its label: words for its sense, and for any."""
        senses: dict[str, list[int]] = defaultdict(list)
        for owner, concept in enumerate(self._concepts):
            senses[" ".join(labels.parts(concept.label, self._language)).lower()].append(owner)
        cues: dict[int, tuple[frozenset[str], frozenset[str]]] = {}
        for label, owners in senses.items():
            if len(owners) > 1 or labels.qualifier(self._concepts[owners[0]].label):
                words = {owner: self._cues(self._concepts[owner], label) for owner in owners}
                every = [word for found in words.values() for word in found]
                telling = frozenset(word for word, n in Counter(every).items() if n == 1)
                cues |= {o: (telling & words[o], telling) for o in owners if telling}
        return cues

    def _cues(self, concept: Concept, label: str) -> set[str]:
        about = [labels.qualifier(concept.label), concept.definition, *concept.synonyms]
        words = set(_WORD.findall(" ".join(filter(None, about)).lower()))
        words -= word_list("function_words") | word_list("general_words")
        if inflection.is_english(self._language):
            words = {inflection.singular(word) for word in words} - set(label.split())
            words |= {form for word in words for form in inflection.plurals(word)}
        return {word for word in words if len(word) >= _SHORTEST_CUE and word != label}

    def _forms(self, owner: int, concept: Concept) -> Iterator[_Form]:
        short = labels.abbreviation(concept.label)
        synonyms = [*concept.synonyms, *([short] if short else [])]
        for place, name in enumerate([concept.label, *synonyms]):
            name = name if name.isascii() and name.isprintable() else clean(name).strip()
            priorities = (Priority.SYNONYM, Priority.INFLECTED_SYNONYM) if place else _OF_LABEL
            if self.match == "verbatim":
                spellings = dict.fromkeys((name, labels.bare(name)), priorities[0])
            else:
                spellings = self._spellings(name.lower() if self._is_shouted else name, *priorities)
            for text, priority in spellings.items():
                yield _Form(owner, priority, text, name[:1].isupper())

    def _spellings(self, name: str, listed: Priority, inflected: Priority) -> dict[str, Priority]:
        language = self._language
        plain, bare = labels.plain(name, language), labels.bare(name)
        spellings = {plain: listed}
        if fold(bare) != fold(plain):  # "PowerPoint" beside "power point"
            spellings[bare] = listed
        if " & " in plain:
            spellings[plain.replace(" & ", " and ")] = listed
        parts = labels.parts(name, language)
        for part in parts:
            plurals = inflection.plurals(part) if inflection.is_english(language) else ()
            for text in (part, *plurals):
                spellings.setdefault(text, inflected if len(parts) == 1 else Priority.PART)
        for text, priority in () if name.isascii() else list(spellings.items()):
            capitals = text.upper().translate(_GREEK_ACCENTS)  # "STRASSE", "ΟΔΟΣ"
            if fold(capitals) != fold(text):
                spellings.setdefault(unicodedata.normalize("NFC", capitals), priority)
        return spellings


_OF_LABEL = Priority.LABEL, Priority.INFLECTED_LABEL


def _fits(spelling: str, form: str) -> bool:
    """Whether a spelling that folds to `form` keeps the case of its acronyms and symbols."""
    if not spelling.isascii() or not form.isascii():
        pairs = zip(spelling, form, strict=False)
        if any("ı" in pair and set(pair) & set("iİ") for pair in pairs):
            return False  # two letters in Turkish, though "I" is the capital of either
    for word in () if form.islower() else _WORD.finditer(form):
        written = spelling[slice(*word.span())]
        if _keeps_case(word[0], form) and list(map(str.islower, written)) != list(
            map(str.islower, word[0])
        ):
            return False
    return True


def _keeps_case(word: str, form: str) -> bool:
    if len(word) == 1:  # "x-ray" is "X-ray", but "a star" is not "A star"
        return word.isupper() and (word == form or word in "AI")
    if word.istitle():
        return len(form) == 2
    return word.removesuffix("s").isupper() or (len(word) <= _LONGEST_SYMBOL and not word.islower())
