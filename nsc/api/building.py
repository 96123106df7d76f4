"""A run's account of itself: its graph by name, its evidence, and where both came from."""

from collections.abc import Sequence
from typing import Any

import networkx as nx
import numpy as np

from nsc.api.sources_read import (
    corpus_notes,
    describe_clouds,
    require_context,
    result_name,
    saturation_notes,
    source_shares,
)
from nsc.clouds.cloud_set import CloudSet
from nsc.clouds.kernel import lift_sampled, pair_scales
from nsc.clouds.sources import meanings
from nsc.clouds.term_clouds import term_places
from nsc.clouds.vocabulary import slot_words
from nsc.graph.ranking import RankedParent, new_terms, rank_parents
from nsc.graph.solve import Solution
from nsc.models.sentences import sentence_model
from nsc.options.run import Options
from nsc.options.search import Constraints
from nsc.result import Coverage, ResultData
from nsc.scoring.arc_table import ArcTable
from nsc.scoring.heuristics import ignored_keys, scorer_of
from nsc.scoring.score import prepared
from nsc.text.corpus import fingerprint
from nsc.version import __version__

_RANKED_PARENTS = 5
_FLAT_TERMS, _FLAT_SHARE = 8, 0.2


def unsolved(clouds: CloudSet, table: ArcTable, options: Options) -> ResultData:
    """A result with all its terms and evidence, and no arcs yet."""
    graph: nx.DiGraph = nx.DiGraph()
    for node, term, concept in zip(clouds.terms, clouds.words, clouds.described, strict=True):
        graph.add_node(
            node, term=term, **{name: fact for name, fact in vars(concept).items() if fact}
        )
    if options.kernel.name != "linear" and any(clouds.sampled):
        scale = float(np.median(pair_scales(clouds, table.parents, table.children)))
        clouds = lift_sampled(clouds, scale, options.kernel, options.seed)
    usual = (cloud.correlation if cloud else "uncentered" for cloud in clouds.sampled)
    chosen = (one if options.correlation == "auto" else options.correlation for one in usual)
    return ResultData(
        terms=list(clouds.terms),
        graph=graph,
        pairs=table,
        clouds=clouds,
        correlations=dict(zip(clouds.terms, chosen, strict=True)),
        aperture=options.aperture,
        coverage=coverage_of(clouds, options),
        metrics={},
        quotes={
            child: {one.parent: list(one.quotes) for one in stated}
            for child, stated in clouds.statements.items()
        },
        provenance=provenance_of(clouds, options) | _shares_fact(clouds, table, options),
        notes=[*corpus_notes(clouds, table, options), *saturation_notes(table, options)],
        slot_words=slot_words(clouds, options),
    )


def graph_of(base: ResultData, solution: Solution, confidence: np.ndarray | None) -> nx.DiGraph:
    graph: nx.DiGraph = nx.DiGraph()
    graph.add_nodes_from(base.graph.nodes(data=True))
    table, probabilities = solution.table, solution.choice.probabilities
    arcs = enumerate(zip(solution.arcs, solution.ends, strict=True))
    for place, (arc, (parent, child)) in sorted(arcs, key=lambda item: item[1][1]):
        facts: dict[str, Any] = {
            "score": table.values[arc] if np.isfinite(table.values[arc]) else None,
            "probability": None if probabilities is None else probabilities[arc],
            "confidence": None if confidence is None else confidence[place],
        }
        sizes = {name: abs(part[arc]) for name, part in table.parts.items()}
        if total := sum(sizes.values()):
            facts |= {f"{name}_share": size / total for name, size in sizes.items()}
        known = {name: float(fact) for name, fact in facts.items() if fact is not None}
        graph.add_edge(base.terms[parent], base.terms[child], **known)
    return graph


def flat_note(graph: nx.DiGraph, options: Options) -> list[str]:
    """Tell the user of a list with next to no arcs how to go on."""
    if options.propose or len(graph) < _FLAT_TERMS or graph.size() > _FLAT_SHARE * len(graph):
        return []
    naming = ", or give propose=true to have them named" if options.has_frames else ""
    return [
        f"The list looks flat: {graph.size()} of its {len(graph)} terms have a parent in it. "
        f"Add broader terms{naming}."
    ]


def ranked_parents(
    solution: Solution, terms: Sequence[str], constraints: Constraints
) -> list[RankedParent]:
    if not constraints.taxonomy:
        return []
    new = new_terms(constraints, terms)
    return rank_parents(solution.table, solution.choice, terms, new, _RANKED_PARENTS)


def coverage_of(clouds: CloudSet, options: Options) -> list[Coverage]:
    in_frames = len(term_places(clouds.frames)[1]) if clouds.frames else 0
    rows: dict[str, list[Coverage]] = {}
    for row, (word, cloud) in enumerate(zip(clouds.words, clouds.sampled, strict=True)):
        found = 0 if clouds.occurrences is None else int(clouds.occurrences[row])
        used, source = (cloud.count, options.source) if cloud else (in_frames, "frames")
        if clouds.members and not cloud:
            used, source = len(clouds.members.rows[row]), "members"
        spellings = dict(clouds.spellings.get(word, {}))
        rows.setdefault(word, []).append(
            Coverage(clouds.terms[row], found, used, source, spellings)
        )
    for term in clouds.concepts.keys() - rows.keys():
        spellings = dict(clouds.spellings[term])
        rows[term] = [Coverage(term, sum(spellings.values()), 0, "dropped", spellings)]
    return [row for term in clouds.concepts for row in rows[term]]


def heuristic_notes(clouds: CloudSet, options: Options) -> list[str]:
    """What a user should know before quoting this heuristic's scores."""
    name, notes = options.heuristic_name, []
    require_context(clouds, options)
    if ignored := ignored_keys(options):
        notes.append(f"heuristic={name} ignores {', '.join(ignored)}, so no score changes with it.")
    return [*notes, *scorer_of(options).notes(clouds, options)]


def _shares_fact(clouds: CloudSet, table: ArcTable, options: Options) -> dict[str, str]:
    shares = source_shares(clouds, table, options)
    listed = ", ".join(f"{source} {share:.0%}" for source, share in shares.items())
    return {"shares": listed} if shares else {}


def provenance_of(clouds: CloudSet, options: Options) -> dict[str, str]:
    clouds = prepared(clouds, options, extras=False)
    facts = {
        "version": __version__,
        "heuristic": result_name(clouds, options),
        "source": "members" if clouds.members and not any(clouds.sampled) else options.source,
        **describe_clouds(clouds, options),
    }
    if clouds.model:
        facts |= {"model": clouds.model.name, "model_revision": clouds.model.revision}
        facts["layer"] = str(clouds.layer)
    if meanings.NAME in clouds.extras:
        encoder = sentence_model(options)
        facts |= {"sentence_model": encoder.name, "sentence_model_revision": encoder.revision}
    if options.corpus and options.modality == "text":
        facts["corpus_fingerprint"] = fingerprint(options.corpus)
    return facts
