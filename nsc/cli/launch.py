"""Starting a `@hydra.main` function, with `--config`, `--help` and errors of one line."""

import argparse
import inspect
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NoReturn

from hydra.core.hydra_config import HydraConfig
from omegaconf import DictConfig, OmegaConf

from nsc.cli.compose import Command, own_values, resolved, session
from nsc.cli.failures import hydra_reraising, plain_failures
from nsc.cli.jobs import many_jobs, one_job, plan
from nsc.cli.overrides import spelt
from nsc.cli.schema import group_options
from nsc.errors import NSCError
from nsc.options.credentials import masked_config
from nsc.tracking.entries import flatten
from nsc.version import __version__

_FLAGS = """\
flags:
  -m, --multirun    run every combination of the listed values: -m layer=4,8,12
                    and spread them over processes: -m hydra/launcher=joblib
  --config FILE     start from a saved config.yaml, its folder, or a config of your own
  --config-dir DIR  a folder with your own options for the groups
  --cfg job         print the composed config and stop; --cfg hydra prints Hydra's own
  --version         print the release and stop

Quote a value that holds commas, accents or other signs: "corpus.path='livres/été, 1914'"
"""


def launch(
    main: Callable[..., None],
    argv: Sequence[str] | None = None,
    *,
    plain: Callable[[list[str]], list[str]] = list,
) -> None:
    """Check a command line, prepare its jobs' folders, and have Hydra run them.

    Args:
        main: decorated with `hydra.main` and `job`. Its module's docstring heads --help.
        plain: turns the arguments into overrides, for a command that also takes plain ones.
    """
    name = inspect.getclosurevars(main).nonlocals["config_name"]
    verb = "run" if name == "config" else name
    with plain_failures():
        flags = _parse(sys.argv[1:] if argv is None else argv)
        with session(verb):
            if flags.help:
                print(_help(name, verb, sys.modules[main.__module__].__doc__ or ""))
                return
            command = Command(name, plain(flags.overrides), _file(flags), flags.folder)
            planned = plan(command, flags.multirun)
        if flags.cfg:
            print("---\n".join(_config_text(whole, flags.cfg) for _, whole in planned), end="")
            return
        first = planned[0][1]
        multirun = first.hydra.mode.name == "MULTIRUN"
        with many_jobs(planned) if multirun else one_job(*planned[0]) as places:
            if multirun or _uses_hydra_settings(first):
                masks = [override for _, whole in planned for override in _masks(whole)]
                _call(main, ["--config-name", command.primary, *command.overrides, *masks, *places])
            else:
                # Hydra passes a given config on. Composing it twice more would slow a cached run.
                main(OmegaConf.create(own_values(first)))


def _uses_hydra_settings(whole: DictConfig) -> bool:
    """Whether a job needs Hydra's callbacks, directory, environment, files, logs or resolvers."""
    own = whole.hydra
    asked = (own.callbacks, own.job.chdir, own.job.env_set, own.output_subdir, own.verbose)
    logs = {own.runtime.choices[f"hydra/{kind}_logging"] for kind in ("job", "hydra")}
    return any(asked) or logs != {"none"} or "${" in str(own_values(whole))


def _call(main: Callable[[], None], arguments: list[str]) -> None:
    """`hydra.main` reads its arguments from `sys.argv`."""
    given, sys.argv = sys.argv, [sys.argv[0], *arguments]
    try:
        with hydra_reraising():
            main()
    finally:
        sys.argv = given


def _masks(whole: DictConfig) -> list[str]:
    """Overrides for the secrets that config files hold, as Hydra may save what it composes."""
    values = flatten(own_values(whole))
    return [
        f"++{key}={spelt(safe)}"
        for key, value in values.items()
        if "${" not in str(value) and (safe := masked_config(value, key)) != value
    ]


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise NSCError(f"{message.capitalize()}; settings are written key=value, see --help.")


def _parse(argv: Sequence[str]) -> argparse.Namespace:
    parser = _Parser(add_help=False, allow_abbrev=False)
    parser.add_argument("overrides", nargs="*")
    parser.add_argument("-h", "--help", action="store_true")
    parser.add_argument("-m", "--multirun", action="store_true")
    parser.add_argument("-c", "--cfg", choices=["job", "hydra", "all"])
    parser.add_argument("--config", type=Path)
    parser.add_argument("-cd", "--config-dir", type=Path)
    parser.add_argument("-cp", "--config-path", type=Path)
    parser.add_argument("-cn", "--config-name")
    parser.add_argument("--version", action="version", version=f"nsc {__version__}")
    flags = parser.parse_intermixed_args(argv)
    flags.folder = flags.config_path or flags.config_dir
    if flags.folder is not None and not flags.folder.is_dir():
        raise NSCError(f"The config folder {flags.folder} does not exist; check the path.")
    return flags


def _file(flags: argparse.Namespace) -> Path | None:
    """The file that the flags name. Unlike in Hydra, a user's config.yaml wins over our own."""
    file = flags.config or flags.config_path
    if flags.config_name and not flags.config:
        file = (flags.folder or Path()) / f"{flags.config_name.removesuffix('.yaml')}.yaml"
    return file / "config.yaml" if file is not None and file.is_dir() else file


def _config_text(whole: DictConfig, part: str) -> str:
    HydraConfig.instance().set_config(whole)
    own = "" if part == "hydra" else OmegaConf.to_yaml(resolved(whole))
    return own if part == "job" else OmegaConf.to_yaml({"hydra": whole.hydra}) + own


def _help(name: str, verb: str, description: str) -> str:
    whole = Command(name, []).compose([])
    groups = [
        f"  {group}={'|'.join(options)}"
        for group, options in group_options().items()
        if group in whole.hydra.runtime.choices
    ]
    keys = "".join(f"  {line}\n" for line in _config_text(whole, "job").splitlines())
    sections = [
        f"usage: nsc {verb} [flags] [key=value ...]    (or: python -m nsc.{verb})",
        description.strip(),
        "\n".join(["groups:", *groups]) if groups else "",
        f"keys and their defaults (dot the nested ones; see docs/configuration.md):\n{keys}",
        _FLAGS,
    ]
    return "\n\n".join(section.rstrip() for section in sections if section)
