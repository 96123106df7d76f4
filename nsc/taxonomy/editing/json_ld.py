"""Changing a JSON-LD document as JSON, so that its context and the keys outside it are kept."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from rdflib import BNode, Graph
from rdflib.plugins.serializers.jsonld import from_rdf
from rdflib.plugins.shared.jsonld.context import Context

from nsc.taxonomy.contents import Source
from nsc.taxonomy.editing.statements import Changes
from nsc.taxonomy.triples import (
    BASE,
    Triple,
    Triples,
    json_ld_node,
    parse,
    parse_json_ld,
    parsing,
    relative,
)

_REMOVED = object()


class _Node(NamedTuple):
    """A JSON object that describes a subject, and the contexts in force there."""

    fields: dict[str, Any]
    contexts: list[Any]


class JsonDocument:
    def __init__(self, source: Source) -> None:
        self._source, self._text = source, source.text()
        self.triples = parse(source)

    @property
    def has_notes(self) -> bool:
        """Whether it has a context, or any key that is neither a keyword nor an IRI."""
        keys: set[str] = set()
        json.loads(self._text, object_hook=keys.update)
        return any(key == "@context" or not (key.startswith("@") or ":" in key) for key in keys)

    def edited(self, changes: Changes) -> bytes:
        document = json.loads(self._text)
        named = set(self.triples.blanks)
        gone = {*changes.gone, *(_without_names(triple, set()) for triple in changes.gone)}
        losing = {subject for subject, _, _ in changes.gone}
        described: dict[Any, list[_Node]] = defaultdict(list)
        with parsing(self._source):
            for subject, node in _nodes(document, [], Context(base=BASE)):
                described[subject].append(node)
            for node in (node for subject in losing for node in described.get(subject, ())):
                _remove(node, lambda triple: _without_names(triple, named) in gone)
            for subject, triples in changes.waiting.items():
                if subject in described:
                    _add(max(described[subject], key=lambda node: len(node.fields)), triples)
                else:
                    _append(document, triples)
        indent = re.search(r'\n([ \t]*)["{]', self._text)
        text = json.dumps(document, indent=indent[1] if indent else None, ensure_ascii=False)
        text += "\n" * self._text.endswith("\n")
        return self._source.encoded(text.replace("\n", "\r\n" if "\r\n" in self._text else "\n"))


def _nodes(value: Any, contexts: list[Any], context: Context) -> Iterator[tuple[Any, _Node]]:
    """Each object with an id, at any depth, that is more than a reference."""
    if isinstance(value, dict):
        if "@context" in value:
            contexts = [*contexts, *_listed(value["@context"])]
            context = context.subcontext(value["@context"])
        if isinstance(id_ := context.get_id(value), str) and len(value) > 1:
            yield relative(json_ld_node(context, id_)), _Node(value, contexts)
        value = [inner for key, inner in value.items() if key != "@context"]
    for inner in value if isinstance(value, list) else ():
        yield from _nodes(inner, contexts, context)


def _without_names(triple: Triple, named: set[BNode]) -> Triple:
    """A blank node that the file does not name gets another name each time that it is read."""
    subject, predicate, value = (
        None if isinstance(node, BNode) and node not in named else node for node in triple
    )
    return subject, predicate, value


def _remove(node: _Node, is_gone: Callable[[Triple], bool]) -> None:
    """Drop each value of which all that it states is gone, as rdflib reads it by itself."""
    context = Context(node.contexts)
    subject = {"@context": node.contexts, "@id": context.get_id(node.fields)}

    def pruned(key: str, value: Any, language: str | None = None) -> Any:
        if isinstance(value, list):
            kept = [item for item in value if pruned(key, item, language) is not _REMOVED]
            return kept if kept or not value else _REMOVED
        if language is None and _is_map(context, key, value):
            texts = {tag: pruned(key, own, tag) for tag, own in value.items()}
            return {tag: own for tag, own in texts.items() if own is not _REMOVED}
        stated = Triples()
        alone = subject | {key: value if language is None else {language: value}}
        parse_json_ld(alone, stated)
        return _REMOVED if stated.found and all(map(is_gone, stated.found)) else value

    for key in node.fields.keys() - {"@context", "@graph", *context.get_keys("@id")}:
        node.fields[key] = pruned(key, node.fields[key])
        if node.fields[key] is _REMOVED:
            del node.fields[key]


def _add(node: _Node, triples: Sequence[Triple]) -> None:
    context = Context(node.contexts)
    for key, value in _compacted(triples, node.contexts).items():
        if key in context.get_keys("@id"):
            continue
        is_map = _is_map(context, key, value) and isinstance(node.fields.get(key), dict)
        fields, new = (node.fields[key], value) if is_map else (node.fields, {key: value})
        for name, own in new.items():
            fields[name] = [*_listed(fields[name]), *_listed(own)] if name in fields else own


def _append(document: Any, triples: Sequence[Triple]) -> None:
    """A new subject joins the list of nodes. A document of one node gets such a list."""
    if isinstance(document, list):
        document.append(_compacted(triples, []))
        return
    contexts = _listed(document.get("@context", []))
    key = next(
        (key for key in Context(contexts).get_keys("@graph") if key in document), "@included"
    )
    document[key] = _listed(document.get(key, []))
    document[key].append(_compacted(triples, contexts))


def _compacted(triples: Sequence[Triple], contexts: list[Any]) -> dict[str, Any]:
    """The statements of one subject, in the context's words."""
    graph = Graph(bind_namespaces="none")
    for triple in triples:
        graph.add(triple)
    written = from_rdf(graph, contexts or None)
    if isinstance(written, dict):
        del written["@context"]
        written = written.get(Context(contexts).get_key("@graph"), [written])
    # A blank node that is only pointed at comes out as an object of its own.
    return max(written, key=len)


def _is_map(context: Context, key: str, value: Any) -> bool:
    """Whether the value holds texts by their language."""
    term = context.terms.get(key)
    return isinstance(value, dict) and term is not None and "@language" in (term.container or ())


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]
