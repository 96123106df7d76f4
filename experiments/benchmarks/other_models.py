"""Extraction from decoders and ModernBERT beside two baselines, and a bfloat16 model's memory.

The method is that of the extraction benchmark. Needs the benchmark extra.
"""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np

from experiments.benchmarks.extraction import BOOKS, book_passages, load_minicons, timed, ways_of
from nsc.clouds.extraction import model_info
from nsc.models.download import locate
from nsc.models.text_encoder import TextEncoder
from nsc.options.model import Model, Trainer
from nsc.options.run import Options
from nsc.text.frames import load_frames
from nsc.text.terms import builtin_terms

MODELS = {
    "gpt2": "openai-community/gpt2",
    "smollm2": "HuggingFaceTB/SmolLM2-135M-Instruct",
    "modernbert": "answerdotai/ModernBERT-base",
}
HALF = Model("HuggingFaceTB/SmolLM2-360M-Instruct", dtype="auto")
CONTEXTS = 64
ROUNDS = 2


def measure(folder: Path = BOOKS) -> dict[str, float]:
    # With byte-level tokens, minicons finds only a word that follows a space.
    passages = [p for p in book_passages(folder) if p.text[: p.spans[0][0]].endswith(" ")]
    passages = passages[:CONTEXTS]
    found = {}
    for label, name in MODELS.items():
        baseline, layer = load_minicons(Model(name)), model_info(Options(model=Model(name))).depth
        ways = ways_of(Model(name), baseline)
        rounds = [
            {n: timed(way, passages, layer) for n, way in ways.items()} for _ in range(ROUNDS)
        ]
        tokens = sum(map(len, baseline.tokenizer([p.text for p in passages])["input_ids"]))
        for way in ways:
            found[f"{label}_{way}_tokens_per_s"] = tokens / min(taken[way][1] for taken in rounds)
        ours, theirs = rounds[0]["fp32"][0], rounds[0]["minicons"][0]
        found[f"{label}_relative_gap"] = float(np.abs(ours - theirs).max() / np.abs(theirs).max())
    command = [sys.executable, "-m", __name__]
    return found | {"bf16_peak_over_size": float(subprocess.check_output(command))}


def _peak_over_size() -> float:
    """In a new process: what loading and reading 5 terms' frames add to the imports' memory."""
    frames = load_frames(None, slot="next")
    groups = [[frame.fill(term) for frame in frames] for term in builtin_terms("everyday")[:5]]
    before = _resident("VmRSS")
    encoder = TextEncoder(HALF, Trainer(accelerator="cpu"))
    encoder.encode(groups, lambda *_: None, layers=[16, -1], head=True)
    return (_resident("VmHWM") - before) / (locate(HALF) / "model.safetensors").stat().st_size


def _resident(kind: str) -> int:
    """Bytes, from Linux. getrusage would report the parent's peak."""
    return 1024 * int(re.findall(rf"{kind}:\s*(\d+)", Path("/proc/self/status").read_text())[0])


if __name__ == "__main__":
    print(_peak_over_size())
