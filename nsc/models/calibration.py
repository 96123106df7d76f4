"""Fitting a text network's eight-bit form, and checking that it still gives the same states."""

import logging
import platform
import re
from collections.abc import Sequence

import torch
from torch import Tensor, nn

from nsc.errors import NSCError
from nsc.models.batches import batches
from nsc.models.int8 import quantize
from nsc.models.states import ModelInfo
from nsc.models.tokens import Tokens
from nsc.text.passage import Passage

log = logging.getLogger(__name__)

LEAST_COSINE = 0.98

# Fixed sentences, so that a state never depends on the rest of a run.
_CALIBRATION = (
    "A hammer is a kind of [MASK].",
    "The old keeper climbed the stairs every evening, and lit the lamp before the boats came home.",
    "In cold, wet places they grow barley, rye and other [MASK].",
    '"Why didn\'t you tell me?" she asked, putting down her cup of tea.',
    "In 1887 the council voted to build a bridge (the town's third) across the river.",
    "an engine has many parts, such as the [MASK].",
    "Enzymes speed up chemical reactions; without them, most cells would die within minutes.",
    "wolves, foxes and similar [MASK]",
    "He had never been so happy, nor so afraid of what tomorrow might bring!",
    "Prices rose by 4% last year, according to a report from the central bank.",
    "of the garden, where the children were playing with a ball and",
    "Click the button to save your photos, then restart the computer.",
    "I like music, especially [MASK].",
    "Justice and freedom are ideas that people understand in different ways.",
)
_CHECK = (
    "A narrow path led down to the harbour, where two sailors were mending nets.",
    "Copper conducts electricity better than any other cheap [MASK].",
    "Her doctor said that the fever would pass in a day or two.",
)


def to_int8(network: nn.Module, tokens: Tokens, info: ModelInfo) -> None:
    """Quantize the network in place; its output head stays in float32."""
    if platform.machine().lower() not in ("x86_64", "amd64"):
        raise NSCError("model.quantize=int8 needs an x86-64 processor; set model.quantize=null.")
    processor = torch.cpu.get_capabilities()
    # Wide float32 products are about as fast as eight-bit ones that take three instructions.
    if processor.get("avx512_f") and not processor.get("avx512_vnni"):
        log.warning(
            "model.quantize=int8 will hardly be faster on this processor, which has AVX-512 but "
            "no VNNI; model.quantize=null gives exact states in about the same time."
        )

    def read(sentences: Sequence[str]) -> Tensor:
        passages = [_passage(sentence, tokens.has_slots) for sentence in sentences]
        spans = sum(len(passage.spans) for passage in passages)
        (batch,) = batches(tokens.rows(passages)[0], spans, 10**6)
        return network(batch, [info.depth], False).states[info.depth]

    with torch.no_grad():
        exact = read(_CHECK)
        quantize(network, lambda: read(_CALIBRATION))
        cosine = float(torch.cosine_similarity(read(_CHECK), exact).mean())
    if not cosine >= LEAST_COSINE:
        raise NSCError(
            f"model.quantize=int8 changes the states of {info.name} too much (cosine {cosine:.3f} "
            f"to float32, below {LEAST_COSINE}); set model.quantize=null."
        )


def _passage(sentence: str, has_slots: bool) -> Passage:
    words = tuple(match.span() for match in re.finditer(r"\b[a-z]+\b", sentence))
    slots = tuple(match.span() for match in re.finditer(r"\[MASK\]", sentence))
    return Passage(sentence, words, slots if has_slots else ())
