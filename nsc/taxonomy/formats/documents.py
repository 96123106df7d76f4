"""JSON and YAML: which of their shapes a file has, and writing a new one."""

import json
from typing import Any

import yaml

from nsc.taxonomy.contents import Contents, Source
from nsc.taxonomy.formats import objects, obo_graphs, rdf
from nsc.taxonomy.json_yaml import JSON_LINES, YAML, load


def read(source: Source) -> Contents:
    data = load(source)
    if source.suffix == ".json" and _is_linked_data(data):
        del data
        return rdf.read(source)
    return obo_graphs.read(source, data) if obo_graphs.fits(data) else objects.read(source, data)


def write(contents: Contents, suffix: str) -> bytes:
    """A list of objects that name their parents. A new `.json` file is JSON-LD."""
    if suffix not in (*YAML, *JSON_LINES):
        return rdf.write(contents, suffix)
    listed = []
    for id_, concept in contents.concepts.items():
        facts = {"definition": concept.definition, "synonyms": list(concept.synonyms)}
        parents = contents.parents[id_]
        own: dict[str, Any] = {"id": id_} if contents.needs_ids else {}
        own["term"] = concept.label
        own["parents"] = (
            parents if contents.needs_ids else [contents.concepts[p].label for p in parents]
        )
        listed.append(own | {name: fact for name, fact in facts.items() if fact})
    if suffix in YAML:
        return yaml.safe_dump(listed, allow_unicode=True, sort_keys=False).encode()
    return "".join(json.dumps(own, ensure_ascii=False) + "\n" for own in listed).encode()


def _is_linked_data(data: Any) -> bool:
    """Whether it has a context, a graph, or nodes whose keys are all keywords or IRIs."""
    nodes = [
        node for node in (data if isinstance(data, list) else [data]) if isinstance(node, dict)
    ]
    return any(
        "@context" in node
        or "@graph" in node
        or ("@id" in node and all(key.startswith("@") or ":" in key for key in node))
        for node in nodes
    )
