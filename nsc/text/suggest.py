"""The characteristic nouns and noun phrases of an English corpus.

Function words mark where a noun phrase opens and closes ("of the | sperm whale | was"), so no
tagger is needed. Its last word is a noun if that word also stands alone after an article.
"""

import re
from collections import Counter

from nsc.errors import NSCError, require_integer
from nsc.options.contexts import Corpus
from nsc.text.corpus import read_corpus
from nsc.text.inflection import plurals
from nsc.text.terms import MAX_TERMS
from nsc.text.word_lists import word_list

MOST_CANDIDATES = 400_000
"""Past this many, the rarer half is forgotten, which bounds memory."""

_LEAST_COUNT = 2
_LEAST_PHRASE_COUNT = 4
_LEAST_COHESION = 0.3
_PHRASE_WEIGHT = 2
_ARTICLES = frozenset(("the", "a", "an", "its", "their", "his", "these", "every"))
_TOKEN = re.compile(r"[^\W\d_]+(?:-[^\W\d_]+)*|['’]s\b|[^ _]")


def suggest_terms(corpus: Corpus, count: int) -> list[str]:
    """Up to `count` terms in the singular, the most used first. Names are left out."""
    require_integer("terms.count", count, least=2)
    phrases: Counter[tuple[str, ...]] = Counter()
    for block in read_corpus(corpus, "Suggesting terms"):
        _count_phrases(block, phrases)
        if len(phrases) > MOST_CANDIDATES:
            phrases = Counter(dict(phrases.most_common(MOST_CANDIDATES // 2)))
    scores = _scores(phrases)
    terms = sorted(scores, key=lambda term: (-scores[term], term))[: min(count, MAX_TERMS)]
    if len(terms) < 2:
        raise NSCError(
            f"terms=auto found {len(terms)} recurring English nouns in corpus.path={corpus.path}; "
            "give a larger corpus, or your own terms with terms.file."
        )
    return terms


def _count_phrases(text: str, phrases: Counter[tuple[str, ...]]) -> None:
    """Count the last two words of each run of content words; a lone word comes after its opener."""
    function_words = word_list("function_words")
    opener, run = "", []
    for token in _TOKEN.findall(text):
        lower = token.lower()
        if token[0].isalpha() and lower not in function_words:
            run.append(token)
            continue
        if run and opener in function_words:
            before = run[-2] if len(run) > 1 else "the" if opener in _ARTICLES else ""
            phrases[before, run[-1]] += 1
        opener, run = lower, []


def _scores(phrases: Counter[tuple[str, ...]]) -> dict[str, float]:
    plain: Counter[str] = Counter()
    after_article: Counter[str] = Counter()
    capitalised: Counter[str] = Counter()
    modifiers: Counter[str] = Counter()
    for (before, head), times in phrases.items():
        (plain if head.islower() else capitalised)[head.lower()] += times
        after_article[head.lower()] += times * (before == "the")
        modifiers[before.lower()] += times
    singular = _singulars(after_article)
    for counts in (plain, after_article, capitalised):
        for form in [form for form in counts if form in singular]:
            counts[singular[form]] += counts.pop(form)

    general = word_list("general_words")
    scores: dict[str, float] = {
        noun: times
        for noun, times in plain.items()
        if len(noun) > 2
        and noun not in general
        and after_article[noun] >= max(_LEAST_COUNT, times / 10)
        and 2 * times > capitalised[noun]
    }
    pairs: Counter[tuple[str, str]] = Counter()
    for (before, head), times in phrases.items():
        noun = singular.get(head.lower(), head.lower())
        if noun in scores and len(before) > 2 and before.lower() not in general and before != "the":
            pairs[before.lower(), noun] += times
    in_lower_case = {before for before, _ in phrases if before.islower()}
    for (before, noun), times in pairs.items():
        least = max(_LEAST_PHRASE_COUNT, _LEAST_COHESION * modifiers[before])
        if before in in_lower_case and times >= least:
            scores[f"{before} {noun}"] = _PHRASE_WEIGHT * times
    return scores


def _singulars(nouns: Counter[str]) -> dict[str, str]:
    """By plural: "leaves" goes to the commoner of "leaf" and "leave"."""
    return {
        form: noun
        for noun, times in reversed(nouns.most_common())
        for form in (plurals(noun) if len(noun) > 2 and times else ())
    }
