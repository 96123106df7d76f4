"""The IRI that stands for a concept's id in RDF."""

import re
from collections.abc import Mapping
from urllib.parse import quote, unquote

from rdflib import Namespace, URIRef

from nsc.text.word_lists import word_list

OBO = Namespace("http://purl.obolibrary.org/obo/")

_WRAPPER = "urn:nsc:concept:"
_IRI = re.compile(r"(?:[A-Za-z][\w+.-]*://|urn:)[^\x00-\x20<>\"{}|\\^`]+")
_PREFIXED = re.compile(r"([A-Za-z]\w*):([\w.-]+)", re.ASCII)
_OBO_IRI = re.compile(re.escape(OBO) + r"([A-Za-z]\w*)_([^_]+)")


def iri_for(id_: str, id_spaces: Mapping[str, str]) -> URIRef:
    """The id itself if it is an IRI, else its OBO IRI if it has one, else a URN that wraps it."""
    if _IRI.fullmatch(id_):
        return URIRef(id_)
    return obo_iri(id_, id_spaces) or URIRef(_WRAPPER + quote(id_, safe=""))


def obo_iri(id_: str, id_spaces: Mapping[str, str]) -> URIRef | None:
    """The IRI of an id such as `DOID:4`, if its prefix is in `id_spaces` or the OBO Foundry's."""
    if _IRI.fullmatch(id_) or not (parts := _PREFIXED.fullmatch(id_)):
        return None
    prefix, local = parts.groups()
    if prefix not in id_spaces and prefix not in word_list("obo_id_spaces"):
        return None
    start = id_spaces.get(prefix, obo_id_space(prefix))
    # OBO 1.4, section 5.9.2: after an underscore of its own, a local id could not be told apart.
    return URIRef(start + "#" * (start == obo_id_space(prefix) and "_" in local) + local)


def obo_id_space(prefix: str) -> str:
    """How the IRIs of an OBO prefix start, unless a file says otherwise."""
    return f"{OBO}{prefix}_"


def obo_id(iri: str) -> str | None:
    """`DOID:4` for that id's IRI."""
    return ":".join(parts.groups()) if (parts := _OBO_IRI.fullmatch(iri)) else None


def id_spaces_in(iris: Mapping[str, str]) -> dict[str, str]:
    """How the IRIs of each prefix start, as these ids and their IRIs show."""
    split = ((_PREFIXED.fullmatch(id_), str(iri)) for id_, iri in iris.items())
    return {
        parts[1]: iri.removesuffix(parts[2])
        for parts, iri in split
        if parts and iri.endswith(parts[2]) and iri != parts[0] and not iri.startswith(_WRAPPER)
    }


def unwrapped(iri: str) -> str:
    return unquote(iri.removeprefix(_WRAPPER)) if iri.startswith(_WRAPPER) else iri
