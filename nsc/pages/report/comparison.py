"""How runs differ: in their settings, their arcs and their scores."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any

import numpy as np

from nsc.graph.constraints import Pair
from nsc.pages.report.explanation import term_of
from nsc.result import ResultData
from nsc.text.terms import term_key

_RESOLVED = ("model", "heuristic", "layer", "source")
_FINGERPRINTS = ("model_revision", "corpus_fingerprint", "version")
_SHOWN_AS_RESOLVED = ("model.name", "heuristic.name", "contexts.name", "layer", "terms", "gold")
_WITHOUT_EFFECT = ("output_dir", "cache_dir", "tracking", "engine", "trainer.devices")
_TERMS_NAMED = 3
# A difference in one of these explains every difference in the keys that start as given.
_IMPLIES = {
    "objective.name": "objective.",
    "solver.name": "solver.",
    "model": "model_revision",
    "corpus.path": "corpus_fingerprint",
}


@dataclass(frozen=True)
class AlignedRun:
    """A run over the terms of all runs, as indices, with each term's senses merged.

    Attributes:
        arcs: each drawn arc's confidence, or NaN.
        keys: the scored pairs in rising order, each as parent × size + child.
    """

    size: int
    terms: frozenset[int]
    arcs: dict[Pair, float]
    keys: np.ndarray  # [m]
    values: np.ndarray  # [m]

    def scores(self, keys: np.ndarray) -> np.ndarray:
        """NaN for a pair that this run did not score."""
        places = np.searchsorted(self.keys, keys).clip(max=len(self.keys) - 1)
        return np.where(self.keys[places] == keys, self.values[places], np.nan)


@dataclass(frozen=True)
class Agreement:
    """A second run against a first. A measure is NaN where it is undefined.

    Attributes:
        kept, gained, lost: arcs between shared terms that both, the second or the first draws.
        arc_f1: either graph's F1 with the other as its gold.
        pairs: the ordered pairs that both runs scored.
        spearman: the rank correlation of their scores.
        direction: the share of those pairs that both order alike, of those that neither ties.
    """

    shared_terms: int
    kept: int
    gained: int
    lost: int
    arc_f1: float
    pairs: int
    spearman: float
    direction: float


def align(runs: Sequence[ResultData]) -> tuple[list[str], list[AlignedRun]]:
    """All terms, spelt as in the first run that has them, and each run over that list."""
    spellings: dict[str, str] = {}
    for run in runs:
        for node in run.terms:
            term = term_of(run.graph, node)
            spellings.setdefault(term_key(term), term)
    index = {key: place for place, key in enumerate(spellings)}
    return list(spellings.values()), [_aligned(run, index) for run in runs]


def agree(first: AlignedRun, second: AlignedRun) -> Agreement:
    shared = first.terms & second.terms
    before, after = ({arc for arc in run.arcs if shared.issuperset(arc)} for run in (first, second))
    kept = len(before & after)

    both = ~np.isnan(second.scores(first.keys))
    keys = first.keys[both]
    reverse = keys % first.size * first.size + keys // first.size
    scores = [run.scores(keys) for run in (first, second)]
    leads = [np.sign(scores[i] - run.scores(reverse)) for i, run in enumerate((first, second))]
    alike = leads[0] * leads[1]
    return Agreement(
        shared_terms=len(shared),
        kept=kept,
        gained=len(after) - kept,
        lost=len(before) - kept,
        arc_f1=_share(2 * kept, len(before) + len(after)),
        pairs=len(keys),
        spearman=_spearman(*scores),
        direction=_share(int((alike > 0).sum()), int(np.count_nonzero(alike))),
    )


def _aligned(run: ResultData, index: dict[str, int]) -> AlignedRun:
    place = {node: index[term_key(term_of(run.graph, node))] for node in run.terms}
    arcs: dict[Pair, float] = {}
    for parent, child, confidence in run.graph.edges(data="confidence", default=np.nan):
        if (arc := (place[parent], place[child]))[0] != arc[1]:
            arcs[arc] = float(np.fmax(arcs.get(arc, np.nan), confidence))
    terms = np.array(list(place.values()), dtype=np.int64)
    parents, children = terms[run.pairs.parents], terms[run.pairs.children]
    distinct = parents != children
    keys, values = (parents * len(index) + children)[distinct], run.pairs.values[distinct]
    # Of a pair's senses, the best-scoring stand for it.
    best_first = np.argsort(-values, kind="stable")
    keys, firsts = np.unique(keys[best_first], return_index=True)
    return AlignedRun(len(index), frozenset(place.values()), arcs, keys, values[best_first][firsts])


def _spearman(first: np.ndarray, second: np.ndarray) -> float:
    from scipy.stats import spearmanr

    if len(first) < 2 or not np.ptp(first) or not np.ptp(second):
        return np.nan
    return float(spearmanr(first, second).statistic)


def _share(part: int, whole: int) -> float:
    return float(part / whole) if whole else np.nan


def differences(runs: Sequence[ResultData]) -> list[dict[str, str]]:
    """Each run's values of the settings that are not the same in all."""
    options = [_settings(run) for run in runs]
    models = {values["model"] for values in options if "model" in values}
    short_names_differ = len({PurePath(model).name for model in models}) == len(models)
    for name, values in zip(_list_names(runs), options, strict=True):
        values["terms"] = name
        if short_names_differ and "model" in values:
            values["model"] = PurePath(values["model"]).name

    keys = dict.fromkeys(key for values in options for key in values)
    differing = [key for key in keys if len({s[key] for s in options if key in s}) > 1]
    implied = tuple(start for cause, start in _IMPLIES.items() if cause in differing)
    differing = [key for key in differing if key in _IMPLIES or not key.startswith(implied)]
    return [{key: values[key] for key in differing if key in values} for values in options]


def spell(options: Mapping[str, str]) -> str:
    """The settings as overrides."""
    return " ".join(f"{key.removesuffix('.name')}={value}" for key, value in options.items())


def _list_names(runs: Sequence[ResultData]) -> list[str]:
    """One name for each distinct list of terms. Lists that share a name are numbered."""
    # Coverage also holds the terms that a run dropped.
    given = ([row.term for row in run.coverage] or run.terms for run in runs)
    lists = [frozenset(term_key(term).partition("#")[0] for term in terms) for terms in given]
    names: dict[frozenset[str], str] = {}
    for terms, run in zip(lists, runs, strict=True):
        names.setdefault(terms, _list_name(run))
    namesakes = [[other for other in names if names[other] == names[terms]] for terms in lists]
    return [
        names[terms] + (f"#{same.index(terms) + 1}" if len(same) > 1 else "")
        for terms, same in zip(lists, namesakes, strict=True)
    ]


def _list_name(run: ResultData) -> str:
    """Its file, its built-in name, or else its first terms."""
    given = run.config.get("terms")
    given = given if isinstance(given, Mapping) else {}
    if given.get("file"):
        return PurePath(given["file"]).name
    if given.get("name") and not given.get("list"):
        return str(given["name"])
    terms = list(map(str, given.get("list") or run.terms))
    return f"[{','.join(terms[:_TERMS_NAMED])}{',…' if len(terms) > _TERMS_NAMED else ''}]"


def _settings(run: ResultData) -> dict[str, str]:
    facts = run.provenance
    options = {key: facts[key] for key in _RESOLVED if key in facts}
    skipped = tuple(f"{key}." for key in _SHOWN_AS_RESOLVED + _WITHOUT_EFFECT)
    options |= {key: text for key, text in _leaves(run.config) if not f"{key}.".startswith(skipped)}
    return options | {key: facts[key][:8] for key in _FINGERPRINTS if key in facts}


def _leaves(config: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in config.items():
        if isinstance(value, Mapping):
            yield from _leaves(value, f"{prefix}{key}.")
        elif value is None or isinstance(value, bool):
            yield f"{prefix}{key}", {None: "null", True: "true", False: "false"}[value]
        else:
            # 1 and 1.0 are one setting.
            yield f"{prefix}{key}", f"{value:g}" if isinstance(value, float) else str(value)
