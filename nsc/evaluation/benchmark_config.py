"""The `benchmark` group of a composed config."""

from omegaconf import DictConfig, ListConfig

from nsc.errors import NSCError
from nsc.evaluation.benchmark import Benchmark
from nsc.evaluation.benchmark_files import read_benchmark, training_overlap


def to_benchmark(cfg: DictConfig, *, tuning: bool = False) -> Benchmark:
    for key in ("terms", "gold"):
        if cfg[key].file or cfg[key].list:
            raise NSCError(
                f"A benchmark brings its own {key}; leave out {key}.file and {key}.list."
            )
    group = cfg.benchmark
    return read_benchmark(
        group.name,
        None if group.path is None else str(group.path),
        fold=str(group.fold),
        pos=str(group.pos),
        limit=group.limit,
        seed=cfg.seed,
        relation=group.get("relation") or cfg.relation,
        tuning=tuning,
    )


def to_overlap(cfg: DictConfig, benchmark: Benchmark) -> dict[str, float]:
    train = cfg.benchmark.train
    return {} if train is None else training_overlap(benchmark, str(train))


def to_baselines(cfg: DictConfig) -> list[str]:
    if isinstance(cfg.baselines, ListConfig):
        return list(cfg.baselines)
    return [] if cfg.baselines is None else [cfg.baselines]
