"""Composing a command's config with Hydra."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import hydra
import yaml
from hydra.core.config_store import ConfigStore
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.errors import HydraException
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from nsc.cli.config_files import with_file
from nsc.cli.keys import CONF_DIR, checked, dotted_keys, group_options, require_key
from nsc.cli.overrides import key_of
from nsc.errors import NSCError

_SAVED = "_saved"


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
    overrides = [checked(override, options) for override in overrides]
    chosen = _search_path(extra_dir) + [o for o in overrides if key_of(o) in options]
    values = [override for override in overrides if override not in chosen]
    with _hydra():
        if file is not None:
            ConfigStore.instance().store(_SAVED, with_file(name, file, chosen, options))
            name, chosen = _SAVED, []
        cfg = _apply(name, chosen, values)
        # Interpolations are checked now, and a later change of the environment cannot reach them.
        OmegaConf.resolve(cfg)
    return cfg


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


def _apply(name: str, chosen: list[str], values: list[str]) -> DictConfig:
    """Compose. Hydra's advice for a misspelt key is to add it with +, so name the near one."""
    try:
        return hydra.compose(name, [*chosen, *values])
    except HydraException:
        known = list(dotted_keys(OmegaConf.to_container(hydra.compose(name, chosen))))
        for override in values:
            if not override.startswith("+"):
                require_key(key_of(override), known)
        raise
