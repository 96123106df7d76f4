"""Cached extraction: only passages that miss the cache reach the model."""

import re
import uuid
from collections.abc import Callable, Container, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from pathlib import Path

import numpy as np

from nsc.clouds.cache import Cache, Entry
from nsc.errors import NSCError
from nsc.files import digest
from nsc.models.download import locate, read_config, revision_of
from nsc.models.engines import choose_engine
from nsc.models.engines.local import LocalEngine
from nsc.models.states import ModelInfo, Question, States
from nsc.models.tokens import unknown_among, warn_of_unknown
from nsc.options.model import DEFAULT_MODEL, Model, weights_dtype
from nsc.options.run import Options
from nsc.text.passage import Passage

Part = int | str
"""A layer, or HEAD."""

HEAD = "head"
_CHAIN = "chain"

DEFAULT_INFO = ModelInfo(
    DEFAULT_MODEL, "86b5e0934494bd15c9632b12f734a8a67f723594", 12, 768, "mask", True
)
"""What loading the default model finds, so that a first run refuses bad input without torch."""


def model_info(options: Options) -> ModelInfo:
    """What the model is. A named text model is loaded to find out, and the answer is cached."""
    model, name = options.model, str(options.model.name)
    if model.loaded:
        return _describe_loaded(model)
    revision = revision_of(model)
    if options.modality != "text":
        config = read_config(model, locate(model))
        return replace(ModelInfo.from_config(name, revision, config), edition=1)
    if revision == DEFAULT_INFO.revision:
        return replace(DEFAULT_INFO, name=name)
    cache, kind, key = Cache(options.cache_dir), _kind(name), f"{digest(revision)}-info"
    if entry := cache.read(kind, key):
        return replace(ModelInfo(**entry.meta), name=name)
    info = choose_engine(options.engine, model, options.trainer).encoder().info
    # A read-only cache is still worth reading.
    with suppress(NSCError):
        cache.write(kind, key, Entry({}, asdict(info)))
    return info


@dataclass(frozen=True)
class Extraction:
    """An engine with its cache. A group is one term's passages, and has an entry for each part."""

    engine: LocalEngine
    info: ModelInfo
    cache: Cache
    _seen: set[str] = field(default_factory=set, init=False, repr=False, compare=False)

    def fetch(
        self,
        groups: Sequence[Sequence[Passage]],
        parts: Sequence[Part],
        receive: Callable[[int, Part, Entry], None],
        *,
        pack: Callable[[int, Part, States], Entry],
        description: str,
        spare: Sequence[Part] = (),
    ) -> None:
        """Hand `receive` every part of every group, encoding and `pack`ing those not cached.

        A group that has to be encoded leaves its `spare` parts in the cache too, for later runs.
        """
        info = self._current_info()
        keys = self._keys(info, groups)
        missing: dict[int, list[Part]] = {}
        for index, key in enumerate(keys):
            for part in parts:
                if entry := self.cache.read(self.kind, f"{key}-{part}"):
                    receive(index, part, entry)
                else:
                    missing.setdefault(index, []).append(part)
        self._warn_of_cached_unknowns(groups, missing)
        if not missing:
            return
        todo = list(missing)
        for index in todo if info.cacheable else ():
            others = (part for part in spare if part not in parts)
            path = partial(self.cache.path, self.kind)
            missing[index] += [p for p in others if not path(f"{keys[index]}-{p}").exists()]
        wanted = {part for lacking in missing.values() for part in lacking}

        def store(position: int, states: States) -> None:
            index = todo[position]
            for part in missing[index]:
                entry = pack(index, part, states)
                if info.cacheable:
                    self.cache.write(self.kind, f"{keys[index]}-{part}", entry)
                if part in parts:
                    receive(index, part, entry)

        self.engine.encode(
            [groups[index] for index in todo],
            store,
            layers=sorted(part for part in wanted if isinstance(part, int)) or [self.info.depth],
            head=HEAD in wanted,
            description=f"{description} ({len(todo):,})",
        )

    def continuations(self, questions: Sequence[Question]) -> list[np.ndarray]:
        """Each question's answer. A group of passages has one entry, which gains the new words."""
        info = self._current_info()
        if info.revision != self.info.revision:
            raise NSCError(
                f"The weights or hooks of {info.name} have changed since these clouds were made, "
                "and scoring must ask it again; score them before the change, or make new ones."
            )
        keys = [f"{key}-{_CHAIN}" for key in self._keys(info, [q.passages for q in questions])]
        known: dict[str, dict[tuple[int, ...], np.ndarray]] = {key: {} for key in keys}
        for key, answers in known.items():
            if entry := self.cache.read(self.kind, key):
                words = map(tuple, entry.meta["words"])
                answers.update(zip(words, entry.arrays["logs"], strict=True))
        todo = [
            (key, Question(passages, new))
            for key, (passages, words) in zip(keys, questions, strict=True)
            if (new := [word for word in dict.fromkeys(words) if word not in known[key]])
        ]

        def store(position: int, logs: np.ndarray) -> None:
            key, question = todo[position]
            answers = known[key]
            answers.update(zip(question.words, logs, strict=True))
            if info.cacheable:
                entry = Entry({"logs": np.stack([*answers.values()])}, {"words": [*answers]})
                self.cache.write(self.kind, key, entry)

        if todo:
            self.engine.continuations([question for _, question in todo], store)
        return [
            np.array([known[key][word] for word in words], np.float32).reshape(-1, len(passages))
            for key, (passages, words) in zip(keys, questions, strict=True)
        ]

    @property
    def kind(self) -> str:
        return _kind(self.info.name)

    @property
    def identity(self) -> dict[str, object]:
        """Everything about the model that changes a state."""
        return self._identity(self._current_info())

    def _current_info(self) -> ModelInfo:
        """A loaded model may have been trained or hooked since it was described."""
        return _describe_loaded(self.engine.model) if self.engine.model.loaded else self.info

    def _identity(self, info: ModelInfo) -> dict[str, object]:
        model, trainer = self.engine.model, self.engine.trainer
        plain = trainer.dtype or trainer.full_precision == "32-true"
        identity: dict[str, object] = {
            "pooling": model.pooling,
            "quantize": model.quantize,
            "module": model.module,
            "weights": model.weights,
            "revision": info.revision,
            "precision": "32" if plain else trainer.full_precision,
        }
        # Defaults are left out, as stored entries' keys do not have them.
        if (dtype := weights_dtype(model, trainer)) != "float32":
            identity["dtype"] = dtype
        if info.edition > 1:
            identity["edition"] = info.edition
        return identity if info.cacheable else identity | {"once": uuid.uuid4().hex}

    def _keys(self, info: ModelInfo, groups: Sequence[Sequence[Passage]]) -> list[str]:
        model = self._identity(info)
        return [digest(model, [(p.text, p.spans, p.slots) for p in group]) for group in groups]

    def _warn_of_cached_unknowns(
        self, groups: Sequence[Sequence[Passage]], missing: Container[int]
    ) -> None:
        """The encoder warns of the words that it reads, and this of the rest."""
        cached: set[str] = set()
        for index, group in enumerate(groups):
            words = (p.text[start:end] for p in group for start, end in p.spans)
            (self._seen if index in missing else cached).update(words)
        warn_of_unknown(self.info.name, unknown_among(self.engine.model, cached - self._seen))
        self._seen.update(cached)


def _kind(name: str) -> str:
    """A folder for each model, so that one model's states can be listed and pruned."""
    return "states/" + re.sub(r"[^\w.-]+", "-", Path(name).name)


def _describe_loaded(model: Model) -> ModelInfo:
    from nsc.models.loading import describe_loaded

    return describe_loaded(model)
