"""From a config to an extension's folder, for `nsc.extend` and the `expansion` benchmark."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from omegaconf import DictConfig

from nsc.cli.config import as_dict, given_terms, to_options
from nsc.cli.launch import recorded, save_config
from nsc.cli.placing_console import show_placing
from nsc.clouds.cache import Cache
from nsc.concept import Concept
from nsc.errors import NSCError
from nsc.files import write_json, write_table
from nsc.options.run import Options
from nsc.placing.extension import as_result, write_placements
from nsc.placing.marks import BASELINES, Answers, answers_in, held_out, mark
from nsc.placing.placements import already_in, new_concepts, place_new
from nsc.storage import run_folder
from nsc.taxonomy.reading import read_concepts
from nsc.taxonomy.taxonomy import Taxonomy, read_taxonomy

FORMAT_VERSION = 1


def extend(cfg: DictConfig) -> None:
    if not cfg.taxonomy:
        raise NSCError("Give the taxonomy to extend, as in taxonomy=UAT.rdf terms.file=new.txt.")
    name = f"taxonomy{Path(str(cfg.taxonomy)).suffix.lower()}"
    with recorded(cfg, "extend", ["placements.tsv", name, *run_folder.FILES]) as (output, run):
        options = to_options(cfg)
        concepts, taxonomy, answers, existing = _task(cfg, options)
        placed = place_new(concepts, taxonomy, options, cfg.k, existing=existing)
        marks = mark(placed, answers, Cache(options.cache_dir), options.seed) if answers else None
        metrics: dict[str, float] = {
            "terms": len(placed.ids),
            "attached": int(placed.attached.sum()),
        }
        figures = (marks.metrics if marks else {}) | metrics
        write_placements(placed, output.staging / "placements.tsv")
        if cfg.holdout is None:
            placed.extended().write(output.staging / name)
            result = as_result(placed, as_dict(cfg))
            run_folder.write(replace(result, metrics=metrics), output.staging)
        write_json(output.staging / "metrics.json", figures | {"format_version": FORMAT_VERSION})
        save_config(cfg, output.staging)
        run.log_figures(figures)
        run.log_tags(placed.provenance)
    show_placing(placed, marks, output.path)


def evaluate_expansion(cfg: DictConfig) -> None:
    """`benchmark.path` is the stem of three files: `.taxonomy.tsv`, `.new.tsv` and `.gold.tsv`."""
    if not (stem := cfg.benchmark.path):
        raise NSCError("benchmark=expansion needs its files' stem; give benchmark.path.")
    names = ["config.yaml", "metrics.json", "results.tsv", "predictions.tsv"]
    with recorded(cfg, "evaluate", names) as (output, run):
        options = to_options(cfg)
        how: dict[str, Any] = {"language": options.language, "encoding": options.encoding}
        taxonomy = read_taxonomy(f"{stem}.taxonomy.tsv", key="benchmark.path", **how)
        concepts = new_concepts(read_concepts(f"{stem}.new.tsv", "benchmark.path", **how))
        answers = answers_in(Path(f"{stem}.gold.tsv"), concepts, taxonomy, **how)
        placed = place_new(concepts, taxonomy, options, existing={})
        marks = mark(placed, answers, Cache(options.cache_dir), options.seed)
        rows = (
            (f"baseline/{system}" if system in BASELINES else system, metric, *figure)
            for system, figures in marks.systems.items()
            for metric, figure in figures.items()
        )
        folder = output.staging
        write_table(folder / "results.tsv", ("system", "metric", "value", "low", "high"), rows)
        write_placements(placed, folder / "predictions.tsv")
        write_json(folder / "metrics.json", marks.metrics | {"format_version": FORMAT_VERSION})
        save_config(cfg, folder)
        run.log_figures(marks.metrics)
        run.log_tags(placed.provenance)
    show_placing(placed, marks, output.path)


def _task(
    cfg: DictConfig, options: Options
) -> tuple[dict[str, Concept], Taxonomy, Answers, dict[str, str]]:
    """The terms, their taxonomy, the true parents that are known, and the terms that it holds."""
    values = as_dict(cfg)
    terms, gold = values["terms"], values["gold"]["file"]
    has_terms = bool(terms["file"]) or terms["list"] is not None
    if cfg.holdout is not None and (has_terms or gold):
        raise NSCError("holdout takes its terms and parents from the taxonomy; give it alone.")
    if cfg.holdout is None and not has_terms:
        raise NSCError("Give the new terms, as in terms.file=new.txt, or measure with holdout=200.")
    how: dict[str, Any] = {"language": options.language, "encoding": options.encoding}
    taxonomy = read_taxonomy(str(cfg.taxonomy), **how)
    if cfg.holdout is not None:
        return *held_out(taxonomy, cfg.holdout, options.seed), {}
    concepts = new_concepts(given_terms(terms, options)[0])
    existing = already_in(taxonomy, concepts)
    answers = answers_in(Path(gold), concepts, taxonomy, **how) if gold else {}
    if answers and answers.keys() <= existing.keys():
        raise NSCError("The taxonomy already holds every term of gold.file; use holdout=N instead.")
    return concepts, taxonomy, answers, existing
