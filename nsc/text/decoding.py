"""From a file's bytes to text."""

from collections.abc import Sequence

_ENCODINGS = ("utf-8", "windows-1252", "latin-1")


def decode(data: bytes, known: Sequence[str] = ()) -> str:
    """Read bytes by their byte order mark, or else as UTF-8 or Western European text."""
    from bs4.dammit import UnicodeDammit

    return UnicodeDammit(data, known, user_encodings=_ENCODINGS).unicode_markup or ""
