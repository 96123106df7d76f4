"""From branches with known relations to the ranker's calibrated weights."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch

from nsc.models.sentences import sentence_model
from nsc.options.run import Options
from nsc.scoring.ranker.features import GROUPS
from nsc.scoring.ranker.network import Network
from nsc.scoring.ranker.scorer import probes
from nsc.scoring.ranker.weights import Weights, load_weights
from nsc.scoring.reranker import fit_calibration, softmax_inputs
from nsc.training.examples import Examples, Featured, ListExample, featured
from nsc.training.files import with_mixtures
from nsc.training.lists import Branch
from nsc.training.module import Log, one_cycle, train

Sources = Sequence[tuple[float, Sequence[Featured]]]
"""Branches of several kinds, each with its share of the lists."""

_VALIDATION_LISTS = 400
_BRANCHES_TO_VALIDATE = 10


def fit_ranker(
    training: Sources,
    validation: Sources,
    options: Options,
    *,
    lists: int,
    rate: float,
    start: Weights | None = None,
    log: Log = lambda metrics, step: None,
) -> Weights:
    """Train on that many lists. The validation branches stop it early, and calibrate it.

    With none, it gives no probabilities.

    Args:
        start: weights to begin with. With another sentence encoder, its own layer starts anew.
    """
    torch.manual_seed(options.seed)
    embedded = probes(options)
    network = Network(GROUPS, embedded.shape[1])
    if start:
        state = start.network.state_dict()
        kept = {k: v for k, v in state.items() if start.fits(embedded) or "labels" not in k}
        network.load_state_dict(kept, strict=False)
    checks = []
    if validation:
        drawn = Examples(validation, min(_VALIDATION_LISTS, lists // 8), options.seed + 1)
        checks = [drawn[number] for number in range(len(drawn))]
    examples = Examples(training, lists, options.seed)
    train(
        network,
        examples,
        checks,
        optimizers=one_cycle(rate, 0.1, muon=True),
        batch_size=4,
        trainer=options.trainer,
        log=log,
    )
    weights = Weights.of(network, sentence_model(options).name, embedded)
    return replace(weights, calibration=calibration(network, checks) if checks else {})


def fit_to_branches(
    branches: Sequence[Branch], options: Options, *, lists: int | None, log: Log
) -> Weights:
    """A fit that starts from the shipped weights, and validates on a fifth of the branches."""
    rng = np.random.default_rng(options.seed)
    shuffled = [branches[at] for at in rng.permutation(len(branches))]
    held = len(shuffled) // 5 if len(shuffled) >= _BRANCHES_TO_VALIDATE else 0
    training, validation = (
        [*featured(with_mixtures(part, rng), options, read=True)] if part else []
        for part in (shuffled[held:], shuffled[:held])
    )
    lists = lists or int(np.clip(sum(map(len, branches)), 200, 20_000))
    checked = [(1.0, validation)] if validation else []
    return fit_ranker(
        [(1.0, training)], checked, options, lists=lists, rate=1e-3, start=load_weights(), log=log
    )


@torch.inference_mode()
def calibration(network: Network, examples: Sequence[ListExample]) -> dict[str, float]:
    """Fitted on each child's likeliest parent, in lists that the network was not trained on."""
    claims = []
    for one in examples:
        chances, parents = one.context.softmax(one.odds(network)).max(0)
        right = one.true[parents, torch.arange(len(parents))]
        claims.append(torch.stack([chances, right])[:, one.asked & (chances > 0.05)].numpy())
    stated, right = np.hstack(claims)
    return fit_calibration(softmax_inputs(stated), right > 0)
