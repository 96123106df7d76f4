"""`nsc.Clouds`: the terms' clouds, which can be scored."""

import logging
from collections.abc import Iterable, Iterator, Mapping
from time import perf_counter
from typing import Any

import numpy as np

from nsc.api.building import heuristic_notes, unsolved
from nsc.api.inputs import loaded, resolved
from nsc.api.proposing import Proposals, check_proposing, propose
from nsc.api.scores import Scores
from nsc.chat.lists import Draft
from nsc.chat.poll import poll_for
from nsc.clouds.cloud import Cloud
from nsc.clouds.cloud_set import CloudSet
from nsc.errors import NSCError
from nsc.graph.solve import asked_by
from nsc.options.run import Options
from nsc.scoring.heuristics import settled
from nsc.scoring.score import prepared, score
from nsc.storage.run_config import to_config

logger = logging.getLogger(__name__)


class Clouds(Mapping[str, Cloud]):
    """Each term's cloud, with its `states`, `contexts` and `conceptor()`. `Encoder` makes these."""

    def __init__(self, gathered: CloudSet, options: Options, timings: Mapping[str, float]) -> None:
        self._gathered, self._timings, self.options = gathered, timings, options
        self._shown = prepared(gathered, options, extras=False)
        for note in gathered.notes:
            logger.warning(note)

    @property
    def layer(self) -> int | None:
        return self._gathered.layer

    def in_frames(self, term: str, kind: str = "own") -> Cloud:
        """The term's `own` states in the frames, or those of their `up` or `down` slots."""
        return self._gathered.in_frames(term, kind)

    def score(
        self,
        *,
        parents: Iterable[str] | None = None,
        children: Iterable[str] | None = None,
        **options: Any,
    ) -> Scores:
        """Score each of `parents` above each of `children`. Both are all the terms unless given."""
        concepts, start = self._gathered.concepts, perf_counter()
        chosen = loaded(self.options.at("scores", options))
        notes: list[str] = []
        constraints = resolved(chosen.constraints, concepts, chosen, notes.append)
        chosen = chosen.at("graph", {"constraints": constraints})
        chosen = settled(chosen, concepts.values())
        check_proposing(chosen)
        clouds, proposals = prepared(self._gathered, chosen), Proposals()
        poll = poll_for(chosen)
        if chosen.propose:
            clouds, proposals = propose(clouds, chosen, poll)
        notes += [*clouds.notes[len(self._gathered.notes) :], *heuristic_notes(clouds, chosen)]
        asked = asked_by(chosen.constraints, clouds.terms)
        for side, terms in (("parents", parents), ("children", children)):
            if terms is not None:
                asked[side] = self._rows(terms)
        if poll:
            draft = Draft(clouds, chosen, **asked)
            result = unsolved(clouds, draft.with_votes(*poll.ask([draft.question])), chosen)
            result.provenance |= poll.provenance
            notes += poll.notes()
        else:
            result = unsolved(clouds, score(clouds, chosen, **asked), chosen)
        notes += result.notes
        for note in notes:
            logger.warning(note)
        result.config = to_config(concepts, None, chosen)
        for name, others in proposals.items():
            result.graph.add_node(name, proposed=True, other_names=others)
        result.notes = [*self._gathered.notes, *notes]
        result.timings = {**self._timings, "scores": perf_counter() - start}
        return Scores(result, chosen, clouds)

    def __getitem__(self, term: str) -> Cloud:
        return self._shown[term]

    def __iter__(self) -> Iterator[str]:
        return iter(self._gathered)

    def __len__(self) -> int:
        return len(self._gathered)

    def __repr__(self) -> str:
        layer = "" if self.layer is None else f", layer {self.layer}"
        of_members = self._shown.members and not any(self._shown.sampled)
        source = "members" if of_members else self.options.source
        return f"<nsc.Clouds: {len(self)} terms from {source}{layer}>"

    def _rows(self, terms: Iterable[str]) -> np.ndarray:
        wanted, clouds = {terms} if isinstance(terms, str) else set(terms), self._gathered
        if unknown := wanted - {*clouds.terms, *clouds.words}:
            raise NSCError(f"{min(unknown)!r} has no cloud here; name terms that were encoded.")
        if not wanted:
            raise NSCError("There is nothing to score; give at least one parent and one child.")
        return np.flatnonzero(
            [bool({t, w} & wanted) for t, w in zip(clouds, clouds.words, strict=True)]
        )
