import pytest

import nsc
from nsc.api import confidence

KNOWN = [("food", "fruit"), ("food", "vegetable"), ("fruit", "apple"), ("vegetable", "onion")]
# The new terms could each go in several places, so that resamples disagree.
TERMS = ["food", "fruit", "vegetable", "apple", "onion", "mushroom", "jam", "cereal", "peanut"]


@pytest.mark.parametrize("heuristic", ["containment", "learned"])
@pytest.mark.parametrize("size", [5, len(TERMS)])
def test_resampling_near_the_new_terms_agrees_with_resampling_the_whole_taxonomy(
    monkeypatch, tmp_path, heuristic, size
):
    monkeypatch.setattr("nsc.graph.solve.ALL_PAIRS_UP_TO", 3)
    nsc.Taxonomy(TERMS[:5], KNOWN).write(file := tmp_path / "known.tsv")

    def confidences():
        result = nsc.discover(
            TERMS[:size], heuristic=heuristic, constraints=nsc.Constraints(taxonomy=file)
        )
        assert result.pairs.candidate is not None
        return {(a, b): sure for a, b, sure in result.graph.edges(data="confidence")}

    near = confidences()
    monkeypatch.setattr(confidence, "_near_new_terms", confidence._whole)
    # A reranker also reads the odds of the given arcs, which are not resampled.
    assert near == pytest.approx(confidences(), abs=0.11)
    assert all(near[arc] == 1 for arc in KNOWN)
    assert (min(near.values()) < 1) == (size > 5)
