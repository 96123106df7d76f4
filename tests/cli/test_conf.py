"""conf/ shows the values that the library uses."""

from dataclasses import asdict

import pytest
from omegaconf import OmegaConf

from nsc.__main__ import VERBS
from nsc.cli.compose import own_values
from nsc.cli.schema import CONF_DIR
from nsc.options.run import Options
from nsc.options.search import DEFAULT_WEIGHTS
from nsc.storage.run_config import to_config
from nsc.tracking.entries import flatten

LIBRARY = to_config([], None, Options())
OWN_DEFAULTS = {
    "explore": {"model.name", "model.pooling"},
    "senses": {"contexts.max", "contexts.window", "layer"},
    "profile": {"terms.name", "heuristic.evidence", "relatedness", "solver.name"},
    "review": {"tracking.experiment"},
}


def written(option):
    return OmegaConf.to_container(OmegaConf.load(CONF_DIR / f"{option}.yaml"))


@pytest.mark.parametrize(
    "option",
    ["model/bert", "trainer/default", "contexts/auto", "heuristic/auto", "solver/anneal"],
)
def test_a_default_option_shows_every_value_of_the_library(option):
    assert written(option) == LIBRARY[option.partition("/")[0]]


def test_the_other_options_show_the_librarys_values():
    for name, weights in DEFAULT_WEIGHTS.items():
        assert written(f"objective/{name}") == {"name": name, **weights._asdict()}
    assert written("kernel/rbf") == asdict(Options(kernel="rbf").kernel)


@pytest.mark.parametrize("verb", VERBS)
def test_a_command_departs_from_the_librarys_defaults_only_on_purpose(config, verb):
    library = flatten(LIBRARY) | {"terms.list": None, "constraints.taxonomy": None}
    own = flatten(own_values(config("config" if verb == "run" else verb)))
    differing = {key for key, value in own.items() if library.get(key, value) != value}
    assert differing == OWN_DEFAULTS.get(verb, set())
