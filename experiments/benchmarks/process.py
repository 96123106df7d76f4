"""Timing a whole command as a user would start it, under this checkout or under the release."""

import compileall
import json
import os
import subprocess
import sys
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

RELEASE = "72fc375"

_CHECKOUT = Path(__file__).parents[2]
# Linux starts a process's peak memory at its parent's, so a small one stands in between.
_WATCH = """
import json, resource, subprocess, sys, time
start = time.perf_counter()
printed = subprocess.check_output(sys.argv[1:], text=True)
seconds, used = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
print(json.dumps([printed, seconds, used.ru_maxrss / 2**20, used.ru_utime + used.ru_stime]))
"""


class Cost(NamedTuple):
    seconds: float
    gigabytes: float
    cpu_seconds: float


def python(*arguments: object, release: bool = False) -> Cost:
    """The wall time, peak memory and processor time of a new interpreter."""
    return _watched(arguments, release)[1]


def snippet(code: str, *arguments: object, release: bool = False) -> tuple[Any, Cost]:
    """The JSON on the last line that the code prints, and the cost of its whole process."""
    printed, cost = _watched(("-c", code, *arguments), release)
    return json.loads(printed.splitlines()[-1]), cost


def run(folder: Path, *overrides: str, verb: str = "run", release: bool = False) -> Cost:
    """A command of NSC, with its files in `folder` and its MLflow store beside that."""
    places = f"output_dir='{folder}'", f"tracking.uri='{folder.parent / 'mlruns'}'"
    return python("-m", f"nsc.{verb}", *places, *overrides, release=release)


def beside(name: str, release: float, ours: float) -> dict[str, float]:
    """Two costs as figures, with the release's as a multiple of ours."""
    return {f"{name}_release": release, name: ours, f"{name}_ratio": release / ours}


def environment(release: bool) -> dict[str, str]:
    """The variables under which `python -P` imports this checkout's NSC, or the release's."""
    code = Path(_exported().name) if release else _CHECKOUT
    # An installation is compiled, whatever PYTHONDONTWRITEBYTECODE says.
    compileall.compile_dir(code / "nsc", quiet=1)
    return os.environ | {"PYTHONPATH": str(code)}


def _watched(arguments: tuple[object, ...], release: bool) -> tuple[str, Cost]:
    # -P keeps the current folder, which is this checkout, off the path.
    command = [sys.executable, "-c", _WATCH, sys.executable, "-P", *map(str, arguments)]
    printed, *cost = json.loads(subprocess.check_output(command, env=environment(release)))
    return printed, Cost(*cost)


@cache
def _exported() -> TemporaryDirectory[str]:
    """The release's files, which last until the exit."""
    folder = TemporaryDirectory()
    archive = subprocess.check_output(["git", "archive", RELEASE], cwd=_CHECKOUT)
    subprocess.run(["tar", "-x"], input=archive, cwd=folder.name, check=True)
    return folder
