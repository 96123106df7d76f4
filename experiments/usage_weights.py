"""Fit how a term's sentences are weighed, and write that to nsc/scoring/usage.json.

It reads our own training lists of common words in the books and Wikipedia: as they are, and with
half their leaves renamed. Run `experiments.containment_weights` first, as this adds to its odds.

    python -m experiments.usage_weights ../shared/data
"""

import sys
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from experiments.containment_weights import (
    COMMON,
    NAMES,
    Weights,
    choice_loss,
    minimise,
    odds_of,
    rounded,
    with_corpus,
    write_weights,
)
from experiments.made_up import renamed
from experiments.samples import Lists, as_users_bring, whole_trees
from experiments.study import read_trees
from nsc.clouds.gather import gather, with_extras
from nsc.evaluation.benchmark import TreeBenchmark
from nsc.options.run import Options
from nsc.scoring import containment
from nsc.scoring.readings import weighted
from nsc.scoring.usage_evidence import UsageEvidence, corpus_odds, stated

Tensors = dict[str, Tensor]


@dataclass(frozen=True)
class Taught:
    """Lists with what their terms' sentences say. `real` is false for a made-up name."""

    lists: Lists
    odds: Tensor
    readings: Tensors
    familiarity: Tensors
    present: Tensor
    real: Tensor

    @classmethod
    def of(cls, benchmark: TreeBenchmark, names: dict[str, str], options: Options) -> "Taught":
        clouds = gather([names.get(term, term) for term in benchmark.terms], options)
        clouds = with_extras(clouds, ["usage"], options)
        trees = [[(p, names.get(c, c)) for p, c in tree.gold.arcs] for tree in benchmark.trees]
        lists = Lists.of(0.5, clouds, as_users_bring(whole_trees(clouds, trees), 9), NAMES)
        evidence = UsageEvidence(clouds)
        base = {g: _tensors(values) for g, values in containment.WEIGHTS["combined"].items()}
        return cls(
            lists,
            odds_of(base, lists.sample),
            _tensors(evidence(*lists.ends) | stated(clouds, *lists.ends)),
            _tensors(evidence.familiarity()),
            torch.tensor(evidence.present),
            torch.tensor([term not in names.values() for term in clouds]),
        )

    def revised(self, weights: Weights) -> Tensor:
        known = torch.where(
            self.present, weighted(self.familiarity, weights["familiar"]).sigmoid(), 1
        )
        parent, child = known[torch.tensor(self.lists.ends)]
        return child * self.odds + corpus_odds(self.readings, child, parent, weights)


def main(data: str) -> None:
    benchmark, options = read_trees(COMMON), with_corpus(data)
    parents = {parent for parent, _ in benchmark.arcs}
    leaves = [term for term in benchmark.terms if term not in parents][::2]
    with renamed(benchmark.terms, leaves, options) as (names, reading):
        taught = [Taught.of(benchmark, {}, options), Taught.of(benchmark, names, reading)]
    lists = [one.lists for one in taught]

    def unfamiliar(free: Weights) -> Tensor:
        odds = torch.cat([weighted(t.familiarity, free["familiar"])[t.present] for t in taught])
        real = torch.cat([t.real[t.present] for t in taught]).float()
        size = torch.stack(list(free["familiar"].values())).square().sum()
        return functional.binary_cross_entropy_with_logits(odds, real) + size / 10_000

    weights = minimise(unfamiliar, {"familiar": dict.fromkeys(taught[0].familiarity, 0.0)})
    start = dict.fromkeys((name for name in taught[0].readings if "stated" not in name), 0.0)
    weights |= minimise(
        lambda free: choice_loss([one.revised(weights | free) for one in taught], lists),
        {"known": start, "unknown": start, "parent": {"unknown": 0.0}},
    )
    odds = [one.revised(weights) for one in taught]
    weights |= minimise(
        lambda free: choice_loss(
            [
                o + weighted(t.readings, free["statements"])
                for o, t in zip(odds, taught, strict=True)
            ],
            lists,
        ),
        {"statements": {"stated": 0.0}},
    )
    write_weights("usage", rounded(weights))


def _tensors(values: dict[str, np.ndarray] | dict[str, float]) -> Tensors:
    return {name: torch.tensor(value).float() for name, value in values.items()}


if __name__ == "__main__":
    main(*sys.argv[1:])
