"""Pairs with known answers and all their readings, for fitting the weights of `containment`."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from nsc.clouds.cloud_set import CloudSet
from nsc.clouds.gather import gather
from nsc.evaluation.benchmark import PairBenchmark, TreeBenchmark
from nsc.evaluation.benchmark_files import read_benchmark
from nsc.fitting.lessons import lessons_of, varied
from nsc.options.run import Options
from nsc.scoring.arc_table import ArcTable, Scoring
from nsc.scoring.containment import relatedness_logs, sources
from nsc.scoring.relatedness import relatedness


@dataclass(frozen=True)
class Sample:
    readings: dict[str, Tensor]
    related: Tensor  # [2, m]: the log and the log-odds of the factor
    true: Tensor

    @classmethod
    def of(cls, clouds: CloudSet, ends: np.ndarray, true: np.ndarray) -> "Sample":
        readings = {
            name: torch.tensor(values).double()
            for source in sources(clouds, Scoring(), "combined").values()
            for name, values in source(*ends).items()
        }
        related = np.array(relatedness_logs(relatedness(clouds)(*ends)), float)
        return cls(readings, torch.tensor(related), torch.tensor(true, dtype=torch.bool))


@dataclass(frozen=True)
class Lists:
    """Many term lists, side by side as one sparse list."""

    sample: Sample
    scores: ArcTable


def read_lists(path: Path, options: Options, limit: int | None = None) -> Lists:
    """A file's trees, then short lists with strangers, and lists of several domains."""
    benchmark, rng = read_benchmark("trees", path, limit=limit), np.random.default_rng(0)
    assert isinstance(benchmark, TreeBenchmark)
    clouds = gather(benchmark.terms, options)
    rows = {term: row for row, term in enumerate(clouds.terms)}
    trees = [[(rows[a], rows[b]) for a, b in tree.gold.arcs] for tree in benchmark.trees]
    lessons = varied([lesson for arcs in trees for lesson in lessons_of(arcs, rng)], rng)
    starts = np.cumsum([0, *(len(lesson.rows) for lesson in lessons)])
    ends = np.hstack([np.array(one.pairs) + at for one, at in zip(lessons, starts, strict=False)])
    places = np.concatenate([lesson.rows for lesson in lessons])
    sample = Sample.of(clouds, places[ends], np.vstack([one.answers for one in lessons])[:, 0])
    unscored = np.zeros(ends.shape[1])
    return Lists(sample, ArcTable(int(starts[-1]), ends[0], ends[1], "containment", unscored))


def read_pairs(path: Path) -> Sample:
    """The pairs of the validation fold, then their reverses."""
    benchmark = read_benchmark("pairs", path, fold="val")
    assert isinstance(benchmark, PairBenchmark)
    rows = {term: row for row, term in enumerate(benchmark.terms)}
    ends = np.array([(rows[pair.parent], rows[pair.child]) for pair in benchmark.pairs]).T
    true = np.array([pair.grade > 0 for pair in benchmark.pairs])
    clouds = gather(benchmark.terms, Options())
    return Sample.of(clouds, np.hstack([ends, ends[::-1]]), true)
