"""From a file's bytes to text.

A file is Unicode if it has a byte order mark or is valid UTF-8. Any other is read in the user's
`encoding`, so one setting serves a run whose files are partly old and partly new. Without that
key it is read as Western European text, with a warning: nothing is guessed.
"""

import codecs
import logging
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import chain
from typing import IO

from nsc.errors import NSCError

CHUNK = 2**17
NOT_UNICODE = (
    "is not Unicode, and is read as Western European text; if it is in another script, "
    "name its encoding, as in encoding=shift_jis or encoding=cp1251."
)

_WESTERN = ("windows-1252", "latin-1")
# Text in these can be valid UTF-8 too, and cannot be cut at a space's byte.
_STATEFUL = ("utf-16", "utf-32", "utf-7", "iso2022", "hz")
_CONTINUATION_BYTES = bytes(range(0x80, 0xC0))

logger = logging.getLogger(__name__)


def decode(
    data: bytes,
    encoding: str | None = None,
    name: str = "A file",
    warn: Callable[[str], None] | None = None,
) -> str:
    """`name` opens the messages, as in "terms.file=terms.csv", unless `warn` takes them."""
    from bs4 import UnicodeDammit

    if data in (b"", codecs.BOM_UTF8, codecs.BOM_UTF16_LE):
        return ""
    named = [_codec(encoding)] if encoding else []
    tried = [*named, "utf-8"] if _is_stateful(encoding) else ["utf-8", *named]
    text = UnicodeDammit(data, user_encodings=[*tried, *_WESTERN])
    used = _codec(str(text.original_encoding))
    if not used.startswith("utf") and used not in named:
        if encoding:
            fix = "give its encoding, or save it as UTF-8"
            raise NSCError(f"{name} is not text in encoding={encoding}; {fix}.")
        if b"\0" not in data:  # such a file is refused, as it is no text at all
            warn = warn or (lambda problem: warn_once(f"{name} {problem}"))
            warn(NOT_UNICODE)
    return text.unicode_markup or ""


def decode_stream(
    file: IO[bytes], encoding: str | None, name: str, warn: Callable[[str], None]
) -> Iterator[str]:
    """`decode` for a file of any size, in pieces."""
    from bs4.dammit import EncodingDetector

    first, marked = EncodingDetector.strip_byte_order_mark(file.read(CHUNK))
    chunks = chain([first], iter(lambda: file.read(CHUNK), b""))
    if marked or _is_stateful(encoding):
        return codecs.iterdecode(chunks, marked or str(encoding), "replace")
    return (decode(piece, encoding, name, warn) for piece in _whole_words(chunks))


def encode_like(text: str, original: bytes, encoding: str | None = None) -> bytes:
    """Edited text in its file's encoding, or else as UTF-8 with the mark that spreadsheets need."""
    before = decode(original, encoding, warn=lambda _: None)
    for codec in ("utf-8", "utf-8-sig", "utf-16", encoding or _WESTERN[0]):
        with suppress(UnicodeError):
            if before.encode(codec) == original:
                return text.encode(codec)
    return text.encode("utf-8-sig")


@lru_cache(maxsize=256)
def warn_once(message: str) -> None:
    logger.warning(message)


def _whole_words(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """The same bytes, cut after white space, or else before a character of UTF-8."""
    rest = b""
    for chunk in chunks:
        data = rest + chunk
        cut = max(data.rfind(b" "), data.rfind(b"\n")) + 1
        if not cut and len(data) > 8 * CHUNK:
            cut = len(data.rstrip(_CONTINUATION_BYTES)) - 1
        yield data[:cut]
        rest = data[cut:]
    yield rest


def _is_stateful(encoding: str | None) -> bool:
    return encoding is not None and _codec(encoding).startswith(_STATEFUL)


def _codec(encoding: str) -> str:
    """Python's own name for a text encoding."""
    try:
        b"text".decode(encoding, "ignore")
    except (LookupError, TypeError, ValueError):
        raise NSCError(
            f"encoding={encoding} is unknown; give a name such as shift_jis, gb18030 or cp1251."
        ) from None
    return codecs.lookup(encoding).name
