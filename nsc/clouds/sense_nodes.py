"""`senses=true`: each sense of a term becomes a node of its own."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from nsc.clouds.cloud import Cloud
from nsc.clouds.cloud_set import CloudSet
from nsc.clouds.extraction import Extraction
from nsc.clouds.frame_clouds import FrameClouds
from nsc.clouds.senses import sense_members
from nsc.clouds.sources import ByLayer, extraction_for
from nsc.clouds.sources.context_slots import after
from nsc.clouds.sources.frames import read_frames
from nsc.options.run import Options


@dataclass(frozen=True)
class Node:
    """A term's row, and for a sense its rows of the term's cloud, the most typical first."""

    row: int
    name: str
    members: np.ndarray | None = None

    def of(self, cloud: Cloud | None) -> Cloud | None:
        # A cloud keeps its states in random order, so that any prefix is a fair sample.
        return cloud if cloud is None or self.members is None else cloud.take(np.sort(self.members))


def split_terms(by_layer: ByLayer, options: Options) -> ByLayer:
    """The clouds with each term replaced by its senses, which are found at the last layer."""
    extraction, least, seed = extraction_for(options), options.contexts.min, options.seed
    last = by_layer[extraction.info.depth]
    nodes = [node for row in range(len(last.terms)) for node in _nodes(last, row, least, seed)]
    senses = {node.name: last.terms[node.row] for node in nodes if node.members is not None}
    rows = np.array([node.row for node in nodes])
    frames = last.frames and last.frames.take(rows)
    if frames and senses:
        _prime(frames, nodes, last.sampled, extraction)
    return {
        layer: replace(
            clouds,
            terms=tuple(node.name for node in nodes),
            sampled=tuple(node.of(clouds.sampled[node.row]) for node in nodes),
            frames=frames,
            occurrences=None if clouds.occurrences is None else clouds.occurrences[rows],
            senses=senses,
            extras={name: [items[row] for row in rows] for name, items in clouds.extras.items()},
        )
        for layer, clouds in by_layer.items()
    }


def _nodes(clouds: CloudSet, row: int, least: int, seed: int) -> list[Node]:
    term, cloud = clouds.terms[row], clouds.sampled[row]
    senses = (
        [rows for rows in sense_members(cloud, seed=seed) if len(rows) >= least] if cloud else []
    )
    names = [f"{term}#{number + 1}" for number in range(len(senses))]
    if len(senses) < 2 or set(names) & set(clouds.terms):
        return [Node(row, term)]
    return [Node(row, name, rows) for name, rows in zip(names, senses, strict=True)]


def _prime(
    frames: FrameClouds,
    nodes: Sequence[Node],
    clouds: Sequence[Cloud | None],
    extraction: Extraction,
) -> None:
    """Move each sense's frame states, in place, by what its own contexts do to them.

    A frame alone cannot tell senses apart, so it is read again after a typical context. Any
    context moves the states a little; only the part that the term's senses do not share is kept.
    """
    places = [place for place, node in enumerate(nodes) if node.members is not None]
    groups, shares = [], []
    for place in places:
        members, cloud = nodes[place].members, clouds[nodes[place].row]
        assert members is not None and cloud
        typical = np.resize(members[: len(members) // 2 + 1], len(frames.frames))
        filled = [frame.fill(frames.terms[place]) for frame in frames.frames]
        groups.append(list(map(after, [cloud.contexts[row] for row in typical], filled)))
        shares.append(len(members))
    words = [frames.terms[place] for place in places]
    primed = read_frames(words, groups, frames.frames, list(frames.own), extraction, "Senses")
    mixes = np.equal.outer(words, words) * np.array(shares, np.float32)
    contrast = np.eye(len(words), dtype=np.float32) - mixes / mixes.sum(axis=1, keepdims=True)
    for plain, moved in zip(_arrays(frames), _arrays(primed), strict=True):
        plain[places] += np.tensordot(contrast, moved, axes=1)


def _arrays(frames: FrameClouds) -> list[np.ndarray]:
    head = [frames.head.states, frames.head.log_normaliser] if frames.head else []
    return [*frames.own.values(), *frames.slots.values(), *head]
