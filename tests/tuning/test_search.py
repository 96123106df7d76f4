import shutil
from contextlib import suppress
from pathlib import Path

import pytest
from optuna.importance import get_param_importances

from nsc.errors import NSCError
from nsc.tuning.plots import evaluator, importance_withheld
from nsc.tuning.search import search
from nsc.tuning.space import Range
from nsc.tuning.study import default_folder, finished_trials, open_study, settings
from nsc.tuning.workers import Workers

SPACE = {"x": Range(-1, 1), "kind": ("good", "bad", "broken")}
START = {"x": 0.123456, "kind": "bad"}
FIXTURE = Path(__file__).parents[1] / "fixtures" / "study-1.db"


def sweep(folder, total, *, stop=None, space=SPACE, start=START, workers=1, seed=0):
    calls = []

    def bowl(params):
        if len(calls) == stop:
            raise KeyboardInterrupt
        calls.append(params)
        if params["kind"] == "broken":
            raise NSCError("No good.")
        return dict.fromkeys(["tuned", "all"], (params["kind"] == "good") - abs(params["x"] - 0.3))

    with open_study(folder / "study.db", {"terms": "same"}) as study:
        with suppress(KeyboardInterrupt):
            pool = Workers(workers, bowl)
            search(study, space, pool, start=start, total=total, seed=seed, record=lambda _: None)
        return [(settings(trial), trial.value) for trial in finished_trials(study)]


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    return sweep(tmp_path_factory.mktemp("study"), 60)


def test_the_search_starts_from_the_given_settings_and_learns(unbroken):
    assert unbroken[0][0] == {"x": 0.123456, "kind": "bad"}
    good = [params["kind"] == "good" for params, _ in unbroken]
    assert sum(good[40:]) > sum(good[:20]) + 2
    assert max(value for _, value in unbroken if value is not None) > 0.95


def test_the_first_trial_keeps_a_setting_that_lies_outside_the_space(tmp_path):
    trials = sweep(tmp_path, 3, start={"x": 7, "kind": "own"})
    assert [params["x"] == 7 for params, _ in trials] == [True, False, False]
    assert trials[0] == ({"x": 7, "kind": "own"}, pytest.approx(-6.7))


def test_an_interrupted_study_goes_on_and_repeats_no_trial(tmp_path, unbroken):
    assert sweep(tmp_path, 60, stop=0) == []
    assert sweep(tmp_path, 60, stop=3) == unbroken[:1] + sweep(tmp_path, 3)[1:]
    assert len(sweep(tmp_path, 8, workers=3)) == 8
    assert len({tuple(params.values()) for params, _ in sweep(tmp_path, 12)}) == 12


def test_importance_is_withheld_from_few_trials_and_right_from_enough(tmp_path):
    space = SPACE | {f"idle{number}": Range(0, 1) for number in range(4)}
    for total, withheld in ((9, True), (45, False)):
        sweep(tmp_path, total, space=space)
        with open_study(tmp_path / "study.db", {"terms": "same"}) as study:
            assert bool(importance_withheld(study)) == withheld
            shares = get_param_importances(study, evaluator=evaluator())
    assert shares["x"] + shares["kind"] > 0.7


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize("key", ["corpus.path", "examples", "constraints.taxonomy"])
def test_an_upgrade_adopts_no_study_of_other_inputs(tmp_path, version, key):
    def identity(release, content):
        return {"terms": "same", "release": release, key: content}

    for folder, content in (("sweep_a", "first"), ("sweep_b", None)):
        with open_study(tmp_path / folder / "study.db", identity("0.1", content)) as study:
            study.set_user_attr("format", version)
    assert default_folder(tmp_path, identity("9.0", None)).name == "sweep_b"
    assert not default_folder(tmp_path, identity("9.0", "second")).exists()
    assert default_folder(tmp_path, identity("9.0", "first")).name == "sweep_a"


def test_another_seed_tries_other_settings(tmp_path, unbroken):
    assert sweep(tmp_path, 3, seed=1)[1:] != unbroken[1:3]


def test_a_small_space_is_tried_once_and_no_more(tmp_path):
    small = {"space": SPACE | {"x": (0.0, 0.3)}, "start": START | {"x": 0.0}}
    sweep(tmp_path, 50, stop=3, **small)
    trials = sweep(tmp_path, 50, **small)
    assert len(trials) == len({tuple(params.values()) for params, _ in trials}) == 6


def test_the_first_format_opens_and_a_newer_is_refused(tmp_path, unbroken):
    shutil.copy(FIXTURE, tmp_path / "study.db")
    with open_study(tmp_path / "study.db", {"terms": "same"}) as study:
        assert study.trials[0].value == pytest.approx(-0.176544)
        assert len(study.trials) == 3
        study.set_user_attr("format", 4)
    with pytest.raises(NSCError, match="upgrade NSC"):
        sweep(tmp_path, 4)


def test_a_damaged_study_is_named(tmp_path):
    (tmp_path / "study.db").write_bytes(FIXTURE.read_bytes()[:5000])
    with pytest.raises(NSCError, match=r"Cannot use the study .*study\.db"):
        sweep(tmp_path, 4)
