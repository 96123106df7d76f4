"""OBO Graphs JSON, whose nodes and `is_a` edges are taken as records."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from nsc.concept import Concept
from nsc.taxonomy.contents import Contents, Source, live_arcs
from nsc.taxonomy.editing.json_yaml import Editor
from nsc.taxonomy.json_yaml import Bare, Path, spelt_path
from nsc.taxonomy.records.chains import list_text
from nsc.taxonomy.records.linking import linked
from nsc.taxonomy.records.records import Records
from nsc.text.tables import tidy

_IS_A = ("is_a", "rdfs:subClassOf", "http://www.w3.org/2000/01/rdf-schema#subClassOf")
_EXACT = "hasExactSynonym"
_FIELDS = {"id": "id", "term": "lbl", "definition": "definition", "synonyms": "synonyms"}


def fits(data: Any) -> bool:
    return any(isinstance(graph.get("nodes"), list) for _, graph in _listed(data, "graphs"))


def read(source: Source, data: Any) -> Contents:
    """Properties and individuals are no concepts, and nor is a node that only has an id."""
    nodes = [(path, node) for path, node in _parts(data, "nodes") if _text(node, "id")]
    classes = [(path, node) for path, node in nodes if node.get("type", "CLASS") == "CLASS"]
    obsolete = {n["id"] for _, n in classes if _text(n.get("meta"), "deprecated") == "true"}
    classes = [(p, n) for p, n in classes if n["id"] not in obsolete and _text(n, "lbl")]
    values = [_record(node) for _, node in classes]
    places = [path for path, _ in classes]
    found = linked(
        Records(source, source.name, lambda at: f"at {spelt_path(places[at])}", (), _FIELDS, values)
    )
    edges = {
        path: (_text(edge, "obj"), _text(edge, "sub"))
        for path, edge in _parts(data, "edges")
        if edge.get("pred") in _IS_A
    }
    paths: dict[object, list[Path]] = defaultdict(list)
    for path, named in [*edges.items(), *((path, node["id"]) for path, node in classes)]:
        paths[named].append(path)
    graph = next(
        path for path, own in _listed(data, "graphs") if isinstance(own.get("nodes"), list)
    )
    return replace(
        found.contents(_Graphs(source, data, graph, paths)),
        arcs=live_arcs(source, found.concepts, edges.values(), obsolete),
        reserved={node["id"] for _, node in nodes} - found.concepts.keys(),
        listed=(),
        fields=_FIELDS | {"parent": "is_a"},
        may_be_flat=True,
    )


def _record(node: dict[str, Any]) -> dict[str, str]:
    meta = node.get("meta") if isinstance(node.get("meta"), dict) else {}
    exact = (own for _, own in _listed(meta, "synonyms") if _text(own, "pred").endswith(_EXACT))
    return {
        "id": _text(node, "id"),
        "term": _text(node, "lbl"),
        "definition": _text(meta and meta.get("definition"), "val"),
        "synonyms": list_text(_text(synonym, "val") for synonym in exact),
    }


def _text(value: Any, key: str) -> str:
    found = value.get(key) if isinstance(value, dict) else None
    return "true" if found is True else tidy(str(found)) if isinstance(found, str) else ""


def _listed(value: Any, key: str) -> Iterator[tuple[Path, dict[str, Any]]]:
    items = value.get(key) if isinstance(value, dict) else None
    for at, item in enumerate(items if isinstance(items, list) else ()):
        if isinstance(item, dict):
            yield (key, at), item


def _parts(data: Any, key: str) -> Iterator[tuple[Path, dict[str, Any]]]:
    for start, graph in _listed(data, "graphs"):
        yield from (((*start, *path), part) for path, part in _listed(graph, key))


@dataclass(frozen=True)
class _Graphs:
    """The layout. `paths` has the nodes by id and the edges by arc; new ones join `graph`."""

    source: Source
    data: Any
    graph: Path
    paths: dict[object, list[Path]]
    is_bare = False

    def rewrite(self, old: Contents, new: Contents, suffix: str) -> bytes | None:
        if suffix != self.source.suffix:
            return None
        editor = Editor(self.source, self.data)
        for id_, was in old.concepts.items():
            path, now = self.paths[id_][0], new.concepts.get(id_)
            if now is None:
                for own in self.paths[id_]:
                    editor.put((*own, "meta", "deprecated"), Bare("true"))
                continue
            if now.label != was.label:
                for own in self.paths[id_]:
                    editor.put((*own, "lbl"), now.label)
            if now.definition != was.definition:
                editor.put((*path, "meta", "definition", "val"), now.definition or "")
            if more := [_synonym(name) for name in now.synonyms if name not in was.synonyms]:
                editor.add((*path, "meta", "synonyms"), [(None, own) for own in more])
        before, after = set(old.arcs), set(new.arcs)
        for arc in before - after:
            for path in self.paths[arc]:
                editor.remove(path)
        nodes = [_node(id_, c) for id_, c in new.concepts.items() if id_ not in old.concepts]
        edges = [{"sub": c, "pred": "is_a", "obj": p} for p, c in new.arcs if (p, c) not in before]
        for key, parts in (("nodes", nodes), ("edges", edges)):
            if parts:
                editor.add((*self.graph, key), [(None, part) for part in parts])
        return editor.edited()


def _synonym(name: str) -> dict[str, str]:
    return {"pred": _EXACT, "val": name}


def _node(id_: str, concept: Concept) -> dict[str, Any]:
    meta: dict[str, Any] = {"definition": {"val": concept.definition}} if concept.definition else {}
    meta |= {"synonyms": list(map(_synonym, concept.synonyms))} if concept.synonyms else {}
    return {"id": id_, "lbl": concept.label, "type": "CLASS"} | ({"meta": meta} if meta else {})
