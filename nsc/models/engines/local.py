"""The engine that works in this process."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from nsc.models.sentences import load_sentence_encoder
from nsc.models.states import Pieces, Question, States
from nsc.options.contexts import Contexts, Corpus
from nsc.options.model import Model, Trainer
from nsc.text.passage import Passage

if TYPE_CHECKING:
    from nsc.models.text_encoder import TextEncoder
    from nsc.text.samples import Sample
    from nsc.text.sampling import Concepts


@dataclass(frozen=True)
class LocalEngine:
    """Scans the corpus and runs the encoders. A model is loaded on the first cache miss."""

    model: Model
    trainer: Trainer
    # The encoder at work. Looking it up again would digest a loaded model's weights for each term.
    _working: list["TextEncoder"] = field(default_factory=list, init=False, compare=False)

    def sample(
        self, corpus: Corpus, concepts: "Concepts", contexts: Contexts, seed: int
    ) -> Mapping[str, "Sample"]:
        from nsc.text.sampling import sample_contexts

        return sample_contexts(corpus, concepts, contexts, seed)

    def encode(
        self,
        groups: Sequence[Sequence[Passage]],
        sink: Callable[[int, States], None],
        *,
        layers: Sequence[int],
        head: bool,
        description: str,
    ) -> None:
        encoder = self.encoder()
        self._working.append(encoder)
        try:
            encoder.encode(groups, sink, layers=layers, head=head, description=description)
        finally:
            self._working.pop()

    def continuations(
        self, questions: Sequence[Question], sink: Callable[[int, np.ndarray], None]
    ) -> None:
        self.encoder().continuations(questions, sink)

    def embed(
        self,
        texts: Sequence[str],
        sink: Callable[[int, np.ndarray], None],
        *,
        model: Model,
        revision: str,
        max_tokens: int,
        description: str | None,
    ) -> None:
        """With a sentence encoder, in place of the engine's own model."""
        encoder = load_sentence_encoder(model, revision, self.trainer)
        encoder.embed(texts, sink, max_tokens=max_tokens, description=description)

    def map(self, function: Callable[[Any], Any], items: Iterable[Any]) -> Iterator[Any]:
        """For work that needs no `model`. Nothing is done until the first value is asked for."""
        return map(function, items)

    def pieces(self, terms: Sequence[str]) -> list[Pieces]:
        return (self._working[-1] if self._working else self.encoder()).pieces(terms)

    def vocabulary(self) -> tuple[list[str], np.ndarray, np.ndarray]:
        return self.encoder().vocabulary()

    def encoder(self) -> "TextEncoder":
        from nsc.models.text_encoder import load_encoder

        return load_encoder(self.model, self.trainer)
