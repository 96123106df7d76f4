"""Starting a command: from its arguments to composed configs, output folders and tracked runs.

Hydra composes every job before the first one starts. So a mistake in the last job shows at once,
and a config file that is edited during a multirun cannot reach the later jobs.
"""

import io
import re
import secrets
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from omegaconf import DictConfig, OmegaConf

from nsc.cli.arguments import Arguments, help_text, parse_arguments
from nsc.cli.compose import compose
from nsc.cli.failures import debugging, plain_failures, show_error
from nsc.cli.keys import CONF_DIR
from nsc.cli.overrides import expand, key_of
from nsc.errors import NSCError
from nsc.files import write_config
from nsc.output_folder import OutputFolder, claim
from nsc.tracking.entries import flatten
from nsc.tracking.runs import Run, start_run

__all__ = ["CONF_DIR", "launch", "output_dir", "overridden_keys", "recorded", "tracked"]

# These say where a run's files go, not what it computes.
_PLACES = ("output_dir", "cache_dir", "tracking")


class _Job(NamedTuple):
    name: str = "defaults"
    keys: tuple[str, ...] = ()


_job: ContextVar[_Job] = ContextVar("job", default=_Job())  # noqa: B039


def launch(
    config_name: str, main: Callable[[DictConfig], object], argv: Sequence[str] | None = None
) -> None:
    """Call `main` with each job's config. Its module's docstring heads --help."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A terminal that lacks a term's letters must not fail a finished run.
        sys.stdout.reconfigure(errors="backslashreplace")
    with plain_failures():
        arguments = parse_arguments(sys.argv[1:] if argv is None else argv)
        if arguments.help:
            verb = "run" if config_name == "config" else config_name
            print(help_text(verb, config_name, sys.modules[main.__module__].__doc__ or ""))
            return
        jobs = expand(arguments.overrides, multirun=arguments.multirun)
        configs = [
            compose(config_name, job, file=arguments.file, extra_dir=arguments.extra_dir)
            for job in jobs
        ]
        if arguments.show:
            print("---\n".join(OmegaConf.to_yaml(cfg) for cfg in configs), end="")
        elif arguments.multirun:
            _run_each(main, jobs, configs, arguments)
        else:
            _run(main, configs[0], _describe(jobs[0], arguments))


def output_dir(cfg: DictConfig) -> Path:
    if cfg.output_dir is None:
        cfg.output_dir = str(_new_folder())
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


def tracked(cfg: DictConfig, verb: str) -> AbstractContextManager[Run]:
    """The job's MLflow run, named by its overrides and holding its resolved config."""
    if "output_dir" in cfg:
        output_dir(cfg)
    config: Any = OmegaConf.to_container(cfg, resolve=True)
    name = _job.get().name if verb == "run" else f"{verb} {_job.get().name}"
    experiment = str(cfg.tracking.get("experiment", "nsc"))
    return start_run(cfg.tracking.uri, experiment, name, config, command=verb)


def overridden_keys() -> tuple[str, ...]:
    """The keys that the command line set for this job."""
    return _job.get().keys


def _run(main: Callable[[DictConfig], object], cfg: DictConfig, job: _Job) -> None:
    token = _job.set(job)
    try:
        main(cfg)
    finally:
        _job.reset(token)


def _run_each(
    main: Callable[[DictConfig], object],
    jobs: list[list[str]],
    configs: list[DictConfig],
    arguments: Arguments,
) -> None:
    """Run every job in a subfolder of its own. One job's bad input does not stop the others."""
    default, failed = _new_folder(), []
    for number, (job, cfg) in enumerate(zip(jobs, configs, strict=True)):
        varied = [override for override in job if override not in arguments.overrides]
        if "output_dir" in cfg:
            label = re.sub(r"[^A-Za-z0-9_.]+", "-", " ".join([str(number), *varied]))
            root = default if cfg.output_dir is None else Path(str(cfg.output_dir))
            cfg.output_dir = str(root / label[:80].strip("-."))
        print(f"\nJob {number + 1} of {len(jobs)}: {' '.join(varied)}", file=sys.stderr)
        try:
            _run(main, cfg, _describe(job, arguments))
        except NSCError as error:
            if debugging():
                raise
            show_error(error)
            failed.append(" ".join(varied))
    if failed:
        raise NSCError(f"{len(failed)} of {len(jobs)} jobs failed, as above: {'; '.join(failed)}.")


def _describe(job: list[str], arguments: Arguments) -> _Job:
    parts = [override for override in job if key_of(override).split(".")[0] not in _PLACES]
    if arguments.file is not None:
        parts.insert(0, "/".join(arguments.file.parts[-2:]))
    return _Job(" ".join(parts) or "defaults", tuple(map(key_of, job)))


def _new_folder() -> Path:
    # The random ending parts runs that start in the same second.
    return Path("outputs") / f"{datetime.now():%Y-%m-%d_%H-%M-%S}_{secrets.token_hex(3)}"
