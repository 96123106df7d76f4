"""Names that say nothing. The encoder finds any string a little like some concept."""

from pathlib import Path

import numpy as np
from scipy.special import expit

from nsc.clouds.cache import read_entry
from nsc.errors import require_version
from nsc.placing.descriptions import Descriptions
from nsc.placing.index import Index

WEIGHTS = Path(__file__).parent / "nonsense.safetensors"
"""Made by `python -m experiments.placing_nonsense`."""

VERSION = 1


def nonsense(index: Index, new: Descriptions) -> np.ndarray:
    """[q]: the probability that a term is only a made-up name, by its label's embedding.

    It is 0 for a term with a definition, or with a word that the taxonomy has too.
    """
    entry = read_entry(WEIGHTS)
    require_version(WEIGHTS, entry.meta["format_version"], VERSION)
    is_defined = np.array([bool(concept.definition) for concept in new.concepts])
    chances = expit(new.labels @ entry.arrays["direction"] + entry.arrays["bias"])
    return np.where(is_defined | index.shares_a_word(new), 0, chances)
