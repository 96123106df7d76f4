import pytest

from nsc.errors import NSCError
from nsc.text.frames import Frame, load_frames, load_reference


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("f.txt", "# German\nkind\tframe\nup\tEin {term}, ein [MASK].\nneutral\tDer {term}.\n"),
        ("f.txt", "Up\tEin {Term}, ein <mask>.\r\n\r\nneutral\tDer {term}."),
        ("f.csv", 'Frame,Kind\n"Ein {term}, ein [mask].",UP\nDer {term}.,neutral\n'),
    ],
)
def test_frames_as_people_write_them(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    expected = (
        Frame("up", "Ein {term}, ein [MASK].", "und"),
        Frame("neutral", "Der {term}.", "und"),
    )
    assert load_frames(tmp_path / name) == expected


@pytest.mark.parametrize(
    ("line", "slot", "message"),
    [
        ("above\t{term} is a [MASK].", "mask", "give a kind"),
        ("{term} is a [MASK].", "mask", "give a kind"),
        ("up\tIt is a [MASK].", "mask", "exactly one of"),
        ("up\t{term} or {terms} [MASK]", "mask", "exactly one of"),
        ("up\t{word} is a [MASK].", "mask", "exactly one of"),
        ("down\t{term} is big.", "mask", r"needs a \[MASK\]"),
        ("down\t[MASK] is {a term}.", "next", "left to right"),
    ],
)
def test_a_bad_frame_is_refused_with_its_line(tmp_path, line, slot, message):
    (tmp_path / "f.txt").write_text(f"kind\tframe\n\n{line}\n")
    with pytest.raises(NSCError, match=f"line 3: .*{message}"):
        load_frames(tmp_path / "f.txt", slot=slot)


def test_the_built_in_frames_look_both_up_and_down():
    assert {"up", "down"} <= {frame.kind for frame in load_frames(None)}


def test_a_users_reference_replaces_the_built_in_one(tmp_path):
    (tmp_path / "r.txt").write_text("Haus\nTür\n", encoding="latin-1")
    assert load_reference(tmp_path / "r.txt") == ("Haus", "Tür") != load_reference(None)
