"""The heuristics: what each one needs, and which of them the options choose."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from operator import attrgetter

import numpy as np

from nsc.clouds.cloud_set import CloudSet
from nsc.clouds.sources import Source, meanings, members
from nsc.concept import Concept
from nsc.errors import NSCError, require_choice
from nsc.options.heuristic import Heuristic
from nsc.options.run import Options
from nsc.scoring import baselines, containment, spectral
from nsc.scoring.arc_table import ArcTable
from nsc.scoring.fitted_setup import as_fitted
from nsc.scoring.ranker import scorer as learned
from nsc.scoring.ranker.weights import VERSION, read_weights


@dataclass(frozen=True)
class Scorer:
    """A heuristic of any kind. A user's own is an object with `score`, and any of the rest.

    Attributes:
        score: given the pairs, their values [m], high where the first term is the broader; or
            the same table with `order` and whatever else the heuristic can say. A pair's value
            must not depend on the other pairs.
        needs: `frames`, `counts` in a corpus, `plain` states, `members` even where another
            source is chosen, or any of `clouds.gather.EXTRAS`.
        reads: those of `TUNING_KEYS` that change its scores.
        costly: whether each pair takes an eigenvalue problem.
        notes: what a user should know before quoting its scores of these clouds.
        check: refuses options that it cannot work with, before any long work.
        sources: those of its `needs` that are its own.
    """

    score: Callable[[CloudSet, ArcTable, Options], ArcTable | np.ndarray]
    needs: Collection[str] = ()
    reads: Collection[str] = ()
    costly: bool = False
    notes: Callable[[CloudSet, Options], Iterable[str]] = lambda *_: ()
    check: Callable[[Options], None] = lambda _: None
    sources: Mapping[str, Source] = field(default_factory=dict)


_OF_CONCEPTORS = ("layer", "aperture", "correlation", "breadth", "contexts.balance")
_OF_THE_RANKER = ("frames", "plain", "usage", meanings.NAME)
TUNING_KEYS = (*_OF_CONCEPTORS, "heuristic.evidence", "heuristic.weights")

HEURISTICS = {
    **{
        name: Scorer(spectral.by_measure(name), reads=_OF_CONCEPTORS, costly=True)
        for name in spectral.SPECTRAL
    },
    "breadth": Scorer(spectral.breadth, ("frames",), ("layer",)),
    "containment": Scorer(
        containment.score,
        ("frames", "usage"),
        ("layer", "aperture", "heuristic.evidence"),
        notes=containment.notes,
    ),
    "learned": Scorer(
        learned.score,
        _OF_THE_RANKER,
        ("heuristic.weights",),
        check=learned.check,
    ),
    # The ranker only draws the shortlists, and `nsc.chat` enters the votes.
    "chat": Scorer(lambda _, pairs, __: pairs.order, _OF_THE_RANKER, ("heuristic.weights",)),
    "frequency": Scorer(baselines.frequency, ("counts",)),
    "cosine": Scorer(baselines.cosine, reads=("layer",)),
    "random": Scorer(baselines.random),
}
_NEEDS = {
    "frames": "reads frames, and this run has none; "
    "use heuristic=auto, or contexts=both with a text model",
    "counts": "counts terms in a corpus; give corpus.path",
    "plain": "was fitted on plain states; use kernel=linear",
}


def scorer_of(options: Options) -> Scorer:
    own = options.heuristic
    if isinstance(own, Heuristic):
        require_choice("heuristic", own.name, ("auto", *HEURISTICS))
        scorer = HEURISTICS[options.heuristic_name]
        if own.name == "learned" and read_weights(own.weights).meta["format_version"] < VERSION:
            from nsc.storage.old_ranker.scorer import frozen

            return replace(scorer, **frozen(own.weights))
        return scorer
    if hasattr(own, "score"):
        return Scorer(own.score, getattr(own, "needs", ()), getattr(own, "reads", TUNING_KEYS))
    return Scorer(spectral.by_function(own), reads=_OF_CONCEPTORS, costly=True)


def reads_members(clouds: CloudSet, options: Options) -> bool:
    """Whether the heuristic reads member clouds, for all the terms or those that a corpus lacks."""
    scorer = scorer_of(options)
    if "members" in scorer.needs:
        return True
    if options.source == "members":
        return scorer.costly or not isinstance(options.heuristic, Heuristic)
    by_default = scorer.costly and options.contexts.name == "auto" and not options.breadth
    return by_default and not all(clouds.sampled) and not members.lacking(clouds, options)


def unmet_need(options: Options) -> str | None:
    """Why the heuristic cannot run on the clouds that these options give."""
    met = {
        "frames": options.has_frames,
        # A media folder holds more files than any inside it, so its count would give the gold away.
        "counts": options.corpus and options.modality == "text",
        "plain": options.kernel.name == "linear",
    }
    unmet = [need for need in scorer_of(options).needs if not met.get(need, True)]
    return f"heuristic={options.heuristic_name} {_NEEDS[unmet[0]]}." if unmet else None


def check_heuristic(options: Options) -> None:
    if reason := unmet_need(options):
        raise NSCError(reason)
    if options.breadth and options.source == "members":
        raise NSCError("breadth=true scales frame clouds; leave it out, or use contexts=frames.")


def settled(options: Options, concepts: Iterable[Concept]) -> Options:
    """The options, checked before any long work, with `heuristic=auto` decided.

    It is `learned` where the user has brought definitions or a taxonomy, and has set nothing that
    says the model is being studied.
    """
    knows_more = options.constraints.taxonomy or any(concept.definition for concept in concepts)
    if knows_more and getattr(options.heuristic, "name", None) == "auto":
        rival = replace(options, heuristic=replace(options.heuristic, name="learned"))
        has_weights = options.heuristic.weights or as_fitted(options)
        if has_weights and not unmet_need(rival) and not ignored_keys(rival):
            options = rival
    check_heuristic(options)
    scorer_of(options).check(options)
    return options


def ignored_keys(options: Options) -> list[str]:
    """The keys that the user set, and that change no score of the chosen heuristic."""
    reads, usual = scorer_of(options).reads, Options()
    if not isinstance(options.heuristic, Heuristic):
        options = replace(options, heuristic=usual.heuristic)
    # Saved configs hold `breadth: true` whatever their heuristic.
    keys = (key for key in TUNING_KEYS if key not in (*reads, "breadth"))
    return [key for key in keys if attrgetter(key)(options) != attrgetter(key)(usual)]
