"""Starting a command, and giving its job an output folder and a tracked run."""

import sys
from collections.abc import Container, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

from omegaconf import DictConfig, OmegaConf

from nsc.cli.arguments import config_text, help_text, parse_arguments
from nsc.cli.failures import plain_failures
from nsc.cli.jobs import Main, current_job, new_folder, plan, run_many, run_one
from nsc.cli.keys import CONF_DIR
from nsc.cli.overrides import key_of
from nsc.files import write_config
from nsc.output_folder import OutputFolder, claim
from nsc.tracking.entries import flatten
from nsc.tracking.recorder import record
from nsc.tracking.runs import Log, Run, start_run

__all__ = [
    "CONF_DIR",
    "claimed",
    "launch",
    "logged",
    "output_dir",
    "recorded",
    "save_config",
    "tracked",
]


def launch(config_name: str, main: Main, argv: Sequence[str] | None = None) -> None:
    """Call `main` with each job's config. Its module's docstring heads --help."""
    with plain_failures():
        arguments = parse_arguments(sys.argv[1:] if argv is None else argv)
        if arguments.help:
            print(help_text(config_name, sys.modules[main.__module__].__doc__ or ""))
            return
        jobs, context = plan(config_name, arguments)
        if arguments.show:
            print("---\n".join(config_text(job.whole, arguments.show) for job in jobs), end="")
        elif jobs[0].whole.hydra.mode.name == "MULTIRUN":
            run_many(main, jobs, context)
        else:
            run_one(main, jobs[0], context)


def output_dir(cfg: DictConfig) -> Path:
    if cfg.output_dir is None:
        cfg.output_dir = str(new_folder())
    return Path(str(cfg.output_dir)).expanduser().absolute()


@contextmanager
def recorded(
    cfg: DictConfig, verb: str, names: Iterable[str] = ()
) -> Iterator[tuple[OutputFolder, Run]]:
    """The job's folder and MLflow run. What the block stages is committed, and then logged.

    Args:
        names: the files to come, so that one in their way is noticed before the work.
    """
    with claimed(cfg, verb, names) as output, tracked(cfg, verb) as run:
        yield output, run
        run.log_files(output.commit())


def claimed(
    cfg: DictConfig, verb: str, names: Iterable[str] = (), *, wait: bool = False
) -> AbstractContextManager[OutputFolder]:
    """The job's folder. Any value in the config that is a file's path counts as an input."""
    values: Any = OmegaConf.to_container(cfg, resolve=True)
    inputs = [value for value in flatten(values).values() if isinstance(value, str)]
    return claim(output_dir(cfg), verb, names, inputs=inputs, wait=wait)


def save_config(cfg: DictConfig, folder: Path) -> None:
    values: Any = OmegaConf.to_container(cfg, resolve=True)
    write_config(folder / "config.yaml", values)


def tracked(
    cfg: DictConfig, verb: str, *, name: str | None = None, without: Container[str] = ()
) -> AbstractContextManager[Run]:
    """The job's MLflow run, named by its overrides and holding its resolved config.

    Args:
        without: keys whose values the command will log itself, once it knows them.
    """
    return start_run(*_described(cfg, verb, name, without), command=verb)


def logged(cfg: DictConfig, verb: str) -> AbstractContextManager[Log]:
    """As `tracked`, for a command that only writes to its run, and so need not wait for it."""
    return record(*_described(cfg, verb), command=verb)


def _described(
    cfg: DictConfig, verb: str, name: str | None = None, without: Container[str] = ()
) -> tuple[str | None, str, str, dict[str, Any]]:
    """The run's store, experiment, name and parameters."""
    if "output_dir" in cfg:
        output_dir(cfg)
    config: Any = OmegaConf.to_container(cfg, resolve=True)
    params = {key: value for key, value in flatten(config).items() if key not in without}
    name = name or (job.name if (job := current_job.get()) else "defaults")
    experiment = str(cfg.tracking.get("experiment", "nsc"))
    name = name if verb == "run" else f"{verb} {name}"
    return cfg.tracking.uri, experiment, name, params


def overridden_keys() -> list[str]:
    """The keys that the command line set for this job."""
    return list(map(key_of, job.overrides)) if (job := current_job.get()) else []
