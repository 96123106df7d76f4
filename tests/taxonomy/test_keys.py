from itertools import permutations

import pytest

from nsc.concept import Concept
from nsc.errors import NSCError
from nsc.taxonomy.keys import Names, keyed

COUNTRY = Concept("Turkey", id="Q43", synonyms=["Türkiye"])
BIRD = Concept("turkey", id="Q42", synonyms=["gobbler", "fowl"])


@pytest.mark.parametrize(
    ("given", "keys"),
    [
        (["Turkey", "turkey", "CO", "Co"], ["Turkey", "CO"]),
        ([COUNTRY, BIRD, Concept("bird", id="Q5")], ["Turkey [Q43]", "turkey [Q42]", "bird"]),
        ([COUNTRY, "turkey", COUNTRY], ["Turkey"]),
        (
            [Concept("CO", definition="a gas"), Concept("Co", definition="a metal"), "Co"],
            ["CO [1]", "Co [2]"],
        ),
        ([Concept("a", id="1"), Concept("a", id="2"), "a [1]"], ["a [2]", "a [3]", "a [1]"]),
    ],
)
def test_a_label_is_two_concepts_only_where_ids_or_definitions_differ(given, keys):
    assert list(keyed(given)) == keys


def test_repeated_rows_pool_what_they_know_in_any_order():
    rows = [
        Concept("quasar", id="q"),
        Concept("quasar", id="q", definition="a bright nucleus"),
        Concept("quasar", synonyms=["QSO"]),
        Concept("quasar", definition="a bright nucleus"),
    ]
    whole = Concept("quasar", id="q", definition="a bright nucleus", synonyms=["QSO"])
    assert all(keyed(order) == {"quasar": whole} for order in permutations(rows))


@pytest.mark.parametrize("other", [Concept("b", id="7"), Concept("a", id="7", definition="y")])
def test_a_repeated_id_is_named(other):
    with pytest.raises(NSCError, match="id '7' is repeated"):
        keyed([Concept("a", id="7", definition="x"), other])


def test_a_concept_is_found_by_key_id_label_or_synonym():
    names = Names(keyed([COUNTRY, BIRD, Concept("Hen", id="h", synonyms=["fowl", "bird"]), "bird"]))
    for name in ("turkey [Q42]", "Q42", "turkey", "GOBBLER", Concept("turkey", id="Q42")):
        assert names.find(name) == "turkey [Q42]"
    assert [names.find(name) for name in ("hen", "Hen [h]", "Bird")] == ["Hen", "Hen", "bird"]
    assert names.find(Concept("duck", id="Q42")) is None
    for name in ("TURKEY", "fowl"):
        with pytest.raises(NSCError, match=r"may be .*'turkey \[Q42\]'"):
            names.find(name)
