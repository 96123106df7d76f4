"""The text encoder: passages in, states out."""

import copy
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from nsc.errors import NSCError
from nsc.models.chunks import Regrouper
from nsc.models.datamodule import ChunkSampler, EncoderDataModule
from nsc.models.download import revision_of
from nsc.models.hooks import OUTPUT, LayerReader
from nsc.models.int8 import to_int8
from nsc.models.loaded import evaluating
from nsc.models.loading import describe_loaded, open_network
from nsc.models.module import EncoderModule
from nsc.models.network import Network, body_of, device_of
from nsc.models.packing import Batch, attention_mask, packed_batches, padded_batches, prefix_batches
from nsc.models.prepacked import prepack
from nsc.models.states import Pieces, Question, States, resolve_layer
from nsc.models.tokens import TokenRow, Tokens, warn_of_unknown
from nsc.models.trainer import devices, predict, trainer_for
from nsc.options.model import Model, Trainer
from nsc.text.passage import Passage

PACKABLE = (
    "bert", "distilbert", "gemma", "gemma2", "gemma3_text", "gpt2", "gpt_neox", "llama", "mistral",
    "modernbert", "olmo2", "phi3", "qwen2", "qwen3", "roberta", "smollm3", "xlm-roberta",
)  # fmt: skip
"""Families whose tokens meet only in attention, under the mask and positions that they are given.

So their rows can lie end to end. A test holds each to its plain pass.
"""

_CPU_BATCH_TOKENS, _GPU_BATCH_TOKENS = 1024, 8192
# Wider sequences waste attention, and narrower ones padding. Timed with bert-base.
_PACKED_WIDTH = 64
# A chunk holds about three batches, so that rows of like length or with one prefix can meet.
_CHARACTERS_A_BATCH_TOKEN = 12


class Chunk(NamedTuple):
    """One step's batches, and what to read from them. States from `spans` on are slots."""

    batches: list[Batch]
    spans: int
    layers: Sequence[int]
    head: bool
    unknown: Sequence[str] = ()


class TextEncoder(EncoderModule):
    """A text model, for states in passages, the chain rule and sentence embeddings."""

    def __init__(self, model: Model, trainer: Trainer) -> None:
        options = trainer_for(model, trainer)
        device = devices(options)[0]
        opened = open_network(model, trainer)
        whole, config = opened.model, opened.trunk.config
        network = body_of(whole) if whole.config.is_encoder_decoder else whole
        super().__init__(network, opened.info, movable=model.movable, arguments=(model, trainer))
        self._options, self.opened, self.head = options, opened, opened.head
        self._reader = LayerReader(
            network, opened.trunk, opened.blocks, self.info, model.module, ends_on_output=True
        )
        # Padding and truncation are switched off, which a user's own tokenizer must not see.
        tokenizer = copy.deepcopy(opened.tokenizer) if model.loaded else opened.tokenizer
        start = getattr(config, "bos_token_id", None)
        self.tokens = Tokens(tokenizer, self.info, model.pooling, _limit(config, tokenizer), start)

        on_cpu = (device if model.movable else device_of(whole)).type == "cpu"
        self._batch_tokens = _CPU_BATCH_TOKENS if on_cpu else _GPU_BATCH_TOKENS
        # Every token of a sequence is compared with every other, so it is kept short.
        self._sequence_tokens = self._batch_tokens // 4
        self._packed_row = min(longest_packed_row(opened), self._sequence_tokens)
        self._padding = getattr(config, "pad_token_id", None) or 0
        self._first_position = self._padding + 1 if "roberta" in config.model_type else 0
        masked = self.info.slot == "mask"
        self._one_length = masked and not self._packed_row and opened.feels_padding(self._padding)

        in_float32 = trainer.full_precision == "32-true" and opened.trunk.dtype == torch.float32
        cpu_floats = model.movable and on_cpu and in_float32
        if model.quantize and not cpu_floats:
            raise NSCError(
                "model.quantize=int8 needs trainer.accelerator=cpu, trainer.precision=32-true, "
                "float32 weights and no model.device_map; set those, or model.quantize=null."
            )
        if model.quantize:
            to_int8(network, self.tokens, self.info, self._last_states)
        elif cpu_floats and self._packed_row and model.module is None:
            prepack(nn.ModuleList(opened.blocks))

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

        `head` asks for the output head's states too; a model without a head gives None.
        """
        layers = sorted({resolve_layer(self.info, layer) for layer in layers})
        head = head and self.info.has_head
        passages = [one for group in groups for one in group if one.spans or one.slots]
        regrouper, unknown = Regrouper(groups, sink), set[str]()
        if not passages:
            regrouper.add(States.empty(layers, self.info.width, head))

        def write(_: slice, prediction: tuple[States, Sequence[str]]) -> None:
            regrouper.add(prediction[0])
            unknown.update(prediction[1])

        sampler = self._by_characters([passage.text for passage in passages])
        data = EncoderDataModule(passages, sampler, partial(self.collate_passages, layers, head))
        predict(self, data, self._options, write, description)
        warn_of_unknown(self.info.name, unknown)

    def continuations(
        self, questions: Sequence[Question], sink: Callable[[int, np.ndarray], None]
    ) -> None:
        """Call `sink` with each question's index and answer, in order."""
        head = self.head
        if self.info.slot != "next" or head is None:
            raise NSCError(f"{self.info.name} does not predict next words; choose a causal model.")

        def write(chunk: slice, prediction: tuple[States, Sequence[str]]) -> None:
            states, done = prediction[0], 0
            assert states.head_states is not None and states.log_normaliser is not None
            for index, question in enumerate(questions[chunk], chunk.start):
                passages, words = question
                rows, biases = head.rows([token for word in words for token in word[1:]])
                own, shape = slice(done, done + question.tokens), (len(passages), len(rows))
                products = np.vecdot(states.head_states[own].reshape(*shape, -1), rows)
                logs = self.info.capped(products + biases)
                logs -= states.log_normaliser[own].reshape(shape)
                starts = np.cumsum([0, *(len(word) - 1 for word in words[:-1])])
                sink(index, np.add.reduceat(logs, starts, axis=1).T)
                done = own.stop

        sampler = ChunkSampler((question.tokens for question in questions), self._batch_tokens)
        data = EncoderDataModule(questions, sampler, self.collate_questions)
        predict(self, data, self._options, write, "Terms of several tokens")

    def embed(
        self,
        texts: Sequence[str],
        sink: Callable[[int, np.ndarray], None],
        *,
        max_tokens: int,
        description: str | None = None,
    ) -> None:
        """Call `sink` in order with each text's index, and the mean last state of its tokens.

        Special tokens count, and a longer text is cut to `max_tokens`.
        """

        def write(chunk: slice, prediction: tuple[States, Sequence[str]]) -> None:
            for index, mean in enumerate(prediction[0].spans[self.info.depth], chunk.start):
                sink(index, mean)

        collate = partial(self.collate_texts, max_tokens)
        data = EncoderDataModule(texts, self._by_characters(texts), collate)
        predict(self, data, self._options, write, description)

    def collate_passages(
        self, layers: Sequence[int], head: bool, passages: Sequence[Passage]
    ) -> Chunk:
        rows, unknown = self.tokens.rows(passages)
        spans = sum(len(passage.spans) for passage in passages)
        return Chunk(self.batches(rows), spans, layers, head, unknown)

    def collate_questions(self, questions: Sequence[Question]) -> Chunk:
        """A slot for each later token of each word, by question, passage and word."""
        rows, slots = [], 0
        for passages, words in questions:
            for passage in passages:
                rows += self.tokens.continued(passage, words, slots)
                slots += sum(len(word) - 1 for word in words)
        return Chunk(self.batches(rows), 0, [], True)

    def collate_texts(self, max_tokens: int, texts: Sequence[str]) -> Chunk:
        rows = self.tokens.whole_texts(texts, max_tokens)
        return Chunk(self.batches(rows), len(rows), [self.info.depth], False)

    def batches(self, rows: Sequence[TokenRow]) -> list[Batch]:
        """Short rows are packed where the network allows it, and the rest are padded."""
        short = [row for row in rows if len(row.ids) <= self._packed_row]
        long = [row for row in rows if len(row.ids) > self._packed_row]
        if self.info.slot == "next":
            found = list(prefix_batches(short, self._sequence_tokens))
        else:
            found = list(packed_batches(short, self._batch_tokens, _PACKED_WIDTH))
        long.sort(key=lambda row: len(row.ids))
        for _, alike in groupby(long, lambda row: self._one_length and len(row.ids)):
            found += padded_batches(list(alike), self._batch_tokens, self._padding)
        return found

    def forward(self, batch: Batch, layers: Sequence[int]) -> dict[int, Tensor]:
        """Each layer's states [P, d] at the targets. The pass stops at the deepest layer."""
        if batch.layout is None:
            assert batch.real is not None
            inputs = self.opened.inputs(batch.ids, attention_mask=batch.real)
        else:
            layout = batch.layout.to(device_of(self.network))
            inputs = self.opened.inputs(
                batch.ids,
                attention_mask=attention_mask(layout, self.opened.trunk.dtype),
                position_ids=layout[0] + self._first_position,
            )
        return self._reader.read(
            inputs,
            layers,
            lambda states: states.flatten(0, 1)[batch.targets],
            shape=batch.ids.shape,
        )

    def predict_step(self, chunk: Chunk) -> tuple[States, Sequence[str]]:
        """The chunk's states, each the mean over its tokens, and its unknown words."""
        wanted = [*chunk.layers, OUTPUT] if chunk.head else chunk.layers
        owners = np.concatenate([batch.owners for batch in chunk.batches])
        order, counts = owners.argsort(kind="stable"), np.bincount(owners).astype(np.int32)
        starts = counts.cumsum() - counts
        with evaluating(self.network):
            read = [self(batch, wanted) for batch in chunk.batches]
            found = {layer: torch.cat([one.pop(layer) for one in read]) for layer in wanted}
            slots = order[starts[chunk.spans :]]
            head = self._read_head(chunk, found[OUTPUT], slots) if chunk.head else ()
        spans, slot_states = {}, {}
        for layer in chunk.layers:
            sums = np.add.reduceat(self.finite(found[layer])[order], starts)
            means = sums / counts[:, None].astype(np.float32)
            spans[layer], slot_states[layer] = np.split(means, [chunk.spans])
        return States(spans, slot_states, *head), chunk.unknown

    def pieces(self, terms: Sequence[str]) -> list[Pieces]:
        """Each term's subwords. Without a head, their rows have no columns."""
        found = []
        for term in terms:
            ids, words = self.tokens.subwords(term)
            rows, biases = np.zeros((len(ids), 0), np.float32), np.zeros(len(ids), np.float32)
            if self.head is not None:
                rows, biases = self.head.rows(ids)
            found.append(Pieces(np.array(ids), np.array(words), rows, biases))
        return found

    def vocabulary(self) -> tuple[list[str], np.ndarray, np.ndarray]:
        """The lower-case words of one token, with their rows [V, h] and biases [V] of the head."""
        if self.head is None:
            return [], np.zeros((0, 0), np.float32), np.zeros(0, np.float32)
        words = self.tokens.whole_words()
        return list(words), *self.head.rows(list(words.values()))

    def _read_head(self, chunk: Chunk, last: Tensor, slots: np.ndarray) -> list[np.ndarray]:
        """The head's states and log-normalisers at some targets. A shared token is read once."""
        assert self.head
        offsets = np.cumsum([0, *(batch.ids.numel() for batch in chunk.batches[:-1])])
        places = torch.cat([b.targets + at for b, at in zip(chunk.batches, offsets, strict=True)])
        _, first, inverse = np.unique(
            places.cpu().numpy()[slots], return_index=True, return_inverse=True
        )
        return [self.finite(part)[inverse] for part in self.head.read(last[slots[first]])]

    def _last_states(self, rows: Sequence[TokenRow]) -> Tensor:
        """The targets' last-layer states, from a single pass."""
        size = sum(len(row.ids) for row in rows)
        if self._packed_row and self.info.slot == "mask":
            (batch,) = packed_batches(rows, size, size)
        else:
            (batch,) = padded_batches(rows, size, self._padding)
        with evaluating(self.network):
            return self(batch, [self.info.depth])[self.info.depth]

    def _by_characters(self, texts: Sequence[str]) -> ChunkSampler:
        return ChunkSampler(map(len, texts), _CHARACTERS_A_BATCH_TOKEN * self._batch_tokens)


def load_encoder(model: Model, trainer: Trainer) -> TextEncoder:
    """The encoder, reused for as long as the same one is asked for."""
    if model.loaded is None:
        return _load(model, trainer, revision_of(model))
    info = describe_loaded(model)
    weights = info.revision if info.cacheable else object()
    state = model.pooling, model.module, model.weights, trainer, weights
    return model.loaded.memoized("encoder", state, lambda: TextEncoder(model, trainer))


@lru_cache(maxsize=1)
def _load(model: Model, trainer: Trainer, _revision: str) -> TextEncoder:
    return TextEncoder(model, trainer)


def longest_packed_row(network: Network) -> int:
    """The longest row that can be packed, or 0. The packed mask knows of no sliding window."""
    config = network.trunk.config
    if (
        config.model_type not in PACKABLE
        or config._attn_implementation not in ("sdpa", "eager")
        or not type(network.trunk).__module__.startswith("transformers.")
        # A user's hook may take a token's place in the batch for its position.
        or not network.info.cacheable
    ):
        return 0
    return getattr(config, "sliding_window", None) or config.max_position_embeddings


def _limit(config: Any, tokenizer: Any) -> int:
    """The most tokens in one input. RoBERTa and its kin keep two positions for padding."""
    positions = getattr(config, "max_position_embeddings", None) or 512
    return min(positions - 2 * (positions % 8 == 2), tokenizer.model_max_length)
