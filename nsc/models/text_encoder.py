"""The text encoder: passages in, states out."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
import torch
import transformers
from torch import Tensor, nn

from nsc.errors import NSCError
from nsc.models.batches import Batch, batches
from nsc.models.calibration import to_int8
from nsc.models.download import locate, require_tokenizer
from nsc.models.groups import Regrouper, chunks
from nsc.models.hub import describe, resolve_layer
from nsc.models.loading import load_config, load_network, load_part, require_modality
from nsc.models.packed import PackedNetwork, can_pack
from nsc.models.plain import PlainNetwork
from nsc.models.predicting import devices, finite
from nsc.models.prepacked import prepack
from nsc.models.states import ModelInfo, Pieces, States
from nsc.models.taps import Taps
from nsc.models.tokens import Tokens
from nsc.models.workers import extract
from nsc.options.model import Model, Trainer
from nsc.progress import progress
from nsc.text.passage import Passage
from nsc.text.terms import name_some

log = logging.getLogger(__name__)


class TextEncoder:
    """A loaded text model."""

    def __init__(self, model: Model, trainer: Trainer) -> None:
        self.info = describe(model)
        self._model, self._trainer = model, trainer
        on_cpu = devices(trainer)[0].type == "cpu"
        plain_floats = on_cpu and str(trainer.precision) in ("32", "32-true")
        if model.quantize and not plain_floats:
            raise NSCError(
                "model.quantize=int8 needs trainer.accelerator=cpu and trainer.precision=32-true; "
                "set those, or model.quantize=null."
            )
        self.batch_tokens = 1024 if on_cpu else 8192
        folder = locate(model)
        config = load_config(model, folder)
        require_modality(model, config, "text")
        require_tokenizer(model, folder)
        tokenizer = load_part(transformers.AutoTokenizer, model, folder)
        self.tokens = Tokens(tokenizer, self.info, model.pooling, _limit(config, tokenizer))
        network = load_network(_auto_class(self.info), model, folder, config)
        if config.is_encoder_decoder:
            network = network.get_encoder()
        self._output = network.get_output_embeddings() if self.info.has_head else None
        self.network: nn.Module
        if can_pack(config) and model.module is None:
            self.network = PackedNetwork(network, self.info.has_head)
        else:
            self.network = PlainNetwork(network, Taps(network, self.info, model.module))
        if model.quantize:
            to_int8(self.network, self.tokens, self.info)
        elif plain_floats and isinstance(self.network, PackedNetwork):
            prepack(self.network.blocks)

    def __reduce__(self) -> tuple[type, tuple[Model, Trainer]]:
        return TextEncoder, (self._model, self._trainer)

    def encode(
        self,
        groups: Sequence[Sequence[Passage]],
        sink: Callable[[int, States], None],
        *,
        layers: Sequence[int],
        head: bool = False,
        description: str = "Encoding",
    ) -> None:
        """Call `sink` with each group's index and states, in order, as soon as it is whole.

        `head` asks for the output head's readings too; a model without a head gives None.
        """
        layers = sorted({resolve_layer(self.info, layer) for layer in layers})
        head = head and self.info.has_head
        regrouper = Regrouper(groups, sink)
        work = chunks(groups, 12 * self.batch_tokens)
        if not work:
            regrouper.add(self._no_states(layers, head))
            return
        sizes = [sum(len(passage.text) for passage in chunk) for chunk in work]
        unknown: set[str] = set()
        with progress(description, sum(sizes)) as advance:
            steps = iter(sizes)

            def deliver(result: tuple[States, list[str]]) -> None:
                regrouper.add(result[0])
                unknown.update(result[1])
                advance(next(steps))

            extract(_Job(self, layers, head), work, self._trainer, deliver)
        if unknown:
            log.warning(
                "%s can read %s only as its unknown token, so those states say nothing about the "
                "word; respell it, or choose a model that knows its script.",
                self.info.name,
                name_some(sorted(unknown)),
            )

    def pieces(self, terms: Sequence[str]) -> list[Pieces]:
        """Each term's subwords. Without a head, their rows have no columns."""
        found = []
        for term in terms:
            ids, words = self.tokens.subwords(term)
            rows, biases = np.zeros((len(ids), 0), np.float32), np.zeros(len(ids), np.float32)
            if self._output is not None:
                rows = _array(self._output.weight[ids])
                biases = biases if self._output.bias is None else _array(self._output.bias[ids])
            found.append(Pieces(np.array(ids), np.array(words), rows, biases))
        return found

    def _no_states(self, layers: Sequence[int], head: bool) -> States:
        empty = np.zeros((0, self.info.width), np.float32)
        by_layer = dict.fromkeys(layers, empty)
        return States(by_layer, by_layer, *((empty, empty[:, 0]) if head else ()))


def load_encoder(model: Model, trainer: Trainer) -> TextEncoder:
    """The encoder, reused for as long as the same one is asked for."""
    return _load(model, trainer, describe(model).revision)


@lru_cache(maxsize=1)
def _load(model: Model, trainer: Trainer, _revision: str) -> TextEncoder:
    return TextEncoder(model, trainer)


def _auto_class(info: ModelInfo) -> Any:
    if not info.has_head:
        return transformers.AutoModel
    causal = info.slot == "next"
    return transformers.AutoModelForCausalLM if causal else transformers.AutoModelForMaskedLM


def _limit(config: Any, tokenizer: Any) -> int:
    """The most tokens in one input. RoBERTa and its kin keep two positions for padding."""
    positions = getattr(config, "max_position_embeddings", None) or 512
    return min(positions - 2 * (positions % 8 == 2), tokenizer.model_max_length)


def _array(tensor: Tensor) -> np.ndarray:
    return tensor.detach().float().cpu().numpy()


@dataclass(frozen=True)
class _Job:
    encoder: TextEncoder
    layers: Sequence[int]
    head: bool

    @property
    def network(self) -> nn.Module:
        return self.encoder.network

    def prepare(self, chunk: Sequence[Passage]) -> tuple[int, list[Batch], list[str]]:
        spans = sum(len(passage.spans) for passage in chunk)
        rows, unknown = self.encoder.tokens.rows(chunk)
        return spans, list(batches(rows, spans, self.encoder.batch_tokens)), unknown

    def read(self, prepared: tuple[int, list[Batch], list[str]]) -> tuple[States, list[str]]:
        spans, packed, unknown = prepared
        readings = [self.network(batch, self.layers, self.head) for batch in packed]
        owners = torch.cat([batch.owners for batch in packed])
        order = owners.argsort(stable=True)
        counts = owners.bincount().cpu().numpy()
        starts = counts.cumsum() - counts
        pooled = {}
        for layer in self.layers:
            targets = finite(
                torch.cat([r.states[layer] for r in readings])[order], self.encoder.info
            )
            pooled[layer] = np.add.reduceat(targets, starts) / counts[:, None].astype(np.float32)
        head_states = log_normaliser = None
        if self.head:
            slots = torch.cat([batch.owners[batch.slots] for batch in packed]).argsort()
            head_states = _array(torch.cat([r.head_states for r in readings])[slots])
            log_normaliser = _array(torch.cat([r.log_normaliser for r in readings])[slots])
        states = States(
            {layer: array[:spans] for layer, array in pooled.items()},
            {layer: array[spans:] for layer, array in pooled.items()},
            head_states,
            log_normaliser,
        )
        return states, unknown
