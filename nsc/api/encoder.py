"""The first of the three objects: a model, which turns terms into clouds."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from time import perf_counter
from typing import Any

from nsc.api.clouds import Clouds
from nsc.api.inputs import concepts_of, loaded, resolved
from nsc.api.proposing import check_proposing
from nsc.clouds.gather import gather
from nsc.concept import Concept
from nsc.graph.solve import check
from nsc.options.model import Model
from nsc.options.run import Options
from nsc.scoring.heuristics import settled
from nsc.taxonomy.taxonomy import Taxonomy

Terms = Iterable[str | Concept] | Taxonomy | Mapping[str, Any]
"""Labels or concepts, a taxonomy's concepts, or a mapping from each term to its [N, d] states."""


class Encoder:
    """A model and how it is run. It is loaded only once the cache has been found wanting.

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

    def clouds(self, terms: Terms, **options: Any) -> Clouds:
        """Each term's states in frames, in a corpus, or both."""
        if isinstance(terms, Mapping):
            options["states"] = terms
        chosen = loaded(self.options.at("clouds", options))
        concepts, start = concepts_of(terms, chosen), perf_counter()
        # What a later step would refuse is refused before the long work.
        # Scoring says which decisions do not fit, and keeps that in the result's notes.
        constraints = resolved(chosen.constraints, concepts, chosen, say=lambda _: None)
        check(chosen.objective, chosen.solver, constraints, list(concepts))
        check_proposing(chosen)
        settled(replace(chosen, constraints=constraints), concepts.values())
        return Clouds(gather(concepts, chosen), chosen, {"clouds": perf_counter() - start})

    def __repr__(self) -> str:
        return f"<nsc.Encoder: {self.options.model.name}>"
