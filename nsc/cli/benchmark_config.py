"""The `benchmark` group of a composed config."""

from omegaconf import DictConfig, ListConfig

from nsc.cli.config import as_dict
from nsc.errors import NSCError
from nsc.evaluation.benchmark import Benchmark, RootedBenchmark, TreeBenchmark
from nsc.evaluation.benchmark_files import read_benchmark, training_overlap
from nsc.evaluation.branches import branch_benchmark
from nsc.options.run import READING
from nsc.taxonomy.taxonomy import taxonomy_with_arcs


def to_benchmark(cfg: DictConfig, *, tuning: bool = False) -> Benchmark:
    for key in ("terms", "gold"):
        if cfg[key].file or cfg[key].list:
            raise NSCError(
                f"A benchmark brings its own {key}; leave out {key}.file and {key}.list."
            )
    benchmark = _read(cfg, tuning)
    if not cfg.benchmark.get("root"):
        return benchmark
    assert isinstance(benchmark, TreeBenchmark)
    if forest := next((tree for tree in benchmark.trees if len(tree.roots) != 1), None):
        raise NSCError(
            f"benchmark.root=true needs one root a tree, and {forest.name} has "
            f"{len(forest.roots)}; leave it out, or use benchmark=branches."
        )
    return RootedBenchmark(benchmark.trees, benchmark.fold, benchmark.described)


def _read(cfg: DictConfig, tuning: bool) -> Benchmark:
    values = as_dict(cfg)
    group, reading = cfg.benchmark, {key: values[key] for key in READING}
    if group.name == "branches":
        if group.path is None:
            raise NSCError("benchmark=branches needs a taxonomy; give benchmark.path.")
        taxonomy = taxonomy_with_arcs(group.path, "benchmark.path", **reading)
        tops = _listed(group.tops)
        return branch_benchmark(
            taxonomy, tops=tops, size=group.size, limit=group.limit, seed=cfg.seed
        )
    definitions = group.get("definitions")
    return read_benchmark(
        group.name,
        None if group.path is None else str(group.path),
        fold=str(group.fold),
        pos=str(group.pos),
        limit=group.limit,
        seed=cfg.seed,
        relation=group.get("relation") or cfg.relation,
        tuning=tuning,
        definitions=None if definitions is None else str(definitions),
        **reading,
    )


def to_overlap(cfg: DictConfig, benchmark: Benchmark) -> dict[str, float]:
    train = cfg.benchmark.train
    return {} if train is None else training_overlap(benchmark, str(train))


def to_baselines(cfg: DictConfig) -> list[str]:
    return _listed(cfg.baselines)


def _listed(given: object) -> list[str]:
    if isinstance(given, ListConfig):
        return list(map(str, given))
    return [] if given is None else [str(given)]
