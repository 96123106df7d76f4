from collections import Counter

import numpy as np
import pytest
from scipy.stats import norm

from nsc.pages.explorer import flow, statistics
from nsc.pages.explorer import sentences as evidence
from nsc.pages.explorer.analysis import Analysis, Brushes, Range
from nsc.pages.explorer.index import Layer
from nsc.pages.explorer.text import split_text
from tests.pages.explorer.counting import Counts, random_index

K = 6
BRUSHES = [
    (None, None),
    ((1, 0.15, 0.25), None),
    (None, (2, 2, 3)),
    (None, (0, 8, 8)),
    ((3, 0.0, 0.15), (1, 1, 2)),
    ((2, 0.0, 0.17), (2, 2, 8)),
    ((3, 0.99, 1.0), None),
]


@pytest.fixture(params=range(3))
def case(request):
    index = random_index(request.param, K)
    return Analysis(index.text, index.layers[1]), Counts(index.text, index.layers[1].labels)


def as_brushes(members, lengths):
    return Brushes(members and Range(*members), lengths and Range(*lengths))


def test_a_worked_example():
    text = split_text("The old grey whale. The whale")
    analysis = Analysis(text, Layer(np.array([0, 1, 1, 2, 0, 0, 1]), 0.0, ()))
    places = analysis.places(text.find("whale").positions)
    assert [place["membership"] for place in places] == [0.5, 0.5]
    # The full stop and the next "The" share a label, but a span ends with its sentence.
    assert statistics.span_lengths(analysis.spans, 3)[:, :2].tolist() == [[3, 0], [1, 1], [1, 0]]
    found = {
        tuple(key): analysis.cooccurrence[tuple(key)] for key in np.argwhere(analysis.cooccurrence)
    }
    assert found == {
        (0, 1, 0): 2,
        (0, 2, 1): 1,
        (0, 0, 2): 1,
        (1, 2, 0): 1,
        (1, 0, 1): 1,
        (2, 0, 0): 1,
    }


def test_membership(case):
    analysis, counts = case
    members, words = analysis.members, list(analysis.text.vocabulary)
    keys = [(words[w], c) for w, c in zip(members.words, members.clusters, strict=True)]
    assert dict(zip(keys, members.counts, strict=True)) == counts.counts
    assert dict(zip(keys, members.shares, strict=True)) == counts.membership


def test_density_is_a_sum_of_mirrored_kernels_whose_area_is_the_word_count(case):
    analysis, counts = case
    curves = statistics.density(analysis.members.clusters, analysis.members.shares, K)
    grid = statistics.DENSITY_GRID
    for cluster, curve in enumerate(curves):
        shares = [share for (_, c), share in counts.membership.items() if c == cluster]
        centres = [centre for share in shares for centre in (share, -share, 2 - share)]
        assert curve == pytest.approx(sum(norm.pdf(grid, c, statistics.BANDWIDTH) for c in centres))
        assert np.trapezoid(curve, grid) == pytest.approx(len(shares))


def test_span_lengths(case):
    analysis, counts = case
    expected = Counter((span.cluster, min(len(span.words), 8)) for span in counts.spans)
    assert max(len(span.words) for span in counts.spans) > 8
    assert analysis.overview()["lengths"] == [
        [expected[cluster, length] for length in range(1, 9)] for cluster in range(K)
    ]


def test_cooccurrence(case):
    analysis, counts = case
    assert analysis.overview()["cooccurrence"] == counts.grid(K)
    assert not analysis.cooccurrence[..., 0].diagonal().any()


@pytest.mark.parametrize(("members", "lengths"), BRUSHES)
def test_brushes(case, members, lengths):
    analysis, counts = case
    brushed = analysis.brushed(as_brushes(members, lengths))
    assert brushed["cooccurrence"] == counts.grid(K, lengths=lengths)
    if not members:
        assert brushed["overlay"] is None
        return
    selected = counts.selected(*members)
    homes = Counter(cluster for word, cluster in counts.membership if word in selected)
    assert brushed["overlay"]["cooccurrence"] == counts.grid(K, members, lengths)
    assert brushed["overlay"]["words"] == [homes[cluster] for cluster in range(K)]
    areas = np.trapezoid(brushed["overlay"]["density"], statistics.DENSITY_GRID)
    assert areas == pytest.approx(brushed["overlay"]["words"], abs=0.01)


@pytest.mark.parametrize(("members", "lengths"), BRUSHES)
@pytest.mark.parametrize("pair", [(1, 2, 0), (2, 2, 1), (1, 0, 4), (3, 3, 0)])
def test_sentences_of_a_pair(case, pair, members, lengths):
    analysis, counts = case
    matches = evidence.pair_matches(
        analysis, evidence.GridCell(*pair), as_brushes(members, lengths)
    )
    pages = [evidence.sentence_page(analysis, matches, start) for start in range(0, 48, 12)]
    found = [
        (sentence["number"], *([w.lower() for w in sentence["words"][a:b]] for a, b in match))
        for page in pages
        for sentence in page["sentences"]
        for match in sentence["matches"]
    ]
    expected = counts.pairs(members, lengths).get(pair, [])
    assert found == [(number, left.words, right.words) for number, left, right in expected]
    wordings = Counter((*left.words, "|", *right.words) for _, left, right in expected)
    phrases = evidence.common_phrases(analysis.text, matches)
    assert [p["count"] for p in phrases] == [count for _, count in wordings.most_common(12)]


def test_lift_is_the_count_over_its_expectation(case):
    analysis, counts = case
    pairs = [key[:2] for key, found in counts.pairs().items() if key[2] == 1 for _ in found]
    chance = sum(a == 1 for a, _ in pairs) * sum(b == 2 for _, b in pairs) / len(pairs)
    assert evidence.lifts(analysis.cooccurrence)[1, 2, 1] == pytest.approx(
        pairs.count((1, 2)) / chance
    )


def test_a_label_prefers_words_at_home_to_frequent_guests_and_keeps_their_spelling():
    text = split_text("the " * 24 + "Ahab Ahab AHAB")
    analysis = Analysis(text, Layer(np.array([0] * 20 + [1] * 7), 0.0, ()))
    assert [word["text"] for word in analysis.clusters[1]["words"]] == ["Ahab", "the"]


def test_flow_counts_each_move_and_pools_small_clusters():
    index = random_index(0, k=40)
    analyses = {number: Analysis(index.text, layer) for number, layer in index.layers.items()}
    lower, upper = (layer.labels.tolist() for layer in index.layers.values())
    traced = flow.trace(analyses, np.flatnonzero(np.array(lower) < 30), whole=1)
    first, second = ({n["cluster"]: n["count"] for n in c["nodes"]} for c in traced["columns"])
    moves = [
        (a, b if b in second else flow.OTHERS) for a, b in zip(lower, upper, strict=True) if a < 30
    ]
    assert flow.OTHERS in second
    assert (first, second) == tuple(Counter(side) for side in zip(*moves, strict=True))
    links = {(link["source"], link["target"]): link["count"] for link in traced["links"][0]}
    assert links == Counter(moves)
