"""A run from frames to a graph at 100, 1,000 and 10,000 terms, which are Bansal's training terms.

Encoding takes a fixed time a term, which `extraction` measures, so the states come from the cache.
One new term makes each run load the model all the same, so that the memory is a whole run's.
"""

import uuid
from pathlib import Path
from tempfile import TemporaryDirectory

from experiments.benchmarks.process import run
from nsc import Model
from nsc.clouds.gather import gather
from nsc.evaluation.benchmark import shuffled
from nsc.evaluation.benchmark_files import read_benchmark
from nsc.files import write_table
from nsc.options.run import Options

TREES = Path("../shared/data/bansal/train.tsv")
SIZES = (100, 1_000, 10_000)


def measure() -> dict[str, float]:
    terms = shuffled(read_benchmark("trees", TREES).terms, 0)[: max(SIZES)]
    for start in range(0, len(terms), 1_000):
        gather(terms[start : start + 1_000], Options(model=Model(quantize="int8")))
    figures: dict[str, float] = {}
    with TemporaryDirectory() as folder:
        file = Path(folder, "terms.tsv")
        for size in SIZES:
            write_table(file, ["term"], zip([*terms[: size - 1], uuid.uuid4().hex[:8]]))
            cost = run(Path(folder, "out"), f"terms.file='{file}'", "model.quantize=int8")
            figures |= {f"terms_{size}_{key}": value for key, value in cost._asdict().items()}
    return figures
