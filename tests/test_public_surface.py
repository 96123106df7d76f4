"""Released names keep working, so this list may grow and never shrink."""

import inspect
from pathlib import Path

from omegaconf import OmegaConf

import nsc
from nsc.__main__ import VERBS
from nsc.cli.schema import CONF_DIR
from nsc.options.run import Options
from nsc.tracking.entries import flatten

PINNED = Path(__file__).parent / "fixtures" / "public-surface.txt"
RESULT = "terms scores graph conceptors contexts metrics baselines notes save"


def surface(config):
    yield from (f"option {name}" for name in Options.__annotations__)
    for name in nsc.__all__:
        yield f"nsc.{name}"
        value = getattr(nsc, name)
        if callable(value) and name not in ("NSCError", "RequestsWritten", "Result"):
            for place, p in enumerate(inspect.signature(value).parameters.values()):
                position = f" at {place}" if p.kind is p.POSITIONAL_OR_KEYWORD else ""
                yield f"nsc.{name}({p.name}){position}"
    run_keys = set(flatten(OmegaConf.to_container(config("config"))))
    for verb in VERBS:
        keys = set(flatten(OmegaConf.to_container(config("config" if verb == "run" else verb))))
        if verb != "run" and keys >= run_keys:
            keys = (keys - run_keys) | {"and every key of run"}
        yield from (f"{verb} {key}" for key in keys)
    yield from (f"group {file.parent.name}={file.stem}" for file in CONF_DIR.glob("*/*.yaml"))


def test_every_released_name_is_still_there(config):
    assert set(PINNED.read_text().splitlines()) - set(surface(config)) == set()


def test_a_result_has_its_documented_attributes():
    result = nsc.load(PINNED.with_name("result-v1"))
    assert [name for name in RESULT.split() if not hasattr(result, name)] == []


def test_no_public_name_shadows_a_command():
    assert not set(nsc.__all__) & set(VERBS)
