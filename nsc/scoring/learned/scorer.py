"""The learned heuristic."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from scipy.special import expit

from nsc.clouds.cloud_set import CloudSet
from nsc.options.run import Options
from nsc.scoring.arc_table import ArcTable, ListWeights
from nsc.scoring.learned.evidence import Evidence, known_of
from nsc.scoring.learned.features import Features
from nsc.scoring.learned.fitted import Fitted, load_fitted
from nsc.scoring.learned.network import CLUES, FIRST_READINGS, Weights, ensemble
from nsc.scoring.usage_evidence import with_statements, with_usage

_PAIRS_AT_ONCE = 50_000


def score(clouds: CloudSet, pairs: ArcTable, options: Options) -> ArcTable:
    """The rounds that read a pair alone. The later ones go to the choice."""
    assert clouds.frames
    fitted = load_fitted(options.heuristic.weights)
    fitted.check_states(clouds.frames)
    features = Features(clouds.frames, fitted.basis, released=fitted.version == 1)

    def framed(parents: np.ndarray, children: np.ndarray) -> np.ndarray:
        inputs = features.inputs(parents, children)
        return np.hstack([ensemble(fitted.rounds[0], inputs), features.clues(inputs)])

    if fitted.version == 1:
        odds, *columns = _in_blocks(framed, pairs)
        readings = dict(zip(FIRST_READINGS, columns, strict=True))
        return _table(pairs, {"frames": odds}, readings, fitted, fitted.rounds[1:])
    evidence = Evidence(known_of(clouds, features.head))
    groups = evidence.groups

    def weighed(parents: np.ndarray, children: np.ndarray) -> np.ndarray:
        """The odds as each group is switched on, then the readings."""
        grouped = evidence.inputs(parents, children, framed(parents, children)[:, :6])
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
    starts = range(0, len(pairs.parents), _PAIRS_AT_ONCE)
    blocks = (slice(start, start + _PAIRS_AT_ONCE) for start in starts)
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
        list_weights=ListWeights(rounds=later, calibration=fitted.calibration),
    )
