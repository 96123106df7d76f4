import pytest

from nsc.cli.config import to_options
from nsc.cli.sweep_config import to_space
from nsc.errors import NSCError
from nsc.models.states import ModelInfo
from nsc.tuning.applying import SEARCHABLE, fit_space, with_params
from nsc.tuning.space import Range, parse_space

SIX_LAYERS = ModelInfo("model", "revision", 6, 384, "mask", True)


@pytest.fixture
def space(config):
    def build(*overrides, graphs=True):
        cfg = config("sweep", *overrides)
        keys = [override.partition("=")[0] for override in overrides]
        return fit_space(to_space(cfg, keys), to_options(cfg), SIX_LAYERS, graphs=graphs)

    return build


def test_the_forms_of_an_entry():
    entries = {
        "aperture": "log:1e-2..10",
        "solver.steps": "5..9",
        "a": [1, 2, 1],
        "b": 3,
        "c": None,
    }
    assert parse_space(entries) == {
        "aperture": Range(0.01, 10, log=True),
        "solver.steps": Range(5, 9, whole=True),
        "a": (1, 2),
        "b": (3,),
    }


@pytest.mark.parametrize("overrides", [(), ("search=published", "experiment=thesis")])
def test_the_built_in_spaces_cover_weights_targets_and_solver(space, overrides):
    found = space(*overrides)
    assert set(found) == set(SEARCHABLE) - {"correlation", "relatedness"}
    assert found["layer"] == Range(0, 6, whole=True)


def test_a_key_that_is_set_is_not_searched(space):
    assert set(space()) - set(space("heuristic=median", "layer=3")) == {"heuristic", "layer"}
    assert space("layer=3", "search.layer=[2,-1,6]")["layer"] == (2, 6)


def test_what_cannot_matter_is_not_searched(space):
    assert "solver.steps" not in space("solver=tree")
    assert set(space(graphs=False)) == {"layer", "aperture", "heuristic"}
    assert "containment" not in space("contexts=corpus", "corpus.path=books")["heuristic"]


@pytest.mark.parametrize(
    ("override", "cause"),
    [
        ("search.aperture=0..1", "aperture=0.0 is not valid"),
        ("search.aperture=log:0..1", "above 0"),
        ("search.aperture=5..1", "smaller number first"),
        ("search.aperture=1..x", "write a range"),
        ("search.aperture=[]", "give a list"),
        ("search.layer=[7]", "layer=7"),
        ("search.layer=1.5..3", "whole numbers"),
        ("search.heuristic=[mean,medain]", "medain is unknown"),
        ("+search.seed=[1,2]", "search=seed is unknown"),
    ],
)
def test_a_bad_space_is_refused_before_any_trial(space, override, cause):
    with pytest.raises(NSCError, match=cause):
        space(override)


def test_a_trial_changes_what_the_same_overrides_would(config):
    params = {"heuristic": "mean", "solver.steps": 9, "solver.schedule": "linear", "layer": 2}
    given = ["heuristic.evidence=head", "objective.arc_density=0.2"]
    typed = [f"{key}={value}" for key, value in params.items()]
    changed = with_params(to_options(config("config", *given)), params)
    assert changed == to_options(config("config", *given, *typed))
