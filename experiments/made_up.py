"""Names that only a corpus explains: a list's leaves, renamed in their own sentences.

It judges the leaves of `everyday`, which no weight was fitted on, beside baselines.

    python -m experiments.made_up ../shared/data
"""

import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

import nsc
from nsc.clouds.gather import as_concepts
from nsc.clouds.sources.corpus import scan
from nsc.files import digest
from nsc.options.contexts import Contexts, Corpus
from nsc.options.run import Options
from nsc.taxonomy.gold import builtin_gold
from nsc.text.labels import head_forms
from nsc.text.terms import builtin_terms

SENTENCES = 16
_ONSETS = ("bl", "dr", "fl", "gl", "kr", "m", "pl", "sn", "t", "v", "w", "z")
_VOWELS, _MIDDLES, _CODAS = (
    "aeiou",
    ("b", "d", "lm", "mp", "nd", "rv", "z"),
    ("b", "g", "k", "m", "n", "p", "t"),
)


def invent(term: str) -> str:
    """A word of two syllables that depends on the term alone, and says nothing of it."""
    rng = np.random.default_rng(int(digest(term)[:8], 16))
    return "".join(rng.choice(list(part)) for part in (_ONSETS, _VOWELS, _MIDDLES, _VOWELS, _CODAS))


@contextmanager
def renamed(
    terms: Iterable[str], leaves: Iterable[str], options: Options
) -> Iterator[tuple[dict[str, str], Options]]:
    """Each leaf that has enough sentences with its new name, and options that read only those."""
    concepts = as_concepts(list(terms))
    contexts = Contexts(max=SENTENCES)
    samples = dict(zip(concepts, scan(concepts, replace(options, contexts=contexts)), strict=True))
    names = {leaf: invent(leaf) for leaf in leaves if len(samples[leaf].passages) == SENTENCES}
    lines = []
    for leaf, name in names.items():
        singular, plural = head_forms(leaf)
        for passage in samples[leaf].passages:
            text, [(start, end)] = passage.text, passage.spans
            many = plural != singular and text[start:end].lower() == plural
            lines.append(f"{text[:start]}{name}{'s' * many}{text[end:]}")
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "corpus.txt")
        file.write_text("\n\n".join(lines), encoding="utf-8")
        yield names, replace(options, corpus=Corpus(file), contexts=contexts)


def main(data: str) -> None:
    terms, arcs = builtin_terms("everyday"), builtin_gold("everyday").arcs
    parents = sorted({parent for parent, _ in arcs})
    options = Options(model=nsc.Model(quantize="int8"), corpus=Corpus(Path(data, "[gw]*/*.gz")))
    with renamed(terms, [t for t in terms if t not in parents], options) as (names, reading):
        true = {names[child]: parent for parent, child in arcs if child in names}
        systems: dict[str, dict[str, Any]] = {
            "containment": {},
            "learned": {"heuristic": "learned"},
            "frames alone": {"contexts": "frames"},
            "cosine": {"heuristic": "cosine"},
            "random": {"heuristic": "random"},
        }
        print(f"{len(true)} made-up names, {len(parents)} parents. The share under the right one:")
        for name, changes in systems.items():
            encoder = nsc.Encoder(**vars(reading) | changes | {"resamples": 0})
            graph = encoder.clouds([*parents, *true]).score().solve().graph
            print(f"{name:<14}{np.mean([graph.has_edge(p, c) for c, p in true.items()]):.2f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
