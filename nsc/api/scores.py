"""Scored pairs, and the result that solving them gives. Each can be made from the other."""

import logging
from collections.abc import Iterable
from dataclasses import fields, replace
from pathlib import Path
from time import perf_counter
from typing import TYPE_CHECKING, Any

import numpy as np

from nsc.api.building import flat_note, graph_of, ranked_parents
from nsc.api.confidence import arc_confidence
from nsc.api.inputs import Relations, as_gold, loaded, resolved
from nsc.api.run_metrics import baseline_metrics, run_metrics
from nsc.clouds.cloud_set import CloudSet
from nsc.graph.solve import required_pairs, solve
from nsc.options.run import Options
from nsc.options.search import Constraints
from nsc.result import ResultData
from nsc.scoring.arc_table import both_directions
from nsc.scoring.score import score_rows
from nsc.storage import run_folder
from nsc.storage.run_config import solving_config, solving_options
from nsc.taxonomy.gold import Gold

if TYPE_CHECKING:
    from matplotlib.figure import Figure

logger = logging.getLogger(__name__)


class Result(ResultData):
    """A concept graph with its evidence. `ResultData` describes its attributes."""

    def solve(self, constraints: Constraints | None = None, **options: Any) -> "Result":
        """The graph of the same scores under other constraints, with no model and no cache."""
        return Scores.of(self).solve(constraints, **options)

    def save(self, folder: str | Path) -> None:
        """Write the files of a run, which `nsc.load` reads back."""
        run_folder.save(self, folder)

    def plot(self, kind: str = "graph", *, terms: Iterable[str] | None = None) -> "Figure":
        """A matplotlib figure of the `graph`, the score `matrix` or the `clouds`, of some terms.

        `nesting` takes `terms=[parent, child, *rivals]`.
        """
        from nsc.graph.figures import result_figure

        return result_figure(self, kind, terms)

    def _repr_png_(self) -> bytes | None:
        from nsc.graph.figures import MOST_TERMS, as_png

        return as_png(self.plot()) if len(self.terms) <= MOST_TERMS["graph"] else None


def load(folder: str | Path) -> Result:
    """Open a saved result, or the output folder of a run."""
    return Result(**run_folder.read(Path(folder).expanduser()))


class Scores:
    """How far each term stands above each other. `Clouds.score` makes these.

    `scores["fruit", "apple"]` is one pair's score. The rest are arrays with one entry for each
    of `pairs`.
    """

    def __init__(
        self, unsolved: ResultData, options: Options, clouds: CloudSet | None = None
    ) -> None:
        self._unsolved, self._clouds, self.options = unsolved, clouds, options

    @classmethod
    def of(cls, result: ResultData) -> "Scores":
        """The scores that a result keeps. With no clouds, they give no confidence or baselines."""
        return cls(result, solving_options(result.config, result.constraints))

    @property
    def terms(self) -> list[str]:
        return self._unsolved.terms

    @property
    def pairs(self) -> list[tuple[str, str]]:
        """Each scored (parent, child). A pair's reverse is always among them."""
        table, terms = self._unsolved.pairs, self.terms
        return [(terms[p], terms[c]) for p, c in zip(table.parents, table.children, strict=True)]

    @property
    def values(self) -> np.ndarray:
        return self._unsolved.pairs.values

    @property
    def log_odds(self) -> np.ndarray | None:
        """Of being the parent, before rivals are weighed; None if the heuristic has none."""
        return self._unsolved.pairs.log_odds

    @property
    def readings(self) -> dict[str, np.ndarray]:
        """The named measurements that the heuristic drew on."""
        table = self._unsolved.pairs
        return table.readings | (
            {} if table.relatedness is None else {"relatedness": table.relatedness}
        )

    @property
    def matrix(self) -> np.ndarray:
        """[n, n], with 0 on the diagonal and -inf for a pair that was not scored."""
        return self._unsolved.scores

    def __getitem__(self, pair: tuple[str, str]) -> float:
        known = set(pair) <= set(self.terms)
        row = self._unsolved.pairs.find(*map(self.terms.index, pair)) if known else -1
        if row < 0:
            raise KeyError(pair)
        return float(self.values[row])

    def solve(
        self,
        constraints: Constraints | None = None,
        *,
        gold: Gold | Relations | None = None,
        **options: Any,
    ) -> Result:
        """The best graph under the constraints. `gold` is only used to evaluate it."""
        base, clouds, start = self._unsolved, self._clouds, perf_counter()
        given = options | ({} if constraints is None else {"constraints": constraints})
        chosen = loaded(self.options.at("graph", given))
        chosen = replace(chosen, constraints=resolved(chosen.constraints, base.concepts, chosen))
        known = base.gold if gold is None else as_gold(gold, base.concepts, options=chosen)
        table = base.pairs
        needed = both_directions(required_pairs(chosen.constraints, base.terms), table.size)
        if clouds and (lacking := needed[:, table.find(*needed) < 0]).size:
            table = table.joined(score_rows(clouds, lacking[0], lacking[1], chosen))
        solution = solve(table, base.terms, chosen)
        timings = base.timings | {"graph": perf_counter() - start}
        # A resample would have no votes, and so would be the ranker's alone.
        resampled = chosen.resamples and "votes" not in table.readings
        confidence = arc_confidence(clouds, solution, chosen) if clouds and resampled else None
        timings["confidence"] = perf_counter() - start - timings["graph"]
        metrics = run_metrics(solution, base.words, known, chosen, clouds) if known else {}
        baselines = (
            baseline_metrics(clouds, solution, known, chosen)
            if known and clouds and metrics
            else {}
        )
        timings["metrics"] = perf_counter() - start - timings["graph"] - timings["confidence"]
        graph = graph_of(base, solution, confidence)
        flat = flat_note(graph, chosen) if clouds else []
        for note in flat:
            logger.warning(note)
        return replace(
            Result(**{field.name: getattr(base, field.name) for field in fields(base)}),
            graph=graph,
            notes=[*base.notes, *flat],
            pairs=solution.table,
            constraints=chosen.constraints,
            metrics=metrics | {"objective": solution.objective, "arcs": len(solution.arcs)},
            gold=known if metrics else None,
            curve=solution.curve,
            baselines=baselines,
            parents=ranked_parents(solution, base.terms, chosen.constraints),
            timings=timings,
            config=base.config | solving_config(known, chosen),
        )

    def __repr__(self) -> str:
        table = self._unsolved.pairs
        sizes = f"{len(table.order):,} pairs of {table.size:,} terms"
        return f"<nsc.Scores: {sizes}, by {table.heuristic}>"
