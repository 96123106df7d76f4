"""Starting from a config file, such as a run's config.yaml or a sweep's best.yaml.

Such a file has no defaults list, so Hydra alone would read `heuristic=median` as a plain value.
"""

from pathlib import Path
from typing import Any

import hydra
import yaml
from omegaconf import OmegaConf

from nsc.cli.keys import Options, checked, dotted_keys, require_key
from nsc.cli.overrides import key_of
from nsc.errors import NSCError

# A file's values for these keys would defeat, or not fit, an option chosen on the command line.
# For any other group, the option replaces all that the file says of it.
_SUPERSEDED = {
    "terms": ("file", "list"),
    "heuristic": ("_target_",),
    "model": ("revision",),
    "contexts": (),
    "engine": (),
    "kernel": (),
}


def with_file(
    name: str, file: Path, chosen: list[str], options: Options
) -> tuple[dict[str, Any], list[str]]:
    """A file's values less what the options in `chosen` set, and those options with its own."""
    values = _read(file)
    # Running a saved config again must not replace the files of the run that saved it.
    values.pop("output_dir", None)
    for override in chosen:
        group = key_of(override)
        if group == "experiment":
            raise NSCError(f"{override} and {file} both set the whole config; give one of them.")
        if isinstance(given := values.pop(group, None), dict) and group in _SUPERSEDED:
            values[group] = {k: given[k] for k in given if k not in ("name", *_SUPERSEDED[group])}
    for key, value in list(values.items()):
        if key in options and isinstance(value, dict):
            if value.get("name") in options[key]:
                chosen = [*chosen, f"{key}={value['name']}"]
        elif not isinstance(value, dict):
            override = checked(f"{key}={'null' if value is None else value}", options)
            if key in options:
                chosen = [*chosen, override]
                del values[key]
    known = list(dotted_keys(OmegaConf.to_container(hydra.compose(name, chosen))))
    for key in dotted_keys(values):
        # A heuristic's `_target_` brings keys of its own.
        if not key.startswith(("heuristic.", "hydra")):
            require_key(key, known, f" in {file}")
    return values, chosen


def _read(file: Path) -> dict[str, Any]:
    try:
        values: Any = OmegaConf.to_container(OmegaConf.load(file))
    except RecursionError:
        raise NSCError(f"{file} is nested too deeply; give a run's config.yaml.") from None
    except (OSError, ValueError, yaml.YAMLError) as error:
        reason = getattr(error, "strerror", None) or " ".join(str(error).split())
        raise NSCError(f"Cannot read {file}: {reason}; give a config file in YAML.") from error
    if not isinstance(values, dict) or not values:
        raise NSCError(f"{file} holds no keys; give a config file such as a run's config.yaml.")
    if reason := values.get("unrepeatable"):
        raise NSCError(
            f"{file} cannot be run again: {str(reason).rstrip('.')}; repeat the call in Python."
        )
    if "defaults" in values:
        raise NSCError(
            f"{file} has a defaults list, which is not read; choose options as in `solver: tree`."
        )
    return values
