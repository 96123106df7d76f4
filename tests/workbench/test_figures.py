from pathlib import Path

import networkx as nx
import numpy as np
import pytest

import nsc
from nsc.graph.figures import as_png, graph_figure


@pytest.fixture(scope="module")
def result():
    return nsc.load(Path(__file__).parents[1] / "fixtures" / "result-v1")


def test_a_result_draws_its_graph_matrix_and_clouds(result):
    (axes,) = result.plot().axes
    assert sorted(text.get_text() for text in axes.texts if text.get_text()) == sorted(result.terms)
    assert sum(not text.get_text() for text in axes.texts) == result.graph.size()
    last, first = result.terms[-1], result.terms[0]
    image = result.plot("matrix", terms=[last, first]).axes[0].images[0].get_array()
    assert image[0, 1] == result.scores[-1, 0] and image[0, 0] is np.ma.masked
    (points,) = result.plot("clouds", terms=first).axes[0].collections
    assert len(points.get_offsets()) == len(result.clouds[first].states)
    assert result._repr_png_().startswith(b"\x89PNG")


@pytest.mark.parametrize("options", [{"kind": "pie"}, {"terms": ["absent"]}, {"terms": []}])
def test_a_plot_that_cannot_be_drawn_is_refused(result, options):
    with pytest.raises(nsc.NSCError):
        result.plot(**options)


def test_cycles_and_dollar_signs_are_drawn_without_overlap():
    graph = nx.DiGraph([("a", "b"), ("b", "a"), ("$x^$", "c"), ("$x^$", "d"), ("e", "d")])
    figure = graph_figure(graph)
    as_png(figure)
    boxes = [text.get_window_extent() for text in figure.axes[0].texts if text.get_text()]
    assert [box.count_overlaps(boxes) for box in boxes] == [1] * 6
