"""`nsc.layer_profile`: how much of a known hierarchy each layer of a model holds."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import pandas as pd

from nsc.api.encoder import Encoder, Terms
from nsc.api.inputs import Relations, as_gold, check_inputs, concepts_of
from nsc.errors import NSCError, require_flag
from nsc.options.heuristic import Heuristic
from nsc.options.run import Options
from nsc.taxonomy.gold import Gold
from nsc.workbench.inference import Inference
from nsc.workbench.outcomes import Measurer, Outcomes

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Profile(pd.DataFrame):
    """The table of `profile.tsv`. Tables that are derived from it are plain ones.

    Attributes:
        best: each measure's best layer, and its test.
        differences: paired differences between layers and models.
        terms: each term's outcome.
    """

    _metadata = ["best", "differences", "terms"]  # noqa: RUF012
    best: pd.DataFrame
    differences: pd.DataFrame
    terms: pd.DataFrame

    @classmethod
    def of(
        cls, by_model: Mapping[str, Sequence[Outcomes]], terms: Sequence[str], seed: int
    ) -> "Profile":
        inference = Inference(by_model, seed)
        profile = cls(inference.profile())
        profile.best, profile.differences = inference.best(), inference.differences()
        profile.terms = inference.terms(terms)
        return profile

    def figure(self, *, causal: pd.DataFrame | None = None) -> "Figure":
        """The curves, at a page's width. `causal` adds those of `causal_test(by_layer=True)`."""
        from nsc.workbench.profile_figure import profile_figure

        if causal is not None and not {"layer", "effect"} <= set(getattr(causal, "columns", ())):
            raise NSCError("causal= has no layers; give nsc.causal_test(..., by_layer=True).")
        return profile_figure(self, self.best, causal)


def layer_profile(
    terms: Terms,
    *,
    gold: Gold | Relations,
    models: Sequence[Any] = (),
    untrained: bool = True,
    **options: Any,
) -> Profile:
    """Judge every layer on known relations, as `python -m nsc.profile` does.

    Args:
        models: several to compare, in place of `model`.
        untrained: whether to measure the same architecture with random weights too.
        options: the config's keys, with the command's defaults.
    """
    require_flag("untrained", untrained)
    if isinstance(terms, Mapping):
        raise NSCError("A profile reads a model's layers; give terms, and not their states.")
    if isinstance(models, str):
        raise NSCError(f"models={models} is not a list; give it as model=.")
    # The output head and the relatedness factor read fixed layers, so they are left out.
    options = {"relatedness": False, "solver": "tree"} | options
    if options.setdefault("heuristic", "auto") in ("auto", "containment"):
        options["heuristic"] = Heuristic(str(options["heuristic"]), evidence="conceptor")
    chosen = [for_profile(Encoder(**options | {"model": model}).options) for model in models]
    chosen = chosen or [for_profile(Encoder(**options).options)]
    check_inputs(gold, chosen[0])
    concepts = concepts_of(terms, chosen[0])
    measurer = Measurer(concepts, as_gold(gold, concepts, options=chosen[0]), chosen[0])
    by_model: dict[str, list[Outcomes]] = {}
    for place, own in enumerate(chosen, 1):
        name = model_name(own)
        by_model[f"{name} ({place})" if name in by_model else name] = measurer.of_model(
            own, untrained
        )
    return Profile.of(by_model, measurer.terms, chosen[0].seed)


def for_profile(options: Options) -> Options:
    """The options, checked, and with frames as the default source."""
    if options.heuristic_name in ("learned", "cosine", "frequency", "chat") or options.model.module:
        key = "model.module" if options.model.module else f"heuristic={options.heuristic_name}"
        raise NSCError(f"{key} is a control here, or reads the same at every layer; leave it out.")
    if options.modality == "text" and options.contexts.name == "auto":
        # A corpus is then only counted, so that the model's curves are the same with it.
        # The output head picks a term's members, so they are no measure of a layer.
        return replace(options, contexts=replace(options.contexts, name="frames"))
    return options


def model_name(options: Options) -> str:
    model = options.model
    return f"{model.name}@{model.revision}" if model.revision else str(model.name)
