"""New terms' parents in order, by the pair stage of the ranker's network."""

from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
from scipy.special import logsumexp, softmax

from nsc.options.run import Options
from nsc.placing.descriptions import Descriptions
from nsc.placing.features import GROUPS, Shortlists, shortlists_by_block
from nsc.placing.index import Index
from nsc.placing.tuning import tuned
from nsc.progress import progress
from nsc.scoring.ranker.scorer import probes
from nsc.scoring.ranker.weights import Weights, load_weights
from nsc.scoring.reranker import LEAST_CHANCE

WEIGHTS = Path(__file__).with_name("placing.safetensors")
"""Made by `python -m experiments.placing_weights`."""

_EMBEDDING = "labels.1.weight"
_QUIET = 256


@dataclass(frozen=True)
class Ranking:
    """
    Attributes:
        parents: [q, k] concepts, the likeliest first.
        parts: by name, [q, k] summands of the log-odds. No good parent has log-odds 0.
    """

    parents: np.ndarray
    parts: Mapping[str, np.ndarray]

    @cached_property
    def odds(self) -> np.ndarray:
        return np.sum([*self.parts.values()], axis=0, dtype=float)

    @cached_property
    def probabilities(self) -> np.ndarray:
        """[q, k]. What a row lacks of 1 is the probability that none of them is right."""
        return softmax(np.pad(self.odds, [(0, 0), (0, 1)]), axis=1)[:, :-1]

    @property
    def sure(self) -> np.ndarray:
        """[q]: whether the first parent is likely enough, and likelier than no good parent."""
        return (self.odds[:, 0] >= 0) & (self.probabilities[:, 0] >= LEAST_CHANCE)

    def revised(self, name: str, parents: np.ndarray, probabilities: np.ndarray) -> "Ranking":
        """With other [q, k] parents and probabilities. The change in log-odds is the part `name`.

        A parent that is new to the shortlist has no other part but the term's `fit`.
        """
        is_same = parents[:, :, None] == self.parents[:, None]
        places, is_old = is_same.argmax(axis=2), is_same.any(axis=2)
        parts = {
            key: np.take_along_axis(part, places, 1) * (is_old | (key == "fit"))
            for key, part in self.parts.items()
        }
        none = 1 - probabilities.sum(axis=1, keepdims=True)
        odds = np.log(probabilities.clip(min=1e-30) / none.clip(min=1e-12))
        return Ranking(parents, parts | {name: odds - sum(parts.values())}).ordered()

    def ordered(self) -> "Ranking":
        order = np.argsort(-self.odds, axis=1, kind="stable")
        parts = {name: np.take_along_axis(part, order, 1) for name, part in self.parts.items()}
        return Ranking(np.take_along_axis(self.parents, order, 1), parts)


@dataclass(frozen=True)
class Placer:
    """The networks that place terms in one taxonomy.

    The `tuned` one orders a term's candidates. It has seen only terms that belong, so the
    probability of no good parent is the `prior`'s.

    Attributes:
        is_calibrated: whether the prior was trained on the sentence encoder that is in use.
    """

    index: Index
    prior: Weights
    tuned: Weights
    options: Options
    is_calibrated: bool

    @classmethod
    def of(cls, index: Index, options: Options) -> "Placer":
        prior, embedded = load_weights(WEIGHTS), probes(options)
        if not (fits := prior.fits(embedded)):
            # The features are cosines, which any encoder gives. Only this layer reads embeddings.
            blank = np.zeros((len(prior.arrays[_EMBEDDING]), embedded.shape[1]), np.float16)
            sizes = {**prior.sizes, "embedding": embedded.shape[1]}
            prior = replace(prior, arrays={**prior.arrays, _EMBEDDING: blank}, sizes=sizes)
        return cls(index, prior, tuned(prior, index, options), options, fits)

    def rank(self, new: Descriptions) -> Ranking:
        """Each term is ranked as if it were the only one."""
        count, parents, parts = len(new.concepts), [], []
        quiet = nullcontext(lambda _: None)
        with progress(f"Placing ({count:,})", count) if count > _QUIET else quiet as advance:
            for block in shortlists_by_block(self.index, new, self.options):
                parents.append(block.candidates)
                parts.append(self._parts(block))
                advance(len(block.candidates))
        named = dict(zip(("fit", *GROUPS), np.hstack(parts), strict=True))
        return Ranking(np.vstack(parents), named).ordered()

    def _parts(self, block: Shortlists) -> np.ndarray:
        """[1 + groups, q, k]: the log-odds of each term's average candidate, and then what each
        group of features adds as it takes the candidate's own values.
        """
        from nsc.placing.network import log_odds

        features, steps = block.features * 0 + block.features.mean(axis=1, keepdims=True), []
        for end in np.cumsum([0, *map(len, GROUPS.values())]):
            features[..., :end] = block.features[..., :end]
            steps.append(log_odds(self.tuned.network, features, block.labels).numpy())
        prior = log_odds(self.prior.network, features, block.labels).numpy()
        shift = logsumexp(prior, axis=1) - logsumexp(steps[-1], axis=1)
        return np.diff(np.array(steps) + shift[:, None], axis=0, prepend=0)
