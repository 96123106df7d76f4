"""Running the network's list stage on a table of scored pairs."""

from dataclasses import dataclass, field

import numpy as np
import torch
from xxhash import xxh3_128_digest

from nsc.scoring.arc_table import ArcTable
from nsc.scoring.candidates import Candidates
from nsc.scoring.ranker.context import Context
from nsc.scoring.ranker.features import model_features
from nsc.scoring.ranker.neighbourhoods import Neighbourhood, neighbourhoods
from nsc.scoring.ranker.network import Network
from nsc.scoring.ranker.pair_stage import pair_stage
from nsc.scoring.ranker.weights import load_weights
from nsc.scoring.readings import USUAL_RELATEDNESS

# Upper bound on the log-odds of an arc from outside its child's neighbourhood, or never scored.
_OUTSIDE = -9.0


@dataclass
class ListStage:
    """It remembers each neighbourhood's answers, so a new decision costs only those it touches.

    Attributes:
        vectors, odds: [m, width] and [m], from the pair stage.
        labels: [n, d], the terms' sentence embeddings, if the run has them.
    """

    network: Network
    table: ArcTable
    vectors: np.ndarray
    odds: np.ndarray
    labels: np.ndarray | None
    _parts: dict[int | None, list[Neighbourhood]] = field(default_factory=dict)
    _answers: dict[tuple, tuple[bytes, np.ndarray]] = field(default_factory=dict)

    def __call__(self, candidates: Candidates, *, known: bool, trust: float = 0.0) -> np.ndarray:
        """[m]: the revised log-odds.

        Args:
            known: whether to tell the network the constraints besides the root.
            trust: in the table's `votes`; 0 to leave them out.
        """
        root = candidates.root
        if root not in self._parts:
            self._parts[root] = list(neighbourhoods(self.table, root))
        revised = np.minimum(self.odds, _OUTSIDE).astype(float)
        scored = np.isfinite(self.table.order)
        given = candidates.given if known and candidates.given is not None else scored & False
        open_ = scored & (candidates.open if known and candidates.open is not None else True)
        open_ &= self.table.children != root
        # A term that may get no other parent still shows the network what its arcs are like.
        open_ |= scored & np.isin(self.table.children, self.table.children[given])
        # The last place stands for a pair that was not scored.
        states = np.append(open_ + 2 * given, 0).astype(np.uint8)
        for number, part in enumerate(self._parts[root]):
            state = states[part.rows]
            name, key = (root, number, known, trust), xxh3_128_digest(state.tobytes())
            if self._answers.get(name, (None,))[0] != key:
                self._answers[name] = key, self._revised(part, state, root, trust)
            rows = part.rows[:, : part.children]
            revised[rows[rows >= 0]] = self._answers[name][1][rows >= 0]
        return revised

    def change(self, candidates: Candidates, trust: float = 0.0) -> np.ndarray:
        """[m]: what the known and the forbidden arcs add to the log-odds of the others."""
        with_them, without = (self(candidates, known=known, trust=trust) for known in (True, False))
        return with_them - without

    @torch.inference_mode()
    def _revised(
        self, part: Neighbourhood, state: np.ndarray, root: int | None, trust: float
    ) -> np.ndarray:
        rows, table = part.rows, self.table
        scored = (rows >= 0) & np.isfinite(table.order[rows])
        odds, vectors = self.odds[rows].astype(np.float32), self.vectors[rows].astype(np.float32)
        # A pair off the shortlist is taken to be like the least likely of those on it.
        if scored.any():
            vectors[~scored] = vectors[scored & (odds <= np.median(odds[scored]))].mean(axis=0)
        odds[~scored] = _OUTSIDE
        votes = None
        if trust:
            shares, none = (
                table.readings[name][rows] * (rows >= 0) for name in ("votes", "no_parent")
            )
            votes = torch.tensor(np.vstack([shares, none.max(axis=0)])).float()
        context = Context(
            torch.tensor(state & 1 > 0),
            torch.tensor(state & 2 > 0),
            None if root is None else int(np.flatnonzero(part.terms == root)[0]),
            None if self.labels is None else torch.tensor(self.labels[part.terms]).float(),
            votes,
            trust,
        )
        _, revised = self.network.list_stage(torch.tensor(vectors), torch.tensor(odds), context)
        return revised[-1][:, : part.children].numpy().copy()


def stage_of_readings(table: ArcTable) -> ListStage:
    """The shipped network on a table of `containment`, which holds the model's readings."""
    readings = {
        name.replace("parent.", "child."): values[table.reverse] if "parent." in name else values
        for name, values in table.readings.items()
    }
    usual = np.full(len(table.order), USUAL_RELATEDNESS)
    readings["relatedness"] = usual if table.relatedness is None else table.relatedness
    network = load_weights().network
    steps, _, vectors = pair_stage(network, {"model": model_features(readings)}, table, None)
    return ListStage(network, table, vectors, steps["model"], None)
