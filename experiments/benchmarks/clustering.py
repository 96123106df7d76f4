"""The explorer's clustering beside the model's pass, on Moby Dick's opening at four layers.

The release clusters the same states. Loading the model and the libraries is not timed.
"""

import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from experiments.benchmarks.explorer import BOOK, MODEL
from experiments.benchmarks.process import beside, snippet
from nsc.clouds.sources import extraction_for
from nsc.options.contexts import Corpus
from nsc.options.run import Options
from nsc.pages.explorer.indexing import Indexing
from nsc.pages.explorer.spill import Spill
from nsc.pages.explorer.text import read_text, split_text

WORDS = 15_000

_CLUSTER = """
import importlib, json, sys, time
import numpy as np, sklearn.cluster
cluster = importlib.import_module(sys.argv[1] + ".clustering").cluster
words, *layers = np.load(sys.argv[2]).values()
k, restarts = map(int, sys.argv[3:])
start = time.perf_counter()
found = [cluster(states, words, k=k, restarts=restarts, seed=0) for states in layers]
print(json.dumps([time.perf_counter() - start, [one.inertia for one in found]]))
"""


def measure(words: int = WORDS) -> dict[str, float]:
    book, usual = read_text(Corpus(BOOK)), Indexing()
    text = split_text("\n\n".join(book.sentences[: np.searchsorted(book.bounds, words)]))
    with TemporaryDirectory() as folder:
        extraction = extraction_for(Options(model=MODEL, cache_dir=folder))
        layers, spill = usual.layers(extraction.info), Spill(text, extraction)
        Spill(split_text("This loads the model."), extraction).fill(layers)
        start = time.perf_counter()
        spill.fill(layers)
        passed = time.perf_counter() - start
        np.savez(file := Path(folder, "states.npz"), text.words, *map(spill.states, layers))
        asked = file, usual.k, usual.restarts
        (before, old), _ = snippet(_CLUSTER, "nsc.explorer", *asked, release=True)
        (now, new), _ = snippet(_CLUSTER, "nsc.pages.explorer", *asked)
    inertias = zip(layers, np.divide(new, old).tolist(), strict=True)
    return {
        "words": len(text),
        "pass_seconds": passed,
        **beside("seconds", before, now),
        **beside("share_of_pass", before / passed, now / passed),
        **{f"layer{layer}_inertia_over_release": share for layer, share in inertias},
    }
