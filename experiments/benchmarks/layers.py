"""A profile of all 13 layers on `terms=everyday`, beside a run at one, each on an empty cache.

The run reads conceptors alone, as the profile does. The untrained control would be a second model.
"""

from pathlib import Path
from tempfile import TemporaryDirectory

from experiments.benchmarks.process import run

MODELS = ("bert", "gpt2")
_ONE_LAYER = "heuristic.evidence=conceptor", "relatedness=false", "solver=tree", "layer=-1"


def measure() -> dict[str, float]:
    figures: dict[str, float] = {}
    for model in MODELS:
        with TemporaryDirectory() as name:
            folder, keys = Path(name), ("terms=everyday", f"model={model}")
            run(folder / "warm", "terms.list=[a,b]", f"model={model}", *_ONE_LAYER)
            one = run(folder / "one", *keys, *_ONE_LAYER, f"cache_dir='{folder}/a'")
            every = run(
                folder / "all", *keys, "untrained=false", f"cache_dir='{folder}/b'", verb="profile"
            )
        figures |= {
            f"{model}_one_layer_seconds": one.seconds,
            f"{model}_profile_seconds": every.seconds,
            f"{model}_ratio": every.seconds / one.seconds,
        }
    return figures
