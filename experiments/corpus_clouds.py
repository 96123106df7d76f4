"""Which layer, aperture, heuristic and number of contexts order a corpus's clouds best?

Every corpus is judged on the same pairs: a term of the list and one of its gold ancestors, both
with 64 contexts in each corpus. So sample size tells nothing, and frequency is the
control.

Example:
    python -m experiments.corpus_clouds +corpora.books=books +corpora.wikipedia=wikipedia
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import combinations, product
from typing import Any

import hydra
import networkx as nx
import numpy as np
from matplotlib.figure import Figure
from omegaconf import DictConfig
from scipy.stats import spearmanr

from experiments.study import BLUE, GREEN, GREY, ORANGE, PINK, arguments, save_figure, save_rows
from nsc.cli.config import terms_and_gold, to_options
from nsc.cli.jobs import job
from nsc.cli.launch import launch
from nsc.cli.recording import recorded
from nsc.cli.schema import CONF_DIR
from nsc.clouds.cloud_set import CloudSet
from nsc.clouds.gather import gather_layers
from nsc.errors import NSCError
from nsc.evaluation.baselines import BASELINES
from nsc.evaluation.benchmark import Pair, PairBenchmark
from nsc.evaluation.predict import predict
from nsc.evaluation.predictions import PairPredictions, estimate
from nsc.options.contexts import Corpus
from nsc.options.run import Options
from nsc.progress import progress
from nsc.taxonomy.gold import Gold

LAYERS = (4, 8, 12)
APERTURES = (0.1, 1.0, 20.0)
HEURISTICS = {"mean": BLUE, "median": ORANGE, "sign_ratio": GREEN, "k_ba": PINK}
SIZES = (8, 16, 32, 64)
# The published layer, with NSC's default aperture. Each panel varies one factor from here.
BASE: dict[str, Any] = {"layer": 12, "aperture": 1.0, "contexts": 64}


@dataclass(frozen=True)
class Study:
    """One corpus's clouds, by layer, and the pairs to judge them on."""

    name: str
    clouds: dict[int, CloudSet]
    pairs: PairBenchmark
    options: Options

    def frequency(self) -> PairPredictions:
        clouds = self.clouds[LAYERS[0]]
        outcome = BASELINES["frequency"].predict(self.pairs, clouds, self.options)
        assert isinstance(outcome, PairPredictions)
        return outcome

    def outcome(
        self, heuristic: Any, layer: int, aperture: float, contexts: int
    ) -> PairPredictions:
        clouds = self.clouds[layer]
        sampled = tuple(c and c.take(np.arange(contexts)) for c in clouds.sampled)
        options = replace(self.options, heuristic=heuristic, aperture=aperture)
        outcome = predict(self.pairs, replace(clouds, sampled=sampled), options)
        assert isinstance(outcome, PairPredictions)
        return outcome

    def grid(self) -> Iterator[dict[str, Any]]:
        control = self.frequency()
        cells = list(product(HEURISTICS, LAYERS, APERTURES, SIZES))
        with progress(f"Scoring {self.name}", len(cells)) as advance:
            for cell in cells:
                factors = dict(
                    zip(("heuristic", "layer", "aperture", "contexts"), cell, strict=True)
                )
                yield {"corpus": self.name, **factors, **_figures(self.outcome(*cell), control)}
                advance(1)


@hydra.main(config_path=str(CONF_DIR), config_name="config", version_base="1.3")
@job
def main(cfg: DictConfig) -> None:
    if not cfg.get("corpora"):
        raise NSCError("The study needs corpora; name each, as in +corpora.books=books/.")
    with recorded(cfg, "corpus_clouds") as (output, run):
        folder = output.staging
        studies = _gather(cfg)
        grid = [row for study in studies for row in study.grid()]
        save_rows(folder / "grid.tsv", grid, show=False)
        base = [row for row in grid if BASE.items() <= row.items()]
        for study in studies:
            control = study.frequency()
            names = {"corpus": study.name, "heuristic": "frequency", **dict.fromkeys(BASE, "")}
            base.append(names | _figures(control, control))
        save_rows(folder / "base.tsv", base)
        if len(studies) > 1:
            save_rows(folder / "agreement.tsv", list(_agreement(studies)))
        save_figure(folder / "factors.png", _plot(studies, grid))
        pairs = studies[0].pairs
        sizes = {"pairs": len(pairs.pairs), "terms": len(pairs.terms)}
        run.log_metrics({f"{r['corpus']}/{r['heuristic']}": r["direction"] for r in base} | sizes)
        print(f"{sizes['pairs']} pairs of {sizes['terms']} terms. Files: {output.path}")


def _gather(cfg: DictConfig) -> list[Study]:
    common = to_options(cfg)
    terms, gold = terms_and_gold(cfg, common)
    if gold is None:
        raise NSCError("The study needs known relations; give gold.file.")
    size = max(SIZES)
    contexts = replace(common.contexts, name="corpus", missing="drop", min=size, max=size)
    options = {
        name: replace(common, corpus=Corpus(str(path)), contexts=contexts, relatedness=False)
        for name, path in cfg.corpora.items()
    }
    clouds = {name: gather_layers(terms, own, LAYERS) for name, own in options.items()}
    pairs = _covered_pairs(gold, [by_layer[LAYERS[0]] for by_layer in clouds.values()])
    return [Study(name, clouds[name], pairs, options[name]) for name in options]


def _covered_pairs(gold: Gold, corpora: list[CloudSet]) -> PairBenchmark:
    covered = set.intersection(*(set(clouds.terms) for clouds in corpora))
    arcs = sorted(nx.transitive_closure(nx.DiGraph(list(gold.arcs))).subgraph(covered).edges)
    if not arcs:
        raise NSCError(f"No gold pair has {max(SIZES)} contexts a term; give larger corpora.")
    return PairBenchmark(tuple(Pair(a, b, 1.0) for a, b in arcs), graded=False)


def _figures(outcome: PairPredictions, control: PairPredictions) -> dict[str, Any]:
    direction = estimate(outcome, seed=0)["direction_accuracy"]
    right, misled = outcome.forward > outcome.backward, control.forward <= control.backward
    return {
        "direction": direction.value,
        "low": direction.low,
        "high": direction.high,
        "rarer parents": int(misled.sum()),
        "of them right": int(right[misled].sum()),
        "Spearman with frequency": spearmanr(outcome.forward, control.forward).statistic,
    }


def _agreement(studies: list[Study]) -> Iterator[dict[str, Any]]:
    for (first, second), heuristic in product(combinations(studies, 2), (*HEURISTICS, "frequency")):
        a, b = (
            study.frequency() if heuristic == "frequency" else study.outcome(heuristic, **BASE)
            for study in (first, second)
        )
        yield {
            "corpora": f"{first.name}, {second.name}",
            "heuristic": heuristic,
            "same direction": np.mean((a.forward > a.backward) == (b.forward > b.backward)),
            "Spearman": spearmanr(a.forward, b.forward).statistic,
        }


def _plot(studies: list[Study], grid: list[dict[str, Any]]) -> Figure:
    figure = Figure(figsize=(10, 0.5 + 2.8 * len(studies)), layout="constrained")
    panels = figure.subplots(len(studies), len(BASE), sharey=True, squeeze=False)
    for study, row in zip(studies, panels, strict=True):
        control = study.frequency()
        for axes, factor in zip(row, BASE, strict=True):
            fixed = {key: value for key, value in BASE.items() if key != factor}
            for (heuristic, colour), marker in zip(HEURISTICS.items(), "os^x", strict=True):
                wanted = fixed | {"corpus": study.name, "heuristic": heuristic}
                cells = [cell for cell in grid if wanted.items() <= cell.items()]
                points = [f"{c[factor]:g}" for c in cells], [c["direction"] for c in cells]
                axes.plot(*points, color=colour, marker=marker, label=heuristic)
            right = np.mean(control.forward > control.backward)
            axes.axhline(right, color=GREY, linestyle="dashed", label="frequency")
            axes.axhline(0.5, color=GREY, linestyle="dotted", label="chance")
            axes.set_xlabel(f"{factor} ({', '.join(f'{k} {v:g}' for k, v in fixed.items())})")
        row[0].set_ylabel(f"direction, {study.name}")
    handles, labels = panels[0, 0].get_legend_handles_labels()
    figure.legend(handles, labels, loc="outside upper center", ncols=len(labels), frameon=False)
    return figure


if __name__ == "__main__":
    launch(main, arguments("terms=everyday"))
