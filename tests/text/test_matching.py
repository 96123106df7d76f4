import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nsc.text.inflection import plurals
from nsc.text.matching import Matcher, code_points


def find(text, terms, verbatim=False):
    matcher = Matcher(terms, verbatim=verbatim)
    names = {owner: term for term, owner in matcher.owner_of.items()}
    return [(names[owner], start, end) for owner, start, end in matcher.find(code_points(text))]


def written(text, terms, verbatim=False):
    return [text[start:end] for _, start, end in find(text, terms, verbatim)]


@pytest.mark.parametrize(
    ("term", "text", "expected"),
    [
        ("cat", "Educate cats, a CAT’s “cat” _cat_ cat5 scat", ["cats", "CAT", "cat", "cat"]),
        ("apple", "Apples and pineapples", ["Apples"]),
        ("mouse", "mice, Mouse, mouses, moused", ["mice", "Mouse"]),
        ("goose", "geese gooseberry", ["geese"]),
        ("cactus", "cacti or cactuses", ["cacti", "cactuses"]),
        ("bird of prey", "Birds of prey", ["Birds of prey"]),
        ("C++", "C, C+, c++ and ABC++.", ["c++"]),
        ("1984", "In 1984, not 19845 or 1984s", ["1984"]),
        ("NA", "NA DNA null", ["NA"]),
        ("children's book", "children’s books", ["children’s books"]),
        ("t-shirt", "T shirts, a t-shirt", ["T shirts", "t-shirt"]),
        ("a.b", "a.b axb a b", ["a.b"]),
        ("кошка", "Кошка, кошками", ["Кошка"]),
        ("οδός", "ΟΔΌΣ οδός", ["ΟΔΌΣ", "οδός"]),
        ("苹果", "我吃苹果了", ["苹果"]),
        ("python", "使用Python编程", ["Python"]),
        ("🍎", "a🍎 🍏", ["🍎"]),
    ],
)
def test_a_term_is_found_as_people_write_it(term, text, expected):
    assert written(text, [term]) == expected


def test_a_listed_term_beats_another_terms_plural():
    assert find("glass glasses", ["glass", "glasses"]) == [("glass", 0, 5), ("glasses", 6, 13)]


def test_terms_that_overlap_in_part_both_count():
    terms = ["orange", "orange juice", "juice", "juice box"]
    assert written("orange juice box", terms) == ["orange juice", "juice box"]


def test_two_spellings_of_a_phrase_share_their_occurrences():
    owners = Matcher(["hot dog", "hot-dog", "dog"]).owner_of
    assert owners["hot dog"] == owners["hot-dog"] != owners["dog"]


def test_verbatim_takes_every_exact_occurrence_and_no_other():
    text = "Juice, juices, orange-juice, orange juice"
    found = written(text, ["juice", "orange juice"], verbatim=True)
    assert found == ["juice", "orange juice", "juice"]


def by_regular_expressions(text, terms):
    spans = set()
    for term in terms:
        for form in {term} | plurals(term):
            before = r"(?<![^\W_])" if form[0].isalnum() else ""
            after = r"(?![^\W_])" if form[-1].isalnum() else ""
            body = "[ _-]".join(map(re.escape, form.split(" ")))
            spans |= {m.span(1) for m in re.finditer(f"{before}(?=({body}){after})", text, re.I)}
    inner = {a for a in spans for b in spans if a != b and b[0] <= a[0] and a[1] <= b[1]}
    return sorted(spans - inner)


@settings(derandomize=True, deadline=None, max_examples=200)
@given(
    st.text("aAbsÉé+. -_\n", max_size=60),
    st.lists(st.from_regex(r"[abé+]{1,2}( [abé+]{1,2}){0,2}", fullmatch=True), max_size=6),
)
def test_the_matcher_agrees_with_a_regular_expression_for_each_term(text, terms):
    assert [match[1:] for match in find(text, terms)] == by_regular_expressions(text, terms)
