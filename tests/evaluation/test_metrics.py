import numpy as np
import pytest
from scipy.stats import spearmanr
from sklearn.metrics import average_precision_score

from nsc.evaluation.metrics import average_precision, levels, spearman


@pytest.mark.parametrize("seed", range(10))
def test_weights_equal_repeated_items_in_the_reference_libraries(seed):
    rng = np.random.default_rng(seed)
    scores, grades, weights = rng.integers([[8], [5], [3]], size=(3, 60)).astype(float)
    rows = np.repeat(np.arange(60), weights.astype(int))
    assert average_precision(levels(scores), grades > 2, weights) == pytest.approx(
        average_precision_score(grades[rows] > 2, scores[rows])
    )
    assert spearman(levels(scores), levels(grades), weights) == pytest.approx(
        spearmanr(scores[rows], grades[rows]).statistic
    )


def test_a_constant_score_earns_the_base_rate_though_true_pairs_come_first():
    true, ones = np.array([1.0, 0, 0, 0]), np.ones(4)
    assert average_precision(levels(ones), true, ones) == 0.25
    assert spearman(levels(ones), levels(true), ones) == 0


@pytest.mark.parametrize("missing", [np.nan, -np.inf])
def test_a_pair_without_a_score_ranks_last(missing):
    level = levels(np.array([missing, -5.0]))
    assert average_precision(level, np.array([1.0, 0.0]), np.ones(2)) == 0.5
