"""The fixed costs of a short list, beside the release's.

`discover` is the median of eight calls in one process, each on 20 cached terms that were never seen
together. The others are whole commands on the seed list, recorded in MLflow: on an empty cache,
then at a second and a third layer, and then cached. Each keeps its best round. `members` is a
first run of `heuristic=median`, `tree` is the time until a cached run prints its tree, and `sweep`
is 30 trials on cached states.
"""

import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from experiments.benchmarks.process import beside, environment, run, snippet

ROUNDS = 2

_DISCOVER = """
import random, statistics, sys, time
import nsc
from nsc.text.terms import builtin_terms
terms, rng, times = list(builtin_terms("everyday")), random.Random(0), []
nsc.discover(terms, cache_dir=sys.argv[1])
for _ in range(8):
    start = time.perf_counter()
    nsc.discover(rng.sample(terms, 20), cache_dir=sys.argv[1])
    times.append(time.perf_counter() - start)
print(statistics.median(times))
"""
_COMMANDS = {
    "first_run": (),
    "second_layer": ("layer=6",),
    "third_layer": ("layer=9",),
    "cached_run": (),
}


def measure() -> dict[str, float]:
    before, now = (_seconds(release) for release in (True, False))
    return {k: v for name in now for k, v in beside(name, before[name], now[name]).items()}


def _seconds(release: bool) -> dict[str, float]:
    best: dict[str, float] = {}
    with TemporaryDirectory() as folder:
        # The store is made, and the solver compiled, once for each installation.
        run(out := Path(folder, "out"), f"cache_dir='{folder}'", release=release)
        for number in range(ROUNDS):
            for name, keys in _COMMANDS.items():
                cost = run(out, f"cache_dir='{folder}/{number}'", *keys, release=release)
                best[name] = min(cost.seconds, best.get(name, cost.seconds))
        keys = f"cache_dir='{folder}/members'", "heuristic=median"
        best["members"] = run(out, *keys, release=release).seconds
        best["tree"] = min(_until_the_tree(folder, release) for _ in range(5))
        for name, trials in (("warm", 1), ("sweep", 30)):
            keys = f"cache_dir='{folder}'", f"n_trials={trials}"
            best["sweep"] = run(Path(folder, name), *keys, verb="sweep", release=release).seconds
        best["discover"] = snippet(_DISCOVER, folder, release=release)[0]
    return {f"{name}_seconds": seconds for name, seconds in best.items()}


def _until_the_tree(folder: str, release: bool) -> float:
    command = [sys.executable, "-uP", "-m", "nsc.run", f"cache_dir='{folder}'"]
    variables, start = environment(release), time.perf_counter()
    with subprocess.Popen(command, cwd=folder, env=variables, stdout=subprocess.PIPE) as process:
        assert process.stdout
        times = [time.perf_counter() for line in process.stdout if line.startswith(b"Unattached")]
    return times[0] - start
