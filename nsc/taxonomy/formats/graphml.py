"""GraphML. An edge runs from parent to child."""

import io
import re
from dataclasses import dataclass
from functools import cache
from xml.etree.ElementTree import Element, SubElement, TreeBuilder, tostring
from xml.parsers import expat

import networkx as nx

from nsc.concept import Concept
from nsc.errors import NSCError
from nsc.taxonomy.contents import Contents, Source, live_arcs
from nsc.taxonomy.formats.safe_xml import checked_xml, spell_controls
from nsc.taxonomy.formats.trails import list_text, split_list
from nsc.taxonomy.keys import repeated_id
from nsc.text.tables import tidy

_LABELS = ("label", "name", "term")
_ESCAPE = re.compile("_x((?![Dd][89A-Fa-f])[0-9A-Fa-f]{4}|000[0-9A-Fa-f]{5})_")


def read(source: Source) -> Contents:
    document = _Document(source)
    concepts: dict[str, Concept] = {}
    for node in document.root.iter("node"):
        id_, facts = _id(node, "id"), document.facts(node)
        drawn = (part.text for part in node.iterfind("data//") if part.tag.endswith(":NodeLabel"))
        label = next(filter(None, (*map(facts.get, _LABELS), *drawn)), "")
        concept = Concept(
            tidy(label) or id_,
            id=id_,
            definition=facts.get("definition"),
            synonyms=split_list(facts.get("synonyms", "")),
        )
        if not id_:
            raise NSCError(f"{source.name} has a node without an id; give it one.")
        if id_ in concepts:
            raise NSCError(f"{source.name}: {repeated_id(id_, concepts[id_].label, concept.label)}")
        concepts[id_] = concept
    edges = list(document.root.iter("edge"))
    undirected = any(g.get("edgedefault") == "undirected" for g in document.root.iter("graph"))
    if undirected and not source.for_terms and any(e.get("directed") != "true" for e in edges):
        raise NSCError(f"{source.name} is undirected; save it with edges from parent to child.")
    arcs = [(_id(edge, "source"), _id(edge, "target")) for edge in edges]
    return Contents(concepts, live_arcs(source, concepts, arcs, ()), _GraphML(source))


def write(contents: Contents, suffix: str) -> bytes:
    graph: nx.DiGraph = nx.DiGraph()
    graph.add_nodes_from((id_, _facts(concept)) for id_, concept in contents.concepts.items())
    graph.add_edges_from(contents.arcs)
    return to_graphml(graph)


def to_graphml(graph: nx.DiGraph) -> bytes:
    """Any graph, with all the attributes that it has."""
    legal = nx.relabel_nodes(graph, token)
    for _, facts in legal.nodes(data=True):
        for name, value in list(facts.items()):
            if value is None or value == ():
                del facts[name]
            elif isinstance(value, str | tuple | list):
                facts[name] = spell_controls(value if isinstance(value, str) else list_text(value))
    written = io.BytesIO()
    nx.write_graphml(legal, written)
    return written.getvalue()


def token(id_: str) -> str:
    """The schema allows only some characters in an id. Others are written as `_x0020_`."""

    def escape(match: re.Match[str]) -> str:
        code = ord(match[0])
        if code > 127 and _fits_a_name(match[0]):
            return match[0]
        return f"_x{code:04X}_" if code < 2**16 else f"_x{code:08X}_"

    return re.sub("[^A-Za-z0-9_.:-]|_(?=x[0-9A-Fa-f]{4})", escape, id_)


@cache
def _fits_a_name(character: str) -> bool:
    try:
        return bool(expat.ParserCreate().Parse(f"<a{character}/>", True))
    except (expat.ExpatError, UnicodeError):
        return False


def _id(element: Element, attribute: str) -> str:
    return _ESCAPE.sub(lambda match: chr(int(match[1], 16)), element.get(attribute, "")).strip()


def _facts(concept: Concept) -> dict[str, str | None]:
    synonyms = list_text(concept.synonyms) or None
    return {"label": concept.label, "definition": concept.definition, "synonyms": synonyms}


class _Document:
    """A file's elements. Namespaces are left as they are spelt, and so are written back alike."""

    def __init__(self, source: Source) -> None:
        builder, parser = TreeBuilder(), expat.ParserCreate()
        parser.buffer_text = True
        parser.StartElementHandler, parser.EndElementHandler = builder.start, builder.end
        parser.CharacterDataHandler = builder.data
        try:
            parser.Parse(checked_xml(source), True)
        except expat.ExpatError as error:
            raise NSCError(f"{source.name} is not valid GraphML: {error}; correct it.") from None
        self.root = builder.close()
        self._names = {
            key.get("id", ""): key.get("attr.name", key.get("id", "")).casefold()
            for key in self.root.iter("key")
            if key.get("for") in ("node", "all", None)
        }

    def facts(self, node: Element) -> dict[str, str]:
        return {name: data.text.strip() for name, data in self._data(node).items() if data.text}

    def set(self, node: Element, name: str, value: str) -> None:
        data = self._data(node)
        if name == "label":
            name = next((n for n in _LABELS if n in data or n in self._names.values()), name)
            for part in node.iterfind("data//"):
                if part.tag.endswith(":NodeLabel"):
                    part.text = value
        if name not in data:
            data[name] = SubElement(node, "data", key=self._key(name))
        data[name].text = value

    def _data(self, node: Element) -> dict[str, Element]:
        return {self._names.get(data.get("key", ""), ""): data for data in node.findall("data")}

    def _key(self, name: str) -> str:
        if name not in self._names.values():
            key = {"id": f"nsc_{name}", "for": "node", "attr.name": name, "attr.type": "string"}
            self.root.insert(int(self.root[0].tag == "desc"), Element("key", key))
            self._names[key["id"]] = name
        return next(key for key, known in self._names.items() if known == name)


@dataclass(frozen=True)
class _GraphML:
    source: Source

    def rewrite(self, old: Contents, new: Contents, suffix: str) -> bytes | None:
        if suffix != self.source.suffix:
            return None
        document, arcs = _Document(self.source), set(new.arcs)

        def stays(part: Element) -> bool:
            if part.tag == "edge":
                return (_id(part, "source"), _id(part, "target")) in arcs
            return part.tag != "node" or _id(part, "id") in new.concepts

        graphs = list(document.root.iter("graph"))
        for graph in graphs:
            graph[:] = list(filter(stays, graph))
        nodes = {_id(node, "id"): node for node in document.root.iter("node")}
        for id_, concept in new.concepts.items():
            if id_ not in nodes:
                nodes[id_] = SubElement(graphs[0], "node", id=token(id_))
                nodes[id_].tail = "\n"
            before = _facts(old.concepts[id_]) if id_ in old.concepts else {}
            for name, value in _facts(concept).items():
                if value != before.get(name):
                    document.set(nodes[id_], name, spell_controls(value or ""))
        for parent, child in new.arcs:
            if parent not in old.parents.get(child, ()):
                ends = {"source": nodes[parent].attrib["id"], "target": nodes[child].attrib["id"]}
                SubElement(graphs[0], "edge", ends).tail = "\n"
        return tostring(document.root, encoding="utf-8", xml_declaration=True)
