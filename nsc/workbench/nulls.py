"""The passes of the causal test, and the parent's lead over each null.

A parent's concept is the mean direction of its other children's states. Unrelated nouns, the
carriers, are given the child's coordinate along it, and the model is asked what they are.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, cycle, islice, product
from weakref import WeakKeyDictionary

import networkx as nx
import numpy as np

from nsc.clouds.sources.frames import frames_of
from nsc.errors import NSCError
from nsc.models.patching import Answers, Patch, Patcher, Prompt, Word
from nsc.models.states import ModelInfo
from nsc.options.run import Options
from nsc.text.frames import Frame, load_reference
from nsc.text.labels import head_forms

# These, and the frames, were chosen on the tuning families of experiments/causal_arcs.py.
AMPLIFICATION = 2.0
"""The child's coordinate is multiplied by this, since a carrier keeps a meaning of its own."""
DISCOUNT = 0.5
"""A word's score is its log-probability, less this much of its usual one in the frame."""
WRONG_PARENTS = 30
"""How many of the vocabulary's best-scoring words a parent is set against, in the carriers."""
WORD_ALLOWANCE = 2.0
"""How far, in nats, a parent may trail the vocabulary's best words, which include its synonyms."""
STRAY_ALLOWANCE = 1.5
"""How far, in nats, a child may trail its siblings in the score that it gives the parent."""
SIBLING_ALLOWANCE = 0.5
"""How far, in nats, a parent may trail a sibling, which may be so typical as to stand for it."""

_FRAMES = {
    "next": (
        "It is {a term} or some other [MASK]",
        "It is {a term} or any other [MASK]",
        "It is {a term} or other [MASK]",
        "It is {a term} or another [MASK]",
        "It is {a term} or similar [MASK]",
        "The {term}, like any other [MASK]",
        "The {term} and every other [MASK]",
        "Neither the {term} nor any other [MASK]",
    ),
    "mask": (
        "It is {a term} or some other [MASK].",
        "The {term}, like any other [MASK].",
        "{a term} or any other [MASK].",
        "{a term} or similar [MASK].",
        "{a term} is a type of [MASK].",
        "{terms} and other [MASK].",
        "A [MASK] such as {a term}.",
        "[MASK] such as {terms}.",
    ),
}
_CARRIERS, _NOUNS, _TESTS_AT_ONCE = 8, 24, 32
# The vocabulary and the reference nouns' answers, for as long as their text encoder lives.
_backgrounds: WeakKeyDictionary[object, dict] = WeakKeyDictionary()

Site = tuple[int, ...]
"""The layers that are patched together."""

Leads = dict[str, np.ndarray]
"""By null, the parent's lead in nats [carriers, terms]."""


class Trials:
    """What a graph's arcs share: F frames, K carriers, each in one frame, and V words."""

    def __init__(self, graph: nx.DiGraph, options: Options) -> None:
        self._graph, self._model = graph, Patcher(options.model, options.trainer)
        self._frames = frames = _frames(options, self._model.info)
        self._labels = {node: str(graph.nodes[node].get("label", node)) for node in graph}
        self._forms = {
            node: [*dict.fromkeys(map(self._word, head_forms(label, frames[0].language)))]
            for node, label in self._labels.items()
        }
        nouns = load_reference(options.contexts.reference, options.encoding)
        drawn = [nouns[n] for n in np.random.default_rng(options.seed).permutation(len(nouns))]
        words, background = self._background(drawn[:_NOUNS])

        self._ids = np.union1d(words, self._firsts(graph))
        self._is_word = np.isin(self._ids, words)
        self._is_parent = np.isin(self._ids, self._firsts(node for node in graph if graph[node]))
        self._rows, self._biases = self._model.head.rows(self._ids.tolist())
        self._origins = {k: self._by_frame(v).mean(axis=0) for k, v in background.states.items()}
        logs = self._by_frame(self._logs(background))
        peaks = logs.max(axis=0)
        self._usual = peaks + np.log(np.exp(logs - peaks).mean(axis=0))  # [F, V]

        # A carrier's earlier tokens would go unpatched, so those of one token come first.
        drawn.sort(key=lambda noun: (noun in self._labels.values(), len(self._word(noun))))
        count = len(frames) * -(-_CARRIERS // len(frames))
        self._frame_of = np.arange(count) % len(frames)
        pairs = islice(zip(cycle(frames), cycle(drawn)), count)
        self._carriers = [frame.fill(noun) for frame, noun in pairs]

    def of_family(self, parent: str, sites: Sequence[Site]) -> Iterator[tuple[str, Site, Leads]]:
        """The leads of each of a parent's children, at each site."""
        children, forms = list(self._graph[parent]), self._forms[parent]
        clean = self._model.ask([Prompt(carrier, forms) for carrier in self._carriers])
        # A form's usual log-probability is its first token's, and what the rest adds in carriers.
        first = np.searchsorted(self._ids, self._firsts([parent]))
        later = _said(clean) - self._logs(clean, words=first)
        discounts = DISCOUNT * (self._usual[:, first] + later.mean(axis=0))  # [F, forms]
        unpatched = (_said(clean) - discounts[self._frame_of]).max(axis=-1)  # [K]

        labels = [self._labels[node] for node in (*children, parent)]
        own = self._ask(labels, forms, sorted({layer for site in sites for layer in site}))
        said = self._by_frame(_said(own))[:-1]  # [children, F, forms]
        scores = (said - discounts).max(axis=-1)  # [children, F]
        own_rows = np.arange(len(own.words)).reshape(len(labels), -1)
        in_parent = self._logs(own, own_rows[-1])  # [F, V]
        patches = {layer: self._patches(states, layer) for layer, states in own.states.items()}
        # An ancestor is no wrong parent, and nor is the "instrument" of "musical instrument".
        above = [*self._firsts(nx.ancestors(self._graph, parent)), *chain(*forms)]
        is_child = np.isin(self._ids, self._firsts(children))

        tests = product(range(len(children)), sites)
        while batch := list(islice(tests, _TESTS_AT_ONCE)):
            prompts = [
                Prompt(carrier, forms, {layer: patches[layer][place][frame] for layer in site})
                for place, site in batch
                for carrier, frame in zip(self._carriers, self._frame_of, strict=True)
            ]
            answers, shape = self._model.ask(prompts), (len(batch), len(self._carriers), -1)
            gained = (_said(answers).reshape(shape) - discounts[self._frame_of]).max(axis=-1)
            moved = self._logs(answers).reshape(shape) - DISCOUNT * self._usual[self._frame_of]
            asked = own_rows[[place for place, _ in batch]].ravel()
            plain = self._by_frame(self._logs(own, asked)) - DISCOUNT * self._usual
            for test, (place, site) in enumerate(batch):
                child, score, patched = (
                    children[place],
                    scores[place, :, None],
                    gained[test, :, None],
                )
                # A model repeats the words of its prompt, so the child is no rival either.
                rivals = ~np.isin(self._ids, [*chain(*self._forms[child]), *above])
                words = rivals & self._is_word
                reverse = in_parent[:, np.isin(self._ids, self._firsts([child]))]
                wrong = _best(moved[test], words, WRONG_PARENTS)
                sibling = _best(plain[test], rivals & is_child, 1)
                siblings = np.delete(scores, place, axis=0).mean(axis=0)[:, None]
                leads = {
                    "no patch": patched - unpatched[:, None],
                    "wrong parents": patched - wrong + WORD_ALLOWANCE,
                    "a better word": score - _best(plain[test], words, 1) + WORD_ALLOWANCE,
                    "another parent": score - _best(plain[test], rivals & self._is_parent, 1),
                    "a sibling as parent": score - sibling + SIBLING_ALLOWANCE,
                    "stray": score - siblings + STRAY_ALLOWANCE,
                    "reversed": (said[place].max(axis=1) - reverse.max(axis=1))[:, None],
                }
                yield child, site, {null: lead for null, lead in leads.items() if lead.size}

    def _patches(self, states: np.ndarray, layer: int) -> list[list[Patch]]:
        """For each child and frame, its coordinate along the mean of the other children."""
        offsets = self._by_frame(states)[:-1] - self._origins[layer]
        others = offsets.sum(axis=0) - offsets
        directions = others / np.linalg.norm(others, axis=-1, keepdims=True).clip(min=1e-12)
        coordinates = np.vecdot(self._origins[layer] + AMPLIFICATION * offsets, directions)
        return [list(map(Patch, *child)) for child in zip(directions, coordinates, strict=True)]

    def _background(self, nouns: Sequence[str]) -> tuple[list[int], Answers]:
        """The vocabulary's whole words, and the nouns' answers in every frame."""
        known = _backgrounds.setdefault(self._model.network, {})
        if (key := (*self._frames, *nouns)) not in known:
            words = list(self._model.tokens.whole_words().values())
            if not words:
                raise NSCError(f"{self._model.info.name} has no whole words to be wrong parents.")
            known.clear()
            known[key] = words, self._ask(nouns, (), range(self._model.info.depth + 1))
        return known[key]

    def _ask(self, terms: Sequence[str], words: Sequence[Word], layers: Sequence[int]) -> Answers:
        prompts = [Prompt(frame.fill(term), words) for term in terms for frame in self._frames]
        return self._model.ask(prompts, layers)

    def _logs(
        self,
        answers: Answers,
        prompts: np.ndarray | slice = slice(None),
        words: np.ndarray | slice = slice(None),
    ) -> np.ndarray:
        """[prompts, words]: log-probabilities."""
        products = answers.head_states[prompts] @ self._rows[words].T + self._biases[words]
        return self._model.info.capped(products) - answers.log_normaliser[prompts, None]

    def _by_frame(self, values: np.ndarray) -> np.ndarray:
        return values.reshape(-1, len(self._frames), values.shape[-1])

    def _firsts(self, nodes: Iterable[str]) -> list[int]:
        """The first token of each one's singular and plural. A rival is read by that alone."""
        return [form[0] for node in nodes for form in self._forms[node]]

    def _word(self, text: str) -> Word:
        return tuple(self._model.tokens.subwords(text)[0])


def _said(answers: Answers) -> np.ndarray:
    """[prompts, forms]: the log-probabilities of the parent's singular and plural."""
    return np.array(answers.words)


def _best(scores: np.ndarray, among: np.ndarray, count: int) -> np.ndarray:
    """[trials, count]: the columns of the highest mean."""
    chosen = scores[:, among]
    return chosen[:, np.argsort(-chosen.mean(axis=0))[:count]]


def _frames(options: Options, info: ModelInfo) -> list[Frame]:
    if options.relation == "is_a" and not (options.contexts.frames or options.examples):
        return [Frame("up", text, options.language) for text in _FRAMES[info.slot]]
    frames = [f for f in frames_of(options, info) if f.kind == "up" and f.slot_count == 1]
    if len(frames) < 2:
        raise NSCError("A causal test is measured over up frames of one slot; give at least two.")
    return frames
