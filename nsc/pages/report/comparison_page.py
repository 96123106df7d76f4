"""compare.html: several runs on one page."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np

from nsc.errors import NSCError
from nsc.pages.report import summary
from nsc.pages.report.comparison import Agreement, AlignedRun, agree, align, differences, spell
from nsc.pages.report.document import numbers, render_document
from nsc.result import ResultData
from nsc.text.terms import term_key

MOST_RUNS = 60
SCATTER_PAIRS = 2000

_BY_LAYER = ("edge_f1", "ancestor_f1", "direction_accuracy", "arcs")
_SCRIPTS = (
    "static/layout.js",
    "static/graph.js",
    "report/assets/charts.js",
    "report/assets/panel.js",
    "report/assets/agreement.js",
    "report/assets/compare.js",
)


def require_run_count(count: int) -> None:
    if not 2 <= count <= MOST_RUNS:
        raise NSCError(
            f"A comparison takes 2 to {MOST_RUNS} runs, not {count}; "
            "give output folders, or MLflow run ids or names: nsc compare out/a out/b"
        )


@dataclass
class Comparison:
    """Runs, and where each was found. Their clouds are not read."""

    runs: Sequence[ResultData]
    origins: Sequence[str]

    def __post_init__(self) -> None:
        require_run_count(len(self.runs))
        self.terms, self.aligned = align(self.runs)
        self.options = differences(self.runs)
        self.labels = [spell(s) or at for s, at in zip(self.options, self.origins, strict=True)]

    @property
    def name(self) -> str:
        """What the runs differ in, as a multirun would list it."""
        keys = dict.fromkeys(key for options in self.options for key in options)
        values = {key: dict.fromkeys(o[key] for o in self.options if key in o) for key in keys}
        return spell({key: ",".join(values[key]) for key in keys}) or " ".join(self.origins)

    @cached_property
    def agreements(self) -> dict[tuple[int, int], Agreement]:
        places = combinations(range(len(self.runs)), 2)
        return {(i, j): agree(self.aligned[i], self.aligned[j]) for i, j in places}

    @cached_property
    def cautions(self) -> list[str]:
        """What makes these runs less than comparable."""
        cautions = []
        common = frozenset.intersection(*(run.terms for run in self.aligned))
        if len(common) < len(self.terms):
            cautions.append(
                f"The term lists differ: {len(common):,} of {len(self.terms):,} terms are in every "
                "run. Two runs are compared on the terms that they share."
            )
        if (
            len({run.gold and (frozenset(run.gold.arcs), run.gold.complete) for run in self.runs})
            > 1
        ):
            cautions.append(
                "The runs were not judged on the same gold, so their metrics differ too."
            )
        if any(len(a.terms) < len(r.terms) for a, r in zip(self.aligned, self.runs, strict=True)):
            cautions.append("A term's senses are merged, since their numbers differ between runs.")
        return cautions


def render_comparison(comparison: Comparison) -> str:
    runs, aligned = comparison.runs, comparison.aligned
    size = len(comparison.terms)
    arcs = sorted({arc for run in aligned for arc in run.arcs})
    arc_keys = np.array([parent * size + child for parent, child in arcs], dtype=np.int64)
    sample = _sample_pairs(aligned)
    gold = {(term_key(p), term_key(c)) for run in runs if run.gold for p, c in run.gold.arcs}
    keys = [term_key(term) for term in comparison.terms]
    data = {
        "terms": comparison.terms,
        "arcs": [{"parent": p, "child": c, "gold": (keys[p], keys[c]) in gold} for p, c in arcs],
        "sample": np.stack(np.divmod(sample, size), axis=1).tolist(),
        "runs": [
            {
                "label": label,
                "terms": sorted(run.terms),
                "drawn": [place for place, arc in enumerate(arcs) if arc in run.arcs],
                "confidence": numbers([run.arcs[arc] for arc in sorted(run.arcs)]),
                "scores": numbers(run.scores(arc_keys), 3),
                "sample": numbers(run.scores(sample), 3),
            }
            for label, run in zip(comparison.labels, aligned, strict=True)
        ],
        "agreements": [
            {"first": first, "second": second}
            | {key: None if math.isnan(value) else value for key, value in asdict(found).items()}
            for (first, second), found in comparison.agreements.items()
        ],
        "layers": _by_layer(comparison),
    }
    names = [name for name in summary.QUALITY if any(name in run.metrics for run in runs)]
    rows = [
        {
            "label": label,
            "origin": origin,
            "terms": len(run.terms),
            "arcs": run.graph.number_of_edges(),
            "cells": summary.quality_cells(run.metrics, names),
            "baseline": summary.best_baseline(run, "edge_f1") or "–",
        }
        for label, origin, run in zip(comparison.labels, comparison.origins, runs, strict=True)
    ]
    return render_document(
        "compare.html",
        scripts=_SCRIPTS,
        data=data,
        names=[summary.label(name) for name in names],
        rows=rows,
        cautions=comparison.cautions,
        notes=list(dict.fromkeys(note for run in runs for note in run.notes)),
        has_layers=data["layers"] is not None,
    )


def _sample_pairs(runs: Sequence[AlignedRun]) -> np.ndarray:
    """A seeded sample of the pairs that at least two runs scored."""
    keys, counts = np.unique(np.concatenate([run.keys for run in runs]), return_counts=True)
    return np.sort(np.random.default_rng(0).permutation(keys[counts > 1])[:SCATTER_PAIRS])


def _by_layer(comparison: Comparison) -> dict[str, Any] | None:
    """One series for the runs that differ in their layer alone; None if each model has one."""
    series: defaultdict[str, list[tuple[int, dict[str, float]]]] = defaultdict(list)
    layers: defaultdict[str | None, set[str]] = defaultdict(set)
    for run, options in zip(comparison.runs, comparison.options, strict=True):
        if "layer" in run.provenance:
            name = spell({key: value for key, value in options.items() if key != "layer"})
            metrics = run.metrics | {"arcs": run.graph.number_of_edges()}
            series[name or run.name].append((int(run.provenance["layer"]), metrics))
            layers[run.provenance.get("model")].add(run.provenance["layer"])
    if all(len(read) == 1 for read in layers.values()):
        return None
    lines = [sorted(points, key=lambda point: point[0]) for points in series.values()]
    panels = [
        {
            "title": summary.label(name),
            "domain": None if name == "arcs" else [0, 1],
            "series": [
                {
                    "x": [layer for layer, _ in line],
                    "y": numbers([metrics.get(name, np.nan) for _, metrics in line]),
                }
                for line in lines
            ],
        }
        for name in _BY_LAYER
        if any(name in metrics for line in lines for _, metrics in line)
    ]
    return {"names": list(series), "panels": panels}
