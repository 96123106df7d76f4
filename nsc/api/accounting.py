"""A run's account of itself: its graph by name, its evidence, and where both came from."""

import logging
from collections.abc import Iterator, Sequence

import networkx as nx
import numpy as np

from nsc.clouds.cloud_set import CloudSet
from nsc.clouds.frame_clouds import FrameClouds
from nsc.clouds.gather import count
from nsc.graph.ranking import RankedParent, new_terms, rank_parents
from nsc.options.run import Options
from nsc.result import Coverage
from nsc.scoring.arc_table import ArcTable
from nsc.scoring.own_clouds import FrameCloudReader
from nsc.text.corpus import fingerprint
from nsc.text.terms import name_some
from nsc.version import __version__

_RANKED_PARENTS = 5
_FEW_REFERENCE_NOUNS = 30

logger = logging.getLogger(__name__)


def graph_of(
    clouds: CloudSet, scores: ArcTable, arcs: np.ndarray, confidence: np.ndarray | None
) -> nx.DiGraph:
    graph: nx.DiGraph = nx.DiGraph()
    for node, term in zip(clouds.terms, clouds.words, strict=True):
        graph.add_node(node, term=term)
    values = scores.values
    for position, arc in sorted(enumerate(arcs), key=lambda item: item[1]):
        facts = {"score": float(values[arc])}
        if confidence is not None:
            facts["confidence"] = float(confidence[position])
        sizes = {name: abs(float(part[arc])) for name, part in scores.parts.items()}
        if total := sum(sizes.values()):
            facts |= {f"{name}_share": size / total for name, size in sizes.items()}
        parent, child = clouds.terms[scores.parents[arc]], clouds.terms[scores.children[arc]]
        graph.add_edge(parent, child, **facts)
    return graph


def ranked_parents(clouds: CloudSet, scores: ArcTable, options: Options) -> list[RankedParent]:
    constraints = options.constraints
    if not constraints.taxonomy:
        return []
    new = new_terms(constraints, clouds.terms)
    return list(rank_parents(scores, clouds.terms, new, _RANKED_PARENTS, constraints))


def coverage_of(terms: Sequence[str], clouds: CloudSet, options: Options) -> list[Coverage]:
    frame_states = (
        len(FrameCloudReader(clouds.frames, clouds.layer).states(0)) if clouds.frames else 0
    )
    rows: dict[str, list[Coverage]] = {}
    for index, (word, cloud) in enumerate(zip(clouds.words, clouds.sampled, strict=True)):
        found = 0 if clouds.occurrences is None else int(clouds.occurrences[index])
        used, source = (cloud.count, options.source) if cloud else (frame_states, "frames")
        rows.setdefault(word, []).append(Coverage(clouds.terms[index], found, used, source))
    if len(rows) < len(terms):
        for term, matches in zip(terms, count(terms, options), strict=True):
            rows.setdefault(term, [Coverage(term, int(matches), 0, "dropped")])
    return [row for term in terms for row in rows[term]]


def notes_on(coverage: Sequence[Coverage], clouds: CloudSet, options: Options) -> list[str]:
    """What a user should know before quoting the result. Each note is logged as a warning too."""
    notes = []
    fates = {"frames": "fall back on frames", "dropped": "are left out"}
    for source, fate in fates.items() if options.source != "frames" else ():
        if lacking := [row.term for row in coverage if row.source == source]:
            notes.append(
                f"Terms with fewer than contexts.min={options.contexts.min} contexts in the "
                f"corpus {fate}: {name_some(lacking)}."
            )
    model, frames = clouds.model, clouds.frames
    if model and frames and options.heuristic_name == "containment":
        head_is_read = getattr(options.heuristic, "evidence", "") != "conceptor"
        if head_is_read and not model.has_head:
            notes.append(f"{model.name} has no output head, so containment reads conceptors alone.")
        elif head_is_read and frames.head and clouds.layer != model.depth:
            notes.append(
                f"The output head reads the last layer whatever `layer` is; to see layer "
                f"{clouds.layer} alone, use heuristic.evidence=conceptor."
            )
    if frames and options.has_frames:
        notes += _frame_notes(frames)
    for note in notes:
        logger.warning(note)
    return notes


def _frame_notes(frames: FrameClouds) -> Iterator[str]:
    if lacking := [kind for kind in ("up", "down") if not len(frames.slots_of(kind))]:
        yield (
            f"The frames have no {' or '.join(lacking)} slot, so arcs may point either way; "
            "give several frames of both kinds."
        )
    if frames.reference and len(frames.reference.terms) < _FEW_REFERENCE_NOUNS:
        yield (
            f"With fewer than {_FEW_REFERENCE_NOUNS} reference nouns, scores and relatedness are "
            "unreliable; add varied nouns to contexts.reference."
        )


def provenance_of(clouds: CloudSet, options: Options) -> dict[str, str]:
    facts = {
        "version": __version__,
        "heuristic": options.heuristic_name,
        "source": options.source,
    }
    if clouds.model:
        facts |= {"model": clouds.model.name, "model_revision": clouds.model.revision}
        facts["layer"] = str(clouds.layer)
    if options.corpus and options.modality == "text":
        facts["corpus_fingerprint"] = fingerprint(options.corpus)
    return facts
