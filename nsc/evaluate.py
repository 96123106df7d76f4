"""Measure a configuration on a benchmark, with intervals, beside its baselines.

Examples:
    python -m nsc.evaluate benchmark=trees benchmark.path=dev.tsv solver=tree
    python -m nsc.evaluate benchmark=pairs benchmark.path=wbless.tsv benchmark.fold=val
    python -m nsc.evaluate benchmark=taxonomy benchmark.path=science.taxo baselines=[cosine]
    python -m nsc.evaluate benchmark=wordnet relation=part_of benchmark.limit=10
    python -m nsc.evaluate benchmark=expansion benchmark.path=expansion/science
"""

import hydra
from omegaconf import DictConfig

from nsc.api.benchmarking import evaluate
from nsc.cli.benchmark_config import to_baselines, to_benchmark, to_overlap
from nsc.cli.config import refuse_proposing, to_chat, to_options
from nsc.cli.evaluation_console import show_evaluation
from nsc.cli.extending import evaluate_expansion
from nsc.cli.jobs import job
from nsc.cli.launch import launch
from nsc.cli.recording import recorded, save_config
from nsc.cli.schema import CONF_DIR


@hydra.main(config_path=str(CONF_DIR), config_name="evaluate", version_base="1.3")
@job
def main(cfg: DictConfig) -> None:
    refuse_proposing(cfg)
    if cfg.benchmark.name == "expansion":
        evaluate_expansion(cfg)
        return
    baselines = to_baselines(cfg)
    names = ["config.yaml", "metrics.json", "results.tsv", "predictions.tsv"]
    names += [f"predictions.{name}.tsv" for name in baselines]
    with recorded(cfg, "evaluate", names) as (output, run):
        options = to_options(cfg, chat=to_chat(cfg))
        benchmark = to_benchmark(cfg)
        overlap = to_overlap(cfg, benchmark)
        card, provenance = evaluate(benchmark, options, baselines, overlap, output.staging)
        save_config(cfg, output.staging)
        run.log_figures(card.metrics)
        run.log_provenance(provenance | {"fold": benchmark.fold})
    show_evaluation(card, benchmark, str(cfg.benchmark.path), output.path)


if __name__ == "__main__":
    launch(main)
