"""The thesis's two lists of terms, and the graphs that its weights give them."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from nsc.clouds.cloud import Cloud
from nsc.clouds.cloud_set import CloudSet
from nsc.clouds.gather import gather
from nsc.conceptor import Conceptor, from_moments
from nsc.errors import NSCError
from nsc.evaluation.graph_metrics import Arc
from nsc.graph.solve import Solution, solve
from nsc.options.run import Options
from nsc.options.search import Objective
from nsc.scoring.arc_table import ArcTable
from nsc.scoring.score import score
from nsc.taxonomy.gold import Gold, builtin_gold

LISTS = {
    "fruit": ("fruit", "juice", "apple", "banana", "orange juice"),
    "food": ("food", "vegetable", "onion", "carrot", "potato"),
}
TERMS = [term for terms in LISTS.values() for term in terms]
WEIGHTS = {
    "text": Objective("published"),
    "code": Objective("published_code"),
    "code, no children error": Objective("published_code", children_error=0.0),
    "code, no arc density": Objective("published_code", arc_density=0.0),
    "code, neither": Objective("published_code", children_error=0.0, arc_density=0.0),
}


@dataclass(frozen=True)
class Case:
    """One list, scored."""

    clouds: CloudSet
    scores: ArcTable
    gold: Gold
    options: Options

    def solve(self, **changes: Any) -> tuple[list[Arc], Solution]:
        solution = solve(self.scores, self.clouds.terms, replace(self.options, **changes))
        terms = self.clouds.terms
        return [(terms[parent], terms[child]) for parent, child in solution.ends], solution


@dataclass(frozen=True)
class SetUp:
    name: str
    clouds: CloudSet
    options: Options

    @classmethod
    def gather(cls, name: str, options: Options) -> "SetUp":
        clouds = gather(TERMS, options)
        if lacking := [term for term in TERMS if term not in clouds.terms]:
            raise NSCError(f"The corpus is short of {', '.join(lacking)}; lower contexts.min.")
        return cls(name, clouds, options)

    @cached_property
    def cases(self) -> dict[str, Case]:
        cases = {}
        for name, terms in LISTS.items():
            clouds = self.clouds.take(np.array([TERMS.index(term) for term in terms]))
            scores = score(clouds, self.options)
            cases[name] = Case(clouds, scores, gold_among(terms), self.options)
        return cases

    def cloud(self, term: str) -> Cloud:
        cloud = self.clouds.sampled[TERMS.index(term)]
        assert cloud is not None
        return cloud

    def conceptor(self, term: str) -> Conceptor:
        options = self.options
        return from_moments(self.cloud(term).moments, options.aperture, options.correlation)


def gold_among(terms: tuple[str, ...] | list[str]) -> Gold:
    """The seed list's model-labelled relations."""
    return Gold(tuple(arc for arc in builtin_gold("seed").arcs if set(arc) <= set(terms)), True)
