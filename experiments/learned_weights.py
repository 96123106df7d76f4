"""Fit the shipped weights of `learned`, and those that leave out each real taxonomy.

python -m experiments.learned_weights ../shared/data fitted
"""

import sys
from dataclasses import replace
from pathlib import Path

from nsc.clouds.cloud_set import CloudSet
from nsc.clouds.gather import gather
from nsc.clouds.sources import in_context, meanings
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
READ_BRANCHES, READ_TREES, IN_CONTEXT_TREES = 3, 250, 100
ALSO_READ = "Furniture"
SHIPPED = "bert-base-uncased.safetensors"


def bansal(data: Path, name: str, limit: int | None = None) -> TreeBenchmark:
    path = data / "bansal" / f"{name}.tsv"
    defined = path.with_suffix(".definitions.tsv")
    benchmark = read_benchmark("trees", path, definitions=defined, limit=limit)
    assert isinstance(benchmark, TreeBenchmark)
    return benchmark


def syllabus(data: Path) -> tuple[CloudSet, list[Course], list[Known]]:
    terms, courses = Terms(), []
    common = read_benchmark("trees", Path(__file__).with_name("data") / "common_train.tsv")
    assert isinstance(common, TreeBenchmark)
    courses.append(Course(terms.of(common), repeats=5, mixed=0.4))
    real = [read_taxonomy(data / "taxonomies" / name) for name in TAXONOMIES]
    described = list(map(keyed_concepts, real))
    for fold, (taxonomy, concepts) in enumerate(zip(real, described, strict=True)):
        found = branches(taxonomy)
        tops = [top for at, top in enumerate(found) if at < READ_BRANCHES or top == ALSO_READ]
        courses.append(Course([terms.number(found[top], concepts) for top in tops], fold, 2))
    chosen = {*terms.concepts, *concepts_in(bansal(data, "train", IN_CONTEXT_TREES)).values()}
    courses.append(Course(terms.of(bansal(data, "train", READ_TREES))))
    read = len(terms.concepts)
    courses.append(Course(terms.of(bansal(data, "more_train"))))
    for fold, (taxonomy, concepts) in enumerate(zip(real, described, strict=True)):
        courses.append(Course([terms.number(list(keyed_graph(taxonomy).edges), concepts)], fold))

    vectors = meanings.meanings(terms.concepts, OPTIONS)
    some = [concept for concept in terms.concepts[:read] if concept in chosen]
    slots = dict(zip(some, in_context.slots(some, OPTIONS), strict=True))
    clouds = gather({str(row): terms.concepts[row] for row in range(read)}, OPTIONS)
    extras = {
        meanings.NAME: list(vectors[:read]),
        in_context.NAME: [*map(slots.get, clouds.described)],
    }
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
