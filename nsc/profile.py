"""Measure how much of a known hierarchy each layer of a model holds, beside the controls.

Examples:
    python -m nsc.profile terms=everyday model=gpt2
    python -m nsc.profile 'models=[bert,gpt2]' untrained=false
    python -m nsc.profile terms.file=tree.tsv gold.file=tree.tsv corpus.path=books/
"""

from dataclasses import replace
from pathlib import Path

from omegaconf import DictConfig, ListConfig, OmegaConf
from rich.console import Console
from rich.table import Table

from nsc.cli.config import terms_and_gold, to_options
from nsc.cli.keys import CONF_DIR, group_options
from nsc.cli.launch import launch, recorded, save_config, tracked
from nsc.errors import NSCError, require_flag
from nsc.files import atomic, write_table
from nsc.models.hub import describe
from nsc.options.model import Model
from nsc.options.run import Options
from nsc.workbench.layer_quality import METRICS, Row, measure_layers, measure_untrained

FILES = ("profile.tsv", "profile.png", "profile.svg", "config.yaml")


def main(cfg: DictConfig) -> None:
    with recorded(cfg, "profile", FILES) as (output, run):
        options = _options(cfg)
        terms, gold = terms_and_gold(cfg, options)
        if not gold or not gold.arcs:
            raise NSCError("A profile judges each layer on known relations; give gold.file.")
        profiles: dict[str, list[Row]] = {}
        for name, model in _models(cfg, options.model).items():
            own = replace(options, model=model)
            with tracked(
                cfg, "profile", name=name, without=("model.name", "model.revision")
            ) as one:
                one.log_tags({"mlflow.parentRunId": run.id, "model": name})
                one.log_tags({"model_revision": describe(model).revision})
                one.log_params({"model.name": model.name, "model.revision": model.revision})
                profiles[name] = rows = list(measure_layers(terms, gold, own))
                rows += measure_untrained(terms, gold, own) if cfg.untrained else ()
                for layer in dict.fromkeys(row.layer for row in rows):
                    values = {f"{r.system}/{r.metric}": r.value for r in rows if r.layer == layer}
                    one.log_metrics(values, step=layer or 0)
        _save(profiles, output.staging)
        save_config(cfg, output.staging)
    _show(profiles, output.path)


def _options(cfg: DictConfig) -> Options:
    require_flag("untrained", cfg.untrained)
    options = to_options(cfg)
    if options.heuristic_name in ("learned", "cosine", "frequency") or options.model.module:
        key = "model.module" if options.model.module else f"heuristic={options.heuristic_name}"
        raise NSCError(f"{key} is a control here, or reads the same at every layer; leave it out.")
    if options.modality == "text" and options.contexts.name == "auto":
        # A corpus is then only counted, so that the model's curves are the same with it.
        return replace(options, contexts=replace(options.contexts, name="frames"))
    return options


def _models(cfg: DictConfig, base: Model) -> dict[str, Model]:
    """By the name to show. Each is looked for before any is run."""
    if not isinstance(cfg.models, ListConfig):
        raise NSCError(f"models={cfg.models} is not a list; write 'models=[bert,gpt2]'.")
    models = []
    for given in map(str, cfg.models):
        name, _, revision = (given, "", "") if Path(given).exists() else given.partition("@")
        if name in group_options()["model"] and not Path(name).exists():
            name = OmegaConf.load(CONF_DIR / "model" / f"{name}.yaml").name
        models.append(replace(base, name=name, revision=revision or None))
    for model in (models := models or [base]):
        describe(model)
    return {f"{m.name}@{m.revision}" if m.revision else str(m.name): m for m in models}


def _save(profiles: dict[str, list[Row]], folder: Path) -> None:
    from nsc.workbench.profile_figure import profile_figure

    lines = ((name, *row) for name, rows in profiles.items() for row in rows)
    write_table(folder / "profile.tsv", ("model", *Row._fields), lines)
    short = {Path(name).name: rows for name, rows in profiles.items()}
    figure = profile_figure(short if len(short) == len(profiles) else profiles)
    for name in ("profile.png", "profile.svg"):
        with atomic(folder / name) as scratch:
            figure.savefig(scratch, dpi=200)


def _show(profiles: dict[str, list[Row]], folder: Path) -> None:
    console = Console(highlight=False, markup=False, emoji=False)
    for name, rows in profiles.items():
        table = Table("system", "layer", "best ancestor", "direction", "edge F1", box=None)
        cells = {row[:3]: f"{row.value:.2f} [{row.low:.2f}, {row.high:.2f}]" for row in rows}
        for place, system in enumerate(dict.fromkeys(row.system for row in rows)):
            own = [row for row in rows if (row.system, row.metric) == (system, METRICS[0])]
            for layer, *_ in [max(own, key=lambda row: row.value)] if place else own:
                figures = (cells[layer, system, metric] for metric in METRICS)
                table.add_row(system, "" if layer is None else str(layer), *figures)
        console.print(f"\n{name}, with each control at its best layer", style="bold")
        console.print(table)
    console.print(f"Files:  {folder}\nFigure: {folder / 'profile.png'}", soft_wrap=True)


if __name__ == "__main__":
    launch("profile", main)
