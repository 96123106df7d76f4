"""What a run read: its clouds, their sizes and position, and each source's share of the scores."""

import numpy as np

from nsc.clouds.cloud_set import CloudSet
from nsc.clouds.term_clouds import term_places
from nsc.errors import NSCError
from nsc.options.run import Options
from nsc.scoring.arc_table import ArcTable
from nsc.scoring.heuristics import scorer_of
from nsc.scoring.like_for_like import mixes_sources, sampled_source
from nsc.scoring.spectral import FROM

_HARDLY = 0.1
_ROUNDING = 1e-7
_PARTS_OF_THE_CORPUS = ("corpus", "statements")
_POSITIONS = {
    "members": "the own tokens of each term and its members",
    "corpus": "the term's own tokens in the corpus",
    "masked": "a slot in the term's place in the corpus",
    "own": "the term's own tokens in the frames",
    "down": "the frames' down slots",
    "all": "the term's own tokens and the slots of its frames",
}


def result_name(clouds: CloudSet, options: Options) -> str:
    scaled = options.breadth and scorer_of(options).costly and clouds.frames
    return f"{options.heuristic_name} with breadth" if scaled else options.heuristic_name


def describe_clouds(clouds: CloudSet, options: Options) -> dict[str, str]:
    """`clouds` names each source with its states a term, and `position` where they were read."""
    sizes: dict[str, list[int]] = {}
    positions = []
    if any(clouds.sampled):
        sizes[sampled_source(options)] = [cloud.count for cloud in clouds.sampled if cloud]
        positions.append(sampled_source(options))
    spectral, frames = scorer_of(options).costly, clouds.frames
    if clouds.members:
        sizes["members"] = [len(rows) for rows in clouds.members.rows]
        positions.append("members")
    elif frames and not spectral:
        sizes["frames"] = [len(frames.frames) + len(frames.slot_frames)]
        positions.append("own" if options.heuristic_name == "cosine" else "all")
    elif frames and (mixes_sources(options) or not all(clouds.sampled)):
        kind, places = term_places(frames)
        sizes["frames"] = [len(places)]
        positions.append(kind)
    named = (
        f"{source}, {' to '.join(map(str, sorted({min(counts), max(counts)})))} states a term"
        for source, counts in sizes.items()
    )
    facts = {
        "clouds": "; ".join(named),
        "position": "; ".join(_POSITIONS[name] for name in positions if name in _POSITIONS),
    }
    return {key: fact for key, fact in facts.items() if fact}


def source_shares(clouds: CloudSet, table: ArcTable, options: Options) -> dict[str, float]:
    """Each source's share of the size of the scores, or of the spread of the log-odds.

    It is empty for a heuristic whose scores have no parts.
    """
    sizes = {
        name.removeprefix(FROM): float(np.abs(part).sum())
        for name, part in table.readings.items()
        if name.startswith(FROM)
    }
    if clouds.members and options.source == "members" and options.corpus:
        weight = sum(weights[1:].sum() for weights in clouds.members.weights)
        stated = float(clouds.members.stated.sum())
        sizes = {"members that the model names": weight - stated, "corpus": stated}
    elif table.odds_parts and options.has_frames:
        sizes = {"corpus": 0.0} if options.corpus else {}
        rest = "frames" if table.heuristic == "containment" else "frames and the rest"
        for name, part in table.odds_parts.items():
            source = "corpus" if options.corpus and name in _PARTS_OF_THE_CORPUS else rest
            sizes[source] = sizes.get(source, 0.0) + float(part.std())
    total = sum(sizes.values())
    return {source: size / total for source, size in sizes.items()} if total else {}


def corpus_notes(clouds: CloudSet, table: ArcTable, options: Options) -> list[str]:
    """Tell the user whose corpus hardly counted, or gave clouds that are unlikely to nest."""
    shares = source_shares(clouds, table, options)
    if not (options.corpus and shares) or options.modality != "text" or options.source == "frames":
        return []
    share = shares.get("corpus", shares.get("masked", 0.0))
    spectral = scorer_of(options).costly
    if share < _HARDLY:
        remedy = "; contexts=corpus reads it alone" if spectral and any(clouds.sampled) else ""
        return [f"The corpus hardly counted: it gave {share:.0%} of the evidence{remedy}."]
    if spectral and options.contexts.name == "auto" and not options.breadth:
        return [
            "Clouds of a word's uses in a corpus seldom nest, so arcs may point either way; "
            "contexts=members reads the kinds that the model and the corpus name."
        ]
    return []


def saturation_notes(table: ArcTable, options: Options) -> list[str]:
    """At a wide aperture a conceptor passes all of a small cloud, so all quotas are the same."""
    if not scorer_of(options).costly:
        return []
    if not 0 < np.abs(table.order[np.isfinite(table.order)]).max(initial=0) < _ROUNDING:
        return []
    return [
        f"All scores are under {_ROUNDING:g}, so the arcs are noise: the clouds are too small for "
        f"aperture={options.aperture}; give a corpus, or a lower aperture."
    ]


def require_context(clouds: CloudSet, options: Options) -> None:
    """Refuse spectral scores that would seem to be of layer 0, and are not."""
    if clouds.layer != 0 or options.model.module or not scorer_of(options).costly:
        return
    if options.modality != "text" or options.source == "members" or not clouds.frames:
        return
    if clouds.members:
        raise NSCError(
            "At layer=0 no state has seen its context, and the members that the last layer picks "
            "would do all the work; choose a later layer, or add contexts=members to read them."
        )
    if term_places(clouds.frames)[0] == "down":
        raise NSCError(
            "At layer=0 a slot has not seen the term, so all the terms' clouds are the same; "
            "choose a later layer."
        )
