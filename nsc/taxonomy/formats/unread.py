"""Syntaxes of ontologies that NSC does not read, and that must not pass for a list of terms."""

import re

from nsc.errors import NSCError
from nsc.taxonomy.contents import Source
from nsc.taxonomy.triples import opening

_OWL = "save it as RDF/XML or Turtle, with Protégé or `robot convert`"
_RDF = "save it as Turtle"
_XML_PROLOG = r"(?:\s|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^[>]*(?:\[.*?\])?\s*>)*+"
_UNREAD = {
    ".ofn": ("OWL's functional syntax", _OWL, r"Prefix\s*\(\s*[\w.-]*:\s*=|Ontology\s*\(\s*<"),
    ".omn": ("OWL's Manchester syntax", _OWL, r"Prefix:\s*[\w.-]*:\s*<|Ontology:\s*<"),
    ".owx": ("OWL/XML", _OWL, _XML_PROLOG + r"<(?:\w+:)?Ontology\s(?![^>]*rdf:about)[^>]*/owl#"),
    ".trig": ("TriG", _RDF, None),
    ".nq": ("N-Quads", _RDF, None),
}


def refuse_unread(source: Source) -> None:
    """Refuse a file by its opening or its suffix, as these are often saved as `.owl`."""
    head = opening(source)
    for suffix, (name, advice, start) in _UNREAD.items():
        if source.suffix == suffix or (start and re.match(start, head, re.DOTALL)):
            raise NSCError(f"{source.name} is in {name}, which NSC does not read; {advice}.")
