"""The runs that a command names: output folders, or runs in MLflow."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from nsc.errors import NSCError
from nsc.result import ResultData
from nsc.storage import run_folder
from nsc.storage.output_folder import settle
from nsc.tracking.lookup import fetch_run
from nsc.tracking.store import Store

_FILES = ("result.json", "scores.npz")


def expand_folders(names: Sequence[str]) -> list[str]:
    """Replace the folder of a multirun by its jobs' folders, in the order that they ran."""
    expanded = []
    for name in names:
        if not name.strip():
            raise NSCError("A run's name is empty; give an output folder, or a run's id or name.")
        folder = _folder(name)
        jobs = []
        if folder and not (folder / _FILES[0]).exists():
            jobs = [str(index.parent) for index in folder.glob(f"*/{_FILES[0]}")]
        expanded += sorted(jobs, key=_numbers_in_order) or [name]
    return expanded


def open_run(name: str, store: Store) -> tuple[ResultData, str]:
    """A run without its clouds, and where it was found."""
    if folder := _folder(name):
        settle(folder)
        return ResultData(**run_folder.read(folder, clouds=False)), name
    with TemporaryDirectory() as scratch:
        run_id = fetch_run(store, name, _FILES, Path(scratch))
        return ResultData(**run_folder.read(Path(scratch), clouds=False)), run_id


def _folder(name: str) -> Path | None:
    # Unlike Path.is_dir, this takes a run's name that is too long for a path.
    path = os.path.expanduser(name)  # noqa: PTH111
    return Path(path) if os.path.isdir(path) else None  # noqa: PTH112


def _numbers_in_order(text: str) -> str:
    return re.sub(r"\d+", lambda number: number[0].zfill(12), text)
