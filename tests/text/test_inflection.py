import pytest

from nsc.text.inflection import article, plural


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
