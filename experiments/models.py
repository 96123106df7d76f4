"""How much of a hierarchy each layer of six models holds, with random weights as the control.

Every measure reads one layer alone, so the output head and the relatedness factor are left out.
Each model runs once for all its layers.

    python -m experiments.models
    python -m experiments.models terms=seed "+models=[openai-community/gpt2]"
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import PurePath
from typing import Any

import networkx as nx
import numpy as np
from matplotlib.figure import Figure
from omegaconf import DictConfig

from experiments.study import BLUE, GREEN, GREY, ORANGE, PINK, arguments, save_figure, save_rows
from nsc.api.judging import judge
from nsc.cli.config import terms_and_gold, to_options
from nsc.cli.launch import launch, recorded
from nsc.clouds.gather import Terms, gather_layers
from nsc.errors import NSCError
from nsc.graph.solve import solve
from nsc.models.hub import describe
from nsc.options.heuristic import Heuristic
from nsc.options.run import Options
from nsc.scoring.arc_table import ArcTable
from nsc.scoring.score import score
from nsc.taxonomy.gold import Gold

MODELS = (
    "google-bert/bert-base-uncased",
    "distilbert/distilbert-base-uncased",
    "FacebookAI/roberta-base",
    "openai-community/gpt2",
    "sentence-transformers/all-MiniLM-L6-v2",
    "google-t5/t5-small",
)
PANELS = {
    "best_ancestor": "Containment: the top candidate is an ancestor",
    "direction_accuracy": "Containment: direction",
    "edge_f1": "Containment: edge F1 of the graph",
    "cosine_best_ancestor": "Cosine: the nearest term is an ancestor",
}
_STYLES = list(zip((BLUE, ORANGE, GREEN, PINK, "#c98a00", "#6b4fa0"), "osD^vP", strict=True))


def best_ancestor(scores: ArcTable, terms: Sequence[str], gold: Gold) -> float:
    """The share of the gold's children whose top candidate is an ancestor. A tie is wrong."""
    matrix = scores.dense()
    np.fill_diagonal(matrix, -np.inf)
    true = np.zeros(matrix.shape, dtype=bool)
    for parent, child in nx.transitive_closure(nx.DiGraph(gold.arcs)).edges:
        true[terms.index(parent), terms.index(child)] = True
    right, wrong = (np.where(side, matrix, -np.inf).max(axis=0) for side in (true, ~true))
    return float((right > wrong)[true.any(axis=0)].mean())


def measure_layers(terms: Terms, gold: Gold, options: Options) -> Iterator[dict[str, Any]]:
    depth = describe(options.model).depth
    containment = replace(options, heuristic=Heuristic("containment", evidence="conceptor"))
    cosine = replace(options, heuristic=Heuristic("cosine"))
    for layer, clouds in gather_layers(terms, options, range(depth + 1)).items():
        scores = score(clouds, containment)
        solution = solve(scores, clouds.terms, containment)
        metrics = judge(solution, clouds.words, gold, containment, clouds)
        yield {
            "layer": layer,
            "best_ancestor": best_ancestor(scores, clouds.terms, gold),
            "direction_accuracy": metrics["direction_accuracy"],
            "edge_f1": metrics["edge_f1"],
            "cosine_best_ancestor": best_ancestor(score(clouds, cosine), clouds.terms, gold),
        }


def plot(series: dict[str, list[dict[str, Any]]]) -> Figure:
    """The last series is the control."""
    figure = Figure(figsize=(10, 7), layout="constrained")
    panels = figure.subplots(2, 2, sharex=True, sharey=True)
    for axes, (key, title) in zip(panels.flat, PANELS.items(), strict=True):
        for place, (name, rows) in enumerate(series.items()):
            is_control = place == len(series) - 1
            colour, marker = (GREY, "x") if is_control else _STYLES[place % len(_STYLES)]
            axes.plot(
                np.linspace(0, 1, len(rows)),
                [row[key] for row in rows],
                color=colour,
                marker=marker,
                markersize=4,
                linewidth=1.3,
                linestyle="dashed" if is_control else "solid",
                label=name,
            )
        axes.set_title(title, loc="left", fontsize=11)
        axes.set_ylim(-0.02, 1.02)
        axes.grid(axis="y", alpha=0.25)
    for axes in panels[1]:
        axes.set_xlabel("Depth, from the embeddings (0) to the last layer (1)")
    handles = panels[0, 0].get_lines()
    figure.legend(handles=handles, loc="outside upper center", ncols=4, frameon=False)
    return figure


def main(cfg: DictConfig) -> None:
    with recorded(cfg, "models") as (output, run):
        folder = output.staging
        options = replace(to_options(cfg), relatedness=False)
        terms, gold = terms_and_gold(cfg, options)
        if not gold:
            raise NSCError("This study judges each layer on known relations; give gold.file.")
        models = [replace(options.model, name=name) for name in cfg.get("models", MODELS)]
        series: dict[str, list[dict[str, Any]]] = {}
        for model in [*models, replace(models[0], weights="random")]:
            name = PurePath(model.name).name + (", random" if model.weights == "random" else "")
            for row in measure_layers(terms, gold, replace(options, model=model)):
                run.log_metrics({f"{name}/{key}": row[key] for key in PANELS}, step=row["layer"])
                series.setdefault(name, []).append({"model": name} | row)
        save_rows(folder / "layers.tsv", [r for rows in series.values() for r in rows], show=False)
        best = [max(rows, key=lambda row: row["best_ancestor"]) for rows in series.values()]
        save_rows(folder / "best_layers.tsv", best)
        save_figure(folder / "models.png", plot(series))
        print(f"Files: {output.path}")


if __name__ == "__main__":
    launch("config", main, arguments("terms=everyday"))
