"""What a chat model adds on real taxonomies, beside the ranker alone and the chat model alone.

    python -m experiments.chat DATA/collection/dev --requests ask/
    python -m experiments.chat DATA/collection/dev --answers answers/
    python -m experiments.chat DATA/collection/dev --url URL --model NAME --size 20 --only cwe jel

The first writes a file of requests for each task, and the second reads files of the same names.
`collection/train` has tasks of its own, on which to tune the constants of `nsc.chat`.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import nsc
from nsc.evaluation.benchmark import TreeBenchmark
from nsc.evaluation.branches import branch_benchmark
from nsc.evaluation.metrics import calibration_metrics
from nsc.evaluation.placing_gold import held_out
from nsc.options.chat import Chat, RequestsWritten
from nsc.options.run import Options
from nsc.placing.placements import place_new

# Each task's kind and taxonomy. EuroVoc has no branch of about 100 concepts.
TASKS = {
    "dev": {
        "branch": "anzsrc_seo cwe jel msc2020 off_categories off_ingredients open_images stw "
        "unspsc stw.2",
        "part": "unspsc",
        "leaves": "anzsrc_seo off_ingredients",
    },
    "train": {"branch": "anzsic instruments physh", "leaves": "commodities physh"},
}
PART, LEAVES, MOST_REQUESTS = 1000, 100, 60
_FACTS = ("trust", "dropped", "requests")


def draft(benchmark: TreeBenchmark, chat: Chat) -> Iterator[dict[str, Any]]:
    """The last tree, from its labels and its root."""
    tree = benchmark.trees[-1]
    described = (benchmark.described[term] for term in tree.terms)
    concepts = [nsc.Concept(one.label, id=one.id) for one in described]
    encoder = nsc.Encoder(model=nsc.Model(quantize="int8"), heuristic="learned", resamples=0)
    clouds = encoder.clouds(concepts)
    keys = dict(zip(tree.terms, clouds, strict=True))
    true = {(keys[parent], keys[child]) for parent, child in tree.gold.arcs}
    for system, options in _systems(chat).items():
        scores = clouds.score(constraints=nsc.Constraints(root=keys[tree.root]), **options)
        result = scores.solve(gold=nsc.Gold(tuple(sorted(true)), complete=True))
        drawn = [*result.graph.edges(data="probability")] if system != "chat" else []
        judged = [(chance, (parent, child) in true) for parent, child, chance in drawn]
        yield _row(system, result.metrics["edge_f1"], judged, result.provenance)


def leaves(taxonomy: nsc.Taxonomy, chat: Chat) -> Iterator[dict[str, Any]]:
    concepts, rest, true = held_out(taxonomy, LEAVES, seed=0)
    for system, options in _systems(chat).items():
        placed = place_new(concepts, rest, Options(**options), existing={})
        judged = [(up[0].probability, up[0].parent_id in true[key]) for key, up in placed.items()]
        yield _row(system, np.mean([right for _, right in judged]), judged, placed.provenance)


def _row(system: str, figure: Any, judged: list, provenance: dict[str, str]) -> dict[str, Any]:
    facts = {name: float(provenance.get(f"chat_{name}", "nan")) for name in _FACTS}
    return {"system": system, "figure": figure, "judged": judged, **facts}


def _systems(chat: Chat) -> dict[str, dict[str, Any]]:
    return {"both": {"chat": chat}, "ranker": {}, "chat": {"chat": chat, "heuristic": "chat"}}


def calibration_error(judged: pd.Series) -> float:
    if not (pairs := [pair for task in judged for pair in task]):
        return np.nan
    chances, right = map(np.array, zip(*pairs, strict=True))
    return calibration_metrics(chances, right)["calibration_error"]


def measured(given: argparse.Namespace) -> Iterator[dict[str, Any]]:
    for kind, names in TASKS[given.folder.name].items():
        for name in names.split():
            if given.only and not {kind, name, f"{kind}-{name}"} & set(given.only):
                continue
            stem, _, number = name.partition(".")
            taxonomy = nsc.read_taxonomy(given.folder / f"{stem}.tsv")
            files = {key: getattr(given, key) for key in ("requests", "answers")}
            files = {
                key: folder and folder / f"{kind}-{name}.jsonl" for key, folder in files.items()
            }
            chat = Chat(given.model, url=given.url, votes=2, max_requests=MOST_REQUESTS, **files)
            if kind == "leaves":
                rows = leaves(taxonomy, chat)
            else:
                size = PART if kind == "part" else given.size
                rows = draft(branch_benchmark(taxonomy, size=size, limit=int(number or 1)), chat)
            try:
                yield from ({"kind": kind, "task": name, **row} for row in rows)
            except RequestsWritten as stop:
                print(stop, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--requests", type=Path)
    parser.add_argument("--answers", type=Path)
    parser.add_argument("--url")
    parser.add_argument("--model", default="large")
    parser.add_argument("--size", type=int, default=100, help="of a branch")
    parser.add_argument("--only", nargs="*", help="kinds, taxonomies or tasks, as branch-cwe")
    if rows := [*measured(parser.parse_args())]:
        table = pd.DataFrame(rows)
        for by in (["kind", "task", "system"], ["kind", "system"]):
            figures = dict.fromkeys(("figure", *_FACTS), "mean") | {"judged": calibration_error}
            summary = table.groupby(by, sort=False).agg(figures)
            print(summary.rename(columns={"judged": "calibration_error"}).round(3).to_string())


if __name__ == "__main__":
    main()
