"""From a sweep's config to its task and space, and from its best trial back to a run's config."""

from collections.abc import Sequence
from typing import Any

from omegaconf import DictConfig, OmegaConf

from nsc.api.inputs import resolved
from nsc.cli.benchmark_config import to_benchmark
from nsc.cli.config import as_dict, terms_and_gold
from nsc.errors import NSCError, require_integer, require_number
from nsc.graph.solve import check
from nsc.options.run import Options
from nsc.tracking.entries import flatten
from nsc.tuning.space import Params, Space, config_key, parse_space
from nsc.tuning.tasks import BenchmarkTask, GoldTask, Task

_SWEEP_KEYS = ("search", "n_trials", "n_jobs", "holdout")


def to_task(cfg: DictConfig, options: Options) -> Task:
    require_integer("n_trials", cfg.n_trials, least=1)
    if cfg.n_jobs is not None:
        require_integer("n_jobs", cfg.n_jobs, least=1)
    require_number("holdout", cfg.holdout)
    if cfg.holdout >= 1:
        raise NSCError(f"holdout={cfg.holdout} leaves nothing to tune on; give a share below 1.")
    if "benchmark" in cfg:
        return BenchmarkTask.of(to_benchmark(cfg, tuning=True), cfg.holdout, options.seed)
    terms, gold = terms_and_gold(cfg, options)
    if gold is None:
        raise NSCError(
            "A sweep needs known relations to aim at; give gold.file, with lines such as "
            "fruit>apple, or a benchmark."
        )
    constraints = resolved(options.constraints, terms, options)
    check(options.objective, options.solver, constraints, list(terms))
    given = (*constraints.arcs("require"), *constraints.arcs("taxonomy"))
    task = GoldTask.of(terms, gold, cfg.holdout, options.seed, given)
    if not task.members("tuned"):
        raise NSCError(
            "The constraints give every parent that the gold has; add gold for the rest."
        )
    return task


def to_space(cfg: DictConfig, overridden: Sequence[str]) -> Space:
    """The space of `cfg.search`, from which a key that the command line sets is first removed."""
    for key in flatten(as_dict(cfg)["search"]):
        names = {key, config_key(key)}
        if names & set(overridden) and f"search.{key}" not in overridden:
            OmegaConf.update(cfg.search, key, None)
    return parse_space(flatten(as_dict(cfg)["search"]))


def best_config(cfg: DictConfig, params: Params, task: Task, heuristic: str) -> dict[str, Any]:
    """The config of the run, or for a benchmark the evaluation, that repeats a trial."""
    best = {k: v for k, v in as_dict(cfg).items() if k not in _SWEEP_KEYS}
    best["output_dir"] = None
    if not best["heuristic"]["_target_"]:
        # Left at `auto`, the tuned settings could make a run pick another.
        best["heuristic"]["name"] = heuristic
    for key, value in params.items():
        group, _, name = config_key(key).rpartition(".")
        (best[group] if group else best)[name] = value
    if isinstance(task, BenchmarkTask):
        # Left at `auto`, an evaluation would take the test fold.
        best["benchmark"]["fold"] = task.benchmark.fold
    return best
