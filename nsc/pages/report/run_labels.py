"""Naming runs by the settings in which they differ."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import PurePath
from typing import Any

from nsc.result import Result
from nsc.text.terms import term_key

_RESOLVED = ("model", "heuristic", "layer", "source")
_FINGERPRINTS = ("model_revision", "corpus_fingerprint", "version")
_IN_OTHER_WORDS = ("model.name", "heuristic.name", "contexts.name", "layer", "terms", "gold")
_WITHOUT_EFFECT = ("output_dir", "cache_dir", "tracking", "engine", "trainer.devices")
# A difference in one of these explains every difference in the keys that start as given.
_BRINGS = {
    "objective.name": "objective.",
    "solver.name": "solver.",
    "model": "model_revision",
    "corpus.path": "corpus_fingerprint",
}


def differences(runs: Sequence[Result]) -> list[dict[str, str]]:
    """Each run's values of the settings that are not the same in all."""
    options = [_settings(run) for run in runs]
    models = {values["model"] for values in options if "model" in values}
    short_names_differ = len({PurePath(model).name for model in models}) == len(models)
    lists: dict[frozenset[str], int] = {}
    for run, values in zip(runs, options, strict=True):
        terms = frozenset(term_key(row.term).partition("#")[0] for row in run.coverage)
        values["terms"] = f"list{lists.setdefault(terms, len(lists) + 1)}"
        if short_names_differ and "model" in values:
            values["model"] = PurePath(values["model"]).name

    keys = dict.fromkeys(key for values in options for key in values)
    differing = [key for key in keys if len({s[key] for s in options if key in s}) > 1]
    brought = tuple(start for cause, start in _BRINGS.items() if cause in differing)
    differing = [key for key in differing if key in _BRINGS or not key.startswith(brought)]
    return [{key: values[key] for key in differing if key in values} for values in options]


def spell(options: Mapping[str, str]) -> str:
    return " ".join(f"{key.removesuffix('.name')}={value}" for key, value in options.items())


def _settings(run: Result) -> dict[str, str]:
    facts = run.provenance
    options = {key: facts[key] for key in _RESOLVED if key in facts}
    skipped = tuple(f"{key}." for key in _IN_OTHER_WORDS + _WITHOUT_EFFECT)
    options |= {key: text for key, text in _leaves(run.config) if not f"{key}.".startswith(skipped)}
    return options | {key: facts[key][:8] for key in _FINGERPRINTS if key in facts}


def _leaves(config: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in config.items():
        if isinstance(value, Mapping):
            yield from _leaves(value, f"{prefix}{key}.")
        elif value is None or isinstance(value, bool):
            yield f"{prefix}{key}", {None: "null", True: "true", False: "false"}[value]
        else:
            # 1 and 1.0 are one setting.
            yield f"{prefix}{key}", f"{value:g}" if isinstance(value, float) else str(value)
