"""GraphML. An edge runs from parent to child."""

import io
import logging
import re
from collections.abc import Iterable, Sequence, Set
from dataclasses import dataclass
from functools import cache
from typing import Any
from xml.parsers import expat

import networkx as nx
from lxml import etree

from nsc.concept import Concept
from nsc.errors import NSCError
from nsc.taxonomy.contents import Arc, Contents, Source, live_arcs
from nsc.taxonomy.keys import repeated_id
from nsc.taxonomy.records.chains import list_text, split_list
from nsc.taxonomy.safe_xml import add_child, checked_xml, spell_controls, with_declaration
from nsc.text.tables import tidy
from nsc.text.terms import name_some

Element = Any

_NAMES = {
    "term": ("label", "name", "term"),
    "definition": ("definition", "description"),
    "synonyms": ("synonyms",),
}
_FOR_NODES = ("node", "all", None)
_DRAWN_LABEL = "{*}data//{*}NodeLabel"
_MEMBERS = "comment() | *[local-name()='graph']/node()[self::comment() or self::*[{}]]".format(
    " or ".join(f"local-name()='{tag}'" for tag in ("node", "edge", "hyperedge"))
)
_COUNTS = {
    f"parse.{name}"
    for name in ("nodes", "edges", "indegree", "outdegree", "maxindegree", "maxoutdegree")
} | {"parse.nodeids", "parse.edgeids", "parse.order"}
"""Optional hints for parsers, which a change would make false."""
_ESCAPE = re.compile("_x((?![Dd][89A-Fa-f])[0-9A-Fa-f]{4}|000[0-9A-Fa-f]{5})_")

logger = logging.getLogger(__name__)


def read(source: Source) -> Contents:
    document = _Document(source)
    concepts: dict[str, Concept] = {}
    for node in document.parts("node"):
        id_ = _id(node, "id")
        concept = Concept(
            tidy(document.get(node, "term")) or id_,
            id=id_,
            definition=document.get(node, "definition"),
            synonyms=split_list(document.get(node, "synonyms")),
        )
        if not id_:
            raise NSCError(f"{source.name} has a node without an id; give it one.")
        if id_ in concepts:
            raise NSCError(f"{source.name}: {repeated_id(id_, concepts[id_].label, concept.label)}")
        concepts[id_] = concept
    edges = document.parts("edge")
    arcs = [_ends(edge) for edge in edges if _is_directed(edge)]
    undirected = [" - ".join(_ends(edge)) for edge in edges if not _is_directed(edge)]
    undirected += [" - ".join(_endpoints(edge)) for edge in document.parts("hyperedge")]
    if undirected and not source.for_terms:
        if not arcs:
            raise NSCError(f"{source.name} is undirected; save it with edges from parent to child.")
        note = "%s: undirected edges and hyperedges name no parent, and are skipped: %s."
        logger.warning(note, source.name, name_some(undirected))
    live = live_arcs(source, concepts, arcs)
    return Contents(concepts, live, _GraphML(source), fields=document.fields)


def write(contents: Contents, suffix: str) -> bytes:
    graph: nx.DiGraph = nx.DiGraph()
    for id_, concept in contents.concepts.items():
        graph.add_node(id_, **{_NAMES[role][0]: own for role, own in _facts(concept).items()})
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
    """An id as the schema allows it, with other characters escaped as in `_x0020_`."""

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


def _ends(edge: Element) -> Arc:
    return _id(edge, "source"), _id(edge, "target")


def _endpoints(hyperedge: Element) -> list[str]:
    return [_id(end, "node") for end in hyperedge.iterfind("{*}endpoint")]


def _is_directed(edge: Element) -> bool:
    """As the edge says, or else as its own graph does."""
    if (own := edge.get("directed")) is not None:
        return own.strip().lower() in ("true", "1")
    return edge.getparent().get("edgedefault", "").strip() != "undirected"


def _facts(concept: Concept) -> dict[str, str | None]:
    synonyms = list_text(concept.synonyms) or None
    return {"term": concept.label, "definition": concept.definition, "synonyms": synonyms}


class _Document:
    """A file's elements, with its comments."""

    def __init__(self, source: Source) -> None:
        parser = etree.XMLParser(strip_cdata=False, huge_tree=True)  # yEd embeds whole pictures
        try:
            self.root = etree.fromstring(checked_xml(source), parser)
        except etree.XMLSyntaxError as error:
            raise NSCError(f"{source.name} is not valid GraphML: {error}; correct it.") from None
        self._keys: dict[str, list[Element]] = {}
        self.fields: dict[str, str] = {}
        keys = [key for key in self.root.iterfind("{*}key") if key.get("for") in _FOR_NODES]
        for role, usual in _NAMES.items():
            given = getattr(source.columns, role)
            named = _named(keys, [given] if given else ())
            self._keys[role] = named or _named(keys, usual)
            if self._keys[role]:
                self.fields[role] = given if named else _name(self._keys[role][0])

    def parts(self, tag: str) -> list[Element]:
        """The nodes or edges of all graphs. A drawing inside `data` may use the same tags."""
        found = self.root.iter(f"{{*}}{tag}")
        return [part for part in found if next(part.iterancestors("{*}data"), None) is None]

    def get(self, node: Element, role: str) -> str:
        """A node's own value, or else the label that yEd draws, or else the key's default."""
        holders = self._data(node, role)
        if not any(map(_text, holders)) and role == "term":
            holders += node.findall(_DRAWN_LABEL)
        holders = holders or [own for key in self._keys[role] for own in key.iterfind("{*}default")]
        return next(filter(None, map(_text, holders)), "")

    def set(self, node: Element, role: str, value: str) -> None:
        if role == "term":
            # yEd draws a group's label once for each state, and a node may have further labels.
            drawn = node.findall(_DRAWN_LABEL)
            shown = next(filter(None, map(_text, drawn)), "")
            for label in (label for label in drawn if _text(label) == shown):
                label.text = value
        holders = self._data(node, role)
        if not holders:
            holders.append(add_child(node, "data", key=self._key(role)))
            node.insert(len(node.findall("{*}desc")), holders[0])  # before any nested graph
        data = next(filter(_text, holders), holders[0])
        data.text = value
        for comment in data:
            comment.tail = None

    def _data(self, node: Element, role: str) -> list[Element]:
        by_key = {data.get("key"): data for data in node.iterfind("{*}data")}
        return [by_key[key.get("id")] for key in self._keys[role] if key.get("id") in by_key]

    def _key(self, role: str) -> str:
        if not self._keys[role]:
            name = _NAMES[role][0]
            key = {"id": f"nsc_{name}", "for": "node", "attr.name": name, "attr.type": "string"}
            self._keys[role].append(add_child(self.root, "key", **key))
            self.root.find("{*}graph").addprevious(self._keys[role][0])
        return str(self._keys[role][0].get("id"))


def _name(key: Element) -> str:
    return str(key.get("attr.name", key.get("id", "")))


def _named(keys: Sequence[Element], names: Iterable[str]) -> list[Element]:
    return [key for name in names for key in keys if _name(key).casefold() == name.casefold()]


def _text(element: Element) -> str:
    return "".join([element.text or "", *(part.tail or "" for part in element)]).strip()


@dataclass(frozen=True)
class _GraphML:
    """The layout of a GraphML file."""

    source: Source
    is_bare = False

    def rewrite(self, old: Contents, new: Contents, suffix: str) -> bytes | None:
        if suffix != self.source.suffix:
            return None
        document = _Document(self.source)
        _remove(document, old.concepts.keys() - new.concepts.keys(), {*old.arcs} - {*new.arcs})
        nodes = {_id(node, "id"): node for node in document.parts("node")}
        top = document.root.find("{*}graph")
        for id_, concept in new.concepts.items():
            if id_ not in nodes:
                nodes[id_] = add_child(top, "node", id=token(id_))
                nodes[id_].tail = "\n"
            before = _facts(old.concepts[id_]) if id_ in old.concepts else {}
            for role, value in _facts(concept).items():
                if value != before.get(role):
                    document.set(nodes[id_], role, spell_controls(value or ""))
        for parent, child in new.arcs:
            if parent not in old.parents.get(child, ()):
                ends = {"source": nodes[parent].attrib["id"], "target": nodes[child].attrib["id"]}
                edge = add_child(top, "edge", **ends)
                edge.tail = "\n"
                if not _is_directed(edge):
                    edge.set("directed", "true")
        for part in document.root.iter("{*}graph", "{*}node"):
            for hint in [name for name in part.attrib if name in _COUNTS]:
                del part.attrib[hint]
        written = etree.tostring(document.root.getroottree(), encoding="utf-8")
        return with_declaration(self.source, b"\n" + written + b"\n")


def _remove(document: _Document, ids: Set[str], arcs: Set[Arc]) -> None:
    """Remove these arcs, and these nodes with every edge that touches them."""
    for edge in (*document.parts("edge"), *document.parts("hyperedge")):
        is_unlinked = _is_directed(edge) and _ends(edge) in arcs
        if is_unlinked or not ids.isdisjoint([*_ends(edge), *_endpoints(edge)]):
            edge.getparent().remove(edge)
    for node in document.parts("node"):
        if _id(node, "id") in ids:
            # A group's members, their edges and any comments move out into the graph around it.
            for member in node.xpath(_MEMBERS):
                was_directed = _is_directed(member)
                node.addprevious(member)
                if member.get("source") and _is_directed(member) != was_directed:
                    member.set("directed", str(was_directed).lower())
            node.getparent().remove(node)
