"""Fit the shipped weights of `learned`, and those that leave out each real taxonomy.

python -m experiments.learned_weights ../shared/data fitted
"""

import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

from nsc.clouds.cloud_set import CloudSet
from nsc.clouds.gather import gather
from nsc.clouds.sources import in_context, meanings, topics
from nsc.evaluation.benchmark import TreeBenchmark, concepts_in
from nsc.evaluation.benchmark_files import read_benchmark
from nsc.evaluation.branches import branches, keyed_concepts, keyed_graph
from nsc.fitting.courses import Course, Terms
from nsc.fitting.training import fit
from nsc.options.model import Model
from nsc.options.run import Options
from nsc.scoring.learned.evidence import Known
from nsc.taxonomy.taxonomy import read_taxonomy

OPTIONS = Options(model=Model(quantize="int8"))
TAXONOMIES = ("UAT.rdf", "so.obo", "iab-content-3.1.tsv", "google-products.txt")
"""In the order of the folds that hold them."""

# Reading a term costs the model far more than fitting to it, so most are left unread.
READ_BRANCHES, FULLY_READ_TREES = 7, 100
ALSO_READ = "Furniture"
SHIPPED = "bert-base-uncased.safetensors"


def trees_of(kind: str, path: Path, **keys: Any) -> TreeBenchmark:
    benchmark = read_benchmark(kind, path, **keys)
    assert isinstance(benchmark, TreeBenchmark)
    return benchmark


def bansal(data: Path, name: str, limit: int | None = None) -> TreeBenchmark:
    path = data / "bansal" / f"{name}.tsv"
    return trees_of("trees", path, definitions=path.with_suffix(".definitions.tsv"), limit=limit)


def own_lists(name: str) -> TreeBenchmark:
    return trees_of("trees", Path(__file__).with_name("data") / f"{name}.tsv")


def syllabus(data: Path) -> tuple[CloudSet, list[Course], list[Known]]:
    terms, courses = Terms(), []
    courses.append(Course(terms.of(own_lists("common_train")), repeats=12, mixed=0.4))
    courses.append(Course(terms.of(own_lists("fields_train")), repeats=4, mixed=0.3))
    real = [read_taxonomy(data / "taxonomies" / name) for name in TAXONOMIES]
    described = list(map(keyed_concepts, real))
    for fold, (taxonomy, concepts) in enumerate(zip(real, described, strict=True)):
        found = branches(taxonomy)
        tops = [top for at, top in enumerate(found) if at < READ_BRANCHES or top == ALSO_READ]
        courses.append(Course([terms.number(found[top], concepts) for top in tops], fold, 2))
    chosen = {*terms.concepts, *concepts_in(bansal(data, "train", FULLY_READ_TREES)).values()}
    courses.append(Course(terms.of(bansal(data, "train"))))
    read = len(terms.concepts)
    courses.append(Course(terms.of(bansal(data, "more_train"))))
    for fold, (taxonomy, concepts) in enumerate(zip(real, described, strict=True)):
        courses.append(Course([terms.number(list(keyed_graph(taxonomy).edges), concepts)], fold))

    vectors = meanings.meanings(terms.concepts, OPTIONS)
    some = [concept for concept in terms.concepts[:read] if concept in chosen]
    clouds = gather({str(row): terms.concepts[row] for row in range(read)}, OPTIONS)
    extras: dict[str, list[Any]] = {meanings.NAME: list(vectors[:read])}
    for source in (in_context, topics):
        slots = dict(zip(some, source.slots(some, OPTIONS), strict=True))
        extras[source.NAME] = [*map(slots.get, clouds.described)]
    unread = list(map(Known, terms.concepts[read:], vectors[read:]))
    return replace(clouds, extras=extras), courses, unread


def main(data: Path, folder: Path) -> None:
    clouds, courses, unread = syllabus(data)
    whole, members = fit(clouds, courses, 0, unread)
    whole.save(folder / SHIPPED)
    for name, member in zip(TAXONOMIES, members, strict=True):
        member.save(folder / f"without-{name}.safetensors")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
