"""Measure speed and memory, each beside its baseline, and log the figures to MLflow.

Run it from the checkout, with nothing else at work, and with the data in ../shared/data.

Examples:
    python -m experiments.benchmark
    python -m experiments.benchmark +only=[scan,pairs]
"""

import os
import platform
from importlib import import_module

import hydra
from omegaconf import DictConfig

from experiments.study import save_rows
from nsc.cli.jobs import job
from nsc.cli.launch import launch
from nsc.cli.recording import recorded
from nsc.cli.schema import CONF_DIR
from nsc.errors import require_choice

NAMES = (
    "extraction",
    "other_models",
    "job",
    "corpus_run",
    "layers",
    "scan",
    "pairs",
    "annealing",
    "startup",
    "drafting",
    "scale",
    "extending",
    "wordnet",
    "report",
    "review",
    "explorer",
    "clustering",
    "taxonomies",
)


@hydra.main(config_path=str(CONF_DIR), config_name="config", version_base="1.3")
@job
def main(cfg: DictConfig) -> None:
    only = cfg.get("only", NAMES)
    names = [only] if isinstance(only, str) else list(only)
    for name in names:
        require_choice("only", name, NAMES)
    with recorded(cfg, "benchmark") as (output, run):
        folder = output.staging
        run.log_tags({"platform": platform.platform(), "cores": str(os.cpu_count())})
        for name in names:
            figures = import_module(f"experiments.benchmarks.{name}").measure()
            rows = [{"figure": key, "value": float(value)} for key, value in figures.items()]
            save_rows(folder / f"{name}.tsv", rows)
            run.log_metrics({f"{name}/{key}": value for key, value in figures.items()})


if __name__ == "__main__":
    launch(main)
