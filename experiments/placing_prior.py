"""Fit the prior of `nsc.place`: nsc/placing/prior.safetensors.

    python -m experiments.placing_prior DATA WORK

DATA holds bansal/ and taxonomies/. WORK keeps the lessons, and for each real taxonomy a prior that
left it out, which `experiments.placing` measures.
"""

import csv
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import fields
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression

from nsc.clouds.cache import Cache, Entry, read_entry, write_entry
from nsc.concept import Concept
from nsc.placing.adapting import lessons_of
from nsc.placing.descriptions import Descriptions, describe
from nsc.placing.evidence import FEATURES, Evidence, gather_evidence
from nsc.placing.index import Index
from nsc.placing.ranker import PRIOR, Ranker
from nsc.placing.ranking import index_of
from nsc.taxonomy.taxonomy import read_taxonomy

REAL = {
    "google": "google-products.txt",
    "uat": "UAT.rdf",
    "so": "so.obo",
    "iab": "iab-content-3.1.tsv",
}
# Whose terms have no place in each. Products, topics and WordNet overlap, so they are not paired.
STRANGERS = {"google": ["so"], "uat": ["google"], "so": ["iab"], "iab": ["so"]}
STRANGER_SHARE = 0.1
HIDDEN = 96
CACHE = Cache()

Taught = tuple[Evidence, np.ndarray]
"""Evidence, and which candidates are right."""


def wordnet_trees(data: Path, step: int = 3) -> Index:
    """Every third of Bansal's training trees, as one forest."""

    def rows(name: str) -> list[dict[str, str]]:
        with (data / "bansal" / name).open(encoding="utf-8") as file:
            table = csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
            return [row for row in table if int(row["tree"]) % step == 0]

    glosses = {(r["tree"], r["term"]): r["definition"] for r in rows("train.definitions.tsv")}
    places: dict[tuple[str, str], int] = defaultdict(lambda: len(places))
    arcs = [[places[r["tree"], r[end]] for end in ("parent", "child")] for r in rows("train.tsv")]
    concepts = [Concept(key[1], definition=glosses.get(key)) for key in places]
    return Index(describe(concepts, CACHE), np.array(arcs))


def branch(index: Index, top: int, bare: bool) -> Index:
    inside = np.zeros(index.size, bool)
    inside[[top, *index.ancestors.matrix[:, [top]].nonzero()[0]]] = True
    known = index.known.take(np.flatnonzero(inside))
    arcs = (np.cumsum(inside) - 1)[index.arcs[inside[index.arcs].all(axis=1)]]
    return Index(bared(known) if bare else known, arcs)


def bared(known: Descriptions) -> Descriptions:
    return describe([Concept(concept.label) for concept in known.concepts], CACHE)


def small_lessons(
    index: Index, tops: np.ndarray, strangers: Descriptions, rng: np.random.Generator
) -> Iterator[tuple[Taught, np.ndarray]]:
    """From branches, as small taxonomies: with and without definitions, and full or sparse.

    Each comes with the kinship of some strangers.
    """
    for top in tops:
        whole = branch(index, top, bare=False)
        shown = branch(index, top, bare=True) if rng.random() < 0.4 else whole
        share = rng.choice([0.15, 0.15, 0.15, 0.6, 1.0])
        held = rng.permutation(whole.leaves)[: int(np.ceil(share * len(whole.leaves)))]
        rest, parents = shown.without(held)
        if rest.size < 2:
            continue
        asked = whole.known.take(held[: 16 if share < 0.5 else 5])
        others = strangers.take(rng.integers(len(strangers.concepts), size=4))
        if rng.random() < (0.3 if shown is whole else 0.7):
            asked, others = bared(asked), bared(others)
        evidence = gather_evidence(rest, asked)
        right = evidence.marks(parents[: len(asked.concepts)])
        yield (evidence, right), gather_evidence(rest, others).kinship


def teach(data: Path, work: Path) -> None:
    """Write each source's lessons, and the kinship of strangers to it."""
    indexes = {
        name: index_of(read_taxonomy(data / "taxonomies" / f), CACHE) for name, f in REAL.items()
    }
    indexes["wordnet"] = wordnet_trees(data)
    for name, index in indexes.items():
        rng = np.random.default_rng(1)
        if name == "wordnet":
            tops, strangers = np.flatnonzero(index.depths == 0).repeat(3), index.known
        else:
            fitting = np.flatnonzero((index.descendants >= 12) & (index.descendants <= 500))
            tops, strangers = rng.permutation(fitting)[:90], indexes["wordnet"].known
        taught, kinships = map(list, zip(*small_lessons(index, tops, strangers, rng), strict=True))
        lessons = lessons_of(index, CACHE, 1000 if name == "wordnet" else 2000, seed=1)
        taught.append((lessons.evidence, lessons.right))
        for other in STRANGERS.get(name, ()):
            known = indexes[other].known
            asked = known.take(rng.permutation(len(known.concepts))[:200])
            kinships += [gather_evidence(index, one).kinship for one in (asked, bared(asked))]
        evidence = Evidence.joined([evidence for evidence, _ in taught])
        arrays = {field.name: getattr(evidence, field.name) for field in fields(evidence)}
        arrays["features"] = evidence.features.astype(np.float16)
        arrays["right"] = np.concatenate([right for _, right in taught])
        arrays["strangers"] = np.concatenate(kinships)
        write_entry(work / f"{name}.lessons.safetensors", Entry(arrays))
        print(name, len(arrays["right"]), "lessons", flush=True)


def fitted(work: Path, sources: Sequence[str]) -> Ranker:
    entries = [read_entry(work / f"{name}.lessons.safetensors").arrays for name in sources]
    arrays = {name: np.concatenate([entry[name] for entry in entries]) for name in entries[0]}
    right, strangers = arrays.pop("right"), arrays.pop("strangers")
    evidence = Evidence(**arrays | {"features": arrays["features"].astype(np.float32)})
    sample = evidence.features[::5][evidence.candidates[::5] >= 0]
    counts = len(right), len(strangers)
    shares = np.repeat([1.0, STRANGER_SHARE / (1 - STRANGER_SHARE) * counts[0] / counts[1]], counts)
    gate = LogisticRegression(C=10, max_iter=2000).fit(
        np.vstack([evidence.kinship, strangers]).astype(float), np.repeat([1, 0], counts), shares
    )
    rng = np.random.default_rng(0)
    start = {
        "mean": sample.mean(axis=0),
        "scale": 1 / (sample.std(axis=0) + 0.05),
        "hidden": rng.normal(0, len(FEATURES) ** -0.5, (len(FEATURES), HIDDEN)),
        "bias": np.zeros(HIDDEN),
        "out": rng.normal(0, 0.05, HIDDEN),
        "direct": np.zeros(len(FEATURES)),
        "elsewhere": np.zeros(1),
        "sharpness": np.ones(1),
        "kinship": gate.coef_[0],
        "kinship_bias": gate.intercept_,
    }
    ranker = Ranker({name: array.astype(np.float32) for name, array in start.items()})
    return ranker.trained(evidence, right, epochs=8, rate=5e-3, decay=0.2, anchored=False)


def fit(data: Path, work: Path) -> None:
    teach(data, work)
    sources = [*REAL, "wordnet"]
    fitted(work, sources).save(PRIOR)
    for name in REAL:
        others = [source for source in sources if source != name]
        fitted(work, others).save(work / f"without-{name}.safetensors")


if __name__ == "__main__":
    fit(*map(Path, sys.argv[1:]))
