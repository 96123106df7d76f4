"""RDF's syntaxes, through rdflib: nothing is fetched, and every literal stays as it is spelt."""

import io
import json
import logging
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import rdflib
from rdflib import Graph, Literal, URIRef
from rdflib.parser import create_input_source
from rdflib.plugins.parsers.rdfxml import RDFXMLHandler, create_parser
from rdflib.plugins.serializers.turtle import TurtleSerializer
from rdflib.store import Store
from rdflib.term import Node

from nsc.errors import NSCError
from nsc.taxonomy.contents import Source
from nsc.taxonomy.formats.safe_xml import checked_xml, spell_controls

Triple = tuple[Any, Any, Any]

# A parser must resolve relative IRIs against something. This is taken off again afterwards.
_HOST = "https://relative.invalid/"
_FOLDERS = "_/" * 8
_FILE = "_file"
_BASE = _HOST + _FOLDERS + _FILE


class Triples(Store):
    """A file's triples in their order. Without rdflib's indexes, a large file takes far less."""

    context_aware = graph_aware = formula_aware = True

    def __init__(self) -> None:
        super().__init__()
        self.found: list[Triple] = []
        self.prefixes: dict[str, str] = {}
        self._nodes: dict[Node, Node] = {}

    def add(self, triple: Triple, context: Any, quoted: bool = False) -> None:
        subject, predicate, value = triple
        shared = self._shared
        self.found.append((shared(subject), shared(predicate), shared(value)))

    def add_graph(self, graph: Any) -> None:
        """Named graphs are read as one."""

    def bind(self, prefix: str, namespace: URIRef, override: bool = True) -> None:
        if not str(namespace).startswith(_HOST):
            self.prefixes[prefix] = namespace

    def _shared(self, node: Node) -> Node:
        if type(node) is not URIRef:
            return node
        if (known := self._nodes.get(node)) is None:
            known = self._nodes[node] = _relative(node) if str.startswith(node, _HOST) else node
        return known


def parse(source: Source, syntax: str) -> Triples:
    data = checked_xml(source) if syntax == "xml" else source.text().encode()
    triples = Triples()
    try:
        if syntax == "json-ld":
            json.loads(data, object_hook=lambda part: _refuse_remote(source, part))
        with _as_spelt():
            graph = Graph(triples, bind_namespaces="none")
            if syntax == "xml":
                _parse_xml(data, graph)
            else:
                graph.parse(data=data, format=syntax, publicID=_BASE)
    except NSCError:
        raise
    except Exception as error:  # each of rdflib's parsers fails in ways of its own
        cause = " ".join(str(error).replace(_BASE, "").split())[:200]
        kind = {"xml": "RDF/XML", "json-ld": "JSON-LD"}.get(syntax, "Turtle")
        raise NSCError(f"{source.name} is not valid {kind} ({cause}); save it as such.") from None
    return triples


def serialize(triples: Iterable[Triple], prefixes: dict[str, str], syntax: str) -> bytes:
    graph = Graph("SimpleMemory", bind_namespaces="none")
    for prefix, namespace in prefixes.items():
        graph.bind(prefix, namespace)
    for subject, predicate, value in triples:
        if syntax == "xml" and isinstance(value, Literal) and not value.datatype:
            value = Literal(spell_controls(value), lang=value.language)
        graph.add((subject, predicate, value))
    with _as_spelt():
        if syntax != "turtle":
            return graph.serialize(format=syntax, encoding="utf-8")
        written = io.BytesIO()
        _Turtle(graph).serialize(written)
    return written.getvalue()


class _XmlHandler(RDFXMLHandler):
    def absolutize(self, uri: str) -> URIRef:
        """Resolving IRIs that are absolute already would take a quarter of the time."""
        if str.startswith(uri, ("http://", "https://")):
            return uri if type(uri) is URIRef else URIRef(uri)
        return super().absolutize(uri)


def _parse_xml(data: bytes, graph: Graph) -> None:
    source = create_input_source(source=io.BytesIO(data), publicID=_BASE)
    parser = create_parser(source, graph)
    parser.setContentHandler(_XmlHandler(graph))  # type: ignore[arg-type]
    parser.parse(source)


class _Turtle(TurtleSerializer):
    def label(self, node: Node, position: int) -> str:
        """rdflib's short form of a number drops digits."""
        if not isinstance(node, Literal):
            return super().label(node, position)
        # Every escape that JSON writes means the same in Turtle.
        text = json.dumps(str(node), ensure_ascii=False)
        if node.datatype:
            return f"{text}^^{super().label(node.datatype, position)}"
        return f"{text}@{node.language}" if node.language else text


def _refuse_remote(source: Source, part: dict[str, Any]) -> None:
    waiting = [part.get("@context"), part.get("@import")]
    while waiting:
        if isinstance(context := waiting.pop(), list):
            waiting += context
        elif isinstance(context, str):
            raise NSCError(
                f"{source.name} takes its context from {context[:200]!r}, and nothing is fetched; "
                "put the context itself in the file."
            )


def _relative(iri: URIRef) -> URIRef:
    path = str(iri).removeprefix(_HOST)
    rest = re.sub("^(_/){1,8}", "", path)
    climbed = (len(_FOLDERS) - len(path) + len(rest)) // 2
    return URIRef("/" + path if rest == path else "../" * climbed + rest.removeprefix(_FILE))


@contextmanager
def _as_spelt() -> Iterator[None]:
    """rdflib would respell dates and numbers, and log a traceback for each ill-formed one."""
    logger = logging.getLogger("rdflib.term")
    before = rdflib.NORMALIZE_LITERALS, logger.disabled
    rdflib.NORMALIZE_LITERALS, logger.disabled = False, True
    try:
        yield
    finally:
        rdflib.NORMALIZE_LITERALS, logger.disabled = before
