"""The options of a run, checked against each other before any long work."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from numbers import Integral
from pathlib import Path
from typing import Any

from nsc.errors import NSCError, require_choice, require_flag, require_integer, require_number
from nsc.options.chat import Chat
from nsc.options.columns import Columns
from nsc.options.contexts import Contexts, Corpus, language_tag
from nsc.options.heuristic import CORRELATIONS, Heuristic, Kernel
from nsc.options.model import Engine, Model, Trainer, model_for
from nsc.options.search import Anneal, Constraints, Exact, Objective, Solver, Tree

SOLVERS: dict[str, type[Solver]] = {"anneal": Anneal, "tree": Tree, "exact": Exact}
GROUPS: dict[str, type] = {
    "contexts": Contexts,
    "model": Model,
    "kernel": Kernel,
    "objective": Objective,
    "engine": Engine,
}

SENTENCE_MODEL = "sentence-transformers/all-MiniLM-L6-v2"

READING = ("language", "encoding", "sheet", "columns", "hierarchy")
"""The keys that say how to read a list of terms or a taxonomy."""

STAGES = ("encoder", "clouds", "scores", "graph")


# The stage that is the first to read a field.
_ENCODER, _CLOUDS, _SCORES, _GRAPH = ({"stage": stage} for stage in STAGES)


@dataclass(frozen=True, kw_only=True)
class Options:
    """The config's keys, typed. A name or path given for a group becomes the group's object.

    `heuristic` may be a user's own: a function of two conceptors, or an object with `score`.
    """

    model: Model = field(default_factory=Model, metadata=_ENCODER)
    sentence_model: str | Path = field(default=SENTENCE_MODEL, metadata=_ENCODER)
    trainer: Trainer = field(default_factory=Trainer, metadata=_ENCODER)
    engine: Engine = field(default_factory=Engine, metadata=_ENCODER)
    cache_dir: str | Path | None = field(default=None, metadata=_ENCODER)
    corpus: Corpus | None = field(default=None, metadata=_CLOUDS)
    states: str | Path | Mapping[str, Any] | None = field(default=None, metadata=_CLOUDS)
    encoding: str | None = field(default=None, metadata=_CLOUDS)
    language: str | None = field(default=None, metadata=_CLOUDS)
    sheet: str | None = field(default=None, metadata=_CLOUDS)
    columns: Columns = field(default_factory=Columns, metadata=_CLOUDS)
    hierarchy: str | None = field(default=None, metadata=_CLOUDS)
    modality: str = field(default="text", metadata=_CLOUDS)
    contexts: Contexts = field(default_factory=Contexts, metadata=_CLOUDS)
    relation: str = field(default="is_a", metadata=_CLOUDS)
    examples: Any = field(default=None, metadata=_CLOUDS)
    layer: int | str = field(default="auto", metadata=_CLOUDS)
    senses: str | None = field(default=None, metadata=_CLOUDS)
    kernel: Kernel = field(default_factory=Kernel, metadata=_CLOUDS)
    heuristic: Heuristic | Any = field(default_factory=Heuristic, metadata=_SCORES)
    aperture: float = field(default=1.0, metadata=_SCORES)
    correlation: str = field(default="auto", metadata=_SCORES)
    breadth: bool = field(default=False, metadata=_SCORES)
    relatedness: bool = field(default=True, metadata=_SCORES)
    propose: bool = field(default=False, metadata=_SCORES)
    chat: Chat | None = field(default=None, metadata=_SCORES)
    objective: Objective = field(default_factory=Objective, metadata=_GRAPH)
    solver: Solver = field(default_factory=Anneal, metadata=_GRAPH)
    constraints: Constraints = field(default_factory=Constraints, metadata=_GRAPH)
    id_prefix: str | None = field(default=None, metadata=_GRAPH)
    resamples: int = field(default=20, metadata=_GRAPH)
    seed: int = field(default=0, metadata=_GRAPH)

    def __post_init__(self) -> None:
        for key, value in list(vars(self).items()):
            object.__setattr__(self, key, _typed(key, value))
        require_choice("modality", self.modality, ("text", "image", "audio"))
        object.__setattr__(self, "model", model_for(self.modality, self.model))
        if self.corpus:
            # They travel with the corpus, to the workers that scan it.
            given = {
                key: getattr(self, key) for key in ("encoding", "language") if getattr(self, key)
            }
            object.__setattr__(self, "corpus", replace(self.corpus, **given))
        if not isinstance(self.sentence_model, str | Path) or not self.sentence_model:
            raise NSCError("sentence_model is not valid; give a Hugging Face name or a folder.")
        require_choice("relation", self.relation, ("is_a", "part_of"))
        require_choice("hierarchy", self.hierarchy, (None, "codes"))
        require_choice("senses", self.senses, (None, "auto"))
        require_choice("correlation", self.correlation, ("auto", *CORRELATIONS))
        require_number("aperture", self.aperture, positive=True)
        require_flag("propose", self.propose)
        require_flag("breadth", self.breadth)
        require_flag("relatedness", self.relatedness)
        require_integer("resamples", self.resamples, least=0)
        require_integer("seed", self.seed, least=0)
        if self.layer != "auto" and type(self.layer) is not int:
            raise NSCError(f"layer={self.layer} is not valid; give a whole number, or auto.")
        self._check_sources()
        self._check_chat()

    def at(self, stage: str, keywords: Mapping[str, Any]) -> "Options":
        """These options with the keywords of a call that comes at that stage."""
        stages = {option.name: option.metadata["stage"] for option in fields(self)}
        for key in keywords:
            if key not in stages:
                raise TypeError(f"{key} is not an option; the options are: {', '.join(stages)}.")
            if STAGES.index(stages[key]) < STAGES.index(stage):
                raise TypeError(f"{key} has had its effect by now; give it for the {stages[key]}.")
        return replace(self, **keywords)

    @property
    def reading(self) -> dict[str, Any]:
        """Keywords for the readers of term lists and taxonomies."""
        return {key: getattr(self, key) for key in READING}

    @property
    def source(self) -> str:
        """`frames`, `members`, `corpus`, `both`, `states`, `image` or `audio`."""
        if self.states is not None:
            return "states"
        if self.modality != "text":
            return self.modality
        if self.contexts.name == "auto":
            return "both" if self.corpus else "frames"
        return self.contexts.name

    @property
    def has_frames(self) -> bool:
        return self.source in ("frames", "both")

    @property
    def heuristic_name(self) -> str:
        """The name with `auto` resolved, or `custom` for a user's own."""
        if not isinstance(self.heuristic, Heuristic):
            return "custom"
        if self.heuristic.name == "auto" and self.chat:
            return "learned"
        if self.heuristic.name == "auto":
            return "containment" if self.has_frames else "k_ba"
        return self.heuristic.name

    @property
    def asks_chat(self) -> bool:
        """Whether there is a chat model, and a heuristic that takes its votes."""
        return bool(self.chat) and self.heuristic_name in ("learned", "chat")

    @property
    def without_chat(self) -> "Options":
        """The options of the ranker alone."""
        if not self.asks_chat:
            return self
        return replace(self, chat=None, heuristic=replace(self.heuristic, name="learned"))

    def _check_chat(self) -> None:
        if not isinstance(self.chat, Chat | None):
            raise NSCError("chat is not valid; give nsc.Chat(model, url=...).")
        if self.heuristic_name == "chat" and not self.chat:
            raise NSCError("heuristic=chat is a chat model's votes; give chat.model and chat.url.")
        if self.asks_chat and (self.senses or self.examples):
            raise NSCError(
                "A chat model sees no corpus or examples, only terms; "
                "leave out senses and examples, or the chat keys."
            )

    def _check_sources(self) -> None:
        source = self.source
        if source in ("corpus", "both", "image", "audio") and not self.corpus:
            key = "contexts" if self.modality == "text" else "modality"
            raise NSCError(f"{key}={source} has nothing to read; give corpus.path.")
        if source == "states" and (self.corpus or self.modality != "text"):
            raise NSCError("states.path replaces the corpus and the model; give it alone.")
        if self.senses and source not in ("corpus", "both"):
            raise NSCError("senses=auto finds senses in running text; give corpus.path.")
        ways = [self.relation != "is_a", bool(self.examples), bool(self.contexts.frames)]
        if sum(ways) > 1:
            raise NSCError(
                "relation, examples and contexts.frames each choose the frames; give one."
            )
        if any(ways[:2]) and not self.has_frames and source != "members":
            raise NSCError("Another relation is read from frames; use contexts=frames or both.")


def _typed(key: str, value: Any) -> Any:
    if key in GROUPS or (key == "corpus" and value is not None):
        return _group(key, value, GROUPS.get(key, Corpus))
    if key == "heuristic" and not (callable(value) or hasattr(value, "score")):
        return _group(key, value, Heuristic)
    if key == "solver" and not isinstance(value, Solver):
        require_choice(key, value, SOLVERS)
        return SOLVERS[value]()
    if key == "states" and not isinstance(value, str | Path | None) and not hasattr(value, "items"):
        raise NSCError("states is not valid; give a file, or a mapping from term to array.")
    if key == "examples" and not isinstance(value, str | Path | None):
        return tuple(value) or None
    if key == "columns":
        return Columns.of(value)
    if key == "language":
        return language_tag(value)
    if key == "constraints" and value is None:
        return Constraints()
    if isinstance(value, Integral) and not isinstance(value, bool):
        return int(value)
    return value


def _group(key: str, value: Any, kind: type) -> Any:
    if isinstance(value, kind):
        return value
    if isinstance(value, str | Path) or (kind is Model and hasattr(value, "parameters")):
        return kind(value)
    raise NSCError(f"{key}={value!r} is not valid; give a name or an nsc.{kind.__name__}.")
