"""Composing a command's config with Hydra's compose API, with errors of one line."""

import difflib
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import hydra
import yaml
from hydra.core.config_store import ConfigStore
from hydra.core.global_hydra import GlobalHydra
from hydra.errors import HydraException
from omegaconf import DictConfig, OmegaConf, ValidationError
from omegaconf.errors import OmegaConfBaseException

from nsc.cli.as_typed import misread_scalars, with_text
from nsc.cli.config_files import read_config
from nsc.cli.overrides import OPTIONAL_GROUPS, checked, expand, key_of, prepared, spelt
from nsc.cli.schema import CONF_DIR, group_options
from nsc.errors import NSCError
from nsc.files import digest, literal
from nsc.options.credentials import masked_config
from nsc.options.search import DEFAULT_WEIGHTS
from nsc.tracking.entries import flatten


def compose(name: str, overrides: Sequence[str] = ()) -> DictConfig:
    """The resolved config `name` with its overrides."""
    with session(name):
        command = Command(name, overrides)
        return resolved(command.compose(command.overrides))


@contextmanager
def session(job_name: str) -> Iterator[None]:
    # A job that is running holds Hydra's global state, and has no more use for it.
    GlobalHydra.instance().clear()
    with explained(), hydra.initialize_config_dir(str(CONF_DIR), job_name, version_base="1.3"):
        yield


class Command:
    """A command line as Hydra is to read it. It needs a session.

    Args:
        name: the command's config in conf/.
        file: a config that lies between that one and the overrides.
        folder: a folder with more options for the groups.

    Attributes:
        primary: the name of the primary config.
    """

    def __init__(
        self, name: str, given: Sequence[str], file: Path | None = None, folder: Path | None = None
    ) -> None:
        self.name = self.primary = name
        self.file = file
        self._folders = list(dict.fromkeys(filter(None, [folder, file and file.parent])))
        self._groups = group_options(*self._folders)
        self._choices: list[str] = []
        self.overrides = [one for text in given for one in self._translate(prepared(text))]
        if self._folders and "hydra.searchpath" not in map(key_of, given):
            paths = [f"file://{folder.resolve()}" for folder in self._folders]
            self.overrides.append(f"hydra.searchpath={spelt(paths)}")
        if file:
            self._store(file)

    def compose(self, overrides: Sequence[str]) -> DictConfig:
        """One job's config with Hydra's own, not yet resolved."""
        overrides = [checked(override, self._groups) for override in overrides]
        try:
            whole = hydra.compose(self.primary, overrides, return_hydra_config=True)
        except HydraException:
            # Hydra's advice for a misspelt key is to add it with +, so name the near one.
            keys = [key_of(text) for text in overrides if not text.startswith(("+", "hydra"))]
            self._require_keys([key for key in keys if key not in self._groups], overrides)
            raise
        _check_options(whole)
        return whole

    def _translate(self, override: str) -> list[str]:
        key = key_of(override)
        if override.startswith("~") and not key.startswith(("hydra", "search")):
            return self._reset(key) or [f"{key}=[]" if key in OPTIONAL_GROUPS else override]
        if key in OPTIONAL_GROUPS and override.endswith("=null"):
            return [f"{key}=[]"]  # Hydra takes null only in a defaults list.
        if key == "objective.name":
            # An objective's weights come with its option.
            return [override.replace(".name", "", 1).lstrip("+")]
        # Many Hydra projects need `+experiment=`, so hands type it.
        return [override.lstrip("+") if key in self._groups else override]

    def _reset(self, key: str) -> list[str]:
        """`~key` gives a key that the command reads its default; a schema lets none be deleted."""
        plain = hydra.compose(self.name, return_hydra_config=True)
        if option := plain.hydra.runtime.choices.get(key.removesuffix(".name")):
            return [f"{key.removesuffix('.name')}={option}"]
        return [
            f"{name}={spelt(None if name.startswith('objective.') else value)}"
            for name, value in flatten(own_values(plain)).items()
            if f"{name}.".startswith(f"{key}.")
        ]

    def _store(self, file: Path) -> None:
        config = read_config(file, self.name, self._groups, set(map(key_of, self.overrides)))
        self._choices = [f"{group}={option or '[]'}" for group, option in config.choices.items()]
        # A heuristic's `_target_` brings keys of its own, and a key may serve an interpolation.
        free = ("heuristic.", "hydra", *re.findall(r"\$\{([\w.]+)", str(config.values)))
        keys = [key for key in flatten(config.values) if not key.startswith(free)]
        self._require_keys(keys, expand(self.overrides)[0][0], f" in {file}")
        node = {"defaults": config.defaults, **config.values}
        self.primary = f"_{digest(repr(node))}"
        ConfigStore.instance().store(self.primary, node)

    def _require_keys(self, keys: list[str], overrides: Sequence[str], where: str = "") -> None:
        chosen = [text for text in overrides if key_of(text) in (*self._groups, "hydra.searchpath")]
        chosen = [checked(text, self._groups) for text in (*self._choices, *chosen)]
        known = list(flatten(own_values(hydra.compose(self.name, chosen))))
        for key in keys:
            # A value such as a device map is a dictionary, with any keys.
            if any(f"{k}.".startswith(f"{key}.") or key.startswith(f"{k}.") for k in known):
                continue
            near = [k for k in known if k.endswith(f".{key}")]
            near = near or difflib.get_close_matches(key, known)
            fix = f"did you mean {near[0]}?" if near else "see --help for the keys."
            raise NSCError(f"The key {key}{where} is unknown; {fix}")


def own_values(cfg: DictConfig, *, resolve: bool = False) -> dict[str, Any]:
    """A config without Hydra's own, as plain values."""
    if resolve and "hydra" in cfg:
        # Hydra's own holds values that only a running job has.
        cfg = OmegaConf.masked_copy(cfg, [str(key) for key in cfg if key != "hydra"])
    values: Any = OmegaConf.to_container(cfg, resolve=resolve, throw_on_missing=resolve)
    values.pop("hydra", None)
    return values


def resolved(cfg: DictConfig) -> DictConfig:
    """A job's config as its command reads it: URIs are masked, and `${` is text from here on."""
    with explained():
        values = own_values(cfg, resolve=True)
    objective = values.get("objective")
    if objective and (weights := DEFAULT_WEIGHTS.get(objective["name"])):
        objective |= {k: v for k, v in weights._asdict().items() if objective[k] is None}
    return OmegaConf.create(literal(masked_config(with_text(values))), flags={"struct": True})


@contextmanager
def explained() -> Iterator[None]:
    try:
        yield
    except (HydraException, OmegaConfBaseException, yaml.YAMLError) as error:
        causes = [cause for cause in (error, error.__cause__) if cause]
        lines = [str(cause).strip().partition("\n")[0].rstrip(".") for cause in causes]
        if isinstance(wrong := causes[-1], ValidationError) and wrong.full_key:
            raise NSCError(f"{wrong.full_key} is not valid: {lines[-1]}; see --help.") from error
        reason = ": ".join(filter(None, lines))
        raise NSCError(f"Cannot compose the config: {reason}; see --help for the keys.") from error
    except RecursionError:
        raise NSCError("The config is nested too deeply; see --help for the keys.") from None


def _check_options(whole: DictConfig) -> None:
    """Refuse an option file that Hydra, which reads it by itself, takes for something else."""
    runtime = whole.hydra.runtime
    folders = [source.path for source in runtime.config_sources if source.schema == "file"]
    for group, option in runtime.choices.items():
        files = [Path(folder, group, f"{option}.yaml") for folder in folders]
        texts = {file: file.read_text("utf-8-sig") for file in files if file.is_file()}
        if len(set(texts.values())) > 1:
            raise NSCError(f"{list(texts)[-1]} is hidden by another {group}={option}; rename it.")
        for file, text in texts.items():
            for node in misread_scalars(text, "" if "@package _global_" in text else group):
                raise NSCError(
                    f"{file}, line {node.start_mark.line + 1}: YAML would not read {node.value} "
                    f"as it is written; quote it, as in '{node.value}'."
                )
    option = runtime.choices.get("objective")
    if option in DEFAULT_WEIGHTS and (name := whole.objective.name) != option:
        raise NSCError(
            f"objective.name is {name}, with the weights of {option}; choose the option, "
            f"as in `defaults: [override /objective: {name}]`."
        )
