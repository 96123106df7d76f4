"""What a small sentence encoder makes of each concept's label, words, synonyms and definition."""

from collections.abc import Sequence

import numpy as np

from nsc.clouds.embeddings import embed
from nsc.clouds.sources import ByLayer, any_layer, with_extra
from nsc.concept import Concept
from nsc.models.sentences import sentence_model
from nsc.options.run import Options
from nsc.text.labels import head_word, plain
from nsc.text.wording import Wording, genus

NAME = "meanings"
TEXTS = ("label", "head", "synonyms", "definition", "genus")
WORDS = 4
"""After the texts come this many of the label's last words that mean something."""

TOKENS = 32


def add(by_layer: ByLayer, options: Options) -> ByLayer:
    found = list(meanings(any_layer(by_layer).described, options))
    return with_extra(by_layer, NAME, found)


def meanings(concepts: Sequence[Concept], options: Options) -> np.ndarray:
    """[n, len(TEXTS) + WORDS, d]: unit vectors, and zeros for a text that a concept lacks."""
    texts = [text for concept in concepts for text in _texts(concept)]
    present = np.flatnonzero([bool(text) for text in texts])
    vectors = np.zeros((len(texts), sentence_model(options).width), np.float32)
    vectors[present] = embed([texts[at] for at in present], options, max_tokens=TOKENS)
    return vectors.reshape(len(concepts), len(TEXTS) + WORDS, -1)


def parent_factors(found: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """Two [n, d] arrays whose product is high where a term's words point to another's label."""
    label, head, _, _, kind = np.stack([one[: len(TEXTS)] for one in found], axis=1)
    return label + head + kind, label


def _texts(concept: Concept) -> tuple[str, ...]:
    label = plain(concept.label)
    others = ", ".join(name for name in map(plain, concept.synonyms) if name != label)
    texts = label, head_word(concept.label), others, concept.definition or "", genus(concept)
    wording = Wording(concept)
    words = [word for word in dict.fromkeys(wording.label) if word in wording.content][-WORDS:]
    return *texts, *words, *[""] * (WORDS - len(words))
