"""A command's jobs: their configs and folders, and the wrapper in which each one runs.

Every job is composed before the first one starts. So a mistake in the last job shows at once, and
a config file that is edited during a multirun cannot reach the later jobs.
"""

import multiprocessing
import re
import secrets
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from functools import wraps
from pathlib import Path
from typing import Any

from hydra.core.hydra_config import HydraConfig
from hydra.core.singleton import Singleton
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf

from nsc.cli.compose import Command, explained, own_values, resolved
from nsc.cli.failures import USER_ERRORS, own_warnings_only, show_error
from nsc.cli.overrides import expand, key_of, require_single, spelt
from nsc.errors import NSCError
from nsc.files import literal, write_text
from nsc.options.chat import RequestsWritten
from nsc.options.credentials import masked_message
from nsc.storage.output_folder import claim_for_jobs, provisional

Main = Callable[[DictConfig], None]
# These say where a job runs and where its files go, not what it computes.
_PLACES = ("output_dir", "cache_dir", "tracking", "hydra")


@dataclass
class Job:
    """One run of a command.

    Attributes:
        varied: the overrides that set it apart from the other jobs of a multirun.
        file: the config file that it starts from.
        output_dir: its folder, unless the command is to choose one.
        values: in a multirun, its config as it was composed at the start.
        error_file: in a multirun, where it leaves its error for the process that launched it.
    """

    overrides: list[str] = field(default_factory=list)
    varied: list[str] = field(default_factory=list)
    file: Path | None = None
    output_dir: str | None = None
    values: dict[str, Any] | None = None
    error_file: Path | None = None

    @property
    def name(self) -> str:
        """The MLflow run's name. The varied overrides lead, as a table shows only its start."""
        source = ["/".join(self.file.parts[-2:])] if self.file else []
        parts = dict.fromkeys([*self.varied, *source, *self.overrides])
        told = (part for part in parts if re.split("[./]", key_of(part))[0] not in _PLACES)
        # Two whole overrides would not fit its column.
        values = "/".join(text.partition("=")[2] for text in self.varied).replace(" ", "_")
        return " ".join([*([f"{values}:"] if len(self.varied) > 1 else []), *told]) or "defaults"


class Plan(metaclass=Singleton):
    """The jobs under way, and their directories. Hydra's launchers copy singletons to workers."""

    def __init__(self) -> None:
        self.jobs: list[Job] = []
        self.folders: list[Path] = []


OmegaConf.register_new_resolver("job_folder", lambda n: str(Plan().folders[n]), replace=True)


def current_job() -> Job:
    jobs = Plan().jobs
    return jobs[HydraConfig.get().job.num if len(jobs) > 1 else 0] if jobs else Job()


def job(main: Main) -> Main:
    """Decorate a task function, to give it a resolved config and show its error in one line."""

    @wraps(main)
    def run(cfg: DictConfig) -> None:
        own = current_job()
        if own.values is not None:
            _start_in_multirun(own)
            cfg, late = OmegaConf.create(own.values), cfg
            OmegaConf.copy_cache(late, cfg)
        if own.output_dir and "output_dir" in cfg:
            cfg.output_dir = literal(own.output_dir)
        try:
            with own_warnings_only():
                main(resolved(cfg))
        except RequestsWritten as stop:
            print(stop)
        except Exception as error:
            if not own.error_file and not isinstance(error, USER_ERRORS):
                raise
            show_error(error)
            if not own.error_file:
                # Hydra would add a line of its own to any other exception.
                raise SystemExit(1) from None
            write_text(own.error_file, masked_message(str(error) or type(error).__name__))

    return run


def plan(command: Command, multirun: bool) -> list[tuple[Job, DictConfig]]:
    """Each job with its config, which holds Hydra's own."""
    combinations = expand(command.overrides)
    first = command.compose(combinations[0][0])
    mode = RunMode.MULTIRUN if multirun else first.hydra.mode or RunMode.RUN
    if mode == RunMode.RUN:
        require_single(command.overrides)
    elif first.hydra.runtime.choices["hydra/sweeper"] != "basic":
        raise NSCError("Only Hydra's basic sweeper is supported; search with nsc.sweep.")
    elif params := first.hydra.sweeper.params:
        combinations = expand([*(f"{k}={v}" for k, v in params.items()), *command.overrides])
        first = command.compose(combinations[0][0])
    planned = []
    for number, (overrides, varied) in enumerate(combinations):
        whole = command.compose(overrides) if number else first
        whole.hydra.mode, whole.hydra.job.num = mode, number
        if any(re.match(r"output_dir=.*runtime\.output_dir", text) for text in overrides):
            whole.output_dir = None  # The two are one folder already.
        planned.append((Job(overrides, varied, command.file), whole))
    return planned


@contextmanager
def one_job(own: Job, whole: DictConfig) -> Iterator[list[str]]:
    """Prepare a single job's folder, and give the overrides that tell Hydra of it."""
    given = _select(whole, "hydra.run.dir")
    output = _select(whole, "output_dir")
    place = output if given == whole.hydra.runtime.cwd else given
    if place is None and whole.hydra.job.chdir:
        place = str(new_folder())
    own.output_dir = place and _output_dir(whole, output or place)
    folder = _absolute(place or ".")
    with _under_way([own], [folder]), provisional(folder):
        yield [f"hydra.run.dir={spelt(literal(str(folder)))}"]


@contextmanager
def many_jobs(planned: list[tuple[Job, DictConfig]]) -> Iterator[list[str]]:
    """As `one_job`, with a subfolder for each job. One job's error does not stop the others."""
    default, master = str(new_folder()), planned[0][1]
    places = []
    for number, (own, whole) in enumerate(planned):
        # So that `${now:...}` is one moment for all.
        OmegaConf.copy_cache(master, whole)
        root = _select(whole, "output_dir") or _select(whole, "hydra.sweep.dir") or default
        label = re.sub(r"[^A-Za-z0-9_.]+", "-", " ".join([str(number), *own.varied]))
        label = _select(whole, "hydra.sweep.subdir") or label[:80].strip("-.")
        own.output_dir, own.values = _output_dir(whole, str(Path(root, label))), own_values(whole)
        own.error_file = _absolute(root) / f".nsc-error-{number}"
        places.append((_absolute(root), label))
    if len(set(places)) < len(places):
        raise NSCError("hydra.sweep.subdir gives two jobs one folder; add ${hydra.job.num} to it.")
    jobs, folders = [own for own, _ in planned], [root / label for root, label in places]
    sweep_dir = _absolute(_select(master, "hydra.sweep.dir") or str(places[0][0]))
    with _under_way(jobs, folders), ExitStack() as held:
        for top in {top for top, _ in places}:
            held.enter_context(claim_for_jobs(top, [label for r, label in places if r == top]))
        for folder in (sweep_dir, *folders):
            held.enter_context(provisional(folder))
        held.enter_context(_restored(sweep_dir / "multirun.yaml"))
        _failures(jobs)  # Those of a multirun that was stopped.
        try:
            yield [
                f"hydra.sweep.dir={spelt(literal(str(sweep_dir)))}",
                "hydra.sweep.subdir='${job_folder:${hydra.job.num}}'",
                "--multirun",
            ]
        except Exception as error:
            reason = " ".join(str(error).split())[:400]
            raise NSCError(f"Hydra's launcher failed: {reason}; check hydra.launcher.") from error
        finally:
            failed = _failures(jobs)
    if failed:
        raise NSCError(f"{len(failed)} of {len(jobs)} jobs failed: {'; '.join(failed[:5])}.")
    if "output_dir" in master:
        print(f"\nAll {len(jobs)} jobs are done. Files: {places[0][0]}", file=sys.stderr)


def new_folder() -> Path:
    # The random ending parts runs that start in the same second.
    return Path("outputs") / f"{datetime.now():%Y-%m-%d_%H-%M-%S}_{secrets.token_hex(3)}"


def _start_in_multirun(own: Job) -> None:
    jobs = Plan().jobs
    print(f"\nJob {jobs.index(own) + 1} of {len(jobs)}: {' '.join(own.varied)}", file=sys.stderr)
    # A worker of joblib's would hand this start method to its own workers, which do not know it.
    if multiprocessing.get_start_method(allow_none=True) == "loky":
        multiprocessing.set_start_method("spawn", force=True)


def _failures(jobs: list[Job]) -> list[str]:
    """Collect the errors that the jobs left."""
    failed = []
    for own in jobs:
        if own.error_file and own.error_file.exists():
            error = own.error_file.read_text("utf-8").rstrip(".")
            failed.append(f"{' '.join(own.varied)} ({error})")
            own.error_file.unlink()
    return failed


@contextmanager
def _under_way(jobs: list[Job], folders: list[Path]) -> Iterator[None]:
    outer = Plan().jobs, Plan().folders
    Plan().jobs, Plan().folders = jobs, folders
    try:
        yield
    finally:
        Plan().jobs, Plan().folders = outer


@contextmanager
def _restored(file: Path) -> Iterator[None]:
    """Hydra's sweeper always writes this file, in a folder that may be the user's."""
    before = file.read_bytes() if file.is_file() else None
    try:
        yield
    finally:
        if before is None:
            file.unlink(missing_ok=True)
        else:
            file.write_bytes(before)


def _select(whole: DictConfig, key: str) -> str | None:
    """A value ahead of the job's start, where it may refer to Hydra's own."""
    if "${hydra:" in str(whole):  # Only then, as this is slow.
        HydraConfig.instance().set_config(whole.copy())
    with explained():
        value = OmegaConf.select(whole, key)
    return None if value is None else str(value)


def _output_dir(whole: DictConfig, folder: str) -> str:
    return str(_absolute(folder)) if whole.hydra.job.chdir else folder


def _absolute(folder: str) -> Path:
    return Path(folder).expanduser().absolute()
