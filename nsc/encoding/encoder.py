"""The text encoder: passages in, states out."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import torch
import transformers
from torch import Tensor, nn

from nsc.encoding.batches import Batch, batches
from nsc.encoding.download import locate
from nsc.encoding.extraction import Extraction, extract, make_trainer
from nsc.encoding.groups import Regrouper, chunks
from nsc.encoding.hub import describe, resolve_layer
from nsc.encoding.loading import load_config, load_network, load_part
from nsc.encoding.options import Model, Trainer
from nsc.encoding.packed import PackedNetwork, can_pack
from nsc.encoding.plain import PlainNetwork
from nsc.encoding.states import ModelInfo, Pieces, States
from nsc.encoding.taps import Taps
from nsc.encoding.tokens import Tokens
from nsc.errors import NSCError
from nsc.progress import progress
from nsc.text.passage import Passage


class Encoder:
    """A loaded text model."""

    def __init__(self, model: Model, trainer: Trainer) -> None:
        self.info = describe(model)
        self._trainer = trainer
        on_cpu = make_trainer(trainer).strategy.root_device.type == "cpu"
        self._batch_tokens = 1024 if on_cpu else 8192
        folder = locate(model)
        config = load_config(model, folder)
        tokenizer = load_part(transformers.AutoTokenizer, model, folder)
        self._tokens = Tokens(tokenizer, self.info, model.pooling, _limit(config, tokenizer))
        network = load_network(_auto_class(self.info), model, folder, config)
        if config.is_encoder_decoder:
            network = network.get_encoder()
        self._output = network.get_output_embeddings() if self.info.has_head else None
        self._network: nn.Module
        if can_pack(config) and model.module is None:
            self._network = PackedNetwork(network, self.info.has_head)
        else:
            self._network = PlainNetwork(network, Taps(network, self.info, model.module))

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
        if not groups:
            return
        work = chunks(groups, 12 * self._batch_tokens)
        head = head and self.info.has_head
        job = _TextExtraction(self._network, work, self._tokens, layers, head, self._batch_tokens)
        sizes = [sum(len(passage.text) for passage in chunk) for chunk in work]
        regrouper = Regrouper(groups, sink)
        with progress(description, sum(sizes)) as advance:

            def deliver(number: int, states: States) -> None:
                regrouper.add(states)
                advance(sizes[number])

            extract(job, self._trainer, deliver)

    def pieces(self, terms: Sequence[str]) -> list[Pieces]:
        """Each term's subwords. Without a head, their rows have no columns."""
        found = []
        for term in terms:
            ids, words = self._tokens.subwords(term)
            rows, biases = np.zeros((len(ids), 0), np.float32), np.zeros(len(ids), np.float32)
            if self._output is not None:
                rows = _array(self._output.weight[ids])
                biases = biases if self._output.bias is None else _array(self._output.bias[ids])
            found.append(Pieces(np.array(ids), np.array(words), rows, biases))
        return found


def load_encoder(model: Model, trainer: Trainer) -> Encoder:
    """The encoder, reused for as long as the same one is asked for."""
    return _load(model, trainer, describe(model).revision)


@lru_cache(maxsize=1)
def _load(model: Model, trainer: Trainer, _revision: str) -> Encoder:
    return Encoder(model, trainer)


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


class _TextExtraction(Extraction):
    def __init__(
        self,
        network: nn.Module,
        work: Sequence[Sequence[Passage]],
        tokens: Tokens,
        layers: Sequence[int],
        head: bool,
        batch_tokens: int,
    ) -> None:
        super().__init__(network, work)
        self.tokens, self.layers, self.head, self.batch_tokens = tokens, layers, head, batch_tokens

    def prepare(self, chunk: Sequence[Passage]) -> tuple[int, list[Batch]]:
        spans = sum(len(passage.spans) for passage in chunk)
        rows = self.tokens.rows(chunk)
        if not rows:
            raise NSCError("There is no term or slot to encode; give each passage one.")
        return spans, list(batches(rows, spans, self.batch_tokens))

    def read(self, prepared: tuple[int, list[Batch]]) -> States:
        spans, packed = prepared
        readings = [self.network(batch, self.layers, self.head) for batch in packed]
        owners = torch.cat([batch.owners for batch in packed])
        order = owners.argsort(stable=True)
        counts = owners.bincount().cpu().numpy()
        starts = counts.cumsum() - counts
        pooled = {}
        for layer in self.layers:
            targets = _array(torch.cat([reading.states[layer] for reading in readings])[order])
            pooled[layer] = np.add.reduceat(targets, starts) / counts[:, None].astype(np.float32)
        head_states = log_normaliser = None
        if self.head:
            slots = torch.cat([batch.owners[batch.slots] for batch in packed]).argsort()
            head_states = _array(torch.cat([r.head_states for r in readings])[slots])
            log_normaliser = _array(torch.cat([r.log_normaliser for r in readings])[slots])
        return States(
            {layer: states[:spans] for layer, states in pooled.items()},
            {layer: states[spans:] for layer, states in pooled.items()},
            head_states,
            log_normaliser,
        )
