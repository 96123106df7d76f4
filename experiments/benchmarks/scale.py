"""From cached frames to a report, for 100, 1,000 and 10,000 of Bansal's training terms.

Encoding takes a fixed time a term, which `extraction` measures. So each command is run once to fill
the cache, and timed the second time. The release is run up to 1,000 terms.
"""

from pathlib import Path
from tempfile import TemporaryDirectory

from experiments.benchmarks.process import Cost, beside, run
from nsc.evaluation.benchmark import shuffled
from nsc.evaluation.benchmark_files import read_benchmark
from nsc.files import write_table

TREES = Path("../shared/data/bansal/train.tsv")
SIZES = (100, 1_000, 10_000)
RELEASE_UP_TO = 1_000


def measure() -> dict[str, float]:
    terms = shuffled(read_benchmark("trees", TREES).terms, 0)
    figures: dict[str, float] = {}
    for size in SIZES:
        now = _cached(terms[:size], release=False)
        figures |= {f"terms_{size}_{key}": value for key, value in now._asdict().items()}
        if size <= RELEASE_UP_TO:
            before = _cached(terms[:size], release=True)
            for key, *pair in zip(Cost._fields, before, now, strict=True):
                figures |= beside(f"terms_{size}_{key}", *pair)
    return figures


def _cached(terms: list[str], release: bool) -> Cost:
    with TemporaryDirectory() as folder:
        write_table(file := Path(folder, "terms.tsv"), ["term"], zip(terms))
        keys = f"terms.file='{file}'", "model.quantize=int8"
        run(Path(folder, "out"), *keys, "resamples=0", release=release)
        return run(Path(folder, "out"), *keys, release=release)
