"""Processor time of `learned` on 100 new terms of Bansal's, beside the release's.

The cache is empty. A first call on two other terms pays for the imports and for loading the models.
"""

from pathlib import Path
from tempfile import TemporaryDirectory

from experiments.benchmarks.process import beside, snippet
from experiments.study import read_trees

TREES = Path("../shared/data/bansal/dev.tsv")
TERMS = 100

_DRAFT = """
import sys, time
import nsc
encoder = nsc.Encoder(cache_dir=sys.argv[1], heuristic="learned")
encoder.clouds(["cloud", "weather"]).score().solve()
start = time.process_time()
encoder.clouds(sys.argv[2:]).score().solve()
print(time.process_time() - start)
"""


def measure() -> dict[str, float]:
    terms, seconds = list(read_trees(TREES).terms)[:TERMS], []
    for release in (True, False):
        with TemporaryDirectory() as folder:
            seconds.append(snippet(_DRAFT, folder, *terms, release=release)[0])
    return beside("cpu_seconds", *seconds)
