"""Pairs of concepts that may be one concept under two names."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations

import numpy as np

from nsc.result import ResultData
from nsc.taxonomy.taxonomy import concepts_in

# Chosen by hand.
_MUTUAL_CHANCE = 0.35
_UP_WORDS = 8
_LARGEST_GROUP = 4
_SMALL_WORDS = frozenset(("a", "an", "and", "for", "in", "of", "the"))


def likely_synonyms(result: ResultData) -> dict[tuple[int, int], str]:
    """Each pair of terms, the earlier first, with the reason."""
    concepts, words = concepts_in(result.graph), result.words
    spelt: dict[str, dict[int, None]] = defaultdict(dict)
    initials: dict[str, list[int]] = defaultdict(list)
    for term, key in enumerate(result.terms):
        for name in (concepts[key].label, *concepts[key].synonyms):
            spelt.update((form, spelt[form] | {term: None}) for form in _forms(name))
        initials["".join(word[0] for word in _words(concepts[key].label)).upper()].append(term)

    found: dict[tuple[int, int], str] = {}
    for group in spelt.values():
        if len(group) <= _LARGEST_GROUP:
            found |= dict.fromkeys(combinations(group, 2), "their names are nearly the same")
    for term, key in enumerate(result.terms):
        letters = concepts[key].label.removesuffix("s")
        if len(letters) > 1 and len(others := initials.get(letters, [])) <= _LARGEST_GROUP:
            found |= {(min(term, o), max(term, o)): "one abbreviates the other" for o in others}
    above = {
        (word.casefold(), key.casefold()): term
        for term, key in enumerate(result.terms)
        for word, _ in result.slot_words.get(key, {}).get("up", ())[:_UP_WORDS]
    }
    for (word, key), term in above.items():
        if (other := above.get((key, word), term)) > term:
            found.setdefault((term, other), "the model calls each a kind of the other")
    table, chances = result.pairs, result.choice.chances
    for row in np.flatnonzero(table.readings.get("synonym_votes", [])):
        found[int(table.parents[row]), int(table.children[row])] = "the chat model says so"
    if chances is not None:
        mutual = np.minimum(chances, chances[table.reverse]) > _MUTUAL_CHANCE
        for row in np.flatnonzero(mutual & (table.parents < table.children)):
            pair = (int(table.parents[row]), int(table.children[row]))
            found.setdefault(pair, "each is a likely parent of the other")
    return {(a, b): reason for (a, b), reason in found.items() if words[a] != words[b]}


def _words(name: str) -> list[str]:
    return [word for word in re.findall(r"[\w+#]+", name.casefold()) if word not in _SMALL_WORDS]


def _forms(name: str) -> Iterator[str]:
    """The name without its plurals, once without its spaces and once without its word order."""
    if words := _words(name):
        yield from (_stem("".join(words)), " ".join(sorted(map(_stem, words))))


def _stem(word: str) -> str:
    return re.sub("(?<=...)(ies|es|y?s|y|e)$", "", word)
