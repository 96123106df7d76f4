import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nsc.text import labels
from nsc.text.frames import Frame, load_frames, load_reference
from nsc.text.inflection import article, plural

ALL_PLACES = [Frame("neutral", place) for place in ("{a term}", "{terms}")]


def filled(label, frames=ALL_PLACES):
    return " / ".join(frame.fill(label).text for frame in frames)


@pytest.mark.parametrize(
    ("label", "expected"),
    [
        ("Dogs", "a dog / dogs"),
        ("BERRIES", "a berry / berries"),
        ("Palette Knives", "a palette knife / palette knives"),
        ("Birds of Prey", "a bird of prey / birds of prey"),
        ("Cribs & Toddler Beds", "a crib or toddler bed / cribs and toddler beds"),
        ("Plants, Seeds & Bulbs", "a plant, seed or bulb / plants, seeds and bulbs"),
        ("Storage & Organization", "storage and organization / storage and organization"),
        ("RNA_hook_turn", "an RNA hook turn / RNA hook turns"),
        ("SportsCar", "a sports car / sports cars"),
        ("HTTPServer", "an HTTP server / HTTP servers"),
        ("Accessories [443]", "an accessory / accessories"),
        ("crane (bird)", "bird: a crane / bird: cranes"),
        ("World Health Organization (WHO)", filled("world health organization")),
        ("Gaussian processes", "a Gaussian process / Gaussian processes"),
        ("Big Bang models", "a Big Bang model / Big Bang models"),
        ("DVDs", "a DVD / DVDs"),
        ("Athens", "Athens / Athens"),
        ("criteria", "a criterion / criteria"),
        ("Pulsar wind nebulae", "a pulsar wind nebula / pulsar wind nebulae"),
        ("arthritis", "arthritis / arthritis"),
        ("Furniture", "furniture / furniture"),
        ("scissors", "a pair of scissors / scissors"),
        ("vitamin C", "vitamin C / vitamin C"),
        ("Node.js", "Node.js / Node.js"),
        ("mRNA", "an mRNA / mRNAs"),
        ("слива", "слива / слива"),
    ],
)
def test_a_label_fills_frames_as_prose(label, expected):
    assert filled(label) == expected


@pytest.mark.parametrize(
    ("label", "parts", "head"),
    [
        ("Cribs & Toddler Beds", ["crib", "toddler bed"], "bed"),
        ("Salt & Pepper Shakers", ["salt shaker", "pepper shaker"], "shaker"),
        ("Sports & Energy Drinks", ["sports drink", "energy drink"], "drink"),
        ("Pet Collars & Harnesses", ["pet collar", "pet harness"], "harness"),
        ("Snooker/Pool/Billiards", ["snooker", "pool", "billiards"], "billiards"),
        ("bed and breakfast", ["bed and breakfast"], "breakfast"),
        ("Ministry of Food and Farming", ["ministry of food and farming"], "ministry"),
        ("I/O Cards", ["I/O card"], "card"),
    ],
)
def test_parts_and_head(label, parts, head):
    assert (labels.parts(label), labels.head_word(label)) == (parts, head)


def test_the_span_covers_the_words_alone():
    passage = Frame("up", "{a term} is a [MASK].").fill("Cranes (Bird) [b7]")
    assert [passage.text[slice(*s)] for s in passage.spans + passage.slots] == ["crane", "[MASK]"]
    assert labels.qualifier("Cranes (Bird) [b7]") == "Bird"
    assert labels.qualifier("B(e) stars") is labels.qualifier("iron (III) oxide") is None


def test_the_head_reads_one_form_where_there_is_one():
    for word in ("fish", "furniture", "physics"):
        assert labels.head_forms(word) == (word, word)
    assert labels.head_forms("Mice") == ("mouse", "mice")


def test_reference_nouns_keep_the_frames_that_weights_were_fitted_on():
    for noun in load_reference(None):
        assert filled(noun) == f"{article(noun)} {noun} / {plural(noun)}"
        assert article(noun) in ("a", "an")


def test_other_languages_get_no_english(tmp_path, caplog):
    path = tmp_path / "frames.tsv"
    path.write_text("kind\tframe\nup\t{term} und andere [MASK].\n")
    for language in (None, "de"):
        frames = load_frames(path, language=language)
        assert filled("Autos", frames) == "Autos und andere [MASK]."
        assert labels.head_forms("Sprache", frames[0].language) == ("Sprache", "Sprache")
    assert filled("Autos", load_frames(path, language="en-GB")) == "auto und andere [MASK]."
    assert not caplog.text
    assert "Spraches" not in filled("Sprache", load_frames(None, language="de"))
    assert "language=de: the frames are English" in caplog.text


PIECES = ["Dogs", "cat", "NaCl", "of", "and", "&", ",", " ", " ", "_", "(", ")", "[", "]", "/", "-"]


@settings(derandomize=True, deadline=None, max_examples=400)
@given(st.lists(st.sampled_from([*PIECES, "İ", "s", "\\", "語"]), min_size=1).map("".join))
def test_any_label_has_words_to_fill_in(label):
    if label.strip():
        assert all(labels.parts(label)) and labels.head_word(label)
        for frame in ALL_PLACES:
            [(start, end)] = frame.fill(label).spans
            assert start < end
