"""`nsc.Encoder`: a model that turns terms into clouds, and erases or steers concepts."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from functools import cached_property
from time import perf_counter
from typing import TYPE_CHECKING, Any

from nsc.api.clouds import Clouds
from nsc.api.inputs import concepts_of, loaded, resolved
from nsc.api.intervening import checked_positions, interventions_for, layer_numbers
from nsc.api.proposing import check_proposing
from nsc.clouds.contrast import APERTURE, Contrast
from nsc.clouds.extraction import model_info
from nsc.clouds.gather import gather
from nsc.concept import Concept
from nsc.conceptor import Conceptor
from nsc.conceptor.layered import LayeredConceptor
from nsc.errors import NSCError, require_number
from nsc.graph.solve import check
from nsc.models.states import ModelInfo
from nsc.options.model import Loaded, Model
from nsc.options.run import Options
from nsc.scoring.heuristics import settled
from nsc.taxonomy.keys import as_concept
from nsc.taxonomy.taxonomy import Taxonomy
from nsc.text.terms import listed

if TYPE_CHECKING:
    from nsc.models.network import Network

Terms = Iterable[str | Concept] | Taxonomy | Mapping[str, Any]
"""Labels or concepts, a taxonomy's concepts, or a mapping from each term to its [N, d] states."""

_AFTER_THE_FIRST = slice(1, None)


class Encoder:
    """A model and how it is run. It is loaded on the first cache miss.

    Args:
        model: a name, a folder, an `nsc.Model`, or a loaded model, which is left as it is.
        tokenizer: that of a loaded model.
        options: the config's keys. Those of later steps become their defaults.
    """

    def __init__(self, model: Any = None, *, tokenizer: Any = None, **options: Any) -> None:
        if tokenizer is not None:
            model = (
                replace(model, tokenizer=tokenizer)
                if isinstance(model, Model)
                else Model(model, tokenizer=tokenizer)
            )
        self.options = Options().at(
            "encoder", options | ({} if model is None else {"model": model})
        )
        self._interventions = 0

    @property
    def model(self) -> Any:
        """The transformers model that `erase` and `steer` act on. A name is loaded on first use."""
        return given.network if (given := self._given()) else self._network.model

    @property
    def tokenizer(self) -> Any:
        return self._network.tokenizer

    def clouds(self, terms: Terms, **options: Any) -> Clouds:
        """Each term's states in frames, in a corpus, or both."""
        if isinstance(terms, Mapping):
            options["states"] = terms
        chosen = loaded(self._options_now().at("clouds", options))
        concepts, start = concepts_of(terms, chosen), perf_counter()
        # What a later step would refuse is refused before the long work.
        # Scoring says which decisions do not fit, and keeps that in the result's notes.
        constraints = resolved(chosen.constraints, concepts, chosen, say=lambda _: None)
        check(chosen.objective, chosen.solver, constraints, list(concepts))
        check_proposing(chosen)
        heuristic = settled(replace(chosen, constraints=constraints), concepts.values()).heuristic
        gathered = gather(concepts, replace(chosen, heuristic=heuristic))
        return Clouds(gathered, chosen, {"clouds": perf_counter() - start})

    def concept(
        self,
        terms: str | Iterable[str | Concept],
        *,
        layers: int | Iterable[int] | None = None,
        against: Iterable[str | Concept] | None = None,
        aperture: float | str = APERTURE,
    ) -> LayeredConceptor:
        """What the terms' own states share, as a conceptor at each layer.

        Args:
            layers: by default, all but the embeddings and the last.
            against: the terms that it is told apart from; by default, the reference nouns.
        """
        if aperture != "auto":
            require_number("aperture", aperture, positive=True)
        members, others = (
            _labels(terms, "terms"),
            () if against is None else _labels(against, "against"),
        )
        if set(members) == set(others):
            raise NSCError("against= holds just the concept's own terms; add others.")
        return self._contrast(layers, others).concept(members, aperture)

    def erase(
        self,
        concept: Conceptor | LayeredConceptor,
        *,
        strength: float = 1.0,
        layers: int | Iterable[int] | None = None,
        positions: int | Iterable[int] | slice = _AFTER_THE_FIRST,
        control: str | None = None,
        seed: int = 0,
    ) -> AbstractContextManager[None]:
        """Within the block, a state h of the model becomes h + strength · C (origin − h).

        Args:
            layers: some of the concept's; by default, all.
            positions: counted from each text's first token, which is an attention sink.
            control: `mean`, `random` or `leace`, to act in the conceptor's place.
        """
        how = {"strength": strength, "layers": layers, "control": control, "seed": seed}
        return self._intervening(concept, positions, steering=False, **how)

    def steer(
        self,
        concept: Conceptor | LayeredConceptor,
        *,
        strength: float = 1.0,
        layers: int | Iterable[int] | None = None,
        positions: int | Iterable[int] | slice = _AFTER_THE_FIRST,
        control: str | None = None,
        seed: int = 0,
    ) -> AbstractContextManager[None]:
        """As `erase`, but toward the members' mean. `control="mean"` is additive steering."""
        how = {"strength": strength, "layers": layers, "control": control, "seed": seed}
        return self._intervening(concept, positions, steering=True, **how)

    def __repr__(self) -> str:
        return f"<nsc.Encoder: {self.options.model.name}>"

    @cached_property
    def _network(self) -> "Network":
        from nsc.models.loading import open_network

        return open_network(self.options.model, self.options.trainer)

    def _given(self) -> Loaded | None:
        return None if self.options.model.weights == "random" else self.options.model.loaded

    def _options_now(self) -> Options:
        """A name would be read by another copy of the model, which no intervention reaches."""
        if not self._interventions or self._given():
            return self.options
        model = Model(self.model, tokenizer=self.tokenizer, pooling=self.options.model.pooling)
        return replace(self.options, model=model)

    def _layered(self) -> tuple[Options, ModelInfo]:
        """The options and the model, for work on its layers."""
        if self.options.modality != "text" or self.options.model.module:
            raise NSCError(
                "Concepts and interventions lie in the layers of a text model; "
                "use an encoder without modality= and model.module."
            )
        return self._options_now(), model_info(self.options)

    def _contrast(self, layers: Any, against: Sequence[str]) -> Contrast:
        options, info = self._layered()
        # Erased at fewer layers, a category comes back from what is left of its members.
        layers = range(1, max(2, info.depth)) if layers is None else layers
        return Contrast(options, layer_numbers(layers, info), against)

    @contextmanager
    def _intervening(self, concept: Any, positions: Any, **how: Any) -> Iterator[None]:
        from nsc.models.interventions import intervene

        self._layered()
        positions, network = checked_positions(positions), self._network
        with intervene(network, interventions_for(concept, network.info, **how), positions):
            self._interventions += 1
            try:
                yield
            finally:
                self._interventions -= 1


def _labels(terms: Any, key: str) -> list[str]:
    given = [terms] if isinstance(terms, str | Concept) else listed(terms)
    labels = [label for term in given if (label := as_concept(term).label.strip())]
    if not labels:
        raise NSCError(f"{key} is empty; give at least one term.")
    return list(dict.fromkeys(labels))
