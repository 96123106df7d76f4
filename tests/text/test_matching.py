import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nsc.concept import Concept
from nsc.text.inflection import plurals
from nsc.text.lexicon import Lexicon
from nsc.text.matching import Matcher


def find(text, terms, match="inflected", language=None):
    concepts = terms if isinstance(terms, dict) else {term: Concept(term) for term in terms}
    lexicon = Lexicon(concepts, match, language)
    matcher = Matcher(lexicon)
    found = zip(*matcher.find(text), strict=True)
    return [(lexicon.keys[o], start, end) for start, end, one in found for o in matcher.owners[one]]


def written(text, terms, **options):
    return [text[start:end] for _, start, end in find(text, terms, **options)]


def by_owner(text, terms):
    found = {key: [] for key in terms}
    for key, start, end in find(text, terms):
        found[key].append(text[start:end])
    return list(found.values())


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
        ("AIDS", "Hearing aids, first aid, Aids, AIDS", ["AIDS"]),
        ("IT", "It lost its IT.", ["IT"]),
        ("DVDs", "a DVD, dvds or DVDs", ["DVD", "DVDs"]),
        ("WHO report", "who reports WHO Reports", ["WHO Reports"]),
        ("C", "C++, C#, 20 °C, (c), CS, Cs, C-section; C/C++ and (C).", ["C", "C"]),
        ("R", "R&D, P&R, Rs 5, R's", ["R"]),
        ("A stars", "a star, an A star", ["A star"]),
        ("X-rays", "an x-ray", ["x-ray"]),
        ("Berries", "a berry, berries", ["berry", "berries"]),
        ("crane (bird)", "A crane, cranes, a bird", ["crane", "cranes"]),
        ("magnetic resonance (MR)", "MR, Mr, magnetic resonance", ["MR", "magnetic resonance"]),
        ("Cribs & Toddler Beds", "a crib, toddler beds, a bed", ["crib", "toddler beds"]),
        ("Pots & Pans", "pots and pans", ["pots and pans"]),
        ("sports_car", "sports cars", ["sports cars"]),
        ("SportsCar", "a sports car, SportsCar", ["sports car", "SportsCar"]),
        ("blood-brain barrier", "blood–brain barrier", ["blood–brain barrier"]),
        ("CO2", "CO₂, CO2, co2", ["CO₂", "CO2"]),
        ("insulin", "Insulin¹² insulin2", ["Insulin"]),
        ("ılık", "ILIK Ilık ilik İLİK", ["ILIK", "Ilık"]),
        ("inek", "İNEK ınek", ["İNEK"]),
        ("Straße", "STRASSE", ["STRASSE"]),
        ("οδός", "ΟΔΟΣ", ["ΟΔΟΣ"]),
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
    assert by_owner("hot dogs", ["hot dog", "hot-dog", "dog"]) == [["hot dogs"], ["hot dogs"], []]


def test_learned_plurals_are_found_from_either_number():
    pairs = """uterus:uteri bronchus:bronchi index:indices appendix:appendices taxon:taxa
    mitochondrion:mitochondria formula:formulae antenna:antennae cactus:cacti nebula:nebulae
    virus:viruses hypothesis:hypotheses"""
    ones, manys = zip(*(pair.split(":") for pair in pairs.split()), strict=True)
    assert written(", ".join(manys), ones) == list(manys)
    assert written(", ".join(ones), manys) == list(ones)


def test_two_concepts_of_one_word_part_by_case():
    text = "In Turkey a turkey met turkeys. CO is not Co, nor co."
    expected = [["Turkey"], ["turkey", "turkeys"], ["CO"], ["Co"]]
    assert by_owner(text, ["Turkey", "turkey", "CO", "Co"]) == expected
    assert by_owner("Apple sells no apple", ["Apple", "apple"]) == [["Apple"], ["apple"]]
    assert written(text, ["Turkey"])[:2] == ["Turkey", "turkey"]


def test_a_list_in_capitals_is_no_list_of_acronyms():
    assert written("A dog is an animal.", ["DOG", "ANIMAL"]) == ["dog", "animal"]


def test_a_phrase_in_the_wrong_case_claims_nothing():
    assert by_owner("it departments", ["IT department", "department"]) == [[], ["departments"]]


def test_synonyms_count_as_their_concept_unless_they_are_anothers_label():
    concepts = {"q": Concept("quasar", synonyms=["QSO", "blazar"]), "b": Concept("blazar")}
    assert by_owner("QSOs, a quasar, a blazar", concepts) == [["QSOs", "quasar"], ["blazar"]]


def test_a_compound_label_shares_its_parts():
    assert by_owner("an oven", ["Ovens & Stoves", "Ovens"]) == [["oven"], ["oven"]]


def test_another_language_gets_no_english_endings():
    assert written("Auto, Autos, Gla, Glas", ["Auto", "Glas"], language="de") == ["Auto", "Glas"]


def test_verbatim_takes_every_exact_occurrence_and_no_other():
    text = "Juice, juices, orange-juice, orange juice"
    found = written(text, ["juice", "orange juice"], match="verbatim")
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
    st.lists(st.from_regex(r"[abé+]{2}( [abé+]{1,2}){0,2}", fullmatch=True), max_size=6),
)
def test_the_matcher_agrees_with_a_regular_expression_for_each_term(text, terms):
    assert sorted({match[1:] for match in find(text, terms)}) == by_regular_expressions(text, terms)
