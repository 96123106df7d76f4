"""A command's jobs, and running them through Hydra and its launcher plug-ins.

Every job is composed before the first one starts. So a mistake in the last job shows at once, and
a config file that is edited during a multirun cannot reach the later jobs.
"""

import io
import re
import secrets
import sys
from collections.abc import Callable
from contextlib import ExitStack, redirect_stderr
from contextvars import ContextVar
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from pathlib import Path

from hydra._internal.callbacks import Callbacks
from hydra.core.global_hydra import GlobalHydra
from hydra.core.hydra_config import HydraConfig
from hydra.core.plugins import Plugins
from hydra.core.utils import JobReturn, run_job
from hydra.types import HydraContext, RunMode
from omegaconf import DictConfig, OmegaConf

from nsc.cli.arguments import Arguments
from nsc.cli.compose import compose_job, explained, resolved, session
from nsc.cli.failures import debugging, own_warnings_only, show_error
from nsc.cli.overrides import expand, key_of, quoted_value, require_single
from nsc.errors import NSCError
from nsc.files import literal
from nsc.output_folder import claim_for_jobs, provisional

Main = Callable[[DictConfig], object]
# These say where a job runs and where its files go, not what it computes.
_PLACES = ("output_dir", "cache_dir", "tracking", "hydra")


@dataclass
class Job:
    """`varied` are the overrides that set it apart from the other jobs of a multirun."""

    whole: DictConfig
    overrides: list[str] = field(default_factory=list)
    varied: list[str] = field(default_factory=list)
    file: Path | None = None

    @property
    def name(self) -> str:
        """What differs comes first, as a table of runs shows only the start of a name."""
        source = ["/".join(self.file.parts[-2:])] if self.file else []
        parts = dict.fromkeys([*self.varied, *source, *self.overrides])
        told = (part for part in parts if re.split("[./]", key_of(part))[0] not in _PLACES)
        # Two whole overrides would not fit its column.
        values = "/".join(text.partition("=")[2] for text in self.varied).replace(" ", "_")
        return " ".join([*([f"{values}:"] if len(self.varied) > 1 else []), *told]) or "defaults"

    def select(self, key: str) -> str | None:
        """A value ahead of the job's start, where it may refer to Hydra's own."""
        HydraConfig.instance().set_config(self.whole.copy())
        with explained():
            value = OmegaConf.select(self.whole, key)
        return None if value is None else str(value)


current_job: ContextVar[Job | None] = ContextVar("job", default=None)


def plan(name: str, arguments: Arguments) -> tuple[list[Job], HydraContext]:
    given = arguments.overrides
    compose = partial(compose_job, name, file=arguments.file, extra_dir=arguments.extra_dir)
    with session("run" if name == "config" else name):
        first = compose((combinations := expand(given))[0][0])
        mode = RunMode.MULTIRUN if arguments.multirun else first.hydra.mode or RunMode.RUN
        if mode == RunMode.RUN:
            require_single(given)
        elif first.hydra.runtime.choices["hydra/sweeper"] != "basic":
            raise NSCError("Only Hydra's basic sweeper is supported; search with nsc.sweep.")
        elif params := first.hydra.sweeper.params:
            combinations = expand([*(f"{key}={value}" for key, value in params.items()), *given])
            first = compose(combinations[0][0])
        jobs = []
        for number, (overrides, varied) in enumerate(combinations):
            whole = compose(overrides) if number else first
            whole.hydra.mode, whole.hydra.job.num = mode, number
            if any(re.match(r"output_dir=.*runtime\.output_dir", text) for text in overrides):
                whole.output_dir = None  # The two are one folder already.
            jobs.append(Job(whole, overrides, varied, arguments.file))
        return jobs, HydraContext(GlobalHydra.instance().config_loader(), Callbacks(first))


def run_one(main: Main, job: Job, context: HydraContext) -> None:
    whole = job.whole
    place = job.select("hydra.run.dir") or job.select("output_dir")
    if place is None and whole.hydra.job.chdir:
        place = str(new_folder())
    folder = _absolute(place or ".")
    if place and "output_dir" in whole:
        _set_output(job, job.select("output_dir") or place)
    whole.hydra.run.dir = literal(str(folder))
    with provisional(folder):
        context.callbacks.on_run_start(config=whole, config_name=whole.hydra.job.config_name)
        task = partial(_call, main, job)
        done = run_job(task, whole, "hydra.run.dir", None, context)
        context.callbacks.on_run_end(
            config=whole, config_name=whole.hydra.job.config_name, job_return=done
        )
    _outcome(done)


def run_many(main: Main, jobs: list[Job], context: HydraContext) -> None:
    """Run every job in a subfolder of its own. One job's bad input does not stop the others."""
    default = str(new_folder())
    places = []
    for number, job in enumerate(jobs):
        # So that `${now:...}` is one moment for all.
        OmegaConf.copy_cache(jobs[0].whole, job.whole)
        places.append(_place(job, number, default))
    if len(set(places)) < len(places):
        raise NSCError("hydra.sweep.subdir gives two jobs one folder; add ${hydra.job.num} to it.")
    master, launched = jobs[0].whole, []
    for job, (root, label) in zip(jobs, places, strict=True):
        own = {"dir": job.select("hydra.sweep.dir"), "subdir": root / label}
        where = [f"hydra.sweep.{k}={quoted_value(literal(str(v)))}" for k, v in own.items()]
        launched.append([*job.whole.hydra.overrides.task, *where])
    with ExitStack() as held:
        for root in {root for root, _ in places}:
            held.enter_context(claim_for_jobs(root, [label for r, label in places if r == root]))
        for root, label in places:
            held.enter_context(provisional(root / label))
        task = partial(_call_in_turn, main, jobs)
        context.callbacks.on_multirun_start(config=master, config_name=master.hydra.job.config_name)
        try:
            launcher = Plugins.instance().instantiate_launcher(context, task, master)
            returns = launcher.launch(launched, initial_job_idx=0)
        except Exception as error:
            reason = " ".join(str(error).split())[:400]
            raise NSCError(f"Hydra's launcher failed: {reason}; check hydra.launcher.") from error
        context.callbacks.on_multirun_end(config=master, config_name=master.hydra.job.config_name)
    errors = [(job, _outcome(done)) for job, done in zip(jobs, returns, strict=True)]
    if failed := [
        f"{' '.join(job.varied)} ({error.rstrip('.')})" for job, error in errors if error
    ]:
        raise NSCError(f"{len(failed)} of {len(jobs)} jobs failed: {'; '.join(failed[:5])}.")
    if "output_dir" in master:
        print(f"\nAll {len(jobs)} jobs are done. Files: {places[0][0]}", file=sys.stderr)


def new_folder() -> Path:
    # The random ending parts runs that start in the same second.
    return Path("outputs") / f"{datetime.now():%Y-%m-%d_%H-%M-%S}_{secrets.token_hex(3)}"


def _outcome(done: JobReturn) -> str | None:
    """Raise the job's error, without the line that Hydra would print before ours."""
    with redirect_stderr(io.StringIO()):
        return done.return_value


def _place(job: Job, number: int, default: str) -> tuple[Path, str]:
    """Give a job of a multirun its folder, which is a root and a name in it."""
    sweep = job.select("hydra.sweep.dir")
    root = job.select("output_dir") or sweep or default
    label = re.sub(r"[^A-Za-z0-9_.]+", "-", " ".join([str(number), *job.varied]))[:80].strip("-.")
    label = job.select("hydra.sweep.subdir") or label
    job.whole.hydra.sweep.dir = literal(str(_absolute(sweep or root)))
    if "output_dir" in job.whole:
        _set_output(job, str(Path(root, label)))
    return _absolute(root), label


def _set_output(job: Job, folder: str) -> None:
    job.whole.output_dir = literal(str(_absolute(folder)) if job.whole.hydra.job.chdir else folder)


def _absolute(folder: str) -> Path:
    return Path(folder).expanduser().absolute()


def _call(main: Main, job: Job, *_: DictConfig) -> None:
    """The config that Hydra passes was read later than the job's own."""
    token = current_job.set(job)
    try:
        main(resolved(job.whole))
    finally:
        current_job.reset(token)


def _call_in_turn(main: Main, jobs: list[Job], _: DictConfig) -> str | None:
    """Run a job of a multirun, perhaps in another process, and give its error."""
    number = HydraConfig.get().job.num
    print(f"\nJob {number + 1} of {len(jobs)}: {' '.join(jobs[number].varied)}", file=sys.stderr)
    try:
        with own_warnings_only():
            _call(main, jobs[number])
    except NSCError as error:
        if debugging():
            raise
        show_error(error)
        return str(error)
    return None
