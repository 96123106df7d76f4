"""What a corpus says of new terms: the words that could stand in for them, and stated parents.

With the term masked in its sentences, the model offers other words for the slot. The term goes
where they would go, as far as its own name says nothing.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from scipy.special import softmax

from nsc.clouds.sources import extraction_for
from nsc.clouds.sources.context_slots import MASKED_CONTEXTS, Slots, read_slots, slot
from nsc.clouds.sources.corpus import scan
from nsc.clouds.vocabulary import Vocabulary, vocabulary_of
from nsc.concept import Concept
from nsc.errors import NSCError
from nsc.options.run import Options
from nsc.placing.descriptions import describe
from nsc.placing.features import highest
from nsc.placing.index import Index
from nsc.placing.ranking import Placer, Ranking
from nsc.text.inflection import singular
from nsc.text.statements import Statement
from nsc.text.word_lists import word_list
from nsc.text.wording import Wording

# Chosen on the leaves of experiments/data/common_train.tsv, under made-up names.
_SUBSTITUTES = 8
_OWN_IF_BROAD, _OWN_IF_LEAF = 0.8, 0.1
_SAY_IF_LISTED = 2.0
# These were chosen by hand.
_TRUSTED_NAME = 4
_LEAST_SHARE, _LEAST_SHARE_IF_UNKNOWN = 0.25, 0.8
_ENOUGH_SENTENCES = 3
_STATEMENT_DOUBT = 1.0
_SOUGHT_PARENTS = 2000


@dataclass(frozen=True)
class Usage:
    """
    Attributes:
        is_known: whether the term has a definition, or a head word in the model's vocabulary.
        words: what could replace the term in its `sentences`, with shares that sum to 1.
        statement: the commonest that calls the term a kind of something, which is `parent`.
    """

    sentences: int
    is_known: bool
    words: dict[str, float]
    statement: Statement | None = None
    parent: int | None = None


def read_usage(concepts: Mapping[str, Concept], index: Index, options: Options) -> list[Usage]:
    extraction = extraction_for(options)
    if not extraction.info.has_head:
        raise NSCError(
            f"{extraction.info.name} has no output head to read a corpus with; choose another."
        )
    # Keys that no label can be, as a label has no space at its start.
    rows = {f" {row}": int(row) for row in highest(index.descendants, _SOUGHT_PARENTS)}
    sought = {**concepts, **{key: index.known.concepts[row] for key, row in rows.items()}}
    contexts = replace(options.contexts, min=1, max=MASKED_CONTEXTS)
    samples = scan(sought, replace(options, contexts=contexts))[: len(concepts)]
    last = extraction.info.slot == "next"
    groups = [
        [slot(p.text[: p.spans[0][0]], p.text[p.spans[0][1] :], last) for p in sample.passages]
        for sample in samples
    ]
    slots = iter(read_slots([group for group in groups if group], extraction))
    vocabulary = vocabulary_of(options)
    usages, known = [], set(vocabulary.words)
    for concept, group, sample in zip(concepts.values(), groups, samples, strict=True):
        words = _substitutes(next(slots), vocabulary) if group else {}
        said = next((said for said in sample.statements if said.parent in rows), None)
        is_known = bool(concept.definition) or Wording(concept).core[-1] in known
        usages.append(Usage(len(group), is_known, words, said, rows[said.parent] if said else None))
    return usages


def informed(by_name: Ranking, usages: Sequence[Usage], placer: Placer) -> Ranking:
    """A mixture of two rankings, which leans to the corpus where the name finds no parent."""
    homes = _homes({word for usage in usages for word in usage.words}, placer)
    parents, probabilities = by_name.parents.copy(), by_name.probabilities.copy()
    for row, usage in enumerate(usages):
        if not (sources := _sources(usage, homes)):
            continue
        least = _LEAST_SHARE if usage.is_known else _LEAST_SHARE_IF_UNKNOWN
        share = max(1 - probabilities[row].sum() ** _TRUSTED_NAME, least)
        kept = probabilities[row] * (1 - share * sum(weight for weight, _ in sources))
        mixed = Counter(dict(zip(parents[row].tolist(), kept.tolist(), strict=True)))
        for weight, home in sources:
            mixed.update({parent: share * weight * chance for parent, chance in home.items()})
        parents[row], probabilities[row] = zip(*mixed.most_common(len(kept)), strict=True)
    return by_name.revised("corpus", parents, probabilities)


class _Home(NamedTuple):
    """Where a term goes that is used like some word, and how much that word's say counts."""

    parents: dict[int, float]
    say: float = 1.0


def _homes(words: set[str], placer: Placer) -> dict[str, _Home]:
    """A leaf that can stand in for a term is mostly its sibling, and a broad word its parent."""
    index, homes = placer.index, dict[str, _Home]()
    for word in words:
        named = index.named([(word,)])[0].tolist()
        found: Counter[int] = Counter()
        for row in named:
            above = index.parents[row].tolist()
            own = (_OWN_IF_BROAD if index.children.sizes[row] else _OWN_IF_LEAF) if above else 1
            shares = {row: own} | {parent: (1 - own) / len(above) for parent in above}
            found.update({concept: share / len(named) for concept, share in shares.items()})
        homes |= {word: _Home(dict(found), _SAY_IF_LISTED)} if named else {}
    if others := sorted(words - set(homes)):
        ranking = placer.rank(describe([*map(Concept, others)], placer.options))
        rows = zip(ranking.parents.tolist(), ranking.probabilities.tolist(), strict=True)
        homes |= {w: _Home(dict(zip(*r, strict=True))) for w, r in zip(others, rows, strict=True)}
    return homes


def _sources(usage: Usage, homes: Mapping[str, _Home]) -> list[tuple[float, dict[int, float]]]:
    """Distributions over parents, with weights that sum to 1 once there is evidence enough."""
    count = usage.statement.count if usage.statement else 0
    stated = count / (count + _STATEMENT_DOUBT)
    says = {word: share * homes[word].say for word, share in usage.words.items()}
    rest = (1 - stated) * min(usage.sentences / _ENOUGH_SENTENCES, 1)
    sources = [(rest * say / sum(says.values()), homes[word].parents) for word, say in says.items()]
    return sources + ([] if usage.parent is None else [(stated, {usage.parent: 1.0})])


def _substitutes(slots: Slots, vocabulary: Vocabulary) -> dict[str, float]:
    """Shares that sum to 1."""
    fits = vocabulary.fits(slots)
    empty = word_list("function_words") | word_list("general_words")
    found: dict[str, float] = {}
    for row in highest(fits, 20 * _SUBSTITUTES):
        word = vocabulary.words[row]
        if len(word) > 2 and empty.isdisjoint((word, singular(word))):
            found.setdefault(singular(word), fits[row])
    best = list(found)[:_SUBSTITUTES]
    shares = softmax([found[word] for word in best]).tolist() if best else []
    return dict(zip(best, shares, strict=True))
