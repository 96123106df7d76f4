"""Fit what tells a made-up name from a real one: nsc/placing/nonsense.safetensors.

    python -m experiments.placing_nonsense DATA

The real names are the words of Bansal's training terms, and it is judged on those of the dev terms.
"""

import string
import sys
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression

from experiments.made_up import invent
from nsc.clouds.cache import Entry, write_entry
from nsc.clouds.embeddings import embed
from nsc.evaluation.benchmark_files import read_benchmark
from nsc.placing.nonsense import VERSION, WEIGHTS

NAMES = 4000
# The odds of a made-up name, before it is read. Chosen by hand.
ODDS = 0.25


def made_up(real: list[str], rng: np.random.Generator) -> list[str]:
    """Syllables, two real words' halves, random letters, and codes, in equal parts."""

    def some(characters: str, least: int, most: int) -> str:
        return "".join(rng.choice(list(characters), rng.integers(least, most + 1)))

    def spliced() -> str:
        first, second = (real[at] for at in rng.integers(len(real), size=2))
        return some("bdfgkpsvz", 1, 1) + first[1:3] + second[-3:]

    letters = string.ascii_lowercase
    makers = (
        lambda: invent(some(letters, 9, 9))[: rng.integers(4, 10)],
        spliced,
        lambda: some(letters, 4, 10),
        lambda: some(letters, 1, 3) + some("-_ ", 0, 1) + some(string.digits, 1, 4),
    )
    return sorted({makers[number % len(makers)]() for number in range(len(real))} - set(real))


def main(data: str) -> None:
    rng, names = np.random.default_rng(0), {}
    for split in ("train", "dev"):
        terms = read_benchmark("trees", Path(data, "bansal", f"{split}.tsv")).terms
        real = rng.permutation([term for term in terms if term.isalpha()])[:NAMES].tolist()
        names[split] = embed(real), embed(made_up(real, rng))
    is_made_up = np.repeat([0, 1], [*map(len, names["train"])])
    model = LogisticRegression(C=10, max_iter=1000).fit(np.vstack(names["train"]), is_made_up)
    model.intercept_ += np.log(ODDS)
    arrays = {"direction": model.coef_[0].astype("f4"), "bias": model.intercept_.astype("f4")}
    write_entry(WEIGHTS, Entry(arrays, {"format_version": VERSION}))
    for kind, vectors in zip(("real", "made-up"), names["dev"], strict=True):
        chances = model.predict_proba(vectors)[:, 1]
        doubted = np.mean(chances > 0.5)
        print(f"{len(vectors)} {kind}: mean {chances.mean():.2f}, above half {doubted:.2f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
