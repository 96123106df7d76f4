"""The flags that every command shares with Hydra, and --help."""

import argparse
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

from hydra.core.hydra_config import HydraConfig
from omegaconf import DictConfig, OmegaConf

from nsc.cli.compose import compose, resolved
from nsc.cli.keys import group_options
from nsc.errors import NSCError
from nsc.version import __version__

_FLAGS = """\
flags:
  -m, --multirun    run every combination of the listed values: -m layer=4,8,12
                    and spread them over processes: -m hydra/launcher=joblib
  --config FILE     start from a saved config.yaml, or from the folder that holds it
  --config-dir DIR  a folder with your own options for the groups
  --cfg job         print the composed config and stop; --cfg hydra prints Hydra's own
  --version         print the release and stop

Quote a value that holds commas, accents or other signs: "corpus.path='livres/été, 1914'"
"""
# Groups that a command offers although its defaults name no option of them.
_SHOWN_WITH = {"experiment": "terms", "search": "search", "benchmark": "search"}


@dataclass(frozen=True)
class Arguments:
    overrides: list[str]
    multirun: bool
    file: Path | None
    extra_dir: Path | None
    help: bool
    show: str | None


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise NSCError(f"{message.capitalize()}; settings are written key=value, see --help.")


def parse_arguments(argv: Sequence[str]) -> Arguments:
    parser = _Parser(add_help=False, allow_abbrev=False)
    parser.add_argument("overrides", nargs="*")
    parser.add_argument("-h", "--help", action="store_true")
    parser.add_argument("-m", "--multirun", action="store_true")
    parser.add_argument("-c", "--cfg", choices=["job", "hydra", "all"])
    parser.add_argument("--resolve", action="store_true")
    parser.add_argument("--config", type=Path)
    parser.add_argument("-cd", "--config-dir", type=Path)
    parser.add_argument("-cp", "--config-path", type=Path)
    parser.add_argument("-cn", "--config-name")
    parser.add_argument("--version", action="version", version=f"nsc {__version__}")
    flags = parser.parse_intermixed_args(argv)
    folder = flags.config_path or flags.config_dir
    if folder is not None and not folder.is_dir():
        raise NSCError(f"The config folder {folder} does not exist; check the path.")
    return Arguments(flags.overrides, flags.multirun, _file(flags), folder, flags.help, flags.cfg)


def _file(flags: argparse.Namespace) -> Path | None:
    """The file that the flags name. Unlike in Hydra, a user's config.yaml wins over our own."""
    file = flags.config or flags.config_path
    if flags.config_name and not flags.config:
        folder = flags.config_path or flags.config_dir or Path()
        file = folder / f"{flags.config_name.removesuffix('.yaml')}.yaml"
    return file / "config.yaml" if file is not None and file.is_dir() else file


def config_text(whole: DictConfig, part: str) -> str:
    HydraConfig.instance().set_config(whole)
    own = "" if part == "hydra" else OmegaConf.to_yaml(resolved(whole))
    return own if part == "job" else OmegaConf.to_yaml({"hydra": whole.hydra}) + own


def help_text(config_name: str, description: str) -> str:
    verb = "run" if config_name == "config" else config_name
    cfg = compose(config_name)
    groups = [
        f"  {group}={'|'.join(options)}"
        for group, options in group_options().items()
        if "name" in cfg.get(group, ()) or _SHOWN_WITH.get(group, "") in cfg
    ]
    keys = "".join(f"  {line}\n" for line in OmegaConf.to_yaml(cfg).splitlines())
    sections = [
        f"usage: nsc {verb} [flags] [key=value ...]    (or: python -m nsc.{verb})",
        description.strip(),
        "\n".join(["groups:", *groups]) if groups else "",
        f"keys and their defaults (dot the nested ones; see docs/configuration.md):\n{keys}",
        _FLAGS,
    ]
    return "\n\n".join(section.rstrip() for section in sections if section)
