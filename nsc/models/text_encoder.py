"""The text encoder: passages in, states out."""

import copy
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from nsc.errors import NSCError
from nsc.models.batches import Batch, batches, masked_batches
from nsc.models.calibration import to_int8
from nsc.models.groups import Regrouper, chunks
from nsc.models.hub import describe, resolve_layer
from nsc.models.network import device_of
from nsc.models.opening import open_network, remembered
from nsc.models.packed import PackedNetwork, can_pack
from nsc.models.plain import PlainNetwork, longest_masked_row
from nsc.models.predicting import devices, finite, stays_put, trainer_for
from nsc.models.prepacked import prepack
from nsc.models.states import Pieces, Question, States
from nsc.models.tokens import Row, Tokens
from nsc.models.unknown import warn_of_unknown
from nsc.models.workers import extract
from nsc.options.model import Model, Trainer
from nsc.progress import progress
from nsc.text.passage import Passage


class TextEncoder:
    """A loaded text model."""

    def __init__(self, model: Model, trainer: Trainer) -> None:
        self._model, self._trainer = model, trainer_for(model, trainer)
        device = devices(self._trainer)[0]
        opened = open_network(model, trainer)
        self.info, self.head = opened.info, opened.head
        config, ours = opened.trunk.config, not stays_put(model)
        on_cpu = (device if ours else device_of(opened.model)).type == "cpu"
        in_float32 = trainer.full_precision == "32-true" and opened.trunk.dtype == torch.float32
        plain_floats = ours and on_cpu and in_float32
        if model.quantize and not plain_floats:
            raise NSCError(
                "model.quantize=int8 needs trainer.accelerator=cpu, trainer.precision=32-true, "
                "float32 weights and no model.device_map; set those, or model.quantize=null."
            )
        self.batch_tokens = 1024 if on_cpu else 8192
        # Every token of a masked batch is compared with every other, so it is kept smaller.
        self._masked_tokens = self.batch_tokens // 4
        self._masked_row = min(longest_masked_row(opened), self._masked_tokens)
        # Padding and truncation are switched off, which a user's own tokenizer must not see.
        tokenizer = copy.deepcopy(opened.tokenizer) if model.loaded else opened.tokenizer
        start = getattr(config, "bos_token_id", None)
        self.tokens = Tokens(tokenizer, self.info, model.pooling, _limit(config, tokenizer), start)
        self.network: nn.Module
        self._one_length = False
        if ours and model.loaded is None and model.module is None and can_pack(config):
            self.network = PackedNetwork(opened.model, self.info.has_head)
            blocks = list(self.network.blocks)
            # Nothing then keeps the layers that are about to be replaced.
            self.head = self.head and replace(self.head, logits=self.network.logits)
        else:
            self.network = PlainNetwork(opened, model.module)
            self._one_length = self.info.slot == "mask" and opened.feels_padding()
            blocks = opened.blocks if self._masked_row and model.module is None else []
        self.movable = self.network if ours else None
        if model.quantize:
            to_int8(self.network, self.tokens, self.info)
        elif plain_floats:
            prepack(nn.ModuleList(blocks))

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
        warn_of_unknown(self.info.name, unknown)

    def continuations(
        self, questions: Sequence[Question], sink: Callable[[int, np.ndarray], None]
    ) -> None:
        """Call `sink` with each question's index and answer, in order."""
        if self.info.slot != "next" or self.head is None:
            raise NSCError(f"{self.info.name} does not predict next words; choose a causal model.")
        work: list[list[Question]] = []
        size = self.batch_tokens
        for question in questions:
            if size >= self.batch_tokens:
                work.append([])
                size = 0
            work[-1].append(question)
            size += question.tokens
        if not work:
            return
        indices = iter(range(len(questions)))
        total = sum(question.tokens for question in questions)
        with progress("Terms of several tokens", total) as advance:

            def deliver(answers: list[np.ndarray]) -> None:
                for answer in answers:
                    index = next(indices)
                    sink(index, answer)
                    advance(questions[index].tokens)

            extract(_ChainJob(self), work, self._trainer, deliver)

    def batches(self, rows: Sequence[Row], first_slot: int) -> list[Batch]:
        short = [row for row in rows if len(row.ids) <= self._masked_row]
        causal = self.info.slot == "next"
        found = list(masked_batches(short, first_slot, self._masked_tokens, causal=causal))
        together: dict[int, list[Row]] = {}
        for row in rows:
            if len(row.ids) > self._masked_row:
                together.setdefault(len(row.ids) if self._one_length else 0, []).append(row)
        for long in together.values():
            found += batches(long, first_slot, self.batch_tokens)
        return found

    def pieces(self, terms: Sequence[str]) -> list[Pieces]:
        """Each term's subwords. Without a head, their rows have no columns."""
        found = []
        for term in terms:
            ids, words = self.tokens.subwords(term)
            rows, biases = np.zeros((len(ids), 0), np.float32), np.zeros(len(ids), np.float32)
            if self.head is not None:
                rows, biases = map(_array, self.head.rows(ids))
            found.append(Pieces(np.array(ids), np.array(words), rows, biases))
        return found

    def vocabulary(self) -> tuple[list[str], np.ndarray, np.ndarray]:
        """The lower-case words of one token, with their rows [V, h] and biases [V] of the head."""
        if self.head is None:
            return [], np.zeros((0, 0), np.float32), np.zeros(0, np.float32)
        words = self.tokens.whole_words()
        rows, biases = self.head.rows(list(words.values()))
        return list(words), _array(rows), _array(biases)

    def _no_states(self, layers: Sequence[int], head: bool) -> States:
        empty = np.zeros((0, self.info.width), np.float32)
        by_layer = dict.fromkeys(layers, empty)
        return States(by_layer, by_layer, *((empty, empty[:, 0]) if head else ()))


def load_encoder(model: Model, trainer: Trainer) -> TextEncoder:
    """The encoder, reused for as long as the same one is asked for."""
    info = describe(model)
    revision = info.revision
    if model.loaded:
        weights = revision if info.cacheable else object()
        state = model.pooling, model.module, model.weights, trainer, weights
        return remembered(model.loaded, "encoder", state, lambda: TextEncoder(model, trainer))
    return _load(model, trainer, revision)


@lru_cache(maxsize=1)
def _load(model: Model, trainer: Trainer, _revision: str) -> TextEncoder:
    return TextEncoder(model, trainer)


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
    def movable(self) -> nn.Module | None:
        return self.encoder.movable

    def prepare(self, chunk: Sequence[Passage]) -> tuple[int, list[Batch], list[str]]:
        spans = sum(len(passage.spans) for passage in chunk)
        rows, unknown = self.encoder.tokens.rows(chunk)
        return spans, self.encoder.batches(rows, spans), unknown

    def read(self, prepared: tuple[int, list[Batch], list[str]]) -> tuple[States, list[str]]:
        spans, packed, unknown = prepared
        readings = [self.encoder.network(batch, self.layers, self.head) for batch in packed]
        owners = torch.cat([batch.owners for batch in packed])
        order = owners.argsort(stable=True).cpu()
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
            slots = torch.cat([batch.owners[batch.slots] for batch in packed]).argsort().cpu()
            head_states = _array(torch.cat([r.head_states for r in readings])[slots])
            log_normaliser = _array(torch.cat([r.log_normaliser for r in readings])[slots])
        states = States(
            {layer: array[:spans] for layer, array in pooled.items()},
            {layer: array[spans:] for layer, array in pooled.items()},
            head_states,
            log_normaliser,
        )
        return states, unknown


@dataclass(frozen=True)
class _ChainJob:
    encoder: TextEncoder

    @property
    def movable(self) -> nn.Module | None:
        return self.encoder.movable

    def prepare(self, chunk: Sequence[Question]) -> tuple[list[Batch], np.ndarray, np.ndarray]:
        rows: list[Row] = []
        following: list[int] = []
        for passages, words in chunk:
            for passage in passages:
                rows += self.encoder.tokens.continued(passage, words, len(rows))
                following += [token for word in words for token in word[1:]]
        shapes = np.array([(len(passages), len(words)) for passages, words in chunk])
        return self.encoder.batches(rows, 0), np.array(following), shapes

    def read(self, prepared: tuple[list[Batch], np.ndarray, np.ndarray]) -> list[np.ndarray]:
        packed, following, shapes = prepared
        info, head = self.encoder.info, self.encoder.head
        assert head
        owners = torch.cat([batch.owners for batch in packed]).cpu()
        # The tokens to predict are listed by owner, and the targets by batch.
        tokens = np.empty_like(following)
        tokens[owners.argsort(stable=True).numpy()] = following
        logs, done = [], 0
        for batch in packed:
            reading = self.encoder.network(batch, [], True)
            rows, biases = head.rows(tokens[done : done + len(batch.targets)].tolist())
            logits = (reading.head_states.cpu() * rows).sum(dim=1) + biases
            logs.append(info.capped(finite(logits, info)) - finite(reading.log_normaliser, info))
            done += len(batch.targets)
        sums = np.bincount(owners.numpy(), np.concatenate(logs)).astype(np.float32)
        parts = np.split(sums, shapes.prod(axis=1).cumsum()[:-1])
        return [part.reshape(shape).T for part, shape in zip(parts, shapes, strict=True)]
