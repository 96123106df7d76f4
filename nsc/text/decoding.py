"""From a file's bytes to text."""

import codecs
import re
from collections.abc import Iterator
from itertools import chain
from typing import IO

CHUNK = 2**16

_ENCODINGS = ("utf-8", "windows-1252", "latin-1")
_CUT_CHARACTER = re.compile(rb"(?:[\xc0-\xff][\x80-\xbf]{0,2})?\Z")


def decode(data: bytes) -> str:
    """Read bytes by their byte order mark, or else as UTF-8 or Western European text."""
    from bs4.dammit import UnicodeDammit

    return (data and UnicodeDammit(data, user_encodings=_ENCODINGS).unicode_markup) or ""


def decode_stream(file: IO[bytes]) -> Iterator[str]:
    """`decode` in bounded pieces, none of which ends inside a character."""
    from bs4.dammit import EncodingDetector

    first, marked = EncodingDetector.strip_byte_order_mark(file.read(CHUNK))
    chunks = chain([first], iter(lambda: file.read(CHUNK), b""))
    if marked:
        yield from codecs.iterdecode(chunks, marked, "replace")
        return
    rest = b""
    for chunk in chunks:
        data = rest + chunk
        cut = next(_CUT_CHARACTER.finditer(data, len(data) - 3)).start()
        rest = data[cut:]
        yield decode(data[:cut])
    yield decode(rest)
