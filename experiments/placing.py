"""The figures of docs/placing.md.

    python -m experiments.placing DATA WORK [CASE ...]

DATA holds taxonomies/ and expansion/. WORK is that of `experiments.placing_prior`: each real
taxonomy is judged with the prior that left it out.
"""

import sys
import time
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from experiments.placing_prior import CACHE, REAL, STRANGERS
from nsc.concept import Concept
from nsc.options.run import Options
from nsc.placing.adapting import adapted
from nsc.placing.descriptions import describe
from nsc.placing.marks import Answers, answers_in, held_out, mark
from nsc.placing.placements import Placements, new_concepts, place_new
from nsc.placing.ranker import Ranker
from nsc.placing.ranking import rank
from nsc.taxonomy.reading import read_concepts
from nsc.taxonomy.taxonomy import read_taxonomy

HELD_OUT = {"google": 300, "uat": 200, "so": 200, "iab": 100}
EXPANSION = ("environment", "science")
LONG_LIST = 512


def show(case: str, placed: Placements, answers: Answers) -> None:
    marks = mark(placed, answers, CACHE, seed=0)
    facts = marks.facts | {"attached": placed.attached.mean()}
    print(f"\n{case}:", ", ".join(f"{name} {value:.3f}" for name, value in facts.items()))
    for system, figures in marks.systems.items():
        cells = (f"{n} {v:.3f} [{low:.2f}, {high:.2f}]" for n, (v, low, high) in figures.items())
        print(f"  {system:18}", *cells, flush=True)


def real(name: str, data: Path, work: Path) -> None:
    whole = read_taxonomy(data / "taxonomies" / REAL[name])
    concepts, taxonomy, answers = held_out(whole, HELD_OUT[name], seed=0)
    prior = Ranker.load(work / f"without-{name}.safetensors")

    def placing(terms: Mapping[str, Concept]) -> Placements:
        start = time.process_time()
        placed = place_new(terms, taxonomy, Options(), existing={}, prior=prior)
        print(f"\n{len(terms)} terms in {time.process_time() - start:.1f} CPU s")
        return placed

    show(name, placed := placing(concepts), answers)
    if any(concept.definition for concept in concepts.values()):
        bare = {key: Concept(concept.label) for key, concept in concepts.items()}
        show(f"{name}, bare labels", placing(bare), answers)
    other = read_taxonomy(data / "taxonomies" / REAL[STRANGERS[name][0]])
    strangers = {key: Concept(one.label) for key, one in held_out(other, 100, seed=0)[0].items()}
    print(f"  strangers attached: {placing(strangers).attached.mean():.2f}")
    index, new = placed.index, describe(list(concepts.values()), CACHE)
    for case, ranking in {
        "the prior alone": rank(index, prior, new),
        f"{LONG_LIST} candidates": rank(index, adapted(prior, index, CACHE), new, LONG_LIST),
    }.items():
        firsts = zip(ranking.parents[:, 0], answers.values(), strict=True)
        print(f"  top1 of {case}: {np.mean([placed.nodes[p] in true for p, true in firsts]):.3f}")


def expansion(name: str, data: Path) -> None:
    stem = data / "expansion" / name
    taxonomy = read_taxonomy(f"{stem}.taxonomy.tsv")
    concepts = new_concepts(read_concepts(f"{stem}.new.tsv"))
    answers = answers_in(Path(f"{stem}.gold.tsv"), concepts, taxonomy)
    show(name, place_new(concepts, taxonomy, Options(), existing={}), answers)


def main(data: str, work: str, *cases: str) -> None:
    for name in cases or (*HELD_OUT, *EXPANSION):
        if name in EXPANSION:
            expansion(name, Path(data))
        else:
            real(name, Path(data), Path(work))


if __name__ == "__main__":
    main(*sys.argv[1:])
