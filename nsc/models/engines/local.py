"""The engine that works in this process."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from nsc.models.states import Pieces, States
from nsc.options.contexts import Contexts, Corpus
from nsc.options.model import Model, Trainer
from nsc.text.passage import Passage

if TYPE_CHECKING:
    from nsc.models.text_encoder import TextEncoder
    from nsc.text.sampling import Sample


@dataclass(frozen=True)
class LocalEngine:
    """Scans and encodes. The model is loaded only once the cache has been found wanting."""

    model: Model
    trainer: Trainer

    def sample(
        self, corpus: Corpus, terms: Sequence[str], contexts: Contexts, seed: int
    ) -> Mapping[str, "Sample"]:
        from nsc.text.sampling import sample_contexts

        return sample_contexts(corpus, terms, contexts, seed)

    def encode(
        self,
        groups: Sequence[Sequence[Passage]],
        sink: Callable[[int, States], None],
        *,
        layers: Sequence[int],
        head: bool,
        description: str,
    ) -> None:
        self._encoder().encode(groups, sink, layers=layers, head=head, description=description)

    def pieces(self, terms: Sequence[str]) -> list[Pieces]:
        return self._encoder().pieces(terms)

    def _encoder(self) -> "TextEncoder":
        from nsc.models.text_encoder import load_encoder

        return load_encoder(self.model, self.trainer)
