"""Fit the fixed weights of `containment`, and write them to nsc/scoring/containment_weights.py.

It reads Bansal's training trees, our own training lists of common words, and the validation folds
of WBLESS and BLESS, and nothing else. Which readings get a weight was settled by forward selection
on the same data.

    python -m experiments.weights ../shared/data
"""

import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
from nsc.scoring.chances import family_evidence
from torch import Tensor
from torch.nn import functional

from experiments.samples import Lists, Sample, read_lists, read_pairs
from nsc import Contexts, Model
from nsc.fitting.descent import choice_losses
from nsc.options.run import Options
from nsc.scoring import containment_weights
from nsc.scoring.containment import parent_odds, weighted

COMMON = Path(__file__).parent / "data" / "common_train.tsv"
CORPORA = "[gw]*/*.gz"
TREES, CORPUS_TREES = 250, 100
# What detection and direction on each file of pairs count for, beside the choice of a parent.
PAIR_FILES = {"wbless": (0.5, 0.3), "bless": (1.0, 0.3)}
CORPUS_READINGS = {"contains": ("toward",), "closeness": ("overlap", "present")}
LIST_SHARES = (2 / 3, 1 / 3)
HEADER = '''"""The fixed weights of `containment`, by evidence; docs/method.md explains them.

`python -m experiments.weights` writes this file.
"""

WEIGHTS: dict[str, dict[str, dict[str, float]]] = '''

Weights = dict[str, dict[str, Tensor]]


def main(data: str) -> None:
    rounded = Options(model=Model(quantize="int8"))
    lists = [
        read_lists(Path(data, "bansal/train.tsv"), rounded, TREES),
        read_lists(COMMON, Options()),
    ]
    reading: dict[str, Any] = {"corpus": Path(data, CORPORA), "contexts": Contexts(max=32)}
    in_corpus = [
        read_lists(Path(data, "bansal/train.tsv"), replace(rounded, **reading), CORPUS_TREES),
        read_lists(COMMON, Options(**reading)),
    ]
    pairs = {name: read_pairs(Path(data, f"hypernymy/{name}.tsv")) for name in PAIR_FILES}
    fitted = {}
    for evidence, known in containment_weights.WEIGHTS.items():
        weights = _fit_pairs(known, lists, pairs)
        weights |= _fit_family(weights, lists)
        if evidence != "head":
            weights = _with_corpus(weights, in_corpus)
        fitted[evidence] = {
            group: {name: round(float(value), 2) for name, value in values.items()}
            for group, values in weights.items()
        }
    file = Path(containment_weights.__file__)
    file.write_text(f"{HEADER}{fitted!r}\n", encoding="utf-8")
    subprocess.run([sys.executable, "-m", "ruff", "format", file], check=True)


def _fit_pairs(
    known: Mapping[str, Mapping[str, float]], lists: Sequence[Lists], pairs: dict[str, Sample]
) -> Weights:
    def loss(weights: Weights) -> Tensor:
        total = _choice_loss([_odds(weights, one.sample) for one in lists], lists)
        sizes = [*weights["contains"].values(), *weights["closeness"].values()]
        total = total + torch.stack(sizes).square().sum() / 1000
        for name, sample in pairs.items():
            scores = weighted(sample.readings, weights["contains"]) + sample.related[0]
            forward, backward = scores.view(2, -1)
            odds = weights[name]["scale"].exp() * forward + weights[name]["level"]
            wrong = functional.softplus(-odds[sample.true]).mean()
            wrong = (wrong + functional.softplus(odds[~sample.true]).mean()) / 2
            turned = functional.softplus(backward - forward)[sample.true].mean()
            total = total + PAIR_FILES[name][0] * wrong + PAIR_FILES[name][1] * turned
        return total

    groups = ("contains", "closeness", "parent")
    start = {
        group: {name: 0.0 for name in known[group] if name not in CORPUS_READINGS.get(group, ())}
        for group in groups
    }
    # From all zeros, nothing would say which of the two sums is the chance of containing.
    start["contains"] |= {next(iter(known["contains"])): 1.0, "level": -2.0}
    start["parent"] |= {"contains": 0.5, "nearest": 0.5}
    weights = _minimise(loss, start | {name: {"scale": 0.0, "level": 0.0} for name in pairs})
    return {group: weights[group] for group in groups}


def _fit_family(weights: Weights, lists: Sequence[Lists]) -> Weights:
    found = []
    for one in lists:
        odds = _odds(weights, one.sample)
        family = family_evidence(odds.numpy(), one.scores)
        found.append({"odds": odds, "level": 1} | {k: torch.tensor(v) for k, v in family.items()})
    return _minimise(
        lambda free: _choice_loss([weighted(f, free["family"]) for f in found], lists),
        {"family": dict.fromkeys(found[0], 0.0)},
    )


def _with_corpus(weights: Weights, lists: Sequence[Lists]) -> Weights:
    """The other weights stay, so that a term which the corpus lacks scores as it does without."""

    def joined(free: Weights) -> Weights:
        return {group: values | free.get(group, {}) for group, values in weights.items()}

    start = {group: dict.fromkeys(names, 0.0) for group, names in CORPUS_READINGS.items()}
    return joined(
        _minimise(
            lambda free: _choice_loss([_odds(joined(free), one.sample) for one in lists], lists),
            start,
        )
    )


def _odds(weights: Weights, sample: Sample) -> Tensor:
    contains = weighted(sample.readings, weights["contains"]) + weights["contains"]["level"]
    closeness = weighted(sample.readings, weights["closeness"])
    return parent_odds(contains, contains.sigmoid(), closeness, sample.related, weights["parent"])


def _choice_loss(odds: Sequence[Tensor], lists: Sequence[Lists]) -> Tensor:
    """Each child picks its parent, or none."""
    total = torch.zeros(())
    for share, logs, one in zip(LIST_SHARES, odds, lists, strict=True):
        children, weights = torch.tensor(one.scores.children), logs.clip(-50, 50).exp()
        losses = choice_losses(weights, children, one.sample.true, one.scores.size)
        total = total + share * losses.mean()
    return total


def _minimise(loss: Callable[[Weights], Tensor], start: dict[str, dict[str, float]]) -> Weights:
    flat = [value for group in start.values() for value in group.values()]
    values = torch.tensor(flat, dtype=torch.float64, requires_grad=True)
    optimiser = torch.optim.LBFGS([values], max_iter=200, line_search_fn="strong_wolfe")

    def named(vector: Tensor) -> Weights:
        each = iter(vector)
        return {group: {name: next(each) for name in names} for group, names in start.items()}

    def step() -> Tensor:
        optimiser.zero_grad()
        (value := loss(named(values))).backward()
        return value

    optimiser.step(step)
    return named(values.detach())


if __name__ == "__main__":
    main(*sys.argv[1:])
