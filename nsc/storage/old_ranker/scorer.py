"""Scoring with weights of format 2."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import expit

from nsc.clouds.cloud_set import CloudSet
from nsc.clouds.extraction import model_info
from nsc.options.run import Options
from nsc.scoring.arc_table import ArcTable
from nsc.scoring.usage_evidence import with_statements, with_usage
from nsc.storage.old_ranker import in_context, topics, version_1
from nsc.storage.old_ranker.evidence import Evidence, known_of
from nsc.storage.old_ranker.features import PAIRS_AT_ONCE, Features
from nsc.storage.old_ranker.fitted import Fitted, load_fitted
from nsc.storage.old_ranker.list_rounds import ListRounds
from nsc.storage.old_ranker.network import CLUES, Weights, ensemble


def frozen(weights: str | Path | None) -> dict[str, Any]:
    """The fields of the `Scorer` that reads these weights."""
    fitted = load_fitted(weights)
    return {
        "score": score,
        "needs": ("frames", "plain", "usage", *fitted.extras),
        "check": lambda options: fitted.check_model(model_info(options)),
        "sources": {in_context.NAME: in_context, topics.NAME: topics},
    }


def score(clouds: CloudSet, pairs: ArcTable, options: Options) -> ArcTable:
    """The rounds that read a pair alone. The later ones go to the choice."""
    assert clouds.frames
    fitted = load_fitted(options.heuristic.weights)
    fitted.check_states(clouds.frames)
    if fitted.version == 1:
        return version_1.score(clouds.frames, pairs, fitted)
    features = Features.of(clouds.frames, fitted.basis)
    evidence = Evidence(known_of(clouds, features.head))
    groups = evidence.groups

    def weighed(parents: np.ndarray, children: np.ndarray) -> np.ndarray:
        """The odds as each group is switched on, then the readings."""
        framed = features.first_round(fitted.rounds[0], parents, children)
        grouped = evidence.inputs(parents, children, framed[:, :6])
        steps = [grouped.inputs.start] + [
            ensemble(fitted.rounds[1], grouped.only(groups[:count]))
            for count in range(2, len(groups) + 1)
        ]
        return np.hstack([step[:, :1] for step in steps] + [steps[-1][:, 1:], grouped.clues])

    found = _in_blocks(weighed, pairs)
    parts = dict(zip(groups, np.diff(found[: len(groups)], axis=0, prepend=0), strict=True))
    readings = dict(zip(("ancestor", "sibling", *CLUES), found[len(groups) :], strict=True))
    table = _table(pairs, parts, readings, fitted, fitted.rounds[2:])
    if not clouds.statements and not any(clouds.extras.get("usage", ())):
        return table
    # The later rounds never saw a corpus, so they are given the odds without it.
    assert table.log_odds is not None
    table = replace(table, readings=readings | {"without_corpus": table.log_odds})
    return with_statements(with_usage(table, clouds), clouds)


def _in_blocks(read: Callable[[np.ndarray, np.ndarray], np.ndarray], pairs: ArcTable) -> np.ndarray:
    """[columns, m]"""
    starts = range(0, len(pairs.parents), PAIRS_AT_ONCE)
    blocks = (slice(start, start + PAIRS_AT_ONCE) for start in starts)
    return np.vstack([read(pairs.parents[some], pairs.children[some]) for some in blocks]).T


def _table(
    pairs: ArcTable,
    parts: dict[str, np.ndarray],
    readings: dict[str, np.ndarray],
    fitted: Fitted,
    later: Sequence[Sequence[Weights]],
) -> ArcTable:
    parts = {name: part.astype(np.float32) for name, part in parts.items()}
    odds = np.sum([*parts.values()], axis=0)
    return replace(
        pairs,
        order=expit((odds + readings["ancestor"]) / 2, dtype=float),
        log_odds=odds,
        odds_parts=parts,
        readings=readings,
        reranker=ListRounds(rounds=later, calibration=fitted.calibration),
    )
