"""The time and size of report.html, on planted trees with 64 states of width 768 a term."""

import time
from collections.abc import Iterator, Mapping

import networkx as nx
import numpy as np

from nsc.api.scores import Result
from nsc.clouds.cloud import Cloud
from nsc.pages.report.page import render_report
from nsc.result import Coverage
from nsc.scoring.arc_table import ArcTable

SIZES = (11, 100, 500, 10_000)
STATES, WIDTH, CANDIDATES = 64, 768, 30


class _Clouds(Mapping[str, Cloud]):
    """Windows on one pool of states, as a cloud for each of 10,000 terms would take 2 GB."""

    def __init__(self, terms: list[str]) -> None:
        self._index = {term: index for index, term in enumerate(terms)}
        self._pool = np.random.default_rng(0).normal(size=(100, STATES, WIDTH)).astype(np.float32)

    def __getitem__(self, term: str) -> Cloud:
        text = f"and on the way home we saw {term} standing by the side of the road"
        spans = ((27, 27 + len(term)),) * STATES
        return Cloud(self._pool[self._index[term] % len(self._pool)], (text,) * STATES, spans)

    def __iter__(self) -> Iterator[str]:
        return iter(self._index)

    def __len__(self) -> int:
        return len(self._index)


def planted(size: int) -> Result:
    terms = [f"term {index}" for index in range(size)]
    tree = [((child - 1) // 4, child) for child in range(1, size)]
    near = [(i, j) for i in range(size) for j in range(i + 1, min(size, i + CANDIDATES))]
    parents, children = np.unique(np.vstack([tree + near, np.fliplr(tree + near)]), axis=0).T
    order = np.random.default_rng(0).normal(size=len(parents))
    graph = nx.DiGraph()
    graph.add_edges_from(((terms[p], terms[c]) for p, c in tree), score=1.0, confidence=1.0)
    return Result(
        terms=terms,
        graph=graph,
        pairs=ArcTable(size, parents, children, "median", order),
        clouds=_Clouds(terms),
        correlations=dict.fromkeys(terms, "pearson"),
        aperture=1.0,
        coverage=[Coverage(term, STATES, STATES, "corpus") for term in terms],
        metrics={},
    )


def measure() -> dict[str, float]:
    """Seconds of processor time. The first size includes loading the templates."""
    figures = {}
    for size in SIZES:
        result = planted(size)
        start = time.process_time()
        page = render_report(result)
        figures[f"seconds_{size}_terms"] = time.process_time() - start
        figures[f"megabytes_{size}_terms"] = len(page.encode()) / 1e6
    return figures
