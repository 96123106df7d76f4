"""Composing a command's config with Hydra."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import hydra
import yaml
from hydra.core.config_store import ConfigStore
from hydra.errors import HydraException
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from nsc.cli import schema
from nsc.cli.config_files import with_file
from nsc.cli.keys import CONF_DIR, checked, dotted_keys, group_options, require_key
from nsc.cli.overrides import key_of, quoted_value
from nsc.errors import NSCError
from nsc.files import digest, literal
from nsc.options.search import DEFAULT_WEIGHTS

schema.register()


def compose(name: str, overrides: Sequence[str] = ()) -> DictConfig:
    """The resolved config `name` with its overrides."""
    with session(name):
        return resolved(compose_job(name, overrides))


@contextmanager
def session(name: str) -> Iterator[None]:
    with explained(), hydra.initialize_config_dir(str(CONF_DIR), name, version_base="1.3"):
        yield


def compose_job(
    name: str, overrides: Sequence[str], file: Path | None = None, extra_dir: Path | None = None
) -> DictConfig:
    """A job's config with Hydra's own, not yet resolved. It needs a session.

    Args:
        file: values that lie between the defaults and the overrides, such as a run's config.yaml.
        extra_dir: a folder with more options for the groups.
    """
    options = group_options(extra_dir)
    overrides = [checked(override, options) for override in overrides]
    chosen = [o for o in overrides if key_of(o) in options or key_of(o) == "hydra.searchpath"]
    if extra_dir is not None:
        chosen.append(f"hydra.searchpath=[{quoted_value(f'file://{extra_dir.resolve()}')}]")
    rest = [override for override in overrides if override not in chosen]
    values, chosen = with_file(name, file, chosen, options) if file else ({}, chosen)
    primary = f"_{digest(name, repr(values))}"
    ConfigStore.instance().store(primary, {"defaults": ["quiet", name, "_self_"], **values})
    try:
        return hydra.compose(primary, [*chosen, *rest], return_hydra_config=True)
    except HydraException:
        # Hydra's advice for a misspelt key is to add it with +, so name the near one.
        known = list(dotted_keys(OmegaConf.to_container(hydra.compose(primary, chosen))))
        for override in rest:
            if not override.startswith(("+", "hydra")):
                require_key(key_of(override), known)
        raise


def resolved(cfg: DictConfig) -> DictConfig:
    """A job's own keys. Interpolation is over: text that holds `${` stays text from here on."""
    with explained():
        own = OmegaConf.masked_copy(cfg, [str(key) for key in cfg if key != "hydra"])
        values: Any = OmegaConf.to_container(own, resolve=True)
    objective = values.get("objective")
    if isinstance(objective, dict) and (weights := DEFAULT_WEIGHTS.get(str(objective["name"]))):
        objective |= {k: v for k, v in weights._asdict().items() if objective[k] is None}
    return OmegaConf.create(literal(values), flags={"struct": True})


@contextmanager
def explained() -> Iterator[None]:
    try:
        yield
    except (HydraException, OmegaConfBaseException, yaml.YAMLError) as error:
        lines = (str(cause or "").strip().partition("\n")[0] for cause in (error, error.__cause__))
        reason = ": ".join(filter(None, lines))
        raise NSCError(f"Cannot compose the config: {reason}; see --help for the keys.") from error
    except RecursionError:
        raise NSCError("The config is nested too deeply; see --help for the keys.") from None
