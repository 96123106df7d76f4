"""The figures of docs/placing.md.

    python -m experiments.placing DATA WORK [CASE ...]

DATA holds taxonomies/, expansion/ and the two corpora. WORK is that of
`experiments.placing_prior`: each real taxonomy is judged with the prior that left it out.
"""

import sys
import time
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from experiments.made_up import renamed
from experiments.placing_prior import CACHE, REAL, STRANGERS, branch
from nsc.concept import Concept
from nsc.options.contexts import Corpus
from nsc.options.model import Model
from nsc.options.run import Options
from nsc.placing.adapting import adapted
from nsc.placing.descriptions import describe
from nsc.placing.evidence import gather_evidence
from nsc.placing.marks import Answers, answers_in, calibration_error, held_out, mark
from nsc.placing.nonsense import nonsense
from nsc.placing.placements import Placements, new_concepts, place_new
from nsc.placing.ranker import Ranker
from nsc.placing.ranking import index_of, rank
from nsc.taxonomy.gold import builtin_gold
from nsc.taxonomy.reading import read_concepts
from nsc.taxonomy.taxonomy import Taxonomy, read_taxonomy
from nsc.text.terms import builtin_terms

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


def made_up(data: Path) -> None:
    """Half of the renamed leaves of `everyday` at a time, among the rest of that list."""
    terms, arcs = builtin_terms("everyday"), builtin_gold("everyday").arcs
    whole = Taxonomy(terms, arcs)
    leaves = [term for term in terms if not whole.graph.succ[term]]
    options = Options(model=Model(quantize="int8"), corpus=Corpus(data / "[gw]*/*.gz"))
    found = defaultdict(list)
    with renamed(terms, leaves, options) as (names, reading):
        for half in (list(names)[::2], list(names)[1::2]):
            concepts = {names[leaf]: Concept(names[leaf]) for leaf in half}
            for case, chosen in {"with the corpus": reading, "without": Options()}.items():
                placed = place_new(concepts, whole.changed(remove=half), chosen)
                for leaf, parents in zip(half, placed.values(), strict=True):
                    hits = [one.parent_id in whole.graph.pred[leaf] for one in parents]
                    found[case].append(
                        (hits[0], any(hits), parents[0].probability, parents[0].attached)
                    )
    for case, rows in found.items():
        means = np.mean(rows, axis=0).round(3)
        print(f"{len(rows)} made-up names, {case}: top1, top5, probability, attached: {means}")


def small(data: Path, work: Path) -> None:
    """Branches of 60 to 250 concepts as taxonomies, each with a fifth of its leaves held out."""
    found: dict[str, list[tuple[float, bool]]] = defaultdict(list)
    for name in REAL:
        index = index_of(read_taxonomy(data / "taxonomies" / REAL[name]), CACHE)
        prior, rng = Ranker.load(work / f"without-{name}.safetensors"), np.random.default_rng(0)
        tops = np.flatnonzero((index.descendants >= 60) & (index.descendants <= 250))
        for top in rng.permutation(tops)[:5]:
            whole = branch(index, top, bare=False)
            held = rng.permutation(whole.leaves)[: len(whole.leaves) // 5]
            rest, parents = whole.without(held)
            new = whole.known.take(held)
            evidence, doubts = gather_evidence(rest, new), nonsense(rest, new)
            for case, ranker in {"adapted": adapted(prior, rest, CACHE), "prior": prior}.items():
                chances = ranker.probabilities(evidence) * (1 - doubts[:, None])
                hits = evidence.marks(parents)[np.arange(len(held)), chances.argmax(axis=1)]
                found[case] += zip(chances.max(axis=1), hits, strict=True)
    for case, rows in found.items():
        stated, hits = np.array(rows).T
        print(
            f"{len(rows)} leaves of small branches, {case}: top1 {hits.mean():.3f}, stated "
            f"{stated.mean():.3f}, calibration error {calibration_error(stated, hits):.3f}"
        )


def main(data: str, work: str, *cases: str) -> None:
    for name in cases or (*HELD_OUT, *EXPANSION, "small", "made_up"):
        if name in EXPANSION:
            expansion(name, Path(data))
        elif name == "small":
            small(Path(data), Path(work))
        elif name == "made_up":
            made_up(Path(data))
        else:
            real(name, Path(data), Path(work))


if __name__ == "__main__":
    main(*sys.argv[1:])
