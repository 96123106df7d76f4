"""Measure a configuration on a benchmark, with intervals, beside its baselines.

Examples:
    python -m nsc.evaluate benchmark=trees benchmark.path=dev.tsv solver=tree
    python -m nsc.evaluate benchmark=pairs benchmark.path=wbless.tsv benchmark.fold=val
    python -m nsc.evaluate benchmark=taxonomy benchmark.path=science.taxo baselines=[cosine]
    python -m nsc.evaluate benchmark=wordnet relation=part_of benchmark.limit=10
"""

from omegaconf import DictConfig, OmegaConf

from nsc.cli.config import to_options
from nsc.cli.launch import launch, output_dir, tracked
from nsc.evaluation.benchmark_config import to_baselines, to_benchmark, to_overlap
from nsc.evaluation.campaign import evaluate
from nsc.files import write_text


def main(cfg: DictConfig) -> None:
    folder = output_dir(cfg)
    with tracked(cfg, "evaluate") as run:
        options = to_options(cfg)
        benchmark = to_benchmark(cfg)
        overlap = to_overlap(cfg, benchmark)
        card, provenance = evaluate(benchmark, options, to_baselines(cfg), overlap, folder)
        write_text(folder / "config.yaml", OmegaConf.to_yaml(cfg))
        card.show(str(cfg.benchmark.path), folder)
        run.log_metrics(card.metrics)
        run.log_tags(provenance | {"fold": benchmark.fold})
        run.log_files(folder)


if __name__ == "__main__":
    launch("evaluate", main)
