"""Sense discovery without labels on CoarseWSD (Loureiro et al. 2021), beside its baselines.

    python -m experiments.coarsewsd ../shared/data/coarsewsd [train|test]

The method was chosen on `train`. Each word gets a seeded sample of its split's sentences, with the
defaults of `nsc.senses`.
"""

import sys
from pathlib import Path

import numpy as np
from sklearn.cluster import KMeans
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import adjusted_rand_score

from nsc.clouds.cache import Cache
from nsc.clouds.cloud import Cloud
from nsc.clouds.extraction import Extraction, model_info
from nsc.clouds.senses import split_senses
from nsc.clouds.sources.corpus import read_corpus
from nsc.models.engines import choose_engine
from nsc.options.run import Options
from nsc.text.passage import Passage
from nsc.tracking.runs import start_run

SENTENCES = 200
WINDOW = 12


def main(folder: str, split: str = "test") -> None:
    words = {path.name: read_word(path, split) for path in sorted(Path(folder).glob("*/"))}
    options = Options()
    info = model_info(options)
    engine = choose_engine(options.engine, options.model, options.trainer)
    groups = [passages for passages, _ in words.values()]
    clouds = read_corpus(groups, [info.depth], Extraction(engine, info, Cache()))[info.depth]
    rows = {
        word: measure(cloud, senses)
        for (word, (_, senses)), cloud in zip(words.items(), clouds, strict=True)
        if cloud
    }
    columns = list(next(iter(rows.values())))
    rows["mean"] = {name: float(np.mean([row[name] for row in rows.values()])) for name in columns}
    print("word", *columns, sep="\t")
    for word, row in rows.items():
        print(word, *(f"{value:.2f}" for value in row.values()), sep="\t")
    config = {"split": split, "sentences": SENTENCES, "window": WINDOW, "model": info.name}
    with start_run(None, "studies", f"coarsewsd {split}", config) as run:
        run.log_metrics(rows["mean"])


def measure(cloud: Cloud, senses: np.ndarray) -> dict[str, float]:
    """The adjusted Rand index of each method, and the true and the chosen number of senses."""
    k = len(set(senses))
    k_means = KMeans(k, n_init=10, random_state=0)
    labels = {
        "k_given": split_senses(cloud.states, k),
        "k_chosen": split_senses(cloud.states),
        "k_means": k_means.fit_predict(cloud.states),
        "k_means_on_words": k_means.fit_predict(TfidfVectorizer().fit_transform(cloud.contexts)),
        "random": np.random.default_rng(0).integers(k, size=len(senses)),
    }
    scores = {name: adjusted_rand_score(senses, found) for name, found in labels.items()}
    return scores | {"senses": k, "senses_chosen": len(set(labels["k_chosen"]))}


def read_word(folder: Path, split: str) -> tuple[list[Passage], np.ndarray]:
    """A sample of one word's contexts, and the sense of each."""
    lines = (folder / f"{split}.data.txt").read_text(encoding="utf-8").strip().split("\n")
    senses = np.loadtxt(folder / f"{split}.gold.txt", dtype=int)
    rows = np.random.default_rng(0).permutation(len(lines))[:SENTENCES]
    passages = []
    for row in rows:
        position, sentence = lines[row].split("\t", 1)
        index, words = int(position), sentence.split(" ")
        first = max(0, index - WINDOW)
        start = sum(len(word) + 1 for word in words[first:index])
        text = " ".join(words[first : index + WINDOW + 1])
        passages.append(Passage(text, ((start, start + len(words[index])),)))
    return passages, senses[rows]


if __name__ == "__main__":
    main(*sys.argv[1:])
