"""Fine-tuning the network on a taxonomy's own arcs, by taking its leaves out and placing them."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from nsc.clouds.cache import Cache
from nsc.concept import Concept
from nsc.files import digest
from nsc.models.sentences import sentence_model
from nsc.options.run import Options
from nsc.placing.descriptions import describe, fingerprint
from nsc.placing.features import shortlists_by_block
from nsc.placing.index import Index
from nsc.progress import progress
from nsc.scoring.ranker.weights import Weights

if TYPE_CHECKING:
    from nsc.placing.network import Examples

_LEAST_LEAVES = 20
_MOST_EXAMPLES = 2000
_ROUNDS = 12
# Chosen on held-out leaves of taxonomies that the shipped weights were not trained on.
_EPOCHS, _RATE = 4, 1e-3
# From this size on, only a round number of concepts is used. It has this many binary digits before
# its zeros, so a taxonomy that grows at its end is tuned on again after 3 to 6%.
_ALWAYS_WHOLE, _SIZE_BITS = 768, 5
_KIND = "rankers"


def tuned(prior: Weights, index: Index, options: Options) -> Weights:
    """The weights for this taxonomy, through the cache. With few leaves they stay as they are."""
    step = 1 if index.size < _ALWAYS_WHOLE else 2 ** (index.size.bit_length() - _SIZE_BITS)
    size = index.size - index.size % step
    arcs = index.arcs[(index.arcs < size).all(axis=1)]
    if len(leaves := np.setdiff1d(arcs[:, 1], arcs[:, 0])) < _LEAST_LEAVES:
        return prior
    content = fingerprint(index.known.concepts[:size]), sorted(arcs.tolist())
    numbers = [array.tolist() for _, array in sorted(prior.arrays.items())]
    key = digest(content, numbers, sentence_model(options).revision, _MOST_EXAMPLES, _EPOCHS, _RATE)
    cache = Cache(options.cache_dir)
    if entry := cache.read(_KIND, key):
        return Weights.from_entry(entry.meta, entry.arrays)

    from nsc.placing.network import Examples, trained

    examples = Examples.joined([*_examples(index, leaves, np.arange(size, index.size), options)])
    network = trained(prior.network, examples, epochs=_EPOCHS, rate=_RATE, decay=0.0)
    weights = Weights.of(network, prior.encoder, prior.probes)
    cache.write(_KIND, key, weights.entry())
    return weights


def _examples(
    index: Index, leaves: np.ndarray, unused: np.ndarray, options: Options
) -> Iterator["Examples"]:
    """Each round takes a few leaves out of the taxonomy, and shortlists their parents in the rest.

    A new term may come as a bare label, so a leaf with a definition or synonyms is asked both ways.
    """
    from nsc.placing.network import Examples

    leaves, known = np.random.default_rng(0).permutation(leaves), index.known.concepts
    is_rich = np.array([bool(known[leaf].definition or known[leaf].synonyms) for leaf in leaves])
    taken = np.flatnonzero(np.cumsum(1 + is_rich) <= _MOST_EXAMPLES)
    with progress("Reading the taxonomy's leaves", (1 + is_rich[taken]).sum()) as advance:
        for places in np.array_split(taken, -(-len(taken) * _ROUNDS // len(leaves))):
            rest, parents = index.without(np.r_[leaves[places], unused])
            rich = np.flatnonzero(is_rich[places])
            concepts = [known[leaf] for leaf in leaves[places]]
            concepts += [Concept(concepts[at].label) for at in rich]
            answers = iter(parents[: len(places)] + [parents[at] for at in rich])
            for block in shortlists_by_block(rest, describe(concepts, options), options):
                yield Examples.of(block, [next(answers) for _ in block.labels])
                advance(len(block.labels))
