"""From a config to an extension's folder, for `nsc.extend` and the `expansion` benchmark."""

from dataclasses import replace
from pathlib import Path

from omegaconf import DictConfig

from nsc.cli.config import as_dict, given_terms, to_chat, to_options
from nsc.cli.placing_console import show_placing
from nsc.cli.recording import recorded, save_config
from nsc.concept import Concept
from nsc.errors import NSCError
from nsc.evaluation.placing_gold import Answers, answers_in, held_out
from nsc.files import write_json
from nsc.options.run import Options
from nsc.placing.evaluation import evaluate_placements
from nsc.placing.extension import as_result, write_placements
from nsc.placing.placements import already_in, new_concepts, place_new
from nsc.storage import run_folder
from nsc.taxonomy.reading import read_concepts
from nsc.taxonomy.taxonomy import Taxonomy, taxonomy_with_arcs
from nsc.text.tables import whole_suffix

FORMAT_VERSION = 1


def extend(cfg: DictConfig) -> None:
    if not cfg.taxonomy:
        raise NSCError("Give the taxonomy to extend, as in taxonomy=UAT.rdf terms.file=new.txt.")
    name = f"taxonomy{whole_suffix(str(cfg.taxonomy))}"
    names = ["placements.tsv", "metrics.json", "config.yaml"]
    if cfg.holdout is None:
        names += [name, "taxonomy.changes.tsv", *run_folder.FILES]
    with recorded(cfg, "extend", names) as (output, run):
        options = to_options(cfg, chat=to_chat(cfg))
        concepts, taxonomy, answers, existing = _task(cfg, options)
        placed = place_new(concepts, taxonomy, options, cfg.k, existing=existing)
        card = evaluate_placements(placed, answers, options) if answers else None
        metrics: dict[str, float] = {
            "terms": len(placed.ids),
            "attached": int(placed.attached.sum()),
        }
        figures = (card.metrics if card else {}) | metrics
        write_placements(placed, output.staging / "placements.tsv")
        if cfg.holdout is None:
            placed.extended().write(output.staging / name)
            result = as_result(placed, as_dict(cfg))
            run_folder.write(replace(result, metrics=metrics), output.staging)
        write_json(output.staging / "metrics.json", figures | {"format_version": FORMAT_VERSION})
        save_config(cfg, output.staging)
        run.log_figures(figures)
        run.log_provenance(placed.provenance)
    show_placing(placed, card, output.path)


def evaluate_expansion(cfg: DictConfig) -> None:
    """`benchmark.path` is the stem of three files: `.taxonomy.tsv`, `.new.tsv` and `.gold.tsv`."""
    if not (stem := cfg.benchmark.path):
        raise NSCError("benchmark=expansion needs its files' stem; give benchmark.path.")
    names = ["config.yaml", "metrics.json", "results.tsv", "predictions.tsv"]
    with recorded(cfg, "evaluate", names) as (output, run):
        options = to_options(cfg, chat=to_chat(cfg))
        how, others = options.reading, {"terms.file": f"{stem}.new.tsv"}
        taxonomy = taxonomy_with_arcs(f"{stem}.taxonomy.tsv", "benchmark.path", others, **how)
        concepts = new_concepts(read_concepts(f"{stem}.new.tsv", "benchmark.path", **how))
        answers = answers_in(Path(f"{stem}.gold.tsv"), concepts, taxonomy, **how)
        placed = place_new(concepts, taxonomy, options, existing={})
        card = evaluate_placements(placed, answers, options)
        folder = output.staging
        card.save(folder)
        write_placements(placed, folder / "predictions.tsv")
        save_config(cfg, folder)
        run.log_figures(card.metrics)
        run.log_provenance(placed.provenance)
    show_placing(placed, card, output.path)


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
    others = {"terms.file": terms["file"], "gold.file": gold}
    taxonomy = taxonomy_with_arcs(cfg.taxonomy, others=others, **options.reading)
    if cfg.holdout is not None:
        return *held_out(taxonomy, cfg.holdout, options.seed), {}
    concepts = new_concepts(given_terms(terms, options)[0])
    existing = already_in(taxonomy, concepts)
    answers = answers_in(Path(gold), concepts, taxonomy, **options.reading) if gold else {}
    if answers and answers.keys() <= existing.keys():
        raise NSCError("The taxonomy already holds every term of gold.file; use holdout=N instead.")
    return concepts, taxonomy, answers, existing
