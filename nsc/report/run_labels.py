"""Naming runs by the settings in which they differ."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from nsc.files import digest
from nsc.findings import Findings

_RESOLVED = ("model", "heuristic", "layer", "source")
# The provenance gives these resolved, or they do not change a result.
_SKIPPED = ("model.name", "heuristic.name", "contexts.name", "layer", "terms", "gold")
_SKIPPED_TOO = ("output_dir", "cache_dir", "tracking", "engine", "trainer.devices")


def differences(runs: Sequence[Findings]) -> list[dict[str, str]]:
    """Each run's values of the settings that are not the same in all."""
    settings = [_settings(run) for run in runs]
    keys = dict.fromkeys(key for values in settings for key in values)
    differing = [key for key in keys if len({s[key] for s in settings if key in s}) > 1]
    # Another objective brings other weights, and another model another revision.
    brought = ("objective.", "solver.", "model_revision")
    causes = ("objective.name", "solver.name", "model")
    for effect, cause in zip(brought, causes, strict=True):
        if cause in differing:
            differing = [key for key in differing if key == cause or not key.startswith(effect)]
    return [{key: values[key] for key in differing if key in values} for values in settings]


def spell(settings: Mapping[str, str]) -> str:
    return " ".join(f"{key.removesuffix('.name')}={value}" for key, value in settings.items())


def _settings(run: Findings) -> dict[str, str]:
    facts = run.provenance
    settings = {key: facts[key] for key in _RESOLVED if key in facts}
    terms = sorted({term for _, term in run.graph.nodes(data="term", default="")})
    settings["terms"] = f"{len(terms)}:{digest(terms)[:4]}"
    for key, value in _leaves(run.config):
        if not any(f"{key}.".startswith(f"{skipped}.") for skipped in _SKIPPED + _SKIPPED_TOO):
            settings.setdefault(key, "null" if value is None else str(value))
    settings |= {key: facts[key][:8] for key in ("model_revision", "version") if key in facts}
    return settings


def _leaves(config: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in config.items():
        if isinstance(value, Mapping):
            yield from _leaves(value, f"{prefix}{key}.")
        else:
            # 1 and 1.0 are one setting.
            yield f"{prefix}{key}", f"{value:g}" if isinstance(value, float) else value
