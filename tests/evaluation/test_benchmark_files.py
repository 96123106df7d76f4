import random

import networkx as nx
import pytest

from nsc.concept import Concept
from nsc.errors import NSCError
from nsc.evaluation.benchmark import Pair
from nsc.evaluation.benchmark_files import read_benchmark, training_overlap
from nsc.taxonomy.taxonomy import Taxonomy

PAIRS = (
    "word1\tword2\tlabel\tfold\n"
    "apple\tfruit\tTrue\ttest\n"
    "apple\tnull\tFalse\ttest\n"
    "dog\tanimal\tTrue\tval\n"
)
GRADED = (
    "word1\tword2\tpos\tlabel\tscore\tfold\n"
    "apple\tfruit\tN\thyp-1\t5.90\ttrain\n"
    "run\tmove\tV\thyp-1\t5.00\ttest\n"
    "fruit\tapple\tN\tr-hyp-1\t1.25\ttest\n"
)
TREES = "tree\tchild\tparent\n0\tsled dog\tdog\n0\thusky\tsled dog\n1\toak\ttree\n"
TAXONOMY = "0\tbiology\tscience\n1\tcell biology\tbiology\n2\tplants, fossil\tbiology\n"


@pytest.fixture
def read(tmp_path):
    def read(name, text, encoding="utf-8", **options):
        path = tmp_path / "gold.tsv"
        path.write_bytes(text.encode(encoding))
        return read_benchmark(name, path, **options)

    return read


def test_word1_is_the_child_and_detection_defaults_to_the_test_fold(read):
    assert read("pairs", PAIRS).pairs == (Pair("fruit", "apple", 1), Pair("null", "apple", 0))
    assert len(read("pairs", PAIRS, fold="all").pairs) == 3


def test_tuning_defaults_to_the_validation_fold(read):
    assert read("pairs", PAIRS, tuning=True).pairs == (Pair("animal", "dog", 1),)


def test_hyperlex_defaults_to_all_nouns(read):
    assert [pair.grade for pair in read("pairs", GRADED).pairs] == [5.9, 1.25]
    tested = read("pairs", GRADED, pos="all", fold="test")
    assert [pair.child for pair in tested.pairs] == ["run", "fruit"]


def test_a_reversed_bibless_pair_is_not_true(read):
    text = "word1\tword2\trelation\tlabel\nowl\tbird\thyper\t1\nbird\tcrow\trhyper\t-1\n"
    assert read("pairs", text).arcs == {("bird", "owl")}


@pytest.mark.parametrize(("name", "text"), [("pairs", PAIRS), ("pairs", GRADED), ("trees", TREES)])
def test_a_spreadsheet_export_reads_as_the_distributed_file(read, name, text):
    exported = text.replace("True", "TRUE").replace(".", ",").replace("\t", ";")
    exported = "My benchmark\r\n\r\n" + exported.replace("\n", "\r\n\r\n")
    assert read(name, exported, "utf-16") == read(name, text)


@pytest.mark.parametrize("spelling", ["sled_dog", "sled_$_dog", "Sled Dog"])
def test_a_quirk_of_spelling_is_the_same_term(read, spelling):
    assert read("trees", TREES.replace("sled dog", spelling, 1)) == read("trees", TREES)


def test_the_order_of_terms_follows_the_seed_and_not_the_file(read):
    rows = [f"{i}\tterm {i}\tterm {i // 3}\n" for i in range(1, 30)]
    listed = read("taxonomy", "".join(rows))
    random.Random(0).shuffle(rows)
    assert read("taxonomy", "".join(rows)) == listed
    orders = [read("taxonomy", "".join(rows), seed=seed).trees[0].terms for seed in range(8)]
    assert len({order.index("term 0") for order in orders}) > 4


@pytest.mark.parametrize("seed", range(5))
def test_a_sample_of_a_taxonomy_is_connected(read, seed):
    text = "".join(f"{i}\tterm {i}\tterm {i // 2}\n" for i in range(1, 60))
    (tree,) = read("taxonomy", text, limit=12, seed=seed).trees
    assert len(tree.terms) == 12
    assert nx.is_arborescence(nx.DiGraph(tree.gold.arcs))


def test_a_limit_samples_trees_by_seed(read):
    samples = {read("trees", TREES, limit=1, seed=seed).trees[0].name for seed in range(8)}
    assert samples == {"0", "1"}


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("pairs", PAIRS + "cat\tanimal\tmaybe\ttest\n", "line 5: the label is 'maybe'"),
        ("pairs", PAIRS + "\ncat\tanimal\n", "line 6: the label is ''"),
        ("pairs", PAIRS + "cat\tanimal\tTrue\n", "line 5: the `fold` cell"),
        ("pairs", PAIRS + "\tanimal\tTrue\ttest\n", "line 5: a term is missing"),
        ("pairs", GRADED.replace("5.00", "nan"), "line 3: the score is 'nan'"),
        ("pairs", TREES, "line 1: no header"),
        ("pairs", PAIRS.replace("True", "False"), "lack a true pair"),
        ("trees", TREES + "1\tpine\n", "line 5: a term is missing"),
        ("trees", TREES + "\tpine\ttree\n", "line 5: the `tree` cell"),
        ("trees", TREES + "1\tpine\tPine\n", "line 5: 'pine' is its own parent"),
        ("trees", TREES + "0\tdog\thusky\n", "line 5: this arc closes a cycle"),
        ("trees", "tree\tchild\tparent\n", "holds no trees"),
        ("taxonomy", TAXONOMY + "3\tphysics\n", "line 4: write a number"),
        ("taxonomy", PAIRS, "line 1: write `parent>child`"),
        ("taxonomy", "", "holds no trees"),
    ],
)
def test_a_malformed_file_is_refused_with_its_line(read, name, text, message):
    with pytest.raises(NSCError, match=message):
        read(name, text)


@pytest.mark.parametrize("suffix", [".ttl", ".owl", ".obo", ".graphml", ".csv", ".xlsx", ".txt"])
def test_a_taxonomy_in_any_format_keeps_its_namesakes_apart(tmp_path, suffix):
    concepts = [Concept("case", id="1"), Concept("case", id="2"), "phone", "law"]
    Taxonomy(concepts, [("phone", "1"), ("law", "2")]).write(tmp_path / f"gold{suffix}")
    benchmark = read_benchmark("taxonomy", tmp_path / f"gold{suffix}")
    assert benchmark.arcs == {("phone", "case [1]"), ("law", "case [2]")}
    assert benchmark.described == {"case [1]": concepts[0], "case [2]": concepts[1]}
    (sample,) = read_benchmark("taxonomy", tmp_path / f"gold{suffix}", limit=2).trees
    assert "case" in sample.terms


def test_each_tree_gets_its_own_definitions_and_only_when_asked(read, tmp_path):
    file, trees = tmp_path / "gold.definitions.tsv", TREES + "2\ttree\tgraph\n"
    file.write_text(
        "tree\tterm\tdefinition\n1\ttree\ta plant\n2\tTree\tno cycles\n0\tsled_dog\tpulls\n"
    )
    assert not read("trees", trees).described
    benchmark = read("trees", trees, definitions=file)
    assert benchmark.described == {
        "sled dog": Concept("sled dog", definition="pulls"),
        "tree [1]": Concept("tree", definition="a plant"),
        "tree [2]": Concept("tree", definition="no cycles"),
    }
    assert {("tree [1]", "oak"), ("graph", "tree [2]")} < benchmark.arcs
    assert set(training_overlap(benchmark, tmp_path / "gold.tsv").values()) == {1}
    file.write_text("term\tdefinition\ncat\tpurrs\n")
    with pytest.raises(NSCError, match="defines none"):
        read("trees", trees, definitions=file)


def test_a_misspelt_parent_is_pointed_out(read, caplog):
    read("trees", TREES + "0\tpug\tdog.\n")
    assert "line 5: this arc is not joined" in caplog.text


def test_a_missing_fold_names_those_that_exist(read):
    with pytest.raises(NSCError, match="one of: test, val"):
        read("pairs", PAIRS, fold="dev")
    with pytest.raises(NSCError, match=r"benchmark\.fold=dev"):
        read("trees", TREES, fold="dev")


def test_overlap_with_a_training_file(read, tmp_path):
    train = tmp_path / "train.tsv"
    train.write_text("tree\tchild\tparent\n0\tOak\ttree\n1\tdog\tanimal\n")
    assert training_overlap(read("trees", TREES), train) == pytest.approx(
        {"terms_in_training": 3 / 5, "arcs_in_training": 1 / 3}
    )


@pytest.mark.parametrize(
    ("name", "file", "fold", "arcs"),
    [
        ("pairs", "hypernymy/bibless.tsv", "auto", 834),
        ("pairs", "hypernymy/wbless.tsv", "all", 834),
        ("taxonomy", "texeval/science.taxo", "auto", 465),
    ],
)
def test_the_distributed_files_lose_no_arc(shared_data, name, file, fold, arcs):
    assert len(read_benchmark(name, shared_data / file, fold=fold).arcs) == arcs
