import pytest

from nsc.text.inflection import article, plural, singular


@pytest.mark.parametrize(
    "pair",
    """apple:apples, Mouse:Mice, goose:geese, mongoose:mongooses, potato:potatoes, piano:pianos,
    cherry:cherries, monkey:monkeys, leaf:leaves, roof:roofs, knife:knives, woman:women,
    human:humans, bus:buses, analysis:analyses, church:churches, stomach:stomachs, sheep:sheep,
    physics:physics, hot dog:hot dogs, bird of prey:birds of prey, café:cafés, UFO:UFOs,
    C++:C++, 1984:1984""".split(","),  # noqa: SIM905
)
def test_plural(pair):
    term, expected = pair.strip().split(":")
    assert plural(term) == expected


def test_the_article_follows_the_sound():
    assert {article(t) for t in ("apple", "hour", "umbrella", "x-ray", "MRI", "Élan")} == {"an"}
    assert {article(t) for t in ("pear", "house", "unicorn", "ewe", "UFO", "utensil")} == {"a"}


def test_the_article_of_an_acronym_follows_how_it_is_said():
    assert {article(t) for t in ("HTML", "HTTP server", "mRNA", "LSTM", "NaCl", "SUV")} == {"an"}
    said = ("UDP socket", "UX designer", "RAM", "SIM card", "NASA probe", "unidirectional link")
    assert {article(term) for term in said} == {"a"}


@pytest.mark.parametrize(
    "pair",
    """fungi:fungus, algae:alga, oxen:ox, mitochondria:mitochondrion, indices:index, women:woman,
    abdomen:abdomen, specimen:specimen, basis:basis, viruses:virus, houses:house, lenses:lens,
    cookies:cookie, shoes:shoe, hypotheses:hypothesis, species:species, slice:slice, skis:ski,
    shelves:shelf, gloves:glove, peaches:peach, headaches:headache""".split(","),  # noqa: SIM905
)
def test_singular(pair):
    term, expected = pair.strip().split(":")
    assert singular(term) == expected
    assert term == expected or plural(term) == term
