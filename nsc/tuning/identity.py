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


def identify(
    task: Task, options: Options, space: Space, info: ModelInfo | None, heuristic: Mapping
) -> dict[str, Any]:
    """Inputs count by their content, so a file may move but not change.

    Args:
        heuristic: its part of the config, which holds the arguments of a user's own.
    """
    config = flatten(to_config(task.terms, None, options) | {"heuristic": heuristic})
    searched = set(map(config_key, space))
    # A typed config turns 3 into 3.0, and both must name one folder.
    config = {
        k: int(v) if isinstance(v, float) and v.is_integer() else v for k, v in config.items()
    }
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


def differences(stored: Mapping[str, Any], wanted: Mapping[str, Any]) -> list[str]:
    """The keys that keep a stored study from going on. Another release's is scored again."""
    free = ("defaults", "release")
    return [k for k in {**wanted, **stored} if k not in free and stored.get(k) != wanted.get(k)]
