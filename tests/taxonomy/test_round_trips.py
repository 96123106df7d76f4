"""Random taxonomies, written here in each layout, read by NSC, changed at random and read again."""

import csv
import gzip
import io
import json
import random
import re

import networkx as nx
import pytest
import yaml

from nsc.taxonomy.taxonomy import read_taxonomy

SEEDS = 12
PIECES = [
    *"aé果,;|>/:#'\"\\=&*[]{}?-!%",
    " - ",
    " > ",
    " / ",
    ": ",
    " #",
    "null",
    "no",
    "010",
    "😀",
]


def label(rng, number):
    """Distinct, and full of what the layouts use as marks."""
    pieces = [f"w{number}x", *rng.choices(PIECES, k=rng.randrange(3))]
    rng.shuffle(pieces)
    return " ".join("".join(pieces).split()).lstrip("#'=- ")


def random_graph(rng, several):
    """One top, whose first two children are a branch and a leaf."""
    graph = nx.DiGraph()
    labels = [label(rng, number) for number in range(rng.randrange(5, 12))]
    graph.add_nodes_from((name, {"id": str(n)}) for n, name in enumerate(labels, 1))
    graph.add_edges_from([labels[:2], labels[1:3], labels[:4:3]])
    for at, child in list(enumerate(labels))[4:]:
        parents = rng.sample(labels[:at], rng.randint(1, 1 + several))
        graph.add_edges_from((parent, child) for parent in parents)
    return graph


def table(rng, rows):
    text = io.StringIO()
    title = rng.choice([[], [["Exported on Monday"], []]])
    quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    writer = csv.writer(text, delimiter=rng.choice(",;\t"), lineterminator="\n", quoting=quoting)
    writer.writerows([*title, *rows])
    return ".csv", text.getvalue()


def document(rng, data):
    if rng.random() < 0.5:
        indent, escapes = rng.choice([None, 2, "\t"]), rng.random() < 0.5
        return ".json", json.dumps(data, indent=indent, ensure_ascii=escapes)
    how = {
        "default_flow_style": rng.choice([False, False, None, True]),
        "indent": rng.choice([2, 4]),
    }
    return ".yaml", "# A comment\n" + yaml.safe_dump(
        data, allow_unicode=True, sort_keys=False, **how
    )


def ids(graph, names):
    return [graph.nodes[name]["id"] for name in names]


def paths(graph):
    return list(nx.single_source_shortest_path(graph, next(iter(graph))).values())


def codes(graph, spell):
    """Each path from the top has a code."""
    found = [(next(iter(graph)), "07")]
    for name, code in found:
        found += [(child, code + spell(n)) for n, child in enumerate(graph[name], 1)]
    return found


def parent_lists(rng, g):
    joint = rng.choice(["|", ",", "; "])
    rows = [[*ids(g, [n]), n, joint.join(ids(g, g.pred[n])), "note"] for n in g]
    keys = {"columns": {"id": "Nr", "term": "Text", "parent": "Over"}}
    return *table(rng, [["Nr", "Text", "Over", "Other"], *rows]), keys


def children_lists(rng, g):
    rows = [[*ids(g, [n]), n, "|".join(ids(g, g[n]))] for n in g]
    return *table(rng, [["id", "name", "children"], *rows]), {}


def both_ways(rng, g):
    rows = [[*ids(g, [n]), n, "|".join(ids(g, g.pred[n])), "|".join(ids(g, g[n]))] for n in g]
    return *table(rng, [["id", "label", "broader", "narrower"], *rows]), {}


def arcs(rng, g):
    keys = {"columns": {"parent": "from", "children": "to"}}
    return *table(rng, [["from", "to"], *g.edges]), keys


def tiers(rng, g):
    names = [f"Rank {letter}" for letter in "ABCDEFGHIJKLMNOP"]
    rows = [(path + [""] * 16)[:16] for path in paths(g)]
    return *table(rng, [names, *rows]), {"columns": {"tiers": names}}


def slashes(rng, g):
    rows = [["/".join(re.sub(r"[\\/]", r"\\\g<0>", n) for n in path), 1] for path in paths(g)]
    return *table(rng, [["path", "is_active"], *rows]), {}


def shop_lines(rng, g):
    own = dict(codes(g, "-{}".format))
    spelt = {n: re.sub(r"[\\>]", r"\\\g<0>", n) for n in g}
    lines = [f"gid://a/{own[p[-1]]:20} : {' > '.join(map(spelt.get, p))}\n" for p in paths(g)]
    return ".txt", "# Categories\n" + "".join(lines), {}


def code_ids(rng, g):
    rows = [row[::-1] for row in codes(g, rng.choice([".{}", "{:02}", ".{:03}"]).format)]
    return *table(rng, [["code", "title"], *rows]), {"hierarchy": "codes"}


def tree_numbers(rng, g):
    rows = [[*ids(g, [n]), n, code] for n, code in codes(g, ".{:03}".format)]
    return *table(rng, [["id", "name", "tree"], *rows]), {"columns": {"code": "tree"}}


def object_codes(rng, g):
    found = codes(g, ".{:03}".format)
    data = [{"id": ids(g, [n])[0], "name": n, "tree": [c for m, c in found if m == n]} for n in g]
    return *document(rng, data), {"columns": {"code": "tree"}}


def object_parents(rng, g):
    data = [{"id": int(*ids(g, [n])), "name": n, "parents": ids(g, g.pred[n]), "n": 1.5} for n in g]
    return *document(rng, {"version": "2", "categories": data}), {}


def object_labels(rng, g):
    data = [{"name": {"de": "x", "en": n}, "parent": next(iter(g.pred[n]), None)} for n in g]
    return *document(rng, data), {}


def object_lines(rng, g):
    data = [{"id": ids(g, [n])[0], "label": n, "children": ids(g, g[n])} for n in g]
    return ".jsonl", "".join(json.dumps(own) + "\n" for own in data), {}


def keyed_objects(rng, g):
    data = {
        f"k{ids(g, [n])[0]}": {"title": n, "children": [f"k{i}" for i in ids(g, g[n])]} for n in g
    }
    return *document(rng, data), {}


def nested_objects(rng, g):
    always = rng.random() < 0.5

    def node(n):
        below = {"kids": [node(child) for child in g[n]]} if always or g[n] else {}
        return {"id": int(*ids(g, [n])), "text": n, "open": True, **below}

    return *document(rng, [node(next(iter(g)))]), {"columns": {"term": "text", "children": "kids"}}


def mixed_objects(rng, g):
    def node(n):
        return {"name": n, "children": [node(child) for child in g[n]]} if g[n] else n

    return *document(rng, [node(next(iter(g)))]), {}


def list_tree(rng, g):
    def node(n):
        return {n: [node(child) for child in g[n]]} if g[n] else n

    return *document(rng, [node(next(iter(g)))]), {}


def mapping_tree(rng, g):
    leaf = rng.choice([lambda: None, dict, list])

    def below(names):
        return {n: below(g[n]) for n in names} or leaf()

    return *document(rng, below(list(g)[:1])), {}


def obo_graph(rng, g):
    nodes = [{"id": f"X:{ids(g, [n])[0]}", "lbl": n, "type": "CLASS"} for n in g]
    edges = [
        {"sub": f"X:{ids(g, [c])[0]}", "pred": "is_a", "obj": f"X:{ids(g, [p])[0]}"}
        for p, c in g.edges
    ]
    return *document(rng, {"graphs": [{"nodes": nodes, "edges": edges}]}), {}


TREES = [tiers, slashes, shop_lines, code_ids, object_labels]
GRAPHS = [
    *(parent_lists, children_lists, both_ways, arcs, tree_numbers, object_codes, object_parents),
    *(
        object_lines,
        keyed_objects,
        nested_objects,
        mixed_objects,
        list_tree,
        mapping_tree,
        obo_graph,
    ),
]


def by_label(taxonomy):
    labels = dict(taxonomy.graph.nodes.data("label"))
    return sorted(labels.values()), {(labels[p], labels[c]) for p, c in taxonomy.graph.edges}


def changed_at_random(rng, taxonomy, several):
    for number in range(rng.randint(1, 3)):
        graph, name = taxonomy.graph, label(rng, 100 + number)
        one = rng.choice(list(graph)[1:])
        other = rng.choice([n for n in graph if not nx.has_path(graph, one, n)])
        (new,) = taxonomy.ids_for([name])
        above, below = list(graph.pred[one]), list(graph[one])
        changes = [
            {"add": {new: name}, "link": [(one, new)]},
            {"rename": {one: name}},
            {"unlink": [(parent, one) for parent in above], "link": [(other, one)]},
            {"remove": [one], "link": [(parent, child) for parent in above for child in below]},
            *[{"link": [(other, one)]}] * several,
        ]
        taxonomy = taxonomy.changed(**rng.choice(changes))
    return taxonomy


@pytest.mark.parametrize("layout", TREES + GRAPHS, ids=lambda layout: layout.__name__)
def test_a_layout_is_read_and_takes_any_change(tmp_path, caplog, layout):
    for seed in range(SEEDS):
        rng, several = random.Random(seed), layout in GRAPHS
        graph = random_graph(rng, several)
        suffix, text, keys = layout(rng, graph)
        encoding, pack = rng.choice(["utf-8", "utf-8-sig", "utf-16"]), rng.random() < 0.2
        data = text.replace("\n", rng.choice(["\n", "\r\n"])).encode(encoding)
        file = tmp_path / f"{seed}{suffix}{'.gz' * pack}"
        file.write_bytes(gzip.compress(data) if pack else data)
        taxonomy = read_taxonomy(file, **keys)
        assert by_label(taxonomy) == (sorted(graph), set(graph.edges)), seed
        assert taxonomy.to_bytes(suffix) == data
        changed = changed_at_random(rng, taxonomy, several)
        file.write_bytes(changed.to_bytes(taxonomy.suffix))
        assert by_label(read_taxonomy(file, **keys)) == by_label(changed), seed
        assert "NSC's own layout" not in caplog.text, seed
        if suffix in (".json", ".yaml"):
            written = changed.to_bytes(suffix).decode(encoding)
            assert (json.loads if suffix == ".json" else yaml.safe_load)(written)
            assert suffix == ".json" or written.startswith("# A comment")
