import networkx as nx
import pytest

from nsc.evaluation.graph_metrics import arc_verdicts, graph_metrics
from nsc.taxonomy.gold import Gold

ARCS = (("food", "fruit"), ("fruit", "apple"), ("fruit", "pear"))
COMPLETE, PARTIAL = Gold(ARCS, True), Gold(ARCS, False)


def test_a_skipped_level_costs_an_edge_but_keeps_an_ancestor():
    metrics = graph_metrics([*ARCS[:2], ("food", "pear")], COMPLETE)
    assert metrics == pytest.approx(
        {"edge_precision": 2 / 3, "edge_recall": 2 / 3, "edge_f1": 2 / 3, "ancestor_f1": 8 / 9}
    )


@pytest.mark.parametrize("gold", [COMPLETE, PARTIAL])
def test_an_empty_graph_scores_nothing_and_the_gold_scores_all(gold):
    assert set(graph_metrics([], gold).values()) == {0}
    assert set(graph_metrics(iter(ARCS), gold).values()) == {1}


def test_incomplete_gold_judges_listed_children_and_reversed_arcs():
    expected = {
        ("fruit", "apple"): "hit",
        ("galaxy", "pear"): "extra",
        ("fruit", "food"): "extra",
        ("apple", "food"): "extra",
        ("fruit", "plum"): "unjudged",
        ("thing", "food"): "unjudged",
    }
    missed = {("food", "fruit"): "miss", ("fruit", "pear"): "miss"}
    assert arc_verdicts(expected, PARTIAL) == expected | missed
    assert "unjudged" not in arc_verdicts(expected, COMPLETE).values()


def test_unjudged_arcs_bring_no_false_ancestors():
    arcs = [*ARCS, ("thing", "food"), ("apple", "russet")]
    assert set(graph_metrics(arcs, PARTIAL).values()) == {1}
    assert graph_metrics(arcs, COMPLETE)["ancestor_f1"] < 1


def test_a_path_through_an_unlisted_term_earns_its_ancestor():
    metrics = graph_metrics([("fruit", "pome"), ("pome", "apple")], Gold(ARCS[1:2], False))
    assert (metrics["edge_f1"], metrics["ancestor_f1"]) == (0, pytest.approx(2 / 3))


@pytest.mark.parametrize("seed", range(20))
def test_ancestor_f1_equals_a_plain_count_on_graphs_with_cycles(seed):
    drawn, true = (nx.gnm_random_graph(12, 14, 2 * seed + i, directed=True) for i in range(2))
    found, wanted = ({(a, b) for a in g for b in nx.descendants(g, a)} for g in (drawn, true))
    metrics = graph_metrics(drawn.edges, Gold(tuple(true.edges), True))
    assert metrics["ancestor_f1"] == pytest.approx(
        2 * len(found & wanted) / (len(found) + len(wanted))
    )


def test_a_chain_of_ten_thousand_terms():
    size = 10_000
    chain = tuple((str(i), str(i + 1)) for i in range(size - 1))
    star = [("0", str(i)) for i in range(1, size)]
    assert graph_metrics(star, Gold(chain, True))["ancestor_f1"] == pytest.approx(
        2 / (1 + size / 2)
    )
