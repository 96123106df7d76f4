"""The explorer's clustering beside the model's pass, on Moby Dick's opening at four layers.

Plain scikit-learn k-means clusters the same states. The times are processor seconds.
"""

import time
from tempfile import TemporaryDirectory

import numpy as np
from sklearn.cluster import KMeans

from experiments.benchmarks.explorer import BOOK, MODEL
from nsc.clouds.sources import extraction_for
from nsc.options.contexts import Corpus
from nsc.options.run import Options
from nsc.pages.explorer.build import Indexing
from nsc.pages.explorer.clustering import cluster
from nsc.pages.explorer.states import TextStates
from nsc.pages.explorer.text import read_text, split_text

WORDS = 15_000


def measure(words: int = WORDS) -> dict[str, float]:
    book, usual = read_text(Corpus(BOOK)), Indexing()
    text = split_text("\n\n".join(book.sentences[: np.searchsorted(book.bounds, words)]))
    figures: dict[str, float] = {"words": len(text), "seconds": 0, "plain_seconds": 0}
    with TemporaryDirectory() as folder:
        extraction = extraction_for(Options(model=MODEL, cache_dir=folder))
        layers, states = usual.layers(extraction.info), TextStates(text, extraction)
        start = time.process_time()
        states.fill(layers)
        figures["pass_seconds"] = time.process_time() - start
        for layer in layers:
            rows, start = states.at(layer), time.process_time()
            plain = KMeans(usual.k, n_init=usual.restarts, random_state=0).fit(rows)
            middle = time.process_time()
            ours = cluster(rows, text.words, k=usual.k, restarts=usual.restarts, seed=0)
            figures["seconds"] += time.process_time() - middle
            figures["plain_seconds"] += middle - start
            figures[f"layer{layer}_inertia_over_plain"] = ours.inertia / plain.inertia_
    return figures
