"""Extraction from bert-base, beside the release, minicons and a length-sorted transformers loop.

All read the same book contexts and run without gradients. All but the release take turns, so that a
slow spell of the machine falls on each alike. Each keeps its best round, in CPU seconds. The
matrix-multiply limit is measured just before and after each of NSC's passes. Loading the model is
not timed. Needs the benchmark extra.

Where there is CUDA, bfloat16 extraction is also timed there, in wall seconds, beside the sorted
loop at its best batch size. The aim is 1.5 times that loop's speed.
"""

import json
import time
from collections.abc import Callable, Sequence
from functools import partial
from itertools import cycle, islice, product
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers

from experiments.benchmarks.process import snippet
from nsc.errors import NSCError
from nsc.models.download import locate
from nsc.models.prepacked import PrepackedLinear
from nsc.models.text_encoder import TextEncoder
from nsc.options.contexts import Contexts, Corpus
from nsc.options.model import Model, Trainer
from nsc.text.corpus import corpus_files
from nsc.text.passage import Passage
from nsc.text.sampling import sample_files
from nsc.text.terms import builtin_terms

BOOKS = Path("../shared/data/gutenberg")
LAYERS = (8, 12)
CONTEXTS = 192
BATCH = 32
ROUNDS = 2
GPU_CONTEXTS, GPU_BATCHES = 20_000, (32, 256)
_CPU = Trainer(accelerator="cpu")
_RELEASE = """
import json, sys, time, timeit
from experiments.benchmarks.extraction import LAYERS, Model, Passage, TextEncoder, Trainer
from experiments.benchmarks.extraction import _with_nsc
encoder = TextEncoder(Model(), Trainer(accelerator="cpu"))
passages = [Passage(text, (tuple(span),)) for text, span in json.loads(sys.argv[1])]
_with_nsc(encoder, passages[:2], 1)
best = {}
for layer in LAYERS:
    job = lambda: _with_nsc(encoder, passages, layer)
    best[layer] = min(timeit.repeat(job, "", time.process_time, int(sys.argv[2]), 1))
print(json.dumps(best))
"""

Way = Callable[[Sequence[Passage], int], np.ndarray]


def measure(folder: Path = BOOKS, contexts: int = CONTEXTS) -> dict[str, float]:
    every = book_passages(folder)
    passages = every[:contexts]
    baseline = load_minicons(Model())
    ways = ways_of(Model(), baseline)
    ways["int8"] = partial(_with_nsc, TextEncoder(Model(quantize="int8"), _CPU))
    states: dict[tuple[str, int], np.ndarray] = {}
    seconds: dict[tuple[str, int], float] = {}
    # By layer, the least of the FLOPs that the processor could have done during a pass.
    limits: dict[int, float] = {}
    for _ in range(ROUNDS):
        for name, way in ways.items():
            for layer in LAYERS:
                before = _product_rate() if name == "fp32" else 0.0
                states[name, layer], taken = timed(way, passages, layer)
                seconds[name, layer] = min(taken, seconds.get((name, layer), taken))
                if name == "fp32":
                    limit = taken * max(before, _product_rate())
                    limits[layer] = min(limit, limits.get(layer, limit))
    asked = json.dumps([(passage.text, passage.spans[0]) for passage in passages])
    for layer, taken in snippet(_RELEASE, asked, ROUNDS, release=True)[0].items():
        seconds["release", int(layer)] = taken

    encoded = baseline.tokenizer([passage.text for passage in passages])
    lengths = np.array([len(ids) for ids in encoded["input_ids"]])
    found = {"tokens": float(lengths.sum())}
    for layer in LAYERS:
        ours, rounded = states["fp32", layer], states["int8", layer]
        names = *ways, "release"
        figures = {f"{name}_tokens_per_s": lengths.sum() / seconds[name, layer] for name in names}
        figures |= {
            "fp32_over_release": seconds["release", layer] / seconds["fp32", layer],
            "fp32_over_minicons": seconds["minicons", layer] / seconds["fp32", layer],
            "fp32_over_sorted": seconds["sorted", layer] / seconds["fp32", layer],
            "int8_over_minicons": seconds["minicons", layer] / seconds["int8", layer],
            "matmul_gflops": limits[layer] / seconds["fp32", layer] / 1e9,
            "share_of_matmul": _flops(lengths, layer) / limits[layer],
            "gap_to_minicons": np.abs(ours - states["minicons", layer]).max(),
            "gap_to_sorted": np.abs(ours - states["sorted", layer]).max(),
            "int8_cosine": torch.cosine_similarity(
                torch.tensor(ours), torch.tensor(rounded)
            ).mean(),
        }
        found |= {f"layer{layer}_{name}": float(value) for name, value in figures.items()}
    if torch.cuda.is_available():
        found |= in_bfloat16(list(islice(cycle(every), GPU_CONTEXTS)), "cuda")
    return found


def in_bfloat16(passages: Sequence[Passage], device: str) -> dict[str, float]:
    """Each way ends by copying its states to the CPU, which waits for the device."""
    folder = locate(Model())
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    network = transformers.AutoModel.from_pretrained(folder, dtype=torch.bfloat16).to(device)
    encoder = TextEncoder(Model(), Trainer(accelerator=device, precision="bf16-true"))
    ways: dict[str, Way] = {"nsc": partial(_with_nsc, encoder)}
    ways |= {f"sorted{n}": partial(_sorted_loop, tokenizer, network, batch=n) for n in GPU_BATCHES}
    tokens = sum(map(len, tokenizer([passage.text for passage in passages])["input_ids"]))
    found: dict[str, float] = {}
    for layer in LAYERS:
        states, seconds = {}, dict.fromkeys(ways, np.inf)
        # The extra round warms the device up.
        for _, name in product(range(ROUNDS + 1), ways):
            start = time.perf_counter()
            states[name] = torch.tensor(ways[name](passages, layer))
            seconds[name] = min(seconds[name], time.perf_counter() - start)
        best = min(ways.keys() - {"nsc"}, key=seconds.__getitem__)
        figures = {f"{name}_tokens_per_s": tokens / seconds[name] for name in ways}
        figures["nsc_over_sorted"] = seconds[best] / seconds["nsc"]
        figures["cosine"] = float(torch.cosine_similarity(states["nsc"], states[best]).mean())
        found |= {f"{device}_bf16_layer{layer}_{name}": value for name, value in figures.items()}
    return found


def ways_of(model: Model, baseline: Any) -> dict[str, Way]:
    return {
        "minicons": partial(_with_minicons, baseline),
        "sorted": partial(_sorted_loop, baseline.tokenizer, baseline.model),
        "fp32": partial(_with_nsc, TextEncoder(model, _CPU)),
    }


def timed(way: Way, passages: Sequence[Passage], layer: int) -> tuple[np.ndarray, float]:
    start = time.process_time()
    return way(passages, layer), time.process_time() - start


def book_passages(folder: Path) -> list[Passage]:
    corpus = Corpus(folder)
    samples = sample_files(
        corpus_files(corpus)[::8], corpus, builtin_terms("everyday"), Contexts(), seed=0
    )
    # minicons finds a word by its tokens, so it cannot tell two of its occurrences apart.
    passages = [
        passage
        for sample in samples.values()
        for passage in sample.passages
        if passage.text.lower().count(passage.text[slice(*passage.spans[0])].lower()) == 1
    ]
    return [passages[n] for n in np.random.default_rng(0).permutation(len(passages))]


def load_minicons(model: Model) -> Any:
    try:
        from minicons.cwe import CWE
    except ImportError as error:
        raise NSCError('This benchmark needs minicons; run pip install ".[benchmark]".') from error
    baseline = CWE(str(locate(model)))
    # It would run a half-precision checkpoint as it is, which is slow on most CPUs.
    baseline.model.float()
    return baseline


@torch.inference_mode()
def _with_minicons(model: Any, passages: Sequence[Passage], layer: int) -> np.ndarray:
    pairs = [(passage.text, passage.spans[0]) for passage in passages]
    batches = [pairs[start : start + BATCH] for start in range(0, len(pairs), BATCH)]
    return torch.cat([model.extract_representation(batch, layer) for batch in batches]).numpy()


@torch.inference_mode()
def _sorted_loop(
    tokenizer: Any, model: Any, passages: Sequence[Passage], layer: int, batch: int = BATCH
) -> np.ndarray:
    order = np.argsort([len(ids) for ids in tokenizer([p.text for p in passages])["input_ids"]])
    means = []
    for start in range(0, len(order), batch):
        chosen = [passages[number] for number in order[start : start + batch]]
        inputs = tokenizer([passage.text for passage in chosen], padding=True, return_tensors="pt")
        shares = np.zeros(inputs.input_ids.shape, np.float32)
        for row, passage in enumerate(chosen):
            tokens = _tokens(inputs, row, passage)
            shares[row, tokens] = 1 / len(tokens)
        hidden = model(**inputs.to(model.device), output_hidden_states=True).hidden_states[layer]
        means.append((torch.tensor(shares).to(model.device)[:, None] @ hidden.float())[:, 0])
    return torch.cat(means).cpu().numpy()[np.argsort(order)]


def _with_nsc(encoder: TextEncoder, passages: Sequence[Passage], layer: int) -> np.ndarray:
    found: list[np.ndarray] = []
    encoder.encode([passages], lambda _, states: found.append(states.spans[layer]), layers=[layer])
    return found[0]


def _tokens(encoded: Any, row: int, passage: Passage) -> list[int]:
    start, end = passage.spans[0]
    return list(range(encoded.char_to_token(row, start), encoded.char_to_token(row, end - 1) + 1))


def _flops(lengths: np.ndarray, layer: int, width: int = 768) -> float:
    """The products of that many blocks, with no padding."""
    return 2.0 * layer * (12 * width**2 * lengths.sum() + 2 * width * (lengths**2).sum())


def _product_rate(size: int = 2048) -> float:
    """The best FLOP/s of a large float32 matrix product, by either of torch's two libraries."""
    left, layer = torch.rand(size, size), torch.nn.Linear(size, size).requires_grad_(False)
    times = []
    for multiply in [layer, PrepackedLinear(layer)] * 2:
        start = time.process_time()
        multiply(left)
        times.append(time.process_time() - start)
    return 2 * size**3 / min(times)
