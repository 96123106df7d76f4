"""From clouds to the table of scored arcs."""

from dataclasses import replace

import numpy as np

from nsc.clouds.cloud_set import CloudSet
from nsc.clouds.gather import EXTRAS, with_extras
from nsc.clouds.kernel import lift_sampled, pair_scales
from nsc.clouds.sources import ByLayer, any_layer, frames, members
from nsc.errors import NSCError
from nsc.options.run import Options
from nsc.scoring.arc_table import ArcTable, both_directions
from nsc.scoring.heuristics import reads_members, scorer_of
from nsc.scoring.pairwise import by_first
from nsc.scoring.relatedness import relatedness
from nsc.scoring.shortlist import shortlist


def prepared(clouds: CloudSet, options: Options, *, extras: bool = True) -> CloudSet:
    """The clouds with every input that the heuristic needs. Twice is the same as once."""
    scorer = scorer_of(options)
    broad = options.breadth or "breadth" not in scorer.reads
    clouds = clouds if clouds.broad == broad else replace(clouds, broad=broad)
    if reads_members(clouds, options):
        clouds = with_members({clouds.layer: clouds}, options)[clouds.layer]
    elif clouds.members:
        clouds = replace(clouds, members=None)
    if not extras:
        return clouds
    clouds = frames.as_wanted(clouds, options)
    return with_extras(clouds, scorer.needs, options, {**EXTRAS, **scorer.sources})


def with_members(by_layer: ByLayer, options: Options) -> ByLayer:
    """The clouds with their members, which are found once for all the layers."""
    if any_layer(by_layer).members:
        return by_layer
    wanted = {layer: frames.as_wanted(clouds, options) for layer, clouds in by_layer.items()}
    return members.add(wanted, options)


def score(
    clouds: CloudSet,
    options: Options,
    *,
    parents: np.ndarray | None = None,
    children: np.ndarray | None = None,
    also: np.ndarray | None = None,
) -> ArcTable:
    """Score parents × children, which are all the terms unless given, or a shortlist of them.

    Args:
        also: [2, k], further pairs to score, such as those that constraints name.
    """
    clouds, size = prepared(clouds, options), len(clouds)
    asked = shortlist(clouds, parents, children)
    asked = asked if also is None else np.hstack([asked, also])
    # One sense of a word is no kind of another.
    words = np.unique_inverse(clouds.words).inverse_indices
    asked = asked[:, words[asked[0]] != words[asked[1]]]
    ends = both_directions(asked, size)
    table = score_rows(clouds, ends[0], ends[1], options)
    if parents is None and children is None:
        return table
    candidate = np.zeros(len(table.order), bool)
    candidate[table.find(*asked)] = True
    return replace(table, candidate=candidate)


def score_pairs(
    clouds: CloudSet, parents: np.ndarray, children: np.ndarray, options: Options
) -> np.ndarray:
    """One score a pair, whatever the other pairs are."""
    return score_rows(clouds, parents, children, options).values


def score_rows(
    clouds: CloudSet, parents: np.ndarray, children: np.ndarray, options: Options
) -> ArcTable:
    """Exactly these pairs, in this order."""
    clouds = prepared(clouds, options)
    if options.kernel.name == "linear" or not any(clouds.sampled):
        return _scored(clouds, parents, children, options)
    groups = list(by_first(pair_scales(clouds, parents, children)))
    first, *others = (
        _scored(
            lift_sampled(clouds, scale, options.kernel, options.seed),
            parents[rows],
            children[rows],
            options,
        )
        for scale, rows in groups
    )
    return first.joined(*others).take(np.argsort(np.concatenate([rows for _, rows in groups])))


def _scored(
    clouds: CloudSet, parents: np.ndarray, children: np.ndarray, options: Options
) -> ArcTable:
    related = relatedness(clouds, parents, children, options) if options.relatedness else None
    name, blank = options.heuristic_name, np.zeros(len(parents))
    pairs = ArcTable(len(clouds), parents, children, name, blank, related)
    found = scorer_of(options).score(clouds, pairs, options)
    table = found if isinstance(found, ArcTable) else replace(pairs, order=np.asarray(found, float))
    if table.order.shape != blank.shape or not np.isfinite(table.order).all():
        raise NSCError("The heuristic must return one finite score a pair, and no NaN or infinity.")
    return table
