"""Fit the weights of `containment`, and write them to nsc/scoring/containment.json.

It reads 250 of Bansal's training trees, our own training lists of common words, and the validation
folds of WBLESS and BLESS, and nothing else. It starts from nothing, and never reads its own output.

    python -m experiments.containment_weights ../shared/data
"""

import json
import math
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from experiments.samples import (
    Lists,
    Sample,
    TermList,
    as_users_bring,
    mostly_leaves,
    read_pairs,
    whole_trees,
)
from experiments.study import read_trees
from nsc import Contexts, Corpus, Model, Trainer
from nsc.clouds.cloud_set import CloudSet
from nsc.clouds.gather import gather
from nsc.graph.choice import choose
from nsc.graph.constraints import Pins
from nsc.options.run import Options
from nsc.scoring.arc_table import ArcTable
from nsc.scoring.candidates import Candidates
from nsc.scoring.containment import parent_odds
from nsc.scoring.family import family_evidence, family_parts, flatness_signs
from nsc.scoring.readings import weighted
from nsc.scoring.reranker import LinearReranker, calibration_inputs, fit_calibration
from nsc.training.module import train

COMMON = Path(__file__).parent / "data" / "common_train.tsv"
SCORING = Path(__file__).parents[1] / "nsc" / "scoring"
OPTIONS = Options(model=Model(quantize="int8"))
TREES = 250

# All that follows was chosen by hand: the readings by trying them one at a time on the same data.
READINGS = {
    "combined": {
        "contains": "child.up parent.down parent.quota child.quota parent.itself_down parent.up "
        "child.usually_down child.neutral parent.up_in_down parent.up_in_up child.subwords "
        "parent.usually_up",
        "closeness": "child.up parent.down parent.itself_down child.neutral",
    },
    "head": {
        "contains": "child.up parent.down child.down parent.itself_down parent.up "
        "child.usually_down child.neutral child.subwords",
        "closeness": "child.down parent.down",
    },
    "conceptor": {
        "contains": "parent.up_in_down parent.quota parent.down_in_up child.quota "
        "parent.neutral_in_neutral child.neutral_in_own child.own_in_up child.own_in_neutral",
        "closeness": "child.own_in_up",
    },
}
NAMES = {
    name for groups in READINGS.values() for names in groups.values() for name in names.split()
}
CORPUS_READINGS = {"contains": ("toward",), "closeness": ("overlap", "present")}
CALIBRATION = ("level", "chance", "odds", "terms", "contains", "child.subwords", "child.quota")
# What detection and direction on each file of pairs count for, beside the choice of a parent.
PAIR_FILES = {"wbless": (0.5, 0.3), "bless": (1.0, 0.3)}
# What lists of leaves count for, beside the others of their source, when flatness is fitted.
LEAF_LISTS, LEAF_SHARE = 45, 1.0

Weights = dict[str, dict[str, Tensor]]


def main(data: str) -> None:
    bansal, common = (
        gathered(Path(data, "bansal/train.tsv"), OPTIONS, TREES),
        gathered(COMMON, OPTIONS),
    )
    sources = ((2 / 3, bansal, 4), (1 / 3, common, 9))
    lists = [
        Lists.of(share, one[0], as_users_bring(one[1], most), NAMES) for share, one, most in sources
    ]
    leaves = [
        Lists.of(LEAF_SHARE * (1 - share), one[0], mostly_leaves(one[1], LEAF_LISTS), NAMES)
        for share, one, _ in sources
    ]
    clouds, trees = gathered(COMMON, with_corpus(data))
    in_corpus = [Lists.of(1, clouds, as_users_bring(trees, 9), NAMES)]
    pairs = {n: read_pairs(Path(data, f"hypernymy/{n}.tsv"), OPTIONS, NAMES) for n in PAIR_FILES}
    fitted = {}
    for evidence, names in READINGS.items():
        weights = _fit_pairs(names, lists, pairs)
        weights |= _fit_family(weights, lists)
        if evidence == "combined":
            weights |= _fit_flatness(weights, [*lists, *leaves])
            weights |= _fit_calibration(
                weights, [*lists, *(replace(one, share=0.1) for one in leaves)]
            )
        fitted[evidence] = rounded(
            weights if evidence == "head" else _with_corpus(weights, in_corpus)
        )
    write_weights("containment", fitted)


def gathered(
    path: Path, options: Options, limit: int | None = None
) -> tuple[CloudSet, list[TermList]]:
    benchmark = read_trees(path, limit=limit)
    clouds = gather(benchmark.terms, options)
    return clouds, whole_trees(clouds, [tree.gold.arcs for tree in benchmark.trees])


def with_corpus(data: str) -> Options:
    return replace(OPTIONS, corpus=Corpus(Path(data, "[gw]*/*.gz")), contexts=Contexts(max=16))


def rounded(weights: Weights) -> dict[str, dict[str, float]]:
    return {
        group: {n: round(float(v), 2) for n, v in values.items()}
        for group, values in weights.items()
    }


def write_weights(name: str, values: object) -> None:
    (SCORING / f"{name}.json").write_text(json.dumps(values, indent=2) + "\n", "utf-8")


def _fit_pairs(
    names: Mapping[str, str], lists: Sequence[Lists], pairs: dict[str, Sample]
) -> Weights:
    def loss(weights: Weights) -> Tensor:
        total = choice_loss([odds_of(weights, one.sample) for one in lists], lists)
        sizes = [*weights["contains"].values(), *weights["closeness"].values()]
        total = total + torch.stack(sizes).square().sum() / 1000
        for name, sample in pairs.items():
            scores = weighted(sample.readings, weights["contains"]) + sample.related_logs[0]
            forward, backward = scores.view(2, -1)
            odds = weights[name]["scale"].exp() * forward + weights[name]["level"]
            wrong = functional.softplus(-odds[sample.true]).mean()
            wrong = (wrong + functional.softplus(odds[~sample.true]).mean()) / 2
            turned = functional.softplus(backward - forward)[sample.true].mean()
            total = total + PAIR_FILES[name][0] * wrong + PAIR_FILES[name][1] * turned
        return total

    start = {group: dict.fromkeys(listed.split(), 0.0) for group, listed in names.items()}
    # From all zeros, nothing would say which of the two sums is the chance of containing.
    start["contains"] |= {next(iter(start["contains"])): 1.0, "level": -2.0}
    start["parent"] = {"level": 0.0, "contains": 0.5, "related": 0.0, "chance": 0.0, "nearest": 0.5}
    weights = minimise(loss, start | {name: {"scale": 0.0, "level": 0.0} for name in pairs})
    return {group: weights[group] for group in start}


def _fit_family(weights: Weights, lists: Sequence[Lists]) -> Weights:
    found = [
        _side_by_side(
            [(t, family_evidence(t.order, t, _candidates(t))) for t in _tables(weights, one)]
        )
        for one in lists
    ]
    return minimise(
        lambda free: choice_loss([weighted(f, free["family"]) for f in found], lists),
        {"family": dict.fromkeys(found[0], 0.0)},
    )


def _fit_flatness(weights: Weights, lists: Sequence[Lists]) -> Weights:
    def signs(table: ArcTable) -> dict[str, np.ndarray | float]:
        candidates = _candidates(table)
        odds = (
            table.order
            + family_parts(table.order, table, candidates, rounded(weights)["family"])["list"]
        )
        return {"odds": odds, **flatness_signs(odds, table, candidates)}

    def loss(free: Weights) -> Tensor:
        odds = [f["odds"] - functional.softplus(weighted(f, free["flatness"])) for f in found]
        return choice_loss(odds, lists)

    found = [_side_by_side([(t, signs(t)) for t in _tables(weights, one)]) for one in lists]
    return minimise(loss, {"flatness": {name: 0.0 for name in found[0] if name != "odds"}})


def _fit_calibration(weights: Weights, lists: Sequence[Lists]) -> Weights:
    """A logistic regression on the arcs that are worth drawing, or nearly."""
    plain, found = rounded(weights), []
    family = LinearReranker(family=plain["family"] | plain["flatness"])
    for one in lists:
        inputs = []
        for table in _tables(weights, one):
            choice = choose(replace(table, reranker=family), Pins())
            assert choice.odds is not None and choice.chances is not None
            odds = choice.odds - choice.parts["crowding"]
            inputs.append(
                (table, {**calibration_inputs(table, odds, choice.chances), "kept": choice.chances})
            )
        columns = _side_by_side(inputs)
        kept = columns.pop("kept") > 0.05
        found.append(
            ({name: columns[name][kept] for name in CALIBRATION}, one.sample.true[kept].float())
        )

    shares = [np.full(len(t), one.share / len(t)) for one, (_, t) in zip(lists, found, strict=True)]
    stacked = {name: np.hstack([f[name] for f, _ in found]) for name in CALIBRATION}
    right = np.hstack([true for _, true in found]) > 0
    fitted = fit_calibration(stacked, right, np.hstack(shares) * len(right))
    return {"calibration": {name: torch.tensor(value) for name, value in fitted.items()}}


def _with_corpus(weights: Weights, lists: Sequence[Lists]) -> Weights:
    """The other weights stay, so that a term which the corpus lacks scores as it does without."""

    def joined(free: Weights) -> Weights:
        return {group: values | free.get(group, {}) for group, values in weights.items()}

    def loss(free: Weights) -> Tensor:
        return choice_loss([odds_of(joined(free), one.sample) for one in lists], lists)

    return joined(
        minimise(loss, {g: dict.fromkeys(names, 0.0) for g, names in CORPUS_READINGS.items()})
    )


def contains_of(weights: Weights, sample: Sample) -> Tensor:
    return weighted(sample.readings, weights["contains"]) + weights["contains"]["level"]


def odds_of(weights: Weights, sample: Sample) -> Tensor:
    contains, closeness = (
        contains_of(weights, sample),
        weighted(sample.readings, weights["closeness"]),
    )
    parts = parent_odds(
        contains, contains.sigmoid(), closeness, sample.related_logs, weights["parent"]
    )
    return sum(parts.values(), torch.zeros(()))


def _tables(weights: Weights, lists: Lists) -> list[ArcTable]:
    readings = {name: lists.sample.readings[name] for name in NAMES & set(CALIBRATION)}
    readings["contains"] = contains_of(weights, lists.sample)
    return list(lists.tables(odds_of(weights, lists.sample), readings))


def _candidates(table: ArcTable) -> Candidates:
    return Candidates(table.parents, table.children, table.size, table.reverse)


def _side_by_side(
    found: Sequence[tuple[ArcTable, Mapping[str, np.ndarray | float]]],
) -> dict[str, Tensor]:
    return {
        name: torch.tensor(np.hstack([one[name] + 0 * table.order for table, one in found])).float()
        for name in found[0][1]
    }


def choice_loss(odds: Sequence[Tensor], lists: Sequence[Lists]) -> Tensor:
    """Minus the log of each child's chance of picking a true parent, or rightly none."""
    total = torch.zeros(())
    for logs, one in zip(odds, lists, strict=True):
        weights, zeros = logs.clip(-30, 30).exp(), logs.new_zeros(one.size)
        every = 1 + zeros.index_add(0, one.children, weights)
        right = zeros.index_add(0, one.children, weights * one.sample.true)
        losses = every.log() - (right + (right == 0)).log()
        total = total + one.share * losses.mean()
    return total


@dataclass
class _Objective:
    """A loss over all the data, as one example of a network that is only its named weights."""

    of: Callable[[Weights], Tensor]
    start: dict[str, dict[str, float]]

    def named(self, vector: Tensor) -> Weights:
        each = iter(vector)
        return {group: {name: next(each) for name in names} for group, names in self.start.items()}

    def loss(self, network: nn.ParameterList) -> Tensor:
        return self.of(self.named(network[0]))


def minimise(loss: Callable[[Weights], Tensor], start: dict[str, dict[str, float]]) -> Weights:
    """With so few weights, one step of L-BFGS on all the data finds the minimum."""

    def l_bfgs(network: nn.Module, _: int) -> Any:
        return torch.optim.LBFGS(network.parameters(), max_iter=120, line_search_fn="strong_wolfe")

    flat = [value for group in start.values() for value in group.values()]
    network = nn.ParameterList([torch.tensor(flat, dtype=torch.float64)])
    objective, cpu = _Objective(loss, start), Trainer(accelerator="cpu")
    train(network, [objective], optimizers=l_bfgs, batch_size=1, clip=math.inf, trainer=cpu)
    return objective.named(network[0].detach())


if __name__ == "__main__":
    main(*sys.argv[1:])
