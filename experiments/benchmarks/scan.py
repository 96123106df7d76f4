"""The corpus scan for 1,000 terms, beside reading and decompressing the same files.

There are two lists. `nouns` is a seeded sample of BLESS's words, as a user's concepts might be.
`common` is a worst case: the corpus's commonest words of four letters or more, after the first
200. Times are processor time on one core, except `all_cores_wall_seconds`.
"""

import csv
import gzip
import random
import re
import time
import tracemalloc
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path

from nsc.options.contexts import Contexts, Corpus
from nsc.text.corpus import corpus_files, read_blocks
from nsc.text.sampling import sample_contexts, sample_files

DATA = Path("../shared/data")
TERMS = 1_000
REPEATS = 2


def measure(data: Path = DATA) -> dict[str, float]:
    corpus = Corpus(data / "gutenberg")
    files = corpus_files(corpus)
    lists = {"nouns": _nouns(data / "hypernymy"), "common": _common_words(corpus)}

    def read() -> int:
        return sum(len(gzip.decompress(file.read_bytes())) for file in files)

    def scan(terms: list[str], part: list[Path] = files) -> int:
        samples = sample_files(part, corpus, terms, Contexts(), seed=0)
        return sum(sample.occurrences for sample in samples.values())

    scan(lists["nouns"], files[:1])  # loads the compiled code
    figures = {"read_seconds": _timed(read)[0]}
    for name, terms in lists.items():
        seconds, matches = _timed(partial(scan, terms))
        figures[f"{name}_seconds"], figures[f"{name}_matches"] = seconds, matches
        figures[f"{name}_over_read"] = seconds / figures["read_seconds"]
    start = time.perf_counter()
    sample_contexts(corpus, lists["nouns"], Contexts(), seed=0)
    figures["all_cores_wall_seconds"] = time.perf_counter() - start
    for name, part in (("tenth", files[::10]), ("whole", files)):
        figures[f"seconds_{name}_corpus"] = _timed(partial(scan, lists["common"], part))[0]
        figures[f"gzipped_mb_{name}_corpus"] = sum(file.stat().st_size for file in part) / 2**20
        tracemalloc.start()
        scan(lists["common"], part)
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


def _timed(job: Callable[[], int]) -> tuple[float, int]:
    """The quickest of a few runs, and its result."""
    runs = []
    for _ in range(REPEATS):
        start = time.process_time()
        result = job()
        runs.append((time.process_time() - start, result))
    return min(runs)
