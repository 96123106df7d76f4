"""XML that fetches nothing, and cannot swell as it is read."""

import re
from dataclasses import replace
from typing import NoReturn
from xml.parsers import expat

from nsc.errors import NSCError
from nsc.taxonomy.contents import Source

MAX_ENTITY = 300
MAX_EXPANSION = 128 * 2**20

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_DECLARATION = re.compile(r"\A\s*<\?xml[^>]*?(?:encoding=.([\w.-]+).[^>]*)?\?>")


class _PastTheProlog(Exception):
    pass


def spell_controls(text: str) -> str:
    """XML cannot hold most control characters in any form, so they are spelt out as `\\x00`."""
    return _NOT_XML.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def checked_xml(source: Source) -> bytes:
    """The file as UTF-8. Entities may only abbreviate, as ontology editors use them."""
    declared = _DECLARATION.match(source.data[:200].decode("latin-1"))
    if declared and declared[1] and not declared[1].lower().startswith("utf"):
        source = replace(source, encoding=declared[1])
    data = _DECLARATION.sub("", source.text(), count=1).encode()
    longest = 0

    def refuse(problem: str) -> NoReturn:
        raise NSCError(f"{source.name} has {problem}; save it again without entities.")

    def check(name: str, is_parameter: bool, value: str | None, *_: object) -> None:
        nonlocal longest
        if value is None:
            refuse(f"the external XML entity {name!r}, and nothing is fetched")
        if is_parameter or re.search("&(?!amp;|lt;|gt;|quot;|apos;|#)", value):
            refuse(f"the nested XML entity {name!r}")
        if len(value) > MAX_ENTITY:
            refuse(f"the XML entity {name!r}, above the limit of {MAX_ENTITY} characters")
        longest = max(longest, len(value))

    def stop(*_: object) -> NoReturn:
        raise _PastTheProlog

    parser = expat.ParserCreate()
    parser.EntityDeclHandler, parser.StartElementHandler = check, stop
    try:
        parser.Parse(data, True)
    except expat.ExpatError as error:
        raise NSCError(f"{source.name} is not XML: {error}; check it and its suffix.") from None
    except _PastTheProlog:
        if longest * data.count(b"&") > MAX_EXPANSION:
            refuse(f"XML entities that may expand past the limit of {MAX_EXPANSION >> 20} MB")
    return data
