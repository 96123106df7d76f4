import numpy as np
import pytest

from nsc.tuning.importance import explained_shares

LEVELS = {"containment": 0.8, "mean": 0.2, "median": 0.3}


def trials(count, seed):
    rng = np.random.default_rng(seed)
    names = list(LEVELS) * count
    params = [
        {
            "heuristic": names[n],
            "layer": int(rng.integers(13)),
            "relatedness": bool(rng.integers(2)),
        }
        | {f"weight{k}": float(rng.lognormal()) for k in range(8)}
        for n in range(count)
    ]
    return params, rng


@pytest.mark.parametrize("seed", range(5))
def test_ten_trials_credit_the_setting_that_made_the_scores(seed):
    params, rng = trials(10, seed)
    scores = [LEVELS[trial["heuristic"]] + rng.normal(0, 0.05) for trial in params]
    assert explained_shares(params, scores)["heuristic"] > 0.85


def test_many_trials_recover_each_settings_share_of_the_variance():
    params, rng = trials(600, 0)
    parts = {
        "heuristic": np.array([LEVELS[trial["heuristic"]] for trial in params]),
        "layer": np.array([-((trial["layer"] - 6) ** 2) / 60 for trial in params]),
    }
    scores = sum(parts.values()) + rng.normal(0, 0.1, 600)
    expected = {key: part.var() / scores.var() for key, part in parts.items()}
    assert explained_shares(params, scores) == pytest.approx(expected, abs=0.04)


def test_noise_is_rarely_credited_to_a_setting():
    alarms = 0
    for seed in range(40):
        params, rng = trials(10, seed)
        alarms += bool(explained_shares(params, rng.exponential(size=10) ** 2))
    assert alarms <= 5


@pytest.mark.parametrize("scores", [[0.5], [0.1, 0.9], [0.1] * 12])
def test_too_few_or_equal_scores_give_no_answer(scores):
    assert explained_shares(trials(len(scores), 0)[0], scores) == {}
