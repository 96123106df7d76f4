"""The whole job on an empty cache, beside the published set-up on a plain loop.

The job is the everyday list on the books and Wikipedia. The published set-up would take hours, so
a sample of its contexts is timed and scaled, and its scan and its conceptors are not charged.
"""

import json
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch
import transformers

from experiments.benchmarks.process import run
from nsc.models.download import locate
from nsc.options.contexts import Contexts, Corpus
from nsc.options.model import Model
from nsc.text.corpus import corpus_files
from nsc.text.sampling import sample_files
from nsc.text.terms import builtin_terms

CORPORA = "../shared/data/[gw]*/*.gz"
PUBLISHED_CONTEXTS = 768
TIMED_CONTEXTS = 100
# The published scoring and search, on the job's own clouds.
PUBLISHED = "experiment=thesis contexts=corpus contexts.min=8 contexts.max=64 contexts.window=6"
PUBLISHED += " contexts.unit=words contexts.match=inflected resamples=0"


def measure() -> dict[str, float]:
    corpus = f"corpus.path='{CORPORA}'"
    variants = {
        "job": [corpus],
        "median_next": [corpus, "heuristic=median"],
        "frames_alone": [],
        "published_scoring": [corpus, *PUBLISHED.split()],
    }
    figures: dict[str, float] = {}
    with TemporaryDirectory() as folder:
        for name, overrides in variants.items():
            cost = run(Path(folder, name), "terms=everyday", f"cache_dir='{folder}'", *overrides)
            metrics = json.loads(Path(folder, name, "metrics.json").read_bytes())
            figures |= {f"{name}_{key}": value for key, value in cost._asdict().items()}
            figures |= {f"{name}_{key}": metrics[key] for key in ("edge_f1", "ancestor_f1")}
    plain = _plain_seconds_a_context() * PUBLISHED_CONTEXTS * len(builtin_terms("everyday"))
    return figures | {"plain_loop_seconds": plain, "speedup": plain / figures["job_seconds"]}


@torch.inference_mode()
def _plain_seconds_a_context() -> float:
    corpus = Corpus(CORPORA)
    contexts = Contexts(window=300, unit="characters", match="verbatim")
    samples = sample_files(
        corpus_files(corpus)[::8], corpus, builtin_terms("everyday"), contexts, 0
    )
    texts = [passage.text for sample in samples.values() for passage in sample.passages]
    tokenizer = transformers.AutoTokenizer.from_pretrained(locate(Model()))
    network = transformers.AutoModel.from_pretrained(locate(Model()))
    network(**tokenizer(texts[0], return_tensors="pt"))
    start = time.perf_counter()
    for text in np.random.default_rng(0).choice(texts, TIMED_CONTEXTS).tolist():
        network(**tokenizer(text, return_tensors="pt"))
    return (time.perf_counter() - start) / TIMED_CONTEXTS
