"""What a study's scores depend on. Trials may share a study only if all of it is the same."""

import hashlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from nsc.files import digest
from nsc.models.states import ModelInfo
from nsc.options.run import Options
from nsc.storage.run_config import plain, to_config
from nsc.text.corpus import fingerprint
from nsc.tracking.entries import flatten
from nsc.tuning.space import Space, config_key
from nsc.tuning.tasks import GoldTask, Task
from nsc.version import __version__

_NO_BEARING = (
    "cache_dir",
    "output_dir",
    "tracking.",
    "engine.",
    "trainer.accelerator",
    "trainer.devices",
    "resamples",
    "terms.",
    "gold.",
)
_FILES = (
    *("contexts.frames", "contexts.reference", "heuristic.weights", "states.path"),
    *("examples", "constraints.decisions"),
)
_FINGERPRINTED_ANEW = ("model.revision", "corpus.path", "examples", "constraints.taxonomy")


def identify(
    task: Task, options: Options, space: Space, info: ModelInfo | None, heuristic: Mapping
) -> dict[str, Any]:
    """Inputs count by their content, so a file may move but not change.

    Args:
        heuristic: its part of the config, which holds the arguments of a user's own.
    """
    config = flatten(to_config(task.terms, None, options) | {"heuristic": heuristic})
    searched = set(map(config_key, space))
    facts = {k: v for k, v in config.items() if k not in searched and not k.startswith(_NO_BEARING)}
    for key in _FILES:
        if isinstance(facts.get(key), str) and (path := Path(facts[key]).expanduser()).is_file():
            with path.open("rb") as file:
                facts[key] = hashlib.file_digest(file, "sha256").hexdigest()
    if options.corpus and options.modality == "text":
        facts["corpus.path"] = fingerprint(options.corpus)
    if isinstance(task, GoldTask):
        answers = digest(sorted(task.split.gold.arcs), task.split.gold.complete)
    else:
        answers = digest(plain(task.benchmark))
    usual = flatten(to_config([], None, Options()))
    return {
        "terms": digest(task.terms),
        "definitions": digest([(c.definition, c.synonyms) for c in task.concepts.values()]),
        "gold": answers,
        "holdout": digest(task.members("held_out")),
        **{f"search.{key}": plain(dimension) for key, dimension in space.items()},
        **facts,
        "model.revision": info and info.revision,
        "release": __version__,
        "defaults": sorted(key for key in facts if key in usual and facts[key] == usual[key]),
    }


def differences(stored: Mapping[str, Any], wanted: Mapping[str, Any], *, stale: bool) -> list[str]:
    """The keys that keep a stored study from going on.

    A `stale` one will be scored again, so it need only have the same task, space and settings.
    """
    keys = [key for key in {**wanted, **stored} if stored.get(key) != wanted.get(key)]
    free = {"defaults"}
    if stale:
        free |= {"release", "definitions", *_FINGERPRINTED_ANEW}
        # Options come and go between releases.
        free |= {key for key in stored if key not in wanted and not key.startswith("search.")}
        free |= {key for key in wanted.get("defaults", ()) if key not in stored}
        if stored.get("constraints.taxonomy") or stored.get("constraints.require"):
            # The first release also held out children whose parents were given.
            free.add("holdout")
    return [key for key in keys if key not in free]
