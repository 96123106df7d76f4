"""Public taxonomies as their makers publish them, against parsers written here for each."""

import csv
import difflib
import json

import pytest
import yaml

from nsc.errors import NSCError
from nsc.taxonomy.reading import read_concepts
from nsc.taxonomy.taxonomy import read_taxonomy

LEVELS = [f"Variable_Level_{n}" for n in (1, 2, 3)]
TIERS = ["Category", "Topic", "Term", *LEVELS, "Detailed_Variable"]


def rows(file, skipped=0):
    with file.open(newline="", encoding="utf-8") as lines:
        return list(csv.reader(lines, delimiter="\t" if file.suffix == ".tsv" else ","))[
            1 + skipped :
        ]


def by_parent(file):
    found = rows(file)
    return [row[1] for row in found], {(row[3], row[1]) for row in found if row[3] != row[1]}


def by_stem(stem):
    def parse(file):
        codes = [row[0] for row in rows(file)]
        return codes, {(stem(code), code) for code in codes if len(code) > 2}

    return parse


def by_tree_number(file):
    ids = {number: id_ for id_, _, number in rows(file)}
    return ids.values(), {(ids[n[:-4]], ids[n]) for n in ids if "." in n}


def by_tiers(file):
    # One path stands twice, under two ids.
    paths = [(tuple(filter(None, row[:-1])), row[-1]) for row in rows(file, skipped=1)]
    ids = dict(paths)
    return [id_ for _, id_ in paths], {(ids[path[:-1]], id_) for path, id_ in paths if path[1:]}


def by_gid(file):
    ids = [line.split()[0] for line in file.read_text().splitlines() if line.startswith("gid")]
    return ids, {(id_.rpartition("-")[0], id_) for id_ in ids if "-" in id_.rpartition("/")[2]}


def by_subcategory(file):
    nodes = [json.loads(file.read_text())]
    for node in nodes:
        nodes += node.get("Subcategory", [])
    arcs = {(n["LabelName"], c["LabelName"]) for n in nodes for c in n.get("Subcategory", [])}
    return [node["LabelName"] for node in nodes], arcs


def by_nesting(file):
    places = [(None, item) for item in yaml.safe_load(file.read_text("utf-8"))]
    named = []
    for parent, item in places:
        ((name, children),) = item.items() if isinstance(item, dict) else [(item, None)]
        named.append((parent, name))
        places += [(name, child) for child in children or ()]
    return [name for _, name in named], {arc for arc in named if arc[0]}


CIP = {"id": "CIP_Code", "term": "CIP_Title"}
MESH = {"id": "mesh_id", "term": "mesh_name", "code": "mesh_tree_number"}
FILES = {
    "hs.csv": (by_parent, {"id": "hscode", "term": "description"}, None),
    "cip.csv": (by_stem(lambda code: code[:-2].rstrip(".")), CIP, "codes"),
    "cofog.csv": (by_stem(lambda code: code[:-2]), {"term": "Description_EN"}, "codes"),
    "mesh.tsv": (by_tree_number, MESH, None),
    "gcmd.csv": (by_tiers, {"tiers": TIERS, "id": "UUID"}, None),
    "shopify.txt": (by_gid, {}, None),
    "open_images.json": (by_subcategory, {}, None),
    "music_genres.yaml": (by_nesting, {}, None),
}
ADDED = {
    "hs.csv": ("0101", ",010191,zorble,0101,\n"),
    "cip.csv": ("01.01", "01.0107,zorble\r\n"),
    "cofog.csv": ("01.1", "01.1.4,zorble,,,\r\n"),
    "mesh.tsv": ("D000001", "NSC:1\tzorble\tD03.438.221.173.001\n"),
    "gcmd.csv": ("EARTH SCIENCE", '"EARTH SCIENCE","zorble","","","","","","NSC:1"\n'),
    "shopify.txt": (
        "Animals & Pet Supplies",
        f"{'gid://open-taxonomy/TaxonomyCategory/ap-3':54} : Animals & Pet Supplies > zorble\n",
    ),
    "open_images.json": (
        "/m/0bl9f",
        '        },\r\n        {\r\n            "LabelName": "zorble"\r\n',
    ),
    "music_genres.yaml": ("african", "    - zorble\n"),
}


@pytest.mark.parametrize("name", FILES)
def test_a_file_is_what_its_own_parser_reads_and_gains_one_term(shared_data, name):
    file, (parse, columns, hierarchy) = shared_data / "layouts" / name, FILES[name]
    taxonomy = read_taxonomy(file, columns=columns, hierarchy=hierarchy)
    ids, arcs = parse(file)
    assert set(taxonomy.graph) == set(ids) and set(taxonomy.graph.edges) == arcs

    parent, text = ADDED[name]
    (new,) = taxonomy.ids_for(["zorble"])
    more = taxonomy.changed(add={new: "zorble"}, link=[(taxonomy.find(parent), new)])
    before, after = (
        d.decode().splitlines(True) for d in (file.read_bytes(), more.to_bytes(file.suffix))
    )
    edits = [
        e for e in difflib.SequenceMatcher(None, before, after).get_opcodes() if e[0] != "equal"
    ]
    assert [(kind, "".join(after[start:end])) for kind, _, _, start, end in edits] == [
        ("insert", text)
    ]


@pytest.mark.parametrize("name", ["hs.csv", "cip.csv", "cofog.csv", "gcmd.csv", "cwe.csv"])
def test_without_its_keys_a_file_is_refused_with_them(shared_data, name):
    with pytest.raises(NSCError, match=r"its columns are .*columns\.parent.*hierarchy=codes"):
        read_taxonomy(shared_data / "layouts" / name)


def test_the_weaknesses_are_a_list_of_terms(shared_data):
    file = shared_data / "layouts/cwe.csv"
    assert [(c.id, c.label, c.definition) for c in read_concepts(file)] == [
        (row[0], " ".join(row[1].split()), " ".join(row[4].split())) for row in rows(file)
    ]
