"""Timing a whole command, as a user would start it."""

import os
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple


class Cost(NamedTuple):
    seconds: float
    gigabytes: float


def python(*arguments: str) -> Cost:
    """The wall time and peak memory of a new interpreter."""
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, *arguments], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, process.args)
    return Cost(time.perf_counter() - start, usage.ru_maxrss / 2**20)


def run(folder: Path, *overrides: str) -> Cost:
    """`nsc.run`, with its files in `folder` and its MLflow store beside that."""
    places = f"output_dir='{folder}'", f"tracking.uri='{folder.parent / 'mlruns'}'"
    return python("-m", "nsc.run", *places, *overrides)
