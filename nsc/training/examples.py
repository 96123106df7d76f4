"""Branches with their features, and the stream of training examples that is drawn from them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from nsc.clouds.gather import gather
from nsc.clouds.sources.meanings import meanings
from nsc.options.run import Options
from nsc.scoring.ranker.context import Context
from nsc.scoring.ranker.features import (
    NOT_IN_CONTAINMENT,
    TextFeatures,
    model_features,
    model_readings,
)
from nsc.scoring.ranker.network import Network, Pairs
from nsc.training.lists import Branch, as_users_bring, parents_in, simulated_votes
from nsc.training.module import parent_loss

# How often a group that a branch has is shown, so that any may be absent in use.
_SHOWN = {"wording": 0.98, "embedding": 0.95, "definition": 0.55, "model": 0.85}
_MODEL_ALONE = 0.07
# The embeddings themselves let the network learn a training list by heart, and neglect the rest.
_WITH_LABELS = 0.6
_ROOTED, _PARTLY_KNOWN, _VOTED = 0.5, 0.25, 0.12
# The last block's loss counts 1.
_EARLIER_STAGES, _ANCESTORS, _RELATIONS = 0.2, 0.1, 0.3


@dataclass(frozen=True)
class Featured:
    """A branch's relations, its features [n, n, k] by group, and its labels' embeddings."""

    above: np.ndarray
    features: Mapping[str, Tensor]
    labels: Tensor


def featured(branches: Sequence[Branch], options: Options, *, read: bool) -> Iterator[Featured]:
    """Each branch's features. `read` says whether the model reads its terms, which is costly."""
    concepts = [concept for branch in branches for concept in branch.concepts]
    if not concepts:
        return
    vectors, start = meanings(concepts, options), 0
    for branch in branches:
        size = len(branch)
        parents, children = np.divmod(np.arange(size**2), size)
        text = TextFeatures(branch.concepts, vectors[start : (start := start + size)])
        groups = text(parents, children)
        if read:
            frames = gather(
                {str(row): one for row, one in enumerate(branch.concepts)}, options
            ).frames
            assert frames
            groups["model"] = model_features(model_readings(frames, parents, children))
        square = {
            name: torch.tensor(one).view(size, size, -1).half() for name, one in groups.items()
        }
        yield Featured(branch.above, square, torch.tensor(text.labels))


@dataclass
class ListExample:
    """One list. `true` and `above` are [n, n], and `asked` marks the children that are judged."""

    pairs: Pairs
    context: Context
    true: Tensor
    above: Tensor
    asked: Tensor

    def odds(self, network: Network) -> Tensor:
        vectors, odds, _ = network.pair_stage(self.pairs)
        return network.list_stage(vectors, odds, self.context)[1][-1]

    def loss(self, network: Network) -> Tensor:
        vectors, odds, ancestor = network.pair_stage(self.pairs)
        vectors, (*earlier, last) = network.list_stage(vectors, odds, self.context)
        # The pair stage has no list, and so knows nothing of a root.
        alone = Context(self.context.open, self.context.given).log_softmax(odds)
        stages = [alone, *map(self.context.log_softmax, earlier)]
        losses = parent_loss(self.context.log_softmax(last), self.true)
        if network.training:
            wrong = _binary_loss(ancestor, self.above)
            losses = losses + _EARLIER_STAGES * sum(parent_loss(one, self.true) for one in stages)
            losses = losses + _ANCESTORS * (wrong * self.context.open).sum(0)
            losses = losses + _RELATIONS * self._relations_loss(network.relations(vectors))
        # A long list counts for more than a short one, but not in proportion.
        return (losses * self.asked).sum() / (40 * self.asked.sum().clamp(min=1)).sqrt()

    def _relations_loss(self, logits: Tensor) -> Tensor:
        """[n]: at finding each term's siblings and ancestors, and whether it has children.

        A list has only one parent a term to learn from, and these teach its shape as well.
        """
        sibling, ancestor, is_parent = logits.unbind(-1)
        arcs, itself = self.true.float(), torch.eye(len(logits), device=logits.device) > 0
        siblings = (arcs.T @ arcs > 0) & ~itself
        # The last row is "none", which costs an only child nothing.
        logs = functional.pad(sibling.masked_fill(itself, -1e4).log_softmax(0), (0, 0, 0, 1))
        return (
            parent_loss(logs, siblings)
            + 0.3 * _binary_loss(ancestor - 2, self.above).sum(0)
            + 2 * _binary_loss(is_parent.mean(1), arcs.amax(1))
        )


def _binary_loss(logits: Tensor, true: Tensor) -> Tensor:
    return functional.binary_cross_entropy_with_logits(logits, true, reduction="none")


def example(branch: Featured, rng: np.random.Generator) -> ListExample:
    """A list from the branch, with some groups hidden, and perhaps its root, arcs or votes."""
    chosen = as_users_bring(branch.above, rng)
    above, rows, size = branch.above[np.ix_(chosen, chosen)], torch.tensor(chosen), len(chosen)
    shown = [name for name in branch.features if rng.random() < _SHOWN[name]] or ["wording"]
    # A review of `containment` shows the network its readings alone.
    alone = "model" in branch.features and rng.random() < _MODEL_ALONE
    shown = ["model"] if alone else shown
    features = {name: branch.features[name][rows[:, None], rows].float() for name in shown}
    if alone:
        features["model"][..., NOT_IN_CONTAINMENT] = 0
    labels = branch.labels[rows] if "embedding" in shown else None
    true, open_ = parents_in(above), ~np.eye(size, dtype=bool)
    tops = np.flatnonzero(~above.any(axis=0))
    root = int(tops[0]) if len(tops) == 1 and rng.random() < _ROOTED else None
    open_ &= np.arange(size) != root
    known = np.zeros(size, bool)
    if rng.random() < _PARTLY_KNOWN * (1 + alone):
        known = true.any(axis=0) & (rng.random(size) < rng.choice([0.1, 0.2, 0.4, 0.85]))
    votes, trust = None, 0.0
    if rng.random() < _VOTED:
        shares, trust = simulated_votes(above, rng)
        votes = torch.tensor(shares)
    asked = ~known & (np.arange(size) != root)
    reverse = {name: one.transpose(0, 1) for name, one in features.items()}
    everyone, own = torch.arange(size), labels if rng.random() < _WITH_LABELS else None
    return ListExample(
        Pairs(features, reverse, own, everyone[:, None], everyone),
        Context(torch.tensor(open_), torch.tensor(true & known), root, labels, votes, trust),
        torch.tensor(true),
        torch.tensor(above).float(),
        torch.tensor(asked),
    )


class Examples(torch.utils.data.Dataset[ListExample]):
    """`count` seeded lists. Each source of branches is drawn from with its share."""

    def __init__(
        self, sources: Sequence[tuple[float, Sequence[Featured]]], count: int, seed: int
    ) -> None:
        self._branches = [branch for _, branches in sources for branch in branches]
        weights = []
        for share, branches in sources:
            sizes = np.sqrt([len(branch.above) for branch in branches])
            weights += (share * sizes / sizes.sum()).tolist()
        self._drawn = np.random.default_rng(seed).choice(
            len(weights), count, p=np.array(weights) / sum(weights)
        )
        self._seed = seed

    def __len__(self) -> int:
        return len(self._drawn)

    def __getitem__(self, number: int) -> ListExample:
        rng = np.random.default_rng([self._seed, number])
        return example(self._branches[self._drawn[number]], rng)
