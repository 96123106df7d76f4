"""A cached run on the seed list, beside importing the frameworks."""

from pathlib import Path
from tempfile import TemporaryDirectory

from experiments.benchmarks.process import python, run

IMPORTS = "import torch, lightning, mlflow; from transformers import BertModel"
ROUNDS = 4


def measure() -> dict[str, float]:
    """The best round of each, since the first fills the caches."""
    with TemporaryDirectory() as folder:
        rounds = [(run(Path(folder, "out")), python("-c", IMPORTS)) for _ in range(ROUNDS)]
    ours, imports = (min(costs).seconds for costs in zip(*rounds, strict=True))
    return {"cached_run_seconds": ours, "import_seconds": imports, "speedup": imports / ours}
