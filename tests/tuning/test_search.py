import shutil
from itertools import islice
from pathlib import Path

import pytest

from nsc.errors import NSCError
from nsc.tuning.judge import Verdict
from nsc.tuning.proposals import Proposer
from nsc.tuning.search import search
from nsc.tuning.space import Range
from nsc.tuning.study import open_study
from nsc.tuning.workers import Workers

SPACE = {"x": Range(-1, 1), "kind": ("good", "bad", "broken")}
FIXTURE = Path(__file__).parents[1] / "fixtures" / "study-1.db"


def bowl(params):
    if params["kind"] == "broken":
        return Verdict(None, 0.0, "No good.")
    return Verdict((params["kind"] == "good") - abs(params["x"] - 0.3), 0.0)


def sweep(folder, total, *, stop=None, space=SPACE, workers=1, seed=0):
    with open_study(folder / "study.db", {"terms": "same"}) as study:
        proposer = Proposer(space, seed, {"x": 0.123456, "kind": "bad"})
        pool = Workers(workers, lambda params: lambda: bowl(params))
        list(islice(search(study, space, proposer, pool, total), stop))
        return [(trial.params, trial.value) for trial in study.stored.trials]


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    return sweep(tmp_path_factory.mktemp("study"), 60)


def test_the_search_starts_from_the_given_settings_and_learns(unbroken):
    assert unbroken[0][0] == {"x": 0.123456, "kind": "bad"}
    good = [params["kind"] == "good" for params, _ in unbroken]
    assert sum(good[40:]) > sum(good[:20]) + 4
    assert max(value for _, value in unbroken if value is not None) > 0.95


def test_a_broken_off_study_goes_on_as_an_unbroken_one(tmp_path, unbroken):
    assert sweep(tmp_path, 60, stop=3) == unbroken[:3]
    assert sweep(tmp_path, 38, workers=4) == unbroken[:38]
    assert sweep(tmp_path, 45) == sweep(tmp_path, 10) == unbroken[:45]
    assert len({tuple(params.values()) for params, _ in unbroken}) == 60


def test_another_seed_tries_other_settings(tmp_path, unbroken):
    assert sweep(tmp_path, 3, seed=1)[1:] != unbroken[1:3]


def test_a_small_space_is_tried_once_and_no_more(tmp_path):
    trials = sweep(tmp_path, 50, space={"x": (0.0, 0.3), "kind": ("good", "bad", "broken")})
    assert len(trials) == len({tuple(params.values()) for params, _ in trials}) == 6


def test_the_first_format_opens_and_a_newer_is_refused(tmp_path, unbroken):
    shutil.copy(FIXTURE, tmp_path / "study.db")
    with open_study(tmp_path / "study.db", {"terms": "same"}) as study:
        assert study.trials[0].value == pytest.approx(-0.176544)
        assert len(study.trials) == 3
        study.stored.set_user_attr("format", 3)
    with pytest.raises(NSCError, match="upgrade NSC"):
        sweep(tmp_path, 4)


def test_a_damaged_study_is_named(tmp_path):
    (tmp_path / "study.db").write_bytes(FIXTURE.read_bytes()[:5000])
    with pytest.raises(NSCError, match=r"Cannot use the study .*study\.db"):
        sweep(tmp_path, 4)
