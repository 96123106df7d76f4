"""RDF's syntaxes, through rdflib: nothing is fetched, and every literal stays as it is spelt."""

import io
import json
import logging
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from decimal import Decimal
from typing import Any, cast
from xml.parsers import expat

import rdflib
from rdflib import RDF, XSD, BNode, Graph, Literal, URIRef
from rdflib.parser import create_input_source
from rdflib.plugins.parsers import jsonld
from rdflib.plugins.parsers.notation3 import RDFSink, SinkParser
from rdflib.plugins.parsers.rdfxml import RDFXMLHandler, create_parser
from rdflib.plugins.serializers.turtle import TurtleSerializer
from rdflib.plugins.shared.jsonld.context import Context
from rdflib.store import Store
from rdflib.term import Node

from nsc.errors import NSCError
from nsc.taxonomy.contents import Source
from nsc.taxonomy.safe_xml import checked_xml, spell_controls

Triple = tuple[Any, Any, Any]

SYNTAXES = {
    **dict.fromkeys((".rdf", ".xml", ".owl", ".rdfs"), "xml"),
    **dict.fromkeys((".ttl", ".nt", ".n3"), "turtle"),
    **dict.fromkeys((".jsonld", ".json"), "json-ld"),
}

_NAMES = {"xml": "RDF/XML", "turtle": "Turtle", "json-ld": "JSON-LD"}
_OPENINGS = {
    "xml": re.compile(r"<(?:\?xml|!|rdf:RDF\s)"),
    "turtle": re.compile(r"@prefix|@base|(?i:prefix|base)\s|<\w+://[^\s>]*>"),
    "json-ld": re.compile(r'(?:\[\s*)?\{\s*"'),
}
_SURROGATE = re.compile("[\ud800-\udfff]")
_NUMBERS = {int: XSD.integer, Decimal: XSD.decimal}
_PREFIX = re.compile(r"(?:[A-Za-z][\w-]*)?")
_LOCAL_NAME = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_-]*")
_NOT_IN_IRI = re.compile(r'[\x00-\x20<>"{}|^`\\]')

# A parser must resolve relative IRIs against something. This is taken off again afterwards.
_HOST = "https://relative.invalid/"
_FOLDERS = "_/" * 8
_FILE = "_file"
BASE = _HOST + _FOLDERS + _FILE


class Triples(Store):
    """A file's triples in their order. It has no indexes, which saves much memory."""

    context_aware = graph_aware = formula_aware = True

    def __init__(self) -> None:
        super().__init__()
        self.found: list[Triple] = []
        self.prefixes: dict[str, str] = {}
        self._nodes: dict[Node, Node] = {}

    @property
    def blanks(self) -> list[BNode]:
        """The blank nodes, in the order in which they first appear."""
        nodes = (node for triple in self.found for node in triple if isinstance(node, BNode))
        return list(dict.fromkeys(nodes))

    def add(self, triple: Triple, context: Any, quoted: bool = False) -> None:
        subject, predicate, value = triple
        shared = self._shared
        self.found.append((shared(subject), shared(predicate), shared(value)))

    def add_graph(self, graph: Any) -> None:
        """Named graphs are read as one."""

    def bind(self, prefix: str, namespace: str, override: bool = True) -> None:
        if not str(namespace).startswith(_HOST):
            self.prefixes[prefix or ""] = str(namespace)

    def _shared(self, node: Node) -> Node:
        if type(node) is Literal and not node.isascii() and _SURROGATE.search(node):
            # Java's writers escape a character above U+FFFF in two halves.
            text = node.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
            return Literal(text, lang=node.language, datatype=node.datatype)
        if type(node) is not URIRef:
            return node
        if (known := self._nodes.get(node)) is None:
            known = self._nodes[node] = relative(node)
        return known


def syntax_of(source: Source) -> str:
    """The syntax that the file opens with, as editors save any as `.owl`, or else its suffix's."""
    head = opening(source)
    found = (syntax for syntax, start in _OPENINGS.items() if start.match(head))
    return next(found, SYNTAXES[source.suffix])


def opening(source: Source) -> str:
    """The file's first words after any `#` comments, whatever its encoding."""
    head = source.data[: 2**16].decode("ascii", "ignore").replace("\0", "")
    return re.sub(r"\A(?:\s|#[^\r\n]*)*+", "", head)


def parse(source: Source) -> Triples:
    syntax, triples = syntax_of(source), Triples()
    text = "" if syntax == "xml" else source.text()
    with parsing(source):
        if syntax == "xml":
            parse_xml(checked_xml(source), XmlHandler(triples))
        elif syntax == "turtle":
            TurtleParser(triples).load(text)
        else:
            document = json.loads(text, object_hook=lambda part: _without_remote(source, part))
            parse_json_ld(document, triples)
    return triples


@contextmanager
def parsing(source: Source) -> Iterator[None]:
    """Keep literals as they are spelt, and word a parser's failure for the user."""
    try:
        with _as_spelt():
            yield
    except NSCError:
        raise
    except Exception as error:  # each of rdflib's parsers fails in ways of its own
        cause = re.sub(r" of <.*?>|\s+at \^ in:.*", "", str(error), flags=re.DOTALL)
        cause = " ".join(cause.replace(BASE + ":", "line ").replace(BASE, "").split())[:200]
        kind = _NAMES[syntax_of(source)]
        if kind == "Turtle" and source.suffix == ".n3":
            kind += ", the only part of N3 that is read"
        raise NSCError(f"{source.name} is not valid {kind} ({cause}); correct it.") from None


def serialize(triples: Iterable[Triple], prefixes: Mapping[str, str], suffix: str) -> bytes:
    """The triples in the syntax of this suffix, or a refusal if that cannot hold them."""
    syntax, blanks = SYNTAXES[suffix], dict[BNode, BNode]()

    def legal(node: Any) -> Any:
        if isinstance(node, BNode):  # a name from one syntax may be illegal in another
            return blanks.setdefault(node, BNode(f"b{len(blanks)}"))
        if syntax == "xml" and isinstance(node, Literal):
            return Literal(spell_controls(node), lang=node.language, datatype=node.datatype)
        return node

    try:
        with _as_spelt():
            listed = [(legal(s), p, legal(value)) for s, p, value in dict.fromkeys(triples)]
            if suffix == ".nt":
                return n_triples(listed).encode()
            if syntax == "json-ld":
                return _expanded_json_ld(listed).encode()
            return _through_graph(listed, prefixes, syntax)
    except Exception as error:  # each of rdflib's writers fails in ways of its own
        cause = " ".join(str(error).split())[:200]
        raise NSCError(
            f"{_NAMES[syntax]} cannot hold one of the taxonomy's IRIs or texts ({cause}); "
            "write another format, such as .ttl."
        ) from None


def _through_graph(triples: Iterable[Triple], prefixes: Mapping[str, str], syntax: str) -> bytes:
    graph = Graph("SimpleMemory", bind_namespaces="none")
    for prefix, namespace in prefixes.items():
        if _PREFIX.fullmatch(prefix) and not _NOT_IN_IRI.search(namespace):
            graph.bind(prefix, namespace)
    for triple in triples:
        graph.add(triple)
    if syntax == "turtle":
        _TurtleWriter(graph).serialize(written := io.BytesIO())
        return written.getvalue()
    for predicate in map(str, set(graph.predicates())):
        if not re.search(r"(?<!%)[^\W\d][\w.-]*$", predicate) or "&" in predicate:
            raise ValueError(f"the property {predicate}")
    data = graph.serialize(format="xml", encoding="utf-8")
    expat.ParserCreate().Parse(data, True)  # rdflib does not check the names that it writes
    return data


def _expanded_json_ld(triples: Iterable[Triple]) -> str:
    """rdflib would write typed literals as JSON's numbers, which drop digits and lack NaN."""

    def name(node: Any) -> str:
        return f"_:{node}" if isinstance(node, BNode) else str(node)

    nodes: dict[Any, dict[str, Any]] = {}
    for subject, predicate, value in triples:
        key, written = str(predicate), cast(Any, {"@id": name(value)})
        if isinstance(value, Literal):
            kinds = {"@language": value.language, "@type": value.datatype}
            written = {"@value": str(value)} | {key: own for key, own in kinds.items() if own}
        elif predicate == RDF.type:
            key, written = "@type", name(value)
        nodes.setdefault(subject, {"@id": name(subject)}).setdefault(key, []).append(written)
    return json.dumps(list(nodes.values()), indent=2, ensure_ascii=False) + "\n"


class TurtleParser(SinkParser):
    """rdflib's parser, keeping the spelling of bare numbers and the names of blank nodes."""

    def __init__(self, triples: Triples) -> None:
        super().__init__(RDFSink(Graph(triples, bind_namespaces="none")), baseURI=BASE, turtle=True)
        self._triples = triples

    def load(self, text: str) -> None:
        self.loadBuf(re.sub("\r(?!\n)", "\n", text))
        for prefix, iri in self._bindings.items():
            self._triples.bind(prefix, iri)

    def anonymousNode(self, ln: str) -> BNode:
        return BNode(ln)

    def nodeOrLiteral(self, argstr: str, i: int, res: Any) -> int:
        end = super().nodeOrLiteral(argstr, i, res)
        if end >= 0 and (datatype := _NUMBERS.get(type(res[-1]))):
            res[-1] = Literal(argstr[i:end].split()[-1], datatype=datatype)
        return end


class _JsonLdParser(jsonld.Parser):
    """rdflib drops a node whose id holds a space, or takes all such nodes for one."""

    def _to_rdf_id(self, context: Context, id_val: str) -> Any:
        return json_ld_node(context, id_val)

    def _to_object(
        self, dataset: Any, graph: Any, context: Any, term: Any, node: Any, inlist: bool = False
    ) -> Any:
        if term and term.type == "@id" and isinstance(node, str):
            node = {"@id": node}
        if isinstance(node, dict) and " " in (tag := context.get_language(node) or ""):
            raise ValueError(f"{tag!r} is not a valid language tag")  # rdflib would drop the text
        return super()._to_object(dataset, graph, context, term, node, inlist)


def json_ld_node(context: Context, id_: str) -> URIRef | BNode:
    if id_.startswith("_:"):
        return BNode(id_[2:])
    return URIRef(context.resolve_iri(context.expand(id_, use_vocab=False) or id_))


def parse_json_ld(document: Any, triples: Triples) -> None:
    graph = Graph(triples, bind_namespaces="none")
    _JsonLdParser().parse(document, Context(base=BASE, version=1.1), graph)


class XmlHandler(RDFXMLHandler):
    def __init__(self, triples: Triples) -> None:
        super().__init__(Graph(triples, bind_namespaces="none"))
        self.preserve_bnode_ids = True

    def absolutize(self, uri: str) -> URIRef:
        """Resolving IRIs that are absolute already would take a quarter of the time."""
        if str.startswith(uri, ("http://", "https://")):
            return uri if type(uri) is URIRef else URIRef(uri)
        return super().absolutize(uri)


def parse_xml(data: bytes, handler: XmlHandler) -> None:
    source = create_input_source(source=io.BytesIO(data), publicID=BASE)
    parser = create_parser(source, handler.store)
    parser.setContentHandler(handler)  # type: ignore[arg-type]
    parser.parse(source)


def n_triples(triples: Iterable[Triple]) -> str:
    return "".join(" ".join(turtle_term(node, {}) for node in own) + " .\n" for own in triples)


def turtle_term(node: Any, prefixes: Mapping[str, str]) -> str:
    if isinstance(node, Literal):
        return _turtle_literal(node, lambda datatype: turtle_term(datatype, prefixes))
    if isinstance(node, BNode):
        return node.n3()
    iri = str(node)
    for prefix, namespace in prefixes.items():
        if iri.startswith(namespace) and _LOCAL_NAME.fullmatch(iri, len(namespace)):
            return f"{prefix}:{iri[len(namespace) :]}"
    return "<{}>".format(_NOT_IN_IRI.sub(lambda match: f"\\u{ord(match[0]):04X}", iri))


def _turtle_literal(literal: Literal, name: Callable[[URIRef], str]) -> str:
    """A literal in Turtle, whose datatype `name` spells. rdflib's short numbers drop digits."""
    # Every escape that JSON writes means the same in Turtle.
    text = json.dumps(str(literal), ensure_ascii=False)
    if literal.datatype:
        return f"{text}^^{name(literal.datatype)}"
    return f"{text}@{literal.language}" if literal.language else text


class _TurtleWriter(TurtleSerializer):
    def label(self, node: Node, position: int) -> str:
        if isinstance(node, Literal):
            return _turtle_literal(node, lambda datatype: self.label(datatype, position))
        if isinstance(node, URIRef) and _NOT_IN_IRI.search(node):
            return turtle_term(node, {})
        return super().label(node, position)

    def sortProperties(self, properties: Any) -> Any:
        """Values stay in their order, as rdflib cannot sort NaN among decimals."""
        return super().sortProperties({predicate: [] for predicate in properties})


def _without_remote(source: Source, part: dict[str, Any]) -> dict[str, Any]:
    waiting = [part.get("@context"), part.get("@import")]
    while waiting:
        if isinstance(context := waiting.pop(), list):
            waiting += context
        elif isinstance(context, str):
            raise NSCError(
                f"{source.name} takes its context from {context[:200]!r}, and nothing is fetched; "
                "put the context itself in the file."
            )
    return part


def relative(iri: Any) -> Any:
    """An IRI as the file spells it, if the parser resolved it against `BASE`."""
    if not str.startswith(iri, _HOST):
        return iri
    path = str(iri).removeprefix(_HOST)
    rest = re.sub("^(_/){1,8}", "", path)
    climbed = (len(_FOLDERS) - len(path) + len(rest)) // 2
    return URIRef("/" + path if rest == path else "../" * climbed + rest.removeprefix(_FILE))


@contextmanager
def _as_spelt() -> Iterator[None]:
    """Stop rdflib from normalising literals, and from logging each ill-formed one."""
    logger = logging.getLogger("rdflib.term")
    before = rdflib.NORMALIZE_LITERALS, logger.disabled
    rdflib.NORMALIZE_LITERALS, logger.disabled = False, True
    try:
        yield
    finally:
        rdflib.NORMALIZE_LITERALS, logger.disabled = before
