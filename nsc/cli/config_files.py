"""A user's config file: a run's config.yaml, a sweep's best.yaml, or one with a defaults list."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml
from omegaconf import OmegaConf

from nsc.cli.as_typed import typed_yaml
from nsc.cli.overrides import checked
from nsc.cli.schema import Groups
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


@dataclass
class ConfigFile:
    """A file as a primary config for Hydra. `choices` are its options of the groups, by group."""

    defaults: list[Any]
    choices: dict[str, Any]
    values: dict[str, Any]


def read_config(file: Path, base: str, groups: Groups, overridden: set[str]) -> ConfigFile:
    """The file on top of the command's config `base`, less what `overridden` groups now set."""
    values = _load(file)
    listed = values.pop("defaults", None)
    if listed is None:
        # Running a saved config again must not replace the files of the run that saved it.
        values.pop("output_dir", None)
        if "experiment" in overridden:
            raise NSCError(f"experiment= and {file} both set the whole config; give one of them.")
    elif not isinstance(listed, list):
        raise NSCError(f"defaults in {file} is not a list; write `defaults: [solver: tree]`.")
    included, choices = _split_defaults(listed or [], groups)
    for group in overridden & groups.keys():
        if isinstance(given := values.pop(group, None), dict) and group in _SUPERSEDED:
            values[group] = {k: given[k] for k in given if k not in ("name", *_SUPERSEDED[group])}
    for key, value in list(values.items()):
        if not isinstance(value, dict):
            checked(f"{key}={'null' if value is None else value}", groups)
            if key in groups:
                choices[key] = values.pop(key)
        elif value.get("name") in groups.get(key, ()):
            choices[key] = value["name"]
    if "recorded" in included:
        # A copy of a command's own config is whole.
        return ConfigFile(listed, choices, values)
    included = [base, *(entry for entry in included if entry not in ("config", base))]
    included += [] if "_self_" in included else ["_self_"]
    overrides = [{f"override {group}": option} for group, option in choices.items()]
    return ConfigFile([*included, *overrides], choices, values)


def _split_defaults(entries: list[Any], groups: Groups) -> tuple[list[Any], dict[str, Any]]:
    """The entries that include a config, and the options of groups that the command has."""
    included, choices = [], {}
    for entry in entries:
        key, option = next(iter(entry.items()), ("", None)) if isinstance(entry, dict) else ("", 0)
        group = str(key).removeprefix("override ").lstrip("/")
        if group in groups or group.startswith("hydra/"):
            choices[group] = option
        else:
            included.append(entry.lstrip("/") if isinstance(entry, str) else entry)
    return included, choices


def _load(file: Path) -> dict[str, Any]:
    # Imported here, so that a command without a file does not wait for it.
    from nsc.storage.run_config import upgraded

    try:
        text = typed_yaml(file.read_text("utf-8-sig"))
        values: Any = OmegaConf.to_container(OmegaConf.create(text))
    except RecursionError:
        raise NSCError(f"{file} is nested too deeply; give a run's config.yaml.") from None
    except (OSError, ValueError, AssertionError, yaml.YAMLError) as error:
        reason = getattr(error, "strerror", None) or " ".join(str(error).split())
        raise NSCError(f"Cannot read {file}: {reason}; give a config file in YAML.") from error
    if not isinstance(values, dict) or not values:
        raise NSCError(f"{file} holds no keys; give a config file such as a run's config.yaml.")
    if reason := values.get("unrepeatable"):
        raise NSCError(
            f"{file} cannot be run again: {str(reason).rstrip('.')}; repeat the call in Python."
        )
    return upgraded(values)
