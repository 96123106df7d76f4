"""Lists and pairs with known answers, and their readings, for fitting `containment`."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from nsc.clouds.cloud_set import CloudSet
from nsc.clouds.gather import gather
from nsc.evaluation.benchmark import PairBenchmark
from nsc.evaluation.benchmark_files import read_benchmark
from nsc.fitting.lessons import Lesson, joined, lessons_of, with_strangers
from nsc.graph.metrics import Arc
from nsc.options.run import Options
from nsc.scoring.arc_table import ArcTable
from nsc.scoring.containment import relatedness_logs, sources
from nsc.scoring.relatedness import relatedness


@dataclass(frozen=True)
class Sample:
    readings: dict[str, Tensor]
    related: np.ndarray  # [m]
    true: Tensor

    @classmethod
    def of(
        cls, clouds: CloudSet, ends: np.ndarray, true: np.ndarray, names: Collection[str]
    ) -> "Sample":
        readings = {
            name: torch.tensor(values).float()
            for source in sources(clouds, Options(), "combined", names).values()
            for name, values in source(*ends).items()
        }
        related = relatedness(clouds, ends[0], ends[1], Options())
        return cls(readings, related, torch.tensor(true, dtype=torch.bool))

    @cached_property
    def related_logs(self) -> Tensor:
        return torch.tensor(np.array(relatedness_logs(self.related))).float()


@dataclass(frozen=True)
class Lists:
    """Many term lists, side by side as one sparse list.

    Attributes:
        share: what they count for in a loss.
        ends: [2, m], each pair's rows of the clouds.
        children: [m], each pair's child, numbered over all the lists.
    """

    share: float
    lessons: Sequence[Lesson]
    ends: np.ndarray
    children: Tensor
    sample: Sample

    @classmethod
    def of(
        cls, share: float, clouds: CloudSet, lessons: Sequence[Lesson], names: Collection[str]
    ) -> "Lists":
        lessons = [lesson for lesson in lessons if len(lesson.rows) > 1]
        starts = np.cumsum([0, *(len(lesson.rows) for lesson in lessons)])
        ends = np.hstack([lesson.rows[np.array(lesson.pairs)] for lesson in lessons])
        children = np.hstack([one.pairs[1] + at for one, at in zip(lessons, starts, strict=False)])
        true = np.concatenate([lesson.answers[:, 0] for lesson in lessons])
        return cls(
            share, lessons, ends, torch.tensor(children), Sample.of(clouds, ends, true, names)
        )

    @property
    def size(self) -> int:
        return sum(len(lesson.rows) for lesson in self.lessons)

    def tables(self, odds: Tensor, readings: Mapping[str, Tensor]) -> Iterator[ArcTable]:
        """Each list as the choice would get it."""
        stop = 0
        for lesson in self.lessons:
            parents, children = lesson.pairs
            rows = slice(stop, stop := stop + len(parents))
            own, related = odds[rows].numpy(), self.sample.related[rows]
            found = {name: values[rows].numpy() for name, values in readings.items()}
            yield ArcTable(
                len(lesson.rows), parents, children, "", own, related, log_odds=own, readings=found
            )


def whole_trees(clouds: CloudSet, trees: Sequence[Sequence[Arc]]) -> list[Lesson]:
    rng, rows = np.random.default_rng(0), clouds.rows
    return [one for arcs in trees for one in lessons_of([(rows[a], rows[b]) for a, b in arcs], rng)]


def as_users_bring(trees: Sequence[Lesson], domains: int) -> list[Lesson]:
    """The trees, then short lists with strangers, then lists of up to that many domains."""
    rng = np.random.default_rng(0)
    short = (one.some(int(rng.integers(3, 12)), rng) for one in trees)
    return [
        *trees,
        *(with_strangers(one, trees, int(rng.integers(3)), rng) for one in short),
        *(_several(trees, domains, rng) for _ in range(10)),
    ]


def mostly_leaves(trees: Sequence[Lesson], count: int) -> list[Lesson]:
    """Lists of leaves from a few trees. A third of them keep some parents too."""
    rng, lists = np.random.default_rng(0), []
    for number in range(count):
        whole = _several(trees, 7, rng)
        inner = whole.above.any(axis=1)
        leaves = rng.permutation(np.flatnonzero(~inner))[: rng.integers(12, 36)]
        parents = rng.permutation(np.flatnonzero(inner))[: 0 if number % 3 else rng.integers(2, 7)]
        kept = np.concatenate([leaves, parents])
        lists.append(whole.take(kept))
    return lists


def _several(trees: Sequence[Lesson], most: int, rng: np.random.Generator) -> Lesson:
    return joined([trees[i] for i in rng.permutation(len(trees))[: rng.integers(2, most + 1)]])


def read_pairs(path: Path, options: Options, names: Collection[str]) -> Sample:
    """The pairs of the validation fold, then their reverses."""
    benchmark = read_benchmark("pairs", path, fold="val")
    assert isinstance(benchmark, PairBenchmark)
    clouds = gather(benchmark.terms, options)
    ends = np.array([(clouds.rows[p.parent], clouds.rows[p.child]) for p in benchmark.pairs]).T
    true = np.array([pair.grade > 0 for pair in benchmark.pairs])
    return Sample.of(clouds, np.hstack([ends, ends[::-1]]), true, names)
