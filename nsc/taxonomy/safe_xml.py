"""Reading XML safely: no external entities, and a limit on the expansion of the others."""

import re
from codecs import BOM_UTF8
from dataclasses import replace
from typing import Any, NoReturn
from xml.parsers import expat

from lxml import etree

from nsc.errors import NSCError
from nsc.taxonomy.contents import Source

MAX_ENTITY = 300
MAX_EXPANSION = 128 * 2**20

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_DECLARATION = re.compile(r"\A\s*<\?xml[^>]*?(?:encoding=.([\w.-]+).[^>]*)?\?>")


class _PastTheProlog(Exception):
    pass


def spell_controls(text: str) -> str:
    """Text with the control characters that XML cannot hold spelt out, as `\\x00`."""
    return _NOT_XML.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def add_child(parent: Any, tag: str, **attributes: str) -> Any:
    """Append an element in its parent's namespace."""
    return etree.SubElement(parent, etree.QName(etree.QName(parent).namespace, tag), attributes)


def with_declaration(source: Source, data: bytes) -> bytes:
    """Edited `checked_xml` under the file's own XML declaration, which now has to name UTF-8."""
    declared = _DECLARATION.match(source.data[:200].decode("utf-8-sig", "replace"))
    opening = declared[0] if declared else ""
    if declared and declared[1] and declared[1].lower() != "utf-8":
        opening = opening.replace(declared[1], "UTF-8")
    return BOM_UTF8 * source.data.startswith(BOM_UTF8) + opening.encode() + data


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
