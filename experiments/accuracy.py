"""The tables of docs/accuracy.md, as `nsc.evaluate` would give them row by row, but in one process.

python -m experiments.accuracy ../shared/data [graphs pairs probabilities corpus]
"""

import logging
import sys
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from nsc import Contexts, Corpus, Heuristic, Model, read_taxonomy
from nsc.clouds.gather import gather
from nsc.evaluation.baselines import run_baselines
from nsc.evaluation.benchmark import Benchmark, concepts_in
from nsc.evaluation.benchmark_files import read_benchmark
from nsc.evaluation.branches import branch_benchmark
from nsc.evaluation.predict import predict
from nsc.evaluation.predictions import Predictions, estimate
from nsc.options.run import Options
from nsc.options.search import Tree

LISTS = Path(__file__).parent / "data"
OPTIONS = Options(model=Model(quantize="int8"), solver=Tree())
PUBLISHED = ("mean", "median", "sign_ratio")
SPECTRAL = (*PUBLISHED, "k_ba", "k_e")
BASELINES = ("ends_in_parent", "cosine", "random")
Rows = Mapping[str, Mapping[str, Any]]
Columns = Sequence[tuple[Benchmark, Sequence[str]]]

ROWS: Rows = {
    "containment": {},
    **{
        part: {"heuristic": Heuristic("containment", evidence=part)}
        for part in ("head", "conceptor")
    },
    "breadth": {"heuristic": "breadth"},
    **{f"{name} with breadth": {"heuristic": name, "breadth": True} for name in SPECTRAL},
    **{f"{name} of frames": {"heuristic": name, "contexts": "frames"} for name in PUBLISHED},
}


def table(
    rows: Rows, columns: Columns, options: Options, scale: int = 100, baselines: Sequence[str] = ()
) -> None:
    cells: dict[str, list[str]] = {name: [] for name in (*rows, *baselines)}
    digits = 1 if scale == 100 else 3
    for benchmark, metrics in columns:
        clouds = gather(concepts_in(benchmark), options)
        systems: dict[str, Predictions] = {
            name: predict(benchmark, clouds, replace(options, **rows[name])) for name in rows
        }
        systems |= run_baselines(baselines, benchmark, clouds, options)
        for name, predictions in systems.items():
            figures = estimate(predictions, 0)
            for value, low, high in ([scale * x for x in figures[metric]] for metric in metrics):
                cells[name].append(
                    f"{value:.{digits}f} [{low:.{digits - 1}f}, {high:.{digits - 1}f}]"
                )
    print(
        *(f"| {name} | {' | '.join(row)} |" for name, row in cells.items()),
        "",
        sep="\n",
        flush=True,
    )


def graphs(data: Path) -> None:
    edges = ["edge_f1"]
    columns: Columns = [
        (
            read_benchmark("trees", data / "bansal/dev.tsv"),
            [*edges, "ancestor_f1", "direction_accuracy"],
        ),
        (read_benchmark("trees", LISTS / "common_test.tsv"), edges),
        (read_benchmark("taxonomy", data / "texeval/science.taxo"), edges),
    ]
    table(ROWS, columns, OPTIONS, baselines=("gold_root", *BASELINES))


def pairs(data: Path) -> None:
    folder = data / "hypernymy"
    columns: Columns = [
        (read_benchmark("pairs", folder / "bibless.tsv"), ["direction_accuracy"]),
        (read_benchmark("pairs", folder / "wbless.tsv"), ["average_precision"]),
        (read_benchmark("pairs", folder / "bless.tsv", limit=3000), ["average_precision"]),
        (read_benchmark("pairs", folder / "hyperlex_rnd.tsv"), ["spearman"]),
    ]
    table(ROWS, columns, OPTIONS, scale=1, baselines=BASELINES)


def probabilities(data: Path) -> None:
    metrics = ["edge_f1", "edge_precision", "calibration_error", "surest_precision"]
    for benchmark in (
        read_benchmark("trees", data / "bansal/dev.tsv"),
        read_benchmark("trees", LISTS / "common_test.tsv"),
        read_benchmark("taxonomy", data / "texeval/science.taxo"),
        branch_benchmark(read_taxonomy(data / "taxonomies/UAT.rdf"), tops=["Galaxies"]),
        branch_benchmark(
            read_taxonomy(data / "taxonomies/google-products.txt"), tops=["Furniture"]
        ),
    ):
        table({"containment": {}}, [(benchmark, metrics)], OPTIONS, scale=1)


def corpus(data: Path) -> None:
    """These heuristics have no fitted weights, so the training lists can judge them."""
    lists = read_benchmark("trees", LISTS / "common_train.tsv")
    rows = {name: {"heuristic": name} for name in (*PUBLISHED, "frequency", "random")}
    for source in ("corpus", "masked"):
        print(f"contexts={source}")
        contexts = Contexts(source, min=16, max=16, missing="drop")
        options = replace(OPTIONS, corpus=Corpus(data / "[gw]*/*.gz"), contexts=contexts)
        table(rows, [(lists, ["direction_accuracy", "edge_f1"])], options)


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    for part in (graphs, pairs, probabilities, corpus):
        if part.__name__ in sys.argv[2:] or len(sys.argv) == 2:
            part(Path(sys.argv[1]))
