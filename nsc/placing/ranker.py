"""The small network that weighs the evidence, by a softmax over a term's shortlist."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import expit, softmax

from nsc.clouds.cache import Entry, read_entry, write_entry
from nsc.errors import NSCError, require_version
from nsc.placing.evidence import FEATURES, Evidence

PRIOR = Path(__file__).parent / "prior.safetensors"
"""Made by `python -m experiments.placing_prior`."""

VERSION = 1
PARTS = tuple(dict.fromkeys(name.partition(".")[0] for name in FEATURES))

_TRAINED = ("hidden", "bias", "out", "direct", "elsewhere")
_BATCH = 32
# The variance of the belief, before any lesson, about the logarithm of the sharpness.
_SHARPNESS_VARIANCE = 0.05


@dataclass(frozen=True)
class Ranker:
    """One hidden layer scores each candidate. `elsewhere` scores the concepts off the shortlist,
    and a logistic `kinship` says whether the term belongs in the taxonomy at all.
    """

    weights: Mapping[str, np.ndarray]

    @classmethod
    def load(cls, path: Path = PRIOR) -> "Ranker":
        entry = read_entry(path)
        require_version(path, entry.meta["format_version"], VERSION)
        if tuple(entry.meta["features"]) != FEATURES:
            raise NSCError(f"{path} was fitted on other evidence; fit it again.")
        return cls(entry.arrays)

    def save(self, path: Path) -> None:
        write_entry(
            path, Entry(dict(self.weights), {"format_version": VERSION, "features": FEATURES})
        )

    def logits(self, evidence: Evidence) -> np.ndarray:
        """[q, k + 1], where the last column is a parent off the shortlist."""
        logits = _forward(self.weights, self._scaled(evidence), _closed(evidence))[0]
        return logits.astype(float) * self.weights["sharpness"]

    def belonging(self, evidence: Evidence) -> np.ndarray:
        """[q]: the probability that the term has a parent in this taxonomy."""
        return expit(evidence.kinship @ self.weights["kinship"] + self.weights["kinship_bias"])

    def probabilities(self, evidence: Evidence) -> np.ndarray:
        """[q, k]. What a row lacks of 1 is the probability of no good parent."""
        return softmax(self.logits(evidence), axis=1)[:, :-1] * self.belonging(evidence)[:, None]

    def parts(self, evidence: Evidence, places: np.ndarray) -> np.ndarray:
        """[q, j, len(PARTS)], for [q, j] places on the shortlists. A candidate's parts sum to its
        logit, less that of the term's average candidate.

        Each hidden unit's change is shared out as its inputs' changes are, which is exact.
        """
        w, inputs, real = self.weights, self._scaled(evidence), evidence.candidates[..., None] >= 0
        usual = (inputs * real).sum(axis=1, keepdims=True) / real.sum(axis=1, keepdims=True)
        gaps = np.take_along_axis(inputs, places[..., None], axis=1) - usual
        start, change = usual @ w["hidden"] + w["bias"], gaps @ w["hidden"]
        rise = (start + change).clip(min=0) - start.clip(min=0)
        slopes = np.divide(rise, change, out=np.zeros_like(rise), where=change != 0)
        credit = gaps * ((slopes * w["out"]) @ w["hidden"].T + w["direct"]) * w["sharpness"]
        return credit @ np.array([[f.startswith(p + ".") for p in PARTS] for f in FEATURES], float)

    def trained(
        self,
        evidence: Evidence,
        right: np.ndarray,
        *,
        epochs: int,
        rate: float,
        decay: float,
        anchored: bool,
        seed: int = 0,
    ) -> "Ranker":
        """After AdamW on the likelihood of any `right` [q, k] parent.

        Args:
            anchored: whether the weights decay towards these, and not towards zero.
        """
        inputs, closed, right = self._scaled(evidence), _closed(evidence), _answers(right)
        w = {name: self.weights[name].copy() for name in _TRAINED}
        first, second = ({name: np.zeros_like(w[name]) for name in w} for _ in range(2))
        rng, count = np.random.default_rng(seed), -(-len(inputs) // _BATCH)
        epoch = (np.array_split(rng.permutation(len(inputs)), count) for _ in range(epochs))
        for step, rows in enumerate((rows for batches in epoch for rows in batches), 1):
            size = rate * min(step / 10, 1 - step / (epochs * count + 1))
            for name, slope in _gradients(w, inputs[rows], closed[rows], right[rows]).items():
                first[name] += 0.1 * (slope - first[name])
                second[name] += 0.01 * (slope**2 - second[name])
                spread = np.sqrt(second[name] / (1 - 0.99**step)) + 1e-6
                pull = decay * (w[name] - anchored * self.weights[name])
                w[name] -= size * (first[name] / (1 - 0.9**step) / spread + pull)
        return Ranker({**self.weights, **w})

    def calibrated(self, logits: np.ndarray, belonging: np.ndarray, right: np.ndarray) -> "Ranker":
        """With the sharpness that best says how often the first is right, on unseen lessons."""
        first = logits[:, :-1].argmax(axis=1)[:, None]
        hits = np.take_along_axis(right, first, axis=1)[:, 0]

        def loss(log_sharpness: float) -> float:
            shares = softmax(logits * np.exp(log_sharpness), axis=1)
            sure = np.take_along_axis(shares, first, axis=1)[:, 0] * belonging
            fit = np.log(np.where(hits, sure, 1 - sure) + 1e-6).sum()
            return float(log_sharpness**2 / (2 * _SHARPNESS_VARIANCE) - fit)

        best = np.exp(minimize_scalar(loss, bounds=(-1.5, 1), method="bounded").x)
        sharpness = (self.weights["sharpness"] * best).astype(np.float32)
        return replace(self, weights={**self.weights, "sharpness": sharpness})

    def _scaled(self, evidence: Evidence) -> np.ndarray:
        scaled = evidence.features - self.weights["mean"]
        scaled *= self.weights["scale"]
        return scaled


def _closed(evidence: Evidence) -> np.ndarray:
    return np.c_[evidence.candidates < 0, ~evidence.partial]


def _answers(right: np.ndarray) -> np.ndarray:
    return np.c_[right, ~right.any(axis=1)]


def _forward(
    w: Mapping[str, np.ndarray], inputs: np.ndarray, closed: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    flat = inputs.reshape(-1, inputs.shape[-1])
    hidden = flat @ w["hidden"]
    hidden += w["bias"]
    np.maximum(hidden, 0, out=hidden)
    scores = (hidden @ w["out"] + flat @ w["direct"]).reshape(inputs.shape[:2])
    return np.where(closed, -np.inf, np.c_[scores, w["elsewhere"].repeat(len(scores))]), hidden


def _gradients(
    w: Mapping[str, np.ndarray], inputs: np.ndarray, closed: np.ndarray, right: np.ndarray
) -> dict[str, np.ndarray]:
    logits, hidden = _forward(w, inputs, closed)
    errors = (softmax(logits, axis=1) - softmax(np.where(right, logits, -np.inf), axis=1)) / _BATCH
    # Subnormal numbers would slow the products down manyfold.
    errors[np.abs(errors) < 1e-12] = 0
    flat, each = inputs.reshape(len(hidden), -1), errors[:, :-1].ravel()
    active = (hidden > 0) * each[:, None]
    return {
        "hidden": flat.T @ active * w["out"],
        "bias": active.sum(axis=0) * w["out"],
        "out": each @ hidden,
        "direct": each @ flat,
        "elsewhere": errors[:, -1].sum(keepdims=True),
    }
