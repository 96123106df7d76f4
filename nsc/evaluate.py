"""Measure a configuration on a benchmark, with intervals, beside its baselines.

Examples:
    python -m nsc.evaluate benchmark=trees benchmark.path=dev.tsv solver=tree
    python -m nsc.evaluate benchmark=pairs benchmark.path=wbless.tsv benchmark.fold=val
    python -m nsc.evaluate benchmark=taxonomy benchmark.path=science.taxo baselines=[cosine]
    python -m nsc.evaluate benchmark=wordnet relation=part_of benchmark.limit=10
    python -m nsc.evaluate benchmark=expansion benchmark.path=expansion/science
"""

from omegaconf import DictConfig

from nsc.cli.config import to_options
from nsc.cli.extending import evaluate_expansion
from nsc.cli.launch import launch, recorded, save_config
from nsc.evaluation.benchmark_config import to_baselines, to_benchmark, to_overlap
from nsc.evaluation.campaign import evaluate


def main(cfg: DictConfig) -> None:
    if cfg.benchmark.name == "expansion":
        evaluate_expansion(cfg)
        return
    baselines = to_baselines(cfg)
    names = ["config.yaml", "metrics.json", "results.tsv", "predictions.tsv"]
    names += [f"predictions.{name}.tsv" for name in baselines]
    with recorded(cfg, "evaluate", names) as (output, run):
        options = to_options(cfg)
        benchmark = to_benchmark(cfg)
        overlap = to_overlap(cfg, benchmark)
        card, provenance = evaluate(benchmark, options, baselines, overlap, output.staging)
        save_config(cfg, output.staging)
        run.log_figures(card.metrics)
        run.log_tags(provenance | {"fold": benchmark.fold})
    card.show(str(cfg.benchmark.path), output.path)


if __name__ == "__main__":
    launch("evaluate", main)
