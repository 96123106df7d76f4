"""Measure how much of a known hierarchy each layer of a model holds, beside the controls.

Examples:
    python -m nsc.profile terms=everyday model=gpt2
    python -m nsc.profile 'models=[bert,gpt2]' untrained=false
    python -m nsc.profile terms.file=tree.tsv gold.file=tree.tsv corpus.path=books/
"""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import hydra
from omegaconf import DictConfig, ListConfig, OmegaConf
from rich.console import Console
from rich.table import Table

from nsc.cli.config import as_dict, terms_and_gold, to_options
from nsc.cli.jobs import job
from nsc.cli.launch import launch
from nsc.cli.recording import recorded, save_config
from nsc.cli.schema import CONF_DIR, group_options
from nsc.clouds.extraction import model_info
from nsc.errors import NSCError, require_flag
from nsc.files import atomic, write_table
from nsc.options.run import Options

if TYPE_CHECKING:
    import pandas as pd

    from nsc.workbench.layer_profile import Profile

_FIGURES = ("profile.png", "profile.svg", "profile.pdf")
_TABLES = ("best", "differences", "terms")
FILES = ("profile.tsv", *(f"profile.{name}.tsv" for name in _TABLES), *_FIGURES, "config.yaml")


@hydra.main(config_path=str(CONF_DIR), config_name="profile", version_base="1.3")
@job
def main(cfg: DictConfig) -> None:
    from nsc.workbench.layer_profile import Profile, for_profile, model_name
    from nsc.workbench.outcomes import Measurer

    with recorded(cfg, "profile", FILES) as (output, run):
        require_flag("untrained", cfg.untrained)
        options = for_profile(to_options(cfg))
        terms, gold = terms_and_gold(cfg, options)
        measurer, by_model = Measurer(terms, gold, options), {}
        for name, own in {model_name(own): own for own in _models(cfg, options)}.items():
            params = as_dict(cfg)
            params["model"] |= {"name": own.model.name, "revision": own.model.revision}
            with run.child(f"profile {name}", params, "profile") as child:
                child.log_tags({"model": name, "model_revision": model_info(own).revision})
                by_model[name] = found = measurer.of_model(own, cfg.untrained)
                for layer in dict.fromkeys(one.layer for one in found):
                    values = {f"{o.system}/{o.metric}": o.value for o in found if o.layer == layer}
                    child.log_metrics(values, step=layer or 0)
        profile = Profile.of(by_model, measurer.terms, options.seed)
        _save(profile, output.staging)
        save_config(cfg, output.staging)
    _show(profile, output.path)


def _models(cfg: DictConfig, options: Options) -> list[Options]:
    """The options of each model. Each is looked for before any is run."""
    if not isinstance(cfg.models, ListConfig):
        raise NSCError(f"models={cfg.models} is not a list; write 'models=[bert,gpt2]'.")
    base, models = options.model, []
    for given in map(str, cfg.models):
        name, _, revision = (given, "", "") if Path(given).exists() else given.partition("@")
        if name in group_options()["model"] and not Path(name).exists():
            name = OmegaConf.load(CONF_DIR / "model" / f"{name}.yaml").name
        models.append(replace(base, name=name, revision=revision or None))
    chosen = [replace(options, model=model) for model in models or [base]]
    for own in chosen:
        model_info(own)
    return chosen


def _save(profile: "Profile", folder: Path) -> None:
    from matplotlib import rc_context

    from nsc.workbench.profile_figure import STYLE

    tables = {"profile": profile} | {f"profile.{name}": getattr(profile, name) for name in _TABLES}
    for name, table in tables.items():
        cells = table.astype(object).where(table.notna(), None)
        write_table(folder / f"{name}.tsv", list(table), cells.itertuples(index=False))
    figure = profile.figure()
    for name in _FIGURES:
        with atomic(folder / name) as scratch, rc_context(STYLE):
            figure.savefig(scratch, dpi=300)


def _show(profile: "Profile", folder: Path) -> None:
    console = Console(highlight=False, markup=False, emoji=False)
    for name, rows in profile.groupby("model", sort=False):
        best = profile.best[profile.best.model == name]
        console.print(f"\n{name}, at the best layer of each measure", style="bold")
        table = Table("system", "layer", "value", "shuffled", "untrained", "p", box=None)
        for row in best.itertuples():
            controls = (
                f"{value:.2f}".replace("nan", "") for value in (row.shuffled, row.untrained)
            )
            p_value = f"{row.p_value:.3f}{'*' * row.significant}"
            table.add_row(row.system, str(row.layer), _interval(row), *controls, p_value)
        console.print(table)
        console.print("* significant, allowing for the choice of layer and for the other measures")
        heuristic = rows.iloc[0]
        console.print(
            f"{heuristic.system} reads {heuristic.position or 'its clouds'}. _own reads the term's "
            "own tokens, and _slot the slot of a broader term.\n"
        )
        console.print(_of_graphs(rows))
    console.print(f"Files:  {folder}\nFigure: {folder / 'profile.png'}", soft_wrap=True)


def _of_graphs(rows: "pd.DataFrame") -> Table:
    """The heuristic by layer, and each control at the layer that is best for the metric."""
    metrics = ["best_ancestor", "direction_accuracy", "edge_f1"]
    table = Table("system", "layer", "best ancestor", "direction", "edge F1", box=None)
    systems = rows[rows.metric.isin(metrics)].groupby("system", sort=False)
    for place, (system, own) in enumerate(systems):
        if place:
            tops = own.loc[own.groupby("metric", sort=False).value.idxmax()]
            layers = "/".join(map(str, tops.layer.dropna()))
            table.add_row(system, layers, *map(_interval, tops.itertuples()))
            continue
        for layer, at in own.groupby("layer"):
            table.add_row(system, str(layer), *map(_interval, at.itertuples()))
    return table


def _interval(row: Any) -> str:
    return f"{row.value:.2f} [{row.low:.2f}, {row.high:.2f}]"


if __name__ == "__main__":
    launch(main)
