"""What the rest of a list says about an arc: rivals, siblings, levels skipped, depth and habits."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from scipy.special import expit

from nsc.scoring.arc_table import LEAST_RELATEDNESS, ArcTable
from nsc.scoring.candidates import Candidates, entries
from nsc.scoring.reranker import LEAST_CHANCE, UNRELATED_CHANCE, thresholds
from nsc.storage.old_ranker.network import CLUES, Inputs, Weights, ensemble
from nsc.storage.old_ranker.sibling_pull import Pulling

CANDIDATES = 8
"""Only this many parents of a child are weighed again, so the cost grows as the list does."""

LONGEST_LESSON = 130
"""The rounds were fitted to lists up to this long, and take a longer one for one of this length."""

# A list is flat up to the first share of terms with a parent, and not at all from the second.
_PLACED_SHARES = 0.2, 0.5
# It joins several domains up to the first share of related pairs, and is of one from the second.
_RELATED_SHARES = 0.7, 0.9
# Upper bound on the log-odds of an arc outside the candidates.
_OUTSIDER_ODDS = -8.0
_NEGLIGIBLE = 0.02
_DEPTH = 5
_NEARLY = 0.06
_ENDS_IN, _HOLDS = map(CLUES.index, ("ends_in_name", "parent_words_shared"))
_HABITS = [3 + CLUES.index(name) for name in ("label_cosine", "ends_in_name", "named_early")]


@dataclass(frozen=True)
class ListRounds(Pulling):
    """Ensembles of networks, applied in turn to each child's likeliest parents."""

    rounds: Sequence[Sequence[Weights]] = ()

    kind: ClassVar[str] = "rounds_2"

    def revise(self, table: ArcTable, contest: Candidates) -> dict[str, np.ndarray]:
        if not len(table.order):
            return {}
        readings = table.readings
        own: Any = readings.get("without_corpus", table.log_odds)
        logits = np.column_stack([own, readings["ancestor"], readings["sibling"]])
        clues = np.column_stack([readings[name] for name in CLUES])
        change = revised(self.rounds, logits, clues, contest)[:, 0].astype(float) - own
        # They read a term's name, and so count only as far as the model knows it.
        return {"list": readings.get("known", 1) * change}

    def thresholds(self, table: ArcTable, chances: np.ndarray) -> np.ndarray:
        """They rise in a flat list, where few terms have a parent, and less in one domain."""
        others = max(table.size - 1, 1)
        related = True if table.relatedness is None else table.relatedness >= LEAST_RELATEDNESS
        floor = np.interp(chances.sum() / others, _PLACED_SHARES, (UNRELATED_CHANCE, LEAST_CHANCE))
        caution = np.interp(np.sum(related) / (table.size * others), _RELATED_SHARES, (1, 0))
        return thresholds(table, chances, float(floor), float(caution))

    def stored(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        arrays = {
            f"{number}_{name}": np.stack([one[name] for one in networks]).astype(np.float16)
            for number, networks in enumerate(self.rounds)
            for name in networks[0]
        }
        return {"calibration": self.calibration}, arrays

    @classmethod
    def restored(cls, facts: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> "ListRounds":
        stacks: dict[str, dict[str, np.ndarray]] = {}
        for key, stack in sorted(arrays.items()):
            number, _, name = key.partition("_")
            stacks.setdefault(number, {})[name] = stack.astype(np.float32)
        rounds = [
            [dict(zip(named, one, strict=True)) for one in zip(*named.values(), strict=True)]
            for named in stacks.values()
        ]
        return cls(calibration=facts["calibration"], rounds=rounds)


def revised(
    rounds: Iterable[Sequence[Weights]], logits: np.ndarray, clues: np.ndarray, contest: Candidates
) -> np.ndarray:
    rows = candidates(logits, contest)
    for networks in rounds:
        inputs = list_inputs(logits, clues, contest, rows)
        logits = with_revised(logits, rows, ensemble(networks, inputs), contest)
    return logits


def candidates(logits: np.ndarray, contest: Candidates) -> np.ndarray:
    """The rows of each child's likeliest parents, and of a pinned root."""
    # Rounded, so that the order of the terms cannot settle a tie between twins.
    merit = contest.bounded(np.logaddexp(logits[:, 0], logits[:, 1] - 3)).round(3)
    order = np.lexsort((-merit, contest.children))
    starts = np.searchsorted(contest.children[order], np.arange(contest.size + 1))
    last = np.minimum(starts[:-1] + CANDIDATES, starts[1:]) - 1
    kept = merit >= merit[order[last]][contest.children]
    kept |= False if contest.to_root is None else contest.to_root
    return np.flatnonzero(kept)


def with_revised(
    logits: np.ndarray, rows: np.ndarray, found: np.ndarray, contest: Candidates
) -> np.ndarray:
    """All the logits, with `found` in these rows. No other row outranks one of them."""
    floor = np.full(contest.size, _OUTSIDER_ODDS)
    np.minimum.at(floor, contest.children[rows], found[:, 0])
    best_left = _most(
        np.delete(logits[:, 0], rows), np.delete(contest.children, rows), contest.size
    )
    logits = logits.copy()
    logits[:, 0] -= (best_left - floor).clip(min=0)[contest.children]
    logits[rows] = found
    return logits


def list_inputs(
    logits: np.ndarray, clues: np.ndarray, contest: Candidates, rows: np.ndarray
) -> Inputs:
    """For some rows of a symmetric list of pairs, from its logits [m, 3] and its fixed clues."""
    parents, children, size = contest.parents, contest.children, contest.size
    chance, reverse = contest.chances(logits[:, 0]), contest.reverse
    above, beside = expit(logits[:, 1]), expit((logits[:, 2] + logits[reverse, 2]) / 2)
    alike = clues[:, 0].clip(min=0) ** 4
    own = np.column_stack([logits.clip(-10, 10), clues])
    # In a narrow field all labels are alike, so a child's neighbours are taken beside its nearest.
    closest = np.exp((clues[:, 0] - _most(clues[:, 0], children, size)[children]) / _NEARLY)
    ends_in, holds = clues[:, _ENDS_IN] * 1.0, (clues[:, _HOLDS] == 1) * 1.0

    def matrix(values: np.ndarray) -> Any:
        return contest.matrix(values.astype(np.float32), _NEGLIGIBLE)

    def total(values: np.ndarray, ends: np.ndarray) -> np.ndarray:
        return np.bincount(ends, values, size)

    arc, ancestor, sibling, near = map(matrix, (chance, above, beside, alike))
    close, ending, holding = map(matrix, (closest, ends_in, holds))
    below, depth = np.zeros(size), np.zeros(size)
    for _ in range(_DEPTH):
        below, depth = arc @ (1 + below), arc.T @ (1 + depth)
    family, placed = total(chance, parents), total(chance, children)
    siblings, neighbours = total(beside, children), total(alike, children)
    degree = np.bincount(parents, minlength=size).clip(min=1)
    best = [np.stack([_most(c, ends, size) for c in own.T], 1) for ends in (parents, children)]
    constrained = [
        np.zeros(size) if mask is None else total(mask, ends) > 0
        for mask, ends in ((contest.to_root, parents), (contest.given, children))
    ]
    length = min(size, LONGEST_LESSON)
    terms = np.column_stack(
        [
            *(total(c, ends) / degree for c in own.T[:4] for ends in (parents, children)),
            best[0][:, :4],
            best[1][:, :3],
            # What the arcs that it is likely to have are like.
            *(total(chance * c, parents) / (family + 0.3) for c in own.T[[0, *_HABITS]]),
            *(total(chance * c, children) for c in own.T[_HABITS]),
            np.log1p([family, below, depth, total(above, parents), total(above, children)]).T,
            np.log1p([siblings, neighbours]).T,
            *(np.log1p(total(c, parents)) for c in (closest, ends_in, holds)),
            *(np.log1p(total(c, children)) for c in (closest, ends_in, holds)),
            np.minimum([below / length, family / length, total(above, parents) / degree], 1).T,
            np.log(1.001 - placed.clip(max=1)),
            _most(chance, children, size),
            *constrained,
        ]
    )
    terms = np.column_stack(
        [
            terms,
            terms - terms.mean(axis=0),
            np.tanh(terms - terms.max(axis=0)),
            np.full(size, np.log(length)),
        ]
    )
    up, down, back = parents[rows], children[rows], reverse[rows]
    two = arc @ arc
    paths = [arc @ sibling, arc @ near, two, arc @ two, ancestor @ arc, arc @ ancestor]
    paths += [arc.T @ arc, sibling @ arc]
    through, against = (
        np.stack([entries(path, a, b) for path in paths], axis=1)
        for a, b in ((up, down), (down, up))
    )
    spelt, votes = (
        np.stack([entries(path, up, down) for path in some], axis=1)
        for some in (
            (ending @ ending, holding @ holding, arc @ ending, ancestor @ ancestor),
            (arc @ close, ancestor @ close, ending @ close, holding @ close, close @ close),
        )
    )
    others = (family[up] - chance[rows]).clip(min=0)
    pairs = np.column_stack(
        [
            own[rows],
            own[back],
            *(
                np.column_stack([chance[r], np.log(chance[r] + 1e-4), above[r]])
                for r in (rows, back)
            ),
            np.log1p(2 * np.sqrt(np.hstack([through, against]))),
            through[:, 0] / (siblings[down] + 0.5),
            through[:, 1] / (neighbours[down] + 0.1),
            np.sqrt(through[:, :2] / (others[:, None] + 0.3)),
            np.log1p(others),
            spelt.clip(max=1),
            ends_in[rows] * (spelt[:, 0] == 0),
            holds[rows] * (spelt[:, 1] == 0),
            np.sqrt(votes / total(closest, children)[down, None]),
            closest[rows],
            closest[back],
            (own[rows] - best[0][up])[:, :4],
            own[rows] - best[1][down],
        ]
    )
    return Inputs(terms.astype(np.float32), pairs.astype(np.float32), up, down, logits[rows])


def _most(values: np.ndarray, ends: np.ndarray, size: int) -> np.ndarray:
    highest = np.full(size, values.min(initial=0), values.dtype)
    np.maximum.at(highest, ends, values)
    return highest
