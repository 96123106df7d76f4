"""The processor time and peak memory of reading a taxonomy of 100,000 concepts, in each format.

Each concept has an id, a label, a parent and, where the format holds them, a synonym and a
definition. SKOS states each arc both ways. Every file is read by a new interpreter.
"""

import json
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

SIZE = 100_000
CHILDREN = 6

_READ = """
import json, resource, sys, time
from nsc import read_taxonomy
graph = read_taxonomy(sys.argv[1]).graph
peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
print(json.dumps([len(graph), graph.size(), time.process_time(), peak]))
"""
_SKOS = "http://www.w3.org/2004/02/skos/core#"
_RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
_IRI = "http://example.org/concepts/"
_DEFINITION = "One of the many things that fall under its parent, told apart by its number."


def _parents(n: int) -> list[int]:
    return [(n - 1) // CHILDREN] if n else []


def _links(n: int) -> list[tuple[str, int]]:
    children = range(n * CHILDREN + 1, min(SIZE, (n + 1) * CHILDREN + 1))
    return [("broader", p) for p in _parents(n)] + [("narrower", child) for child in children]


def _texts(n: int) -> dict[str, str]:
    return {"prefLabel": f"concept {n}", "altLabel": f"notion {n}", "definition": _DEFINITION}


def _rdf(n: int) -> str:
    facts = [f'<s:{name} xml:lang="en">{text}</s:{name}>' for name, text in _texts(n).items()]
    facts += [f'<s:{name} rdf:resource="{_IRI}{other}"/>' for name, other in _links(n)]
    return "\n".join([f'<s:Concept rdf:about="{_IRI}{n}">', *facts, "</s:Concept>\n"])


def _turtle(n: int) -> str:
    facts = [f's:{name} "{text}"@en' for name, text in _texts(n).items()]
    facts += [f"s:{name} <{_IRI}{other}>" for name, other in _links(n)]
    return " ;\n".join([f"<{_IRI}{n}> a s:Concept", *facts]) + " .\n"


def _json_ld(n: int) -> str:
    links = {name: [f"{_IRI}{o}" for own, o in _links(n) if own == name] for name, _ in _links(n)}
    return "," * bool(n) + json.dumps({"@id": f"{_IRI}{n}", "@type": "Concept"} | _texts(n) | links)


def _obo(n: int) -> str:
    facts = f'name: concept {n}\ndef: "{_DEFINITION}" []\nsynonym: "notion {n}" EXACT []\n'
    return f"\n[Term]\nid: X:{n}\n{facts}" + "".join(f"is_a: X:{p}\n" for p in _parents(n))


def _graphml(n: int) -> str:
    edges = "".join(f'<edge source="n{parent}" target="n{n}"/>' for parent in _parents(n))
    return f'<node id="n{n}"><data key="label">concept {n}</data></node>{edges}\n'


def _row(n: int) -> str:
    return f"{n}\tconcept {n}\t{''.join(map(str, _parents(n)))}\tnotion {n}\t{_DEFINITION}\n"


def _path(n: int) -> str:
    return "".join(f"{_path(parent)} > " for parent in _parents(n)) + f"concept {n}"


_CONTEXT = {"@vocab": _SKOS, "broader": {"@type": "@id"}, "narrower": {"@type": "@id"}}
FILES: dict[str, tuple[str, Callable[[int], str], str]] = {
    "rdf": (f'<rdf:RDF xmlns:rdf="{_RDF}" xmlns:s="{_SKOS}">\n', _rdf, "</rdf:RDF>"),
    "ttl": (f"@prefix s: <{_SKOS}> .\n", _turtle, ""),
    "jsonld": (f'{{"@context": {json.dumps(_CONTEXT)}, "@graph": [', _json_ld, "]}"),
    "obo": ("format-version: 1.2\n", _obo, ""),
    "graphml": ('<graphml><key id="label" for="node"/><graph>', _graphml, "</graph></graphml>"),
    "tsv": ("id\tterm\tparent\tsynonyms\tdefinition\n", _row, ""),
    "txt": ("", lambda n: f"{n} - {_path(n)}\n", ""),
}


def measure() -> dict[str, float]:
    figures = {}
    with TemporaryDirectory() as folder:
        for suffix, (start, concept, end) in FILES.items():
            file = Path(folder, f"taxonomy.{suffix}")
            file.write_text("".join([start, *map(concept, range(SIZE)), end]))
            printed = subprocess.check_output([sys.executable, "-c", _READ, file])
            concepts, arcs, seconds, gigabytes = json.loads(printed)
            assert (concepts, arcs) == (SIZE, SIZE - 1)
            figures[f"{suffix}_megabytes"] = file.stat().st_size / 1e6
            figures |= {f"{suffix}_seconds": seconds, f"{suffix}_gigabytes": gigabytes}
    return figures
