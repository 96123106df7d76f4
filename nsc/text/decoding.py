"""From a file's bytes to text.

A file is Unicode if it has a byte order mark or is valid UTF-8. Any other is read in the user's
`encoding`, so one setting serves a run whose files are partly old and partly new. Without that
key it is read as Western European text, with a warning: nothing is guessed.
"""

import codecs
import logging
import re
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from itertools import chain
from typing import IO

from nsc.errors import NSCError

CHUNK = 2**16
NOT_UNICODE = (
    "is not Unicode, and is read as Western European text; if it is in another script, "
    "name its encoding, as in encoding=shift_jis or encoding=cp1251."
)

_WESTERN = ("windows-1252", "latin-1")
_CUT_CHARACTER = re.compile(rb"(?:[\xc0-\xff][\x80-\xbf]{0,2})?\Z")
# Text in these can be valid UTF-8 too, so the user's word comes first.
_LIKE_UTF8 = ("utf-16", "utf-32", "utf-7", "iso2022", "hz")
# Pages that name these standards use their wider successors.
_IN_BROWSERS = {
    "ascii": "cp1252",
    "iso8859-1": "cp1252",
    "iso8859-9": "cp1254",
    "shift_jis": "cp932",
    "euc_kr": "cp949",
    "gb2312": "gb18030",
    "gbk": "gb18030",
}

logger = logging.getLogger(__name__)


def check_encoding(encoding: str | None) -> None:
    try:
        if encoding is not None:
            b"text".decode(encoding, "ignore")
    except (LookupError, TypeError, ValueError):
        raise NSCError(
            f"encoding={encoding} is unknown; give a name such as shift_jis, gb18030 or cp1251."
        ) from None


def decode(data: bytes, encoding: str | None = None, name: str = "A file") -> str:
    """`name` opens the messages, as in "terms.file=terms.csv"."""
    return "".join(
        _decode(iter([data]), encoding, name, lambda problem: warn_once(f"{name} {problem}"))
    )


def decode_stream(
    file: IO[bytes],
    encoding: str | None,
    name: str,
    warn: Callable[[str], None],
    *,
    html: bool = False,
) -> Iterator[str]:
    """`decode` in bounded pieces. A page's own declaration takes the place of `encoding`."""
    return _decode(iter(lambda: file.read(CHUNK), b""), encoding, name, warn, html)


def _decode(
    chunks: Iterator[bytes],
    encoding: str | None,
    name: str,
    warn: Callable[[str], None],
    html: bool = False,
) -> Iterator[str]:
    from bs4.dammit import EncodingDetector, UnicodeDammit

    check_encoding(encoding)
    first, marked = EncodingDetector.strip_byte_order_mark(next(chunks, b""))
    chunks = chain([first], chunks)
    declared = _declared(first) if html else None
    legacy = declared or encoding
    if marked or (legacy and codecs.lookup(legacy).name.startswith(_LIKE_UTF8)):
        yield from _decode_as(chunks, marked or str(legacy), name, strict=not marked)
        return
    rest = b""
    for chunk in chain(chunks, [None]):
        data = rest + (chunk or b"")
        cut = next(_CUT_CHARACTER.finditer(data, len(data) - 3)).start() if chunk else len(data)
        rest = data[cut:]
        try:
            yield data[:cut].decode()
        except UnicodeDecodeError:
            if legacy:
                yield from _decode_as(chain([data], chunks), legacy, name, strict=not declared)
                return
            if b"\0" not in data:  # such a file is refused, as it is no text at all
                warn(NOT_UNICODE)
            yield UnicodeDammit(data[:cut], _WESTERN).unicode_markup or ""


def _decode_as(chunks: Iterable[bytes], encoding: str, name: str, *, strict: bool) -> Iterator[str]:
    try:
        yield from codecs.iterdecode(chunks, encoding, "strict" if strict else "replace")
    except UnicodeError:
        raise NSCError(
            f"{name} is not text in encoding={encoding}; give its encoding, or save it as UTF-8."
        ) from None


def _declared(page: bytes) -> str | None:
    """A page's encoding as a browser takes it. It cannot be UTF-16 if it could be read."""
    from bs4.dammit import EncodingDetector

    try:
        label = EncodingDetector.find_declared_encoding(page, is_html=True) or "utf-8"
        check_encoding(label)
    except NSCError:
        return None
    name = codecs.lookup(label).name
    return None if name.startswith("utf") else _IN_BROWSERS.get(name, name)


@lru_cache(maxsize=256)
def warn_once(message: str) -> None:
    logger.warning(message)
