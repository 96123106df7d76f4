"""A job's output folder and its MLflow run."""

from collections.abc import Container, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from omegaconf import DictConfig

from nsc.cli.compose import own_values
from nsc.cli.jobs import current_job, new_folder
from nsc.errors import require_flag
from nsc.files import write_config
from nsc.storage.output_folder import OutputFolder, claim
from nsc.tracking.entries import flatten
from nsc.tracking.runs import Run, start_run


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
    values = flatten(own_values(cfg, resolve=True)).values()
    inputs = [value for value in values if isinstance(value, str)]
    return claim(output_dir(cfg), verb, names, inputs=inputs, wait=wait)


@contextmanager
def tracked(
    cfg: DictConfig, verb: str, *, name: str | None = None, without: Container[str] = ()
) -> Iterator[Run]:
    """The job's MLflow run, named by its overrides and holding its resolved config.

    Args:
        without: keys whose values the command will log itself, once it knows them.
    """
    require_flag("tracking.upload_text", cfg.tracking.upload_text)
    output_dir(cfg)
    params = flatten(own_values(cfg, resolve=True))
    name = name or current_job().name
    with start_run(
        cfg.tracking.uri,
        cfg.tracking.experiment or "nsc",
        name if verb == "run" else f"{verb} {name}",
        {key: value for key, value in params.items() if key not in without},
        command=verb,
        upload_text=cfg.tracking.upload_text,
        defer=True,
    ) as run:
        yield run
    print(f"Recorded in MLflow at {run.store}")
    if run.withheld:
        print(
            f"The corpus's content in {', '.join(run.withheld)} stayed on this machine; "
            "tracking.upload_text=true uploads it."
        )


def output_dir(cfg: DictConfig) -> Path:
    if cfg.output_dir is None:
        cfg.output_dir = str(new_folder())
    return Path(cfg.output_dir).expanduser().absolute()


def save_config(cfg: DictConfig, folder: Path) -> None:
    write_config(folder / "config.yaml", own_values(cfg, resolve=True))
