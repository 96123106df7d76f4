"""The processor time and peak memory of reading a taxonomy. A new interpreter reads each file.

- Made-up files of 100,000 concepts, in each format. Each concept has an id, a label, a parent and,
  where the format holds them, a synonym and a definition. SKOS states each arc both ways.
- The public taxonomies in shared/data/layouts, as their makers publish them.
- The largest of those, and its concepts as JSON and YAML, beside ten copies in one file.
"""

import json
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import yaml

from experiments.benchmarks.process import snippet

LAYOUTS = Path(__file__).parents[3] / "shared" / "data" / "layouts"
SIZE = 100_000
CHILDREN = 6

_LEVELS = [f"Variable_Level_{n}" for n in (1, 2, 3)]
KEYS: dict[str, dict[str, Any]] = {
    "hs.csv": {"columns": {"id": "hscode", "term": "description"}},
    "cip.csv": {"columns": {"id": "CIP_Code", "term": "CIP_Title"}, "hierarchy": "codes"},
    "cofog.csv": {"columns": {"term": "Description_EN"}, "hierarchy": "codes"},
    "mesh.tsv": {"columns": {"id": "mesh_id", "term": "mesh_name", "code": "mesh_tree_number"}},
    "gcmd.csv": {
        "columns": {"tiers": ["Category", "Topic", "Term", *_LEVELS, "Detailed_Variable"]}
    },
}

# The imports are left out of both figures, so that two sizes can be compared.
_READ = """
import json, resource, sys, time
import nsc.taxonomy.formats
from nsc import read_taxonomy
from nsc.taxonomy.reading import read_concepts
def used():
    return time.process_time(), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
before = used()
if sys.argv[1].endswith("cwe.csv"):
    counts = len(read_concepts(sys.argv[1])), 0
else:
    graph = read_taxonomy(sys.argv[1], **json.loads(sys.argv[2])).graph
    counts = len(graph), graph.size()
print(json.dumps([*counts, *(now - then for now, then in zip(used(), before))]))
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


def _object(n: int) -> str:
    return json.dumps({"id": n, "parents": _parents(n)} | _texts(n))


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
    "json": ("[", lambda n: "," * bool(n) + _object(n), "]"),
    "yaml": ("", lambda n: f"- {_object(n)}\n", ""),
    "txt": ("", lambda n: f"{n} - {_path(n)}\n", ""),
}


def measure() -> dict[str, float]:
    return made_up() | published() | tenfold()


def made_up() -> dict[str, float]:
    figures: dict[str, float] = {}
    with TemporaryDirectory() as folder:
        for suffix, (start, concept, end) in FILES.items():
            file = Path(folder, f"taxonomy.{suffix}")
            file.write_text("".join([start, *map(concept, range(SIZE)), end]))
            figures |= _reading(suffix, file)
            assert (figures[f"{suffix}_concepts"], figures[f"{suffix}_arcs"]) == (SIZE, SIZE - 1)
    return figures


def published() -> dict[str, float]:
    figures: dict[str, float] = {}
    for file in sorted(LAYOUTS.iterdir()):
        figures |= _reading(file.name.partition(".")[0], file, KEYS.get(file.name))
    return figures


def tenfold() -> dict[str, float]:
    header, *rows = (line.split("\t") for line in (LAYOUTS / "mesh.tsv").read_text().splitlines())
    figures: dict[str, float] = {}
    with TemporaryDirectory() as folder:
        for times in (1, 10):
            copies = [[f"{n}{cell}" for cell in row] for n in range(times) for row in rows]
            for suffix, text in _spellings(header, copies).items():
                (file := Path(folder, f"mesh.{suffix}")).write_text(text)
                keys = KEYS["mesh.tsv"] if suffix == "tsv" else None
                figures |= _reading(f"mesh_{suffix}_x{times}", file, keys)
    for name in [name for name in figures if "_x10_" in name]:
        once = figures[name.replace("_x10_", "_x1_")]
        figures[name.replace("_x10_", "_ratio_")] = figures[name] / once
    return figures


def _spellings(header: list[str], rows: list[list[str]]) -> dict[str, str]:
    """Rows of an id, a label and a tree number: as they are, as objects, and as a plain tree."""
    objects: dict[str, dict[str, Any]] = {}
    below: dict[str, dict[str, Any]] = {"": {}}
    ids = {number: id_ for id_, _, number in rows}
    for id_, label, number in sorted(rows, key=lambda row: row[2]):
        above = number.rpartition(".")[0]
        own = objects.setdefault(id_, {"id": id_, "name": label, "parents": []})
        own["parents"] += [ids[above]] if above else []
        below[number] = below[above][label] = {}
    return {
        "tsv": "".join("\t".join(row) + "\n" for row in [header, *rows]),
        "json": json.dumps(list(objects.values())),
        "yaml": yaml.dump(below[""], Dumper=yaml.CSafeDumper),
    }


def _reading(name: str, file: Path, keys: dict[str, Any] | None = None) -> dict[str, float]:
    measured, _ = snippet(_READ, file, json.dumps(keys or {}))
    units = ("concepts", "arcs", "seconds", "gigabytes", "megabytes")
    figures = zip(units, [*measured, file.stat().st_size / 1e6], strict=True)
    return {f"{name}_{unit}": figure for unit, figure in figures}
