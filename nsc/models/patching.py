"""Activation patching: passes in which a term's state is changed, and what the slot predicts."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache, partial
from itertools import count
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from nsc.errors import NSCError
from nsc.models.datamodule import ChunkSampler, EncoderDataModule
from nsc.models.module import EncoderModule
from nsc.models.packing import Batch
from nsc.models.states import States
from nsc.models.text_encoder import Chunk, load_encoder
from nsc.models.tokens import TokenRow
from nsc.models.trainer import predict, trainer_for
from nsc.options.model import Model, Trainer
from nsc.text.passage import Passage

Word = tuple[int, ...]
"""Token ids."""

_PROMPTS_AT_ONCE = 256
_ABOVE_ANY_TOKEN = 2**32


class Patch(NamedTuple):
    """Sets a state's coordinate along a direction."""

    direction: np.ndarray  # [d], of unit length
    coordinate: float


class Prompt(NamedTuple):
    """A passage with a term and a slot, words to read in the slot, and the term's patches."""

    passage: Passage
    words: Sequence[Word] = ()
    patches: Mapping[int, Patch] = {}  # by layer


@dataclass(frozen=True)
class Answers:
    """For P prompts. A word's log-probability is the sum over its tokens, by the chain rule."""

    states: dict[int, np.ndarray]  # layer: [P, d], the terms'
    head_states: np.ndarray  # [P, h], at the slots
    log_normaliser: np.ndarray  # [P]
    words: list[list[float]]  # P, in the order of each prompt's


class Patcher(EncoderModule):
    """Runs prompts in the text encoder's batches, so that they share what precedes their terms."""

    def __init__(self, model: Model, trainer: Trainer) -> None:
        encoder = load_encoder(model, trainer)
        if encoder.head is None or not encoder.tokens.has_slots:
            raise NSCError(
                f"{encoder.info.name} has no output head to read words with; "
                "choose a masked or causal language model."
            )
        super().__init__(encoder, encoder.info, movable=True, arguments=(model, trainer))
        self.head, self.tokens = encoder.head, encoder.tokens
        self._options = trainer_for(model, trainer)

    def ask(self, prompts: Sequence[Prompt], layers: Sequence[int] = ()) -> Answers:
        """`layers` are those at which the terms' states are wanted."""
        parts: list[Answers] = []
        sampler = ChunkSampler([1] * len(prompts), _PROMPTS_AT_ONCE)
        data = EncoderDataModule(prompts, sampler, partial(self.collate, list(layers)))
        predict(self, data, self._options, lambda _, part: parts.append(part), None)
        return Answers(
            {layer: np.vstack([part.states[layer] for part in parts]) for layer in layers},
            np.vstack([part.head_states for part in parts]),
            np.concatenate([part.log_normaliser for part in parts]),
            [words for part in parts for words in part.words],
        )

    def collate(self, layers: Sequence[int], prompts: Sequence[Prompt]) -> "_Step":
        """A row for each prompt, and one for each further state that its words are read from."""
        causal, numbers = self.info.slot == "next", count(len(prompts))
        rows, slots = [], []
        for index, (passage, words, _) in enumerate(prompts):
            found = self.tokens.rows([passage])[0]
            if len(found) > 1:
                raise NSCError(f"{passage.text!r} is too long for {self.info.name}; shorten it.")
            ids, term, slot = list(found[0].ids), found[0].targets[0], found[0].targets[1].start
            # Only its last token has seen the whole term in a left-to-right model.
            term = term[-1:] if causal else term
            for place in term:
                # Marked as the prompt's own, or prompts with different patches would share it.
                ids[place] += _ABOVE_ANY_TOKEN * (index + 1)
            needed = [((), 1), *(self._context(w, n) for w in words for n in range(len(w)))]
            slots.append({context: next(numbers) for context in dict.fromkeys(needed)})
            for (given, masks), number in slots[-1].items():
                masked = [*ids[:slot], *given, *[ids[slot]] * masks, *ids[slot + 1 :]]
                row, at = [*ids[: slot + 1], *given] if causal else masked, slot + len(given)
                own = {index: term} if (given, masks) == ((), 1) else {}
                rows.append(TokenRow(row, own | {number: range(at, at + 1)}))
        batches = self.network.batches(rows)
        owners = [batch.ids // _ABOVE_ANY_TOKEN - 1 for batch in batches]
        batches = [batch._replace(ids=batch.ids % _ABOVE_ANY_TOKEN) for batch in batches]
        return _Step(Chunk(batches, len(prompts), layers, True), owners, _Asked(prompts, slots))

    def predict_step(self, step: "_Step") -> Answers:
        prompts, waiting, current = step.asked.prompts, iter(step.owners), list[Tensor]()

        def start(_: object, __: tuple[Batch, ...]) -> None:
            current[:] = [next(waiting)]

        def patch(layer: int, states: Tensor) -> Tensor:
            owners = current[0].to(states.device)
            places = (owners >= 0).nonzero(as_tuple=True)
            none = Patch(np.zeros(self.info.width), 0.0)
            chosen = [prompts[index].patches.get(layer, none) for index in owners[places].tolist()]
            directions, coordinates = (
                torch.tensor(np.array(part), dtype=torch.float32, device=states.device)
                for part in zip(*chosen, strict=True)
            )
            old = states[places].float()
            new = old + (coordinates - (old * directions).sum(dim=1))[:, None] * directions
            return states.index_put(places, new.to(states.dtype))

        with ExitStack() as hooks:
            hooks.enter_context(self.network.register_forward_pre_hook(start))
            # No other token reads the last layer's state, so a patch there would change nothing.
            for layer in {layer for one in prompts for layer in one.patches} - {self.info.depth}:
                hooks.enter_context(self.network.opened.hook(layer, partial(patch, layer)))
            states, _ = self.network.predict_step(step.chunk)
        return self._answers(states, step.asked)

    def _context(self, word: Word, token: int) -> tuple[Word, int]:
        """What fills the slot when a token is read: those before it, and masks for the rest."""
        return word[:token], 1 if self.info.slot == "next" else len(word) - token

    def _answers(self, states: States, asked: "_Asked") -> Answers:
        heads, normalisers = states.head_states, states.log_normaliser
        assert heads is not None and normalisers is not None
        rows_of = cache(self.head.rows)

        def log_probability(word: Word, slots: dict[tuple[Word, int], int]) -> float:
            at = [slots[self._context(word, n)] - len(asked.prompts) for n in range(len(word))]
            rows, biases = rows_of(word)
            logits = self.info.capped(np.vecdot(heads[at], rows) + biases)
            return float((logits - normalisers[at]).sum())

        words = [
            [log_probability(word, slots) for word in prompt.words]
            for prompt, slots in zip(asked.prompts, asked.slots, strict=True)
        ]
        plain = [slots[(), 1] - len(asked.prompts) for slots in asked.slots]
        return Answers(states.spans, heads[plain], normalisers[plain], words)


class _Asked:
    """Prompts, and the number of the state for each way of filling their slots.

    Lightning would walk through a tuple or a dataclass, in search of tensors to move.
    """

    def __init__(self, prompts: Sequence[Prompt], slots: list[dict[tuple[Word, int], int]]) -> None:
        self.prompts, self.slots = prompts, slots


class _Step(NamedTuple):
    chunk: Chunk
    owners: list[Tensor]  # for each batch [B, T]: the prompt whose term a token is in, or -1
    asked: _Asked
