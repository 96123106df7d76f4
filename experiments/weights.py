"""Fit the fixed weights of `containment` and of the sibling and depth evidence, and print them.

It reads Bansal's training trees and the validation folds of WBLESS and BLESS, and nothing else.
Which readings get a weight was settled by forward selection on the same data.

    python -m experiments.weights ../shared/data
"""

import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from nsc import Model, pipeline
from nsc.clouds.cloud_set import CloudSet
from nsc.evaluation.benchmark import PairBenchmark, TreeBenchmark
from nsc.evaluation.benchmark_files import read_benchmark
from nsc.fitting.lessons import lessons_of, varied
from nsc.order.chances import family_evidence
from nsc.order.containment import sources
from nsc.order.containment_weights import WEIGHTS
from nsc.order.relatedness import relatedness
from nsc.order.scores import Scores, Scoring
from nsc.settings import Settings

TREES = 250
# What detection and direction on each file of pairs count for, beside the choice of a parent.
PAIR_FILES = {"wbless": (0.5, 0.3), "bless": (1.0, 0.3)}


@dataclass(frozen=True)
class Sample:
    """Pairs with their readings, the log of their relatedness, and their answers."""

    readings: dict[str, np.ndarray]
    related: Tensor
    true: Tensor

    @classmethod
    def of(cls, clouds: CloudSet, ends: np.ndarray, true: np.ndarray) -> "Sample":
        found = [source(*ends) for source in sources(clouds, Scoring(), "combined").values()]
        related = np.log(relatedness(clouds)(*ends))
        return cls(found[0] | found[1], torch.tensor(related), torch.tensor(true, dtype=torch.bool))

    def columns(self, names: Iterable[str]) -> Tensor:
        return torch.tensor(np.column_stack([self.readings[name] for name in names])).double()


def main(data: str) -> None:
    sample, lists = _lists(Path(data, "bansal/train.tsv"))
    pairs = {name: _pairs(Path(data, f"hypernymy/{name}.tsv")) for name in PAIR_FILES}
    for evidence, known in WEIGHTS.items():
        names = [name for name in known if name != "bias"]
        weights, level = _fit_weights(names, sample, lists, pairs)
        sums = sample.columns(names) @ weights
        # Scores near 1 would leave the ranking of the best pairs to the relatedness factor.
        bias = -sums[sample.true].quantile(0.9)
        print(evidence, _rounded([*names, "bias"], [*weights, bias]))
        print(_fit_family(sums, level, sample, lists))


def _fit_weights(
    names: list[str], sample: Sample, lists: Scores, pairs: dict[str, Sample]
) -> tuple[Tensor, Tensor]:
    columns = sample.columns(names)
    rivals = {name: found.columns(names) for name, found in pairs.items()}

    def loss(values: Tensor) -> Tensor:
        weights, level, *scales = values.split([len(names), 1, *[2] * len(pairs)])
        total = _choice_loss(columns @ weights + level, sample, lists) + weights @ weights / 1000
        for (name, found), (scale, shift) in zip(pairs.items(), scales, strict=True):
            forward, backward = (rivals[name] @ weights + found.related).view(2, -1)
            odds, true = scale.exp() * forward + shift, found.true
            wrong = (
                functional.softplus(-odds[true]).mean() + functional.softplus(odds[~true]).mean()
            )
            turned = functional.softplus(backward - forward)[true].mean()
            total = total + PAIR_FILES[name][0] * wrong / 2 + PAIR_FILES[name][1] * turned
        return total

    values = _minimise(loss, len(names) + 1 + 2 * len(pairs))
    return values[: len(names)], values[len(names)]


def _fit_family(sums: Tensor, level: Tensor, sample: Sample, lists: Scores) -> dict[str, float]:
    evidence = family_evidence((sums + level).numpy(), lists)
    columns = torch.tensor(np.column_stack([sums.numpy(), np.ones(len(sums)), *evidence.values()]))
    values = _minimise(lambda v: _choice_loss(columns @ v, sample, lists), columns.shape[1])
    return _rounded(["alone", "slope", "level", *evidence], [level, *values])


def _choice_loss(odds: Tensor, sample: Sample, lists: Scores) -> Tensor:
    """Each child picks its parent, or none."""
    children, zeros = torch.tensor(lists.children), torch.zeros(lists.size).double()
    weights = odds.clip(-50, 50).exp()
    every, right = (zeros.index_add(0, children, w) for w in (weights, weights * sample.true))
    return (every.log1p() - (right + (right == 0)).log()).mean()


def _minimise(loss: Callable[[Tensor], Tensor], size: int) -> Tensor:
    values = torch.zeros(size).double().requires_grad_()
    optimiser = torch.optim.LBFGS([values], max_iter=150, line_search_fn="strong_wolfe")

    def step() -> Tensor:
        optimiser.zero_grad()
        (value := loss(values)).backward()
        return value

    optimiser.step(step)
    return values.detach()


def _lists(path: Path) -> tuple[Sample, Scores]:
    """The trees, short lists with strangers, and mixed lists, side by side as one sparse list."""
    benchmark, rng = read_benchmark("trees", path, limit=TREES), np.random.default_rng(0)
    assert isinstance(benchmark, TreeBenchmark)
    clouds = pipeline.gather(benchmark.terms, Settings(model=Model(quantize="int8")))
    rows = {term: row for row, term in enumerate(clouds.terms)}
    trees = [[(rows[a], rows[b]) for a, b in tree.gold.arcs] for tree in benchmark.trees]
    lessons = varied([lesson for arcs in trees for lesson in lessons_of(arcs, rng)], rng)
    starts = np.cumsum([0, *(len(lesson.rows) for lesson in lessons)])
    ends = np.hstack([np.array(one.pairs) + at for one, at in zip(lessons, starts, strict=False)])
    places = np.concatenate([lesson.rows for lesson in lessons])
    sample = Sample.of(clouds, places[ends], np.vstack([one.answers for one in lessons])[:, 0])
    related = sample.related.exp().numpy()
    return sample, Scores(int(starts[-1]), ends[0], ends[1], "containment", related, related)


def _pairs(path: Path) -> Sample:
    """The pairs, then their reverses."""
    benchmark = read_benchmark("pairs", path, fold="val")
    assert isinstance(benchmark, PairBenchmark)
    rows = {term: row for row, term in enumerate(benchmark.terms)}
    ends = np.array([(rows[pair.parent], rows[pair.child]) for pair in benchmark.pairs]).T
    true = np.array([pair.grade > 0 for pair in benchmark.pairs])
    return Sample.of(
        pipeline.gather(benchmark.terms, Settings()), np.hstack([ends, ends[::-1]]), true
    )


def _rounded(names: Iterable[str], values: Iterable[Tensor]) -> dict[str, float]:
    return {name: round(float(value), 2) for name, value in zip(names, values, strict=True)}


if __name__ == "__main__":
    main(*sys.argv[1:])
