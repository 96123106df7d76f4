"""The time that the review's server takes over a decision, on planted tables."""

import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import networkx as nx
import numpy as np
from fastapi.testclient import TestClient

from nsc.api.scores import Result
from nsc.pages.review.routes import review_app
from nsc.pages.review.session import Review
from nsc.scoring.arc_table import ArcTable, both_directions
from nsc.scoring.reranker import LinearReranker
from nsc.scoring.shortlist import CANDIDATES

SIZES = (1000, 10_000)
DECISIONS = 40


def planted(size: int) -> Result:
    """A tree in which each term has the shortlist's number of candidates, and noisy odds."""
    rng, children = np.random.default_rng(0), np.arange(1, size)
    truth = (children - 1) // 4
    near = (children[:, None] + np.arange(1, CANDIDATES + 1)) % size
    pairs = np.array([np.r_[truth, near.ravel()], np.r_[children, children.repeat(CANDIDATES)]])
    ends = both_directions(pairs, size)
    parts: dict[str, np.ndarray] = {
        "containment": np.where((ends[1] - 1) // 4 == ends[0], 3.0, -2.0),
        "closeness": np.asarray(rng.normal(0, 1.5, ends.shape[1])),
    }
    odds = parts["containment"] + parts["closeness"]
    table = ArcTable(
        size,
        ends[0],
        ends[1],
        "planted",
        odds,
        log_odds=odds,
        odds_parts=parts,
        readings={"sibling": np.where(np.ptp((ends - 1) // 4, axis=0) == 0, 2.0, -3.0)},
        reranker=LinearReranker(calibration={"chance": 1.0, "odds": 0.1}),
    )
    terms = [f"term {index}" for index in range(size)]
    graph: nx.DiGraph = nx.empty_graph(terms, nx.DiGraph)
    empty: dict[str, Any] = {
        "clouds": {},
        "correlations": {},
        "coverage": [],
        "metrics": {},
        "aperture": 1.0,
    }
    return Result(terms=terms, graph=graph, pairs=table, **empty).solve(solver="tree")


def decision_seconds(result: Result) -> list[float]:
    """From the request to the next term's evidence. Half come after accepting most of the list."""
    seconds = []
    with TemporaryDirectory() as folder:
        app = review_app(Review(result, Path(folder)), lambda *_: "")
        with TestClient(app, base_url="http://127.0.0.1") as client:
            state = client.get("/api/state").json()
            for turn in range(DECISIONS):
                term = state["queue"][0]
                drawn = state["parents"][term]
                asked = {"action": "move", "other": (term - 1) // 4, "force": True}
                if turn == DECISIONS // 2:
                    asked = {"action": "accept_above", "probability": 0.6}
                elif not term:
                    asked = {"action": "top"}
                elif drawn and turn % 3 == 0:
                    asked = {"action": "reject", "other": drawn[0]}
                start = time.process_time()
                asked |= {"term": term, "revision": state["revision"]}
                state = client.post("/api/act", json=asked).raise_for_status().json()
                address = f"/api/terms/{state['queue'][0]}?revision={state['revision']}"
                client.get(address).raise_for_status()
                seconds.append(time.process_time() - start)
    return seconds


def measure() -> dict[str, float]:
    """Seconds of processor time."""
    figures: dict[str, float] = {}
    for size in SIZES:
        median, slow = np.percentile(decision_seconds(planted(size)), [50, 95])
        figures |= {f"median_{size}_terms": median, f"p95_{size}_terms": slow}
    return figures
