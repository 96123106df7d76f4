"""The corpus scan for 1,000 terms, beside the release's, and beside decompressing the same files.

There are two lists. `nouns` is a seeded sample of BLESS's words, as a user's concepts might be.
`common` is a worst case: the corpus's commonest words of four letters or more, after the first
200. Those times are the best processor time on one core. `many_files` is the wall time of a first
scan for the nouns on all cores, in the books four times over.
"""

import csv
import json
import random
import re
import tracemalloc
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

from experiments.benchmarks.process import beside, snippet
from nsc.options.contexts import Contexts, Corpus
from nsc.text.corpus import corpus_files, read_blocks
from nsc.text.sampling import sample_files

DATA = Path("../shared/data")
TERMS = 1_000
COPIES = 4

_ONE_CORE = """
import gzip, json, sys, time, timeit
from nsc import Contexts, Corpus
from nsc.text.corpus import corpus_files
from nsc.text.sampling import sample_files
corpus, lists = Corpus(sys.argv[1]), json.loads(sys.argv[2])
files = corpus_files(corpus)
sample_files(files[:1], corpus, lists["nouns"], Contexts(), 0)  # warms up
jobs = {name: "sample_files(files, corpus, lists[name], Contexts(), 0)" for name in lists}
jobs["read"] = "for file in files: gzip.decompress(file.read_bytes())"
best = {}
for name, job in jobs.items():
    times = timeit.repeat(job, "import gc; gc.enable()", time.process_time, 2, 1, globals())
    best[name] = min(times)
print(json.dumps(best))
"""
_ALL_CORES = """
import json, sys, time
from nsc import Contexts, Corpus
from nsc.text.sampling import sample_contexts
start = time.perf_counter()
sample_contexts(Corpus(sys.argv[1]), json.loads(sys.argv[2]), Contexts(), 0)
print(time.perf_counter() - start)
"""


def measure(data: Path = DATA) -> dict[str, float]:
    corpus = Corpus(data / "gutenberg")
    files = corpus_files(corpus)
    lists = {"nouns": _nouns(data / "hypernymy"), "common": _common_words(corpus)}
    asked = corpus.path, json.dumps(lists)
    before, now = (snippet(_ONE_CORE, *asked, release=release)[0] for release in (True, False))
    figures = {"read_seconds": (read := min(before["read"], now["read"]))}
    for name in lists:
        figures |= beside(f"{name}_seconds", before[name], now[name])
        figures |= beside(f"{name}_over_read", before[name] / read, now[name] / read)
    with TemporaryDirectory() as folder:
        for number, file in enumerate(files * COPIES):
            Path(folder, f"{number}-{file.name}").symlink_to(file.resolve())
        asked = folder, json.dumps(lists["nouns"])
        walls = (snippet(_ALL_CORES, *asked, release=release)[0] for release in (True, False))
        figures |= beside("many_files_seconds", *walls)
    sample_files(files[:1], corpus, lists["nouns"], Contexts(), seed=0)
    for name, part in (("tenth", files[::10]), ("whole", files)):
        figures[f"gzipped_mb_{name}_corpus"] = sum(file.stat().st_size for file in part) / 2**20
        tracemalloc.start()
        sample_files(part, corpus, lists["common"], Contexts(), seed=0)
        figures[f"peak_mb_{name}_corpus"] = tracemalloc.get_traced_memory()[1] / 2**20
        tracemalloc.stop()
    return figures


def _nouns(folder: Path) -> list[str]:
    words: set[str] = set()
    for path in folder.glob("*bless.tsv"):
        with path.open(encoding="utf-8") as file:
            rows = csv.DictReader(file, delimiter="\t")
            words.update(row[key] for row in rows for key in ("word1", "word2"))
    return random.Random(0).sample(sorted(words), TERMS)


def _common_words(corpus: Corpus) -> list[str]:
    counts: Counter[str] = Counter()
    for file in corpus_files(corpus)[::4]:
        counts.update(re.findall(r"\b[a-z]{4,}\b", next(read_blocks(file, corpus))))
    return [word for word, _ in counts.most_common(200 + TERMS)[200:]]
