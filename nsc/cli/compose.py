"""Composing a command's config with Hydra, from conf/ or from a file that a run saved."""

import difflib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import hydra
import yaml
from hydra.core.config_store import ConfigStore
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.errors import HydraException
from omegaconf import DictConfig, OmegaConf, open_dict
from omegaconf.errors import OmegaConfBaseException

from nsc.cli.overrides import key_of
from nsc.errors import NSCError, require_choice

# A wheel holds conf/ inside the package, and a checkout beside it.
_PACKAGE = Path(__file__).resolve().parents[1]
CONF_DIR = _PACKAGE / "conf" if (_PACKAGE / "conf").is_dir() else _PACKAGE.parent / "conf"

_SAVED = "_saved"
# A file's values for these keys would defeat, or not fit, an option chosen on the command line.
_SUPERSEDED = {"terms": ("file", "list"), "heuristic": ("_target_",), "model": ("revision",)}


def compose(
    name: str,
    overrides: Sequence[str] = (),
    *,
    file: Path | None = None,
    extra_dir: Path | None = None,
) -> DictConfig:
    """The config `name` with its overrides.

    Args:
        file: values that lie between the defaults and the overrides, such as a run's config.yaml.
        extra_dir: a folder with more options for the groups.
    """
    options = group_options(extra_dir)
    for override in overrides:
        key, value = key_of(override), override.partition("=")[2].strip("'\"")
        if key in options and value and not value.startswith("["):
            require_choice(key, value.removesuffix(".yaml"), options[key])
    with _hydra():
        search = _search_path(extra_dir)
        if file is None:
            cfg = _apply(name, [*search, *overrides], options)
        else:
            chosen = [override for override in overrides if key_of(override) in options]
            base = _with_file(name, file, [*search, *chosen], options)
            ConfigStore.instance().store(_SAVED, base)
            cfg = _apply(_SAVED, [o for o in overrides if o not in chosen], options)
        # Interpolations are checked now, and a later change of the environment cannot reach them.
        OmegaConf.resolve(cfg)
    return cfg


def group_options(extra_dir: Path | None = None) -> dict[str, list[str]]:
    options: dict[str, set[str]] = {}
    for folder in filter(None, (CONF_DIR, extra_dir)):
        for path in folder.glob("*/*.yaml"):
            # A folder of runs is no group: a user's folder only adds to the groups of conf/.
            if (CONF_DIR / path.parent.name).is_dir() and not path.name.startswith("_"):
                options.setdefault(path.parent.name, set()).add(path.stem)
    return {group: sorted(names) for group, names in sorted(options.items())}


@contextmanager
def _hydra() -> Iterator[None]:
    try:
        with hydra.initialize_config_dir(str(CONF_DIR), version_base="1.3"):
            yield
    except (HydraException, OmegaConfBaseException, yaml.YAMLError) as error:
        lines = (str(cause or "").strip().partition("\n")[0] for cause in (error, error.__cause__))
        reason = ": ".join(filter(None, lines))
        raise NSCError(f"Cannot compose the config: {reason}; see --help for the keys.") from error


def _search_path(extra_dir: Path | None) -> list[str]:
    if extra_dir is None:
        return []
    folder = QuotedString(f"file://{extra_dir.resolve()}", Quote.single).with_quotes()
    return [f"hydra.searchpath=[{folder}]"]


def _apply(name: str, overrides: list[str], options: dict[str, list[str]]) -> DictConfig:
    """Compose. Hydra's advice for a misspelt key is to add it with +, so name the near one."""
    try:
        return hydra.compose(name, overrides)
    except HydraException:
        chosen = [o for o in overrides if key_of(o) in (*options, "hydra.searchpath")]
        known = list(_keys(OmegaConf.to_container(hydra.compose(name, chosen))))
        for override in overrides:
            if override not in chosen and not override.startswith("+"):
                _require_key(key_of(override), known)
        raise


def _keys(node: Any, prefix: str = "") -> Iterator[str]:
    if isinstance(node, dict):
        for key, value in node.items():
            yield f"{prefix}{key}"
            yield from _keys(value, f"{prefix}{key}.")


def _require_key(key: str, known: list[str], where: str = "") -> None:
    if key not in known:
        near = [k for k in known if k.endswith(f".{key}")] or difflib.get_close_matches(key, known)
        fix = f"did you mean {near[0]}?" if near else "see --help for the keys."
        raise NSCError(f"The key {key}{where} is unknown; {fix}")


def _with_file(
    name: str, file: Path, chosen: list[str], options: dict[str, list[str]]
) -> DictConfig:
    """The defaults under a file's values, but for what the options in `chosen` set."""
    values = _read(file)
    # Running a saved config again must not replace the files of the run that saved it.
    values.pop("output_dir", None)
    for override in chosen:
        group = key_of(override)
        if group == "experiment":
            raise NSCError(f"{override} and {file} both set the whole config; give one of them.")
        if isinstance(values.get(group), dict):
            taken = {*_option_keys(group), *_SUPERSEDED.get(group, ())}
            values[group] = {k: v for k, v in values[group].items() if k not in taken}
        else:
            values.pop(group, None)
    for group in options.keys() & values.keys():
        if isinstance(values[group], str):
            require_choice(group, values[group], options[group])
            chosen = [*chosen, f"{group}={values.pop(group)}"]
        elif isinstance(values[group], dict) and values[group].get("name") in options[group]:
            chosen = [*chosen, f"{group}={values[group]['name']}"]
    cfg = hydra.compose(name, chosen)
    known = list(_keys(OmegaConf.to_container(cfg)))
    for key in _keys(values):
        # A heuristic's `_target_` and a search space bring keys of their own.
        if not key.startswith(("heuristic.", "search.")):
            _require_key(key, known, f" in {file}")
    with open_dict(cfg):
        for key, value in values.items():
            OmegaConf.update(cfg, key, value, force_add=True)
    return cfg


def _option_keys(group: str) -> set[str]:
    return {str(key) for path in (CONF_DIR / group).glob("*.yaml") for key in OmegaConf.load(path)}


def _read(file: Path) -> dict[str, Any]:
    try:
        values: Any = OmegaConf.to_container(OmegaConf.load(file))
    except (OSError, ValueError, yaml.YAMLError) as error:
        reason = getattr(error, "strerror", None) or " ".join(str(error).split())
        raise NSCError(f"Cannot read {file}: {reason}; give a config file in YAML.") from error
    if not isinstance(values, dict) or not values:
        raise NSCError(f"{file} holds no keys; give a config file such as a run's config.yaml.")
    return values
