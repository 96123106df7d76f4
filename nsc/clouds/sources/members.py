"""Finding each term's members: the output head proposes words, and is asked back about each."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import chain

import numpy as np
from scipy.special import expit, logsumexp

from nsc.clouds.cloud_set import CloudSet
from nsc.clouds.frame_clouds import FrameClouds
from nsc.clouds.kernel import lift_units
from nsc.clouds.member_clouds import MemberClouds
from nsc.clouds.sources import ByLayer, any_layer, extraction_for, layers_of
from nsc.clouds.sources.corpus import scan
from nsc.clouds.sources.frames import read_frames
from nsc.clouds.vectors import unit
from nsc.clouds.vocabulary import Vocabulary, vocabulary_of
from nsc.concept import Concept
from nsc.errors import NSCError
from nsc.options.contexts import Contexts
from nsc.options.run import Options
from nsc.text.frames import Frame, load_reference
from nsc.text.inflection import head as head_word
from nsc.text.inflection import is_english
from nsc.text.labels import head_forms, singular
from nsc.text.statements import member_cues, stated_members
from nsc.text.word_lists import word_list

# Chosen on the training lists; `python -m experiments.members DATA fit` gives the weights.
CANDIDATES = 20
LEAST_WEIGHT = 0.05
WEIGHTS = {"term_above": 0.99, "term_below": -0.66, "word_below": 0.58, "level": 2.6}
"""A member's log-odds, from the log-probabilities of the term in the word's up slots and in its
down slots, and of the word in the term's down slots."""

# How much of a word's log-probability in the reference nouns' slots is held against it.
_DISCOUNT = 0.5
# Each sentence that states a member halves the doubt that is left.
_DOUBT = 0.5
_CUE_CONTEXTS, _CUE_WINDOW = 256, 16


def lacking(clouds: CloudSet, options: Options) -> str | None:
    """Why these terms can have no members, if they cannot."""
    frames = clouds.frames
    if not (frames and frames.head):
        return "the model has no output head to name them"
    if not (len(frames.slots_of("up")) and len(frames.slots_of("down"))):
        return "the frames need both up and down slots to name them"
    if not vocabulary_of(options).words:
        return "the model has no whole words in lower case to name them with"
    return None


def add(by_layer: ByLayer, options: Options) -> ByLayer:
    clouds = any_layer(by_layer)
    if reason := lacking(clouds, options):
        raise NSCError(f"contexts=members finds no members, as {reason}; use contexts=frames.")
    assert clouds.frames
    frames, layers = clouds.frames, layers_of(by_layer)
    stated = _stated(frames.terms, options)
    proposed = propose(frames, vocabulary_of(options), stated)
    heads = {
        word: _head(word, frames.frames[0].language) for word in chain(frames.terms, *proposed)
    }
    read = read_words(frames, [*heads, *heads.values()], layers, options)
    row_of = {word: row for row, word in enumerate(read.terms)}
    rows, weights, added = [], [], []
    for term, said, found, features in zip(
        frames.terms, stated, proposed, member_features(frames, proposed, read), strict=True
    ):
        believed = expit(sum(WEIGHTS[name] * column for name, column in features.items()))
        weight = 1 - (1 - believed) * _DOUBT ** np.array([said.get(word, 0) for word in found])
        kept = np.argsort(-weight, kind="stable")[: np.count_nonzero(weight >= LEAST_WEIGHT)]
        rows.append(np.append(row_of[term], np.array([row_of[word] for word in found], int)[kept]))
        weights.append(np.append(1.0, weight[kept]))
        added.append((weight - believed)[kept].sum())
    origins = _origins(frames, read, options)
    centred = {layer: own.mean(axis=1) - origins[layer] for layer, own in read.own.items()}
    lengths = {layer: np.linalg.norm(one, axis=1) for layer, one in centred.items()}
    # A phrase lies halfway to its head: orange juice is more of a juice than of an orange.
    toward = [row_of[heads.get(word, word)] for word in read.terms]
    units = {layer: unit(unit(one) + unit(one)[toward]) for layer, one in centred.items()}
    members = MemberClouds(
        words=read.terms,
        passages=tuple(read.frames[0].fill(word) for word in read.terms),
        states={
            layer: lift_units(one, options.kernel, options.seed) for layer, one in units.items()
        },
        origins=origins,
        lengths=lengths,
        rows=tuple(rows),
        weights=tuple(weights),
        stated=np.array(added),
    )
    return {layer: replace(one, members=members) for layer, one in by_layer.items()}


def propose(
    frames: FrameClouds, vocabulary: Vocabulary, stated: Sequence[Mapping[str, int]]
) -> list[dict[str, float]]:
    """Each term's candidates in the singular, with their log-probabilities in its down slots."""
    assert frames.head
    head, slots, language = frames.head, frames.slots_of("down"), frames.frames[0].language

    def logs(states: np.ndarray, normalisers: np.ndarray) -> np.ndarray:
        logits = head.capped(states[slots] @ vocabulary.rows.T + vocabulary.biases)
        return logits - normalisers[slots, None]

    usual, function_words = logs(*frames.reference_head_means()), word_list("function_words")
    place_of = {word: place for place, word in enumerate(vocabulary.words)}
    proposed = []
    for row, term in enumerate(frames.terms):
        own = logs(head.states[row], head.log_normaliser[row])
        lifted = own - _DISCOUNT * usual
        # A word must stand out in some slot, and not be absurd in the others.
        ranked = np.argsort(-lifted.max(axis=0) - lifted.mean(axis=0))[: 3 * CANDIDATES]
        spelt = (vocabulary.words[place] for place in ranked)
        words = dict.fromkeys(singular(w, language) for w in spelt if w not in function_words)
        # Juice is no kind of orange juice, and nor is an orange.
        itself = {singular(w, language).lower() for w in (term, *re.findall(r"\w+", term))}
        found = {}
        for word in [*[word for word in words if word not in itself][:CANDIDATES], *stated[row]]:
            forms = [place_of[form] for form in {*head_forms(word, language)} if form in place_of]
            # A stated word of several tokens is taken to be as likely as the last candidate.
            known = own[:, forms or ranked[-1:]]
            found[word] = float(np.logaddexp.reduce(known, axis=None) - np.log(len(slots)))
        proposed.append({word: log for word, log in found.items() if word not in itself})
    return proposed


def read_words(
    frames: FrameClouds,
    wanted: Iterable[str],
    layers: Sequence[int],
    options: Options,
) -> FrameClouds:
    """The words, once each, in a few of the terms' frames."""
    words, few = sorted(set(wanted)), word_frames(frames.frames)
    groups = [[frame.fill(word) for frame in few] for word in words]
    return read_frames(words, groups, few, sorted(layers), extraction_for(options), "Members")


def word_frames(frames: Sequence[Frame]) -> tuple[Frame, ...]:
    """The frames that a candidate is read in. They are few, as candidates are many."""
    up, down = ([frame for frame in frames if frame.kind == kind] for kind in ("up", "down"))
    if len(up) < 5 or len(down) < 2:
        return (*up[:3], down[0])
    return up[1], up[2], up[4], down[1]


def member_features(
    frames: FrameClouds, proposed: Sequence[Mapping[str, float]], read: FrameClouds
) -> list[dict[str, np.ndarray]]:
    """For each term, what `WEIGHTS` weighs, with one entry a candidate."""
    assert frames.head and read.head
    head, row_of = read.head, {word: row for row, word in enumerate(read.terms)}
    hosts = [np.array([row_of[word] for word in found], int) for found in proposed]
    ends = np.cumsum([len(own) for own in hosts])
    forms = []
    for column in (frames.head.pieces, frames.head.plurals):
        # A masked model has one slot for all the subwords, and gives their mean.
        used = slice(1 if head.chain else None)
        products = [
            head.states[own] @ pieces.rows[used].mean(axis=0) + pieces.biases[used].mean()
            for own, pieces in zip(hosts, column, strict=True)
        ]
        logs = head.capped(np.vstack(products)) - head.log_normaliser[np.concatenate(hosts)]
        if head.chain:
            spelt = [
                tuple(p.ids.tolist()) for own, p in zip(hosts, column, strict=True) for _ in own
            ]
            logs += head.chain.later_tokens(np.concatenate(hosts), spelt)
        forms.append(logs)
    features = []
    for found, one, many, logs in zip(
        proposed,
        frames.head.pieces,
        frames.head.plurals,
        np.split(np.array(forms), ends[:-1], axis=1),
        strict=True,
    ):
        logs = logs[:1] if np.array_equal(one.ids, many.ids) else logs
        above, below = (
            logsumexp(logs[..., slots], axis=(0, 2)) - np.log(len(slots))
            for slots in map(read.slots_of, ("up", "down"))
        )
        features.append(
            {
                "term_above": above,
                "term_below": below,
                "word_below": np.array([*found.values()]),
                "level": np.ones(len(found)),
            }
        )
    return features


def _head(label: str, language: str | None) -> str:
    """The head word of an English phrase, and any other label itself."""
    one = singular(label, language)
    return head_word(one) if " " in one and is_english(language) else label


def _origins(frames: FrameClouds, read: FrameClouds, options: Options) -> dict[int, np.ndarray]:
    """By layer, the reference nouns' mean state in the frames that the words were read in."""
    if options.kernel.name == "linear":
        places = [frames.frames.index(frame) for frame in read.frames]
        return {layer: frames.reference_means(layer)[0][places].mean(axis=0) for layer in read.own}
    # The frames' own reference has been lifted by the kernel.
    nouns = load_reference(options.contexts.reference, options.encoding)
    states = read_words(frames, nouns, list(read.own), options).own
    return {layer: own.mean(axis=(0, 1)) for layer, own in states.items()}


def _stated(terms: Sequence[str], options: Options) -> list[dict[str, int]]:
    """For each term, how many sentences of the corpus name each word as one of its kinds."""
    asked = options.source == "members" and options.corpus
    if not asked or not is_english(options.language):
        return [{} for _ in terms]
    cues = {cue: Concept(cue) for term in terms for cue in member_cues(term)}
    contexts = Contexts(min=1, max=_CUE_CONTEXTS, window=_CUE_WINDOW, match="verbatim")
    samples = dict(zip(cues, scan(cues, replace(options, contexts=contexts)), strict=True))
    found = (
        stated_members(term, (one for cue in member_cues(term) for one in samples[cue].passages))
        for term in terms
    )
    return [dict(counts.most_common(CANDIDATES)) for counts in found]
