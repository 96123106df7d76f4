"""Editing an RDF file in its own syntax, and checking what the result states."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from typing import Any

from rdflib import BNode

from nsc.errors import NSCError
from nsc.taxonomy.contents import LossyWriteError, Source
from nsc.taxonomy.editing.json_ld import JsonDocument
from nsc.taxonomy.editing.rdf_xml import XmlDocument
from nsc.taxonomy.editing.statements import Changes
from nsc.taxonomy.editing.turtle import TurtleDocument
from nsc.taxonomy.triples import Triple, parse, syntax_of

Document = TurtleDocument | XmlDocument | JsonDocument
"""A parsed file. `has_notes` says that it holds more than its `triples`, such as comments."""


def open_document(source: Source) -> Document:
    if (syntax := syntax_of(source)) == "turtle":
        return TurtleDocument(source)
    return XmlDocument(source) if syntax == "xml" else JsonDocument(source)


def edited_document(
    source: Source, document: Document, gone: Collection[Triple], added: Sequence[Triple]
) -> bytes | None:
    """The edited file, or None if that fails and writing its statements anew loses nothing."""
    expected = [*(triple for triple in document.triples.found if triple not in gone), *added]
    try:
        data = document.edited(Changes(gone, added))
        if _counted(parse(replace(source, data=data)).found) == _counted(expected):
            return data
    except NSCError:
        pass
    if document.has_notes:
        raise LossyWriteError(
            "a changed statement is nested in others or concerns a blank node, and writing all "
            "anew would drop the file's comments or context"
        )
    return None


def _counted(triples: Iterable[Triple]) -> Counter[tuple[Any, ...]]:
    """Each reading names blank nodes anew, so one stands here as what is said of it."""
    distinct = set(triples)
    said = defaultdict(set)
    for subject, predicate, value in distinct:
        if isinstance(subject, BNode):
            said[subject].add((predicate, None if isinstance(value, BNode) else value))
    blanks = {node: frozenset(own) for node, own in said.items()}
    return Counter(
        tuple(blanks.get(node) if isinstance(node, BNode) else node for node in triple)
        for triple in distinct
    )
