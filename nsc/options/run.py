"""The options of a run, checked against each other before any long work."""

from dataclasses import dataclass, field
from numbers import Integral
from pathlib import Path
from typing import Any

from nsc.clouds.activations import ActivationFile, read_activations
from nsc.conceptor import CORRELATIONS
from nsc.errors import NSCError, require_choice, require_flag, require_integer, require_number
from nsc.options.contexts import Contexts, Corpus
from nsc.options.heuristic import FROM_FRAMES, Heuristic, Kernel
from nsc.options.model import Engine, Model, Trainer, model_for
from nsc.options.search import Anneal, Constraints, Exact, Objective, Solver, Tree
from nsc.scoring.spectral import UserHeuristic
from nsc.taxonomy.gold import relations

SOLVERS: dict[str, type[Solver]] = {"anneal": Anneal, "tree": Tree, "exact": Exact}
GROUPS: dict[str, type] = {
    "contexts": Contexts,
    "model": Model,
    "kernel": Kernel,
    "objective": Objective,
    "engine": Engine,
}


@dataclass(frozen=True, kw_only=True)
class Options:
    """The config's keys, typed. A name or path given for a group becomes the group's object."""

    corpus: Corpus | None = None
    states: ActivationFile | None = None
    encoding: str | None = None
    language: str | None = None
    id_prefix: str | None = None
    modality: str = "text"
    contexts: Contexts = field(default_factory=Contexts)
    relation: str = "is_a"
    examples: tuple[tuple[str, str], ...] = ()
    model: Model = field(default_factory=Model)
    trainer: Trainer = field(default_factory=Trainer)
    engine: Engine = field(default_factory=Engine)
    layer: int | str = "auto"
    senses: str | None = None
    kernel: Kernel = field(default_factory=Kernel)
    aperture: float = 1.0
    correlation: str = "auto"
    heuristic: Heuristic | UserHeuristic = field(default_factory=Heuristic)
    relatedness: bool = True
    objective: Objective = field(default_factory=Objective)
    solver: Solver = field(default_factory=Anneal)
    constraints: Constraints = field(default_factory=Constraints)
    resamples: int = 20
    seed: int = 0
    cache_dir: str | Path | None = None

    def __post_init__(self) -> None:
        for key, value in list(vars(self).items()):
            object.__setattr__(self, key, _typed(key, value))
        require_choice("modality", self.modality, ("text", "image", "audio"))
        object.__setattr__(self, "model", model_for(self.modality, self.model))
        require_choice("relation", self.relation, ("is_a", "part_of"))
        require_choice("senses", self.senses, (None, "auto"))
        require_choice("correlation", self.correlation, ("auto", *CORRELATIONS))
        require_number("aperture", self.aperture, positive=True)
        require_flag("relatedness", self.relatedness)
        require_integer("resamples", self.resamples, least=0)
        require_integer("seed", self.seed, least=0)
        if self.layer != "auto" and type(self.layer) is not int:
            raise NSCError(f"layer={self.layer} is not valid; give a whole number, or auto.")
        self._check_sources()
        self._check_heuristic()

    @property
    def source(self) -> str:
        """`frames`, `corpus`, `both`, `states`, `image` or `audio`."""
        if self.states:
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
        """The name with `auto` resolved, or `custom` for a callable."""
        if not isinstance(self.heuristic, Heuristic):
            return "custom"
        if self.heuristic.name == "auto":
            return "containment" if self.has_frames else "k_ba"
        return self.heuristic.name

    def _check_sources(self) -> None:
        source = self.source
        if source in ("corpus", "both", "image", "audio") and not self.corpus:
            key = "contexts" if self.modality == "text" else "modality"
            raise NSCError(f"{key}={source} has nothing to read; give corpus.path.")
        if self.states and (self.corpus or self.modality != "text"):
            raise NSCError("states.path replaces the corpus and the model; give it alone.")
        if self.senses and source not in ("corpus", "both"):
            raise NSCError("senses=auto finds senses in running text; give corpus.path.")
        ways = [self.relation != "is_a", bool(self.examples), bool(self.contexts.frames)]
        if sum(ways) > 1:
            raise NSCError(
                "relation, examples and contexts.frames each choose the frames; give one."
            )
        if any(ways[:2]) and self.heuristic_name not in FROM_FRAMES and not self.has_frames:
            raise NSCError("Another relation is read from frames; use contexts=frames or both.")

    def _check_heuristic(self) -> None:
        name = self.heuristic_name
        if name in FROM_FRAMES and not self.has_frames:
            raise NSCError(
                f"heuristic={name} reads frames, and this run has none; "
                "use heuristic=auto, or contexts=both with a text model."
            )
        if name == "frequency" and not (self.corpus and self.modality == "text"):
            raise NSCError("heuristic=frequency counts terms in a corpus; give corpus.path.")
        if name == "learned" and self.kernel.name != "linear":
            raise NSCError("heuristic=learned was fitted on plain states; use kernel=linear.")


def _typed(key: str, value: Any) -> Any:
    if key in GROUPS or (key == "corpus" and value is not None):
        return _group(key, value, GROUPS.get(key, Corpus))
    if key == "heuristic" and not callable(value):
        return _group(key, value, Heuristic)
    if key == "solver" and not isinstance(value, Solver):
        require_choice(key, value, SOLVERS)
        return SOLVERS[value]()
    if key == "states" and isinstance(value, str | Path):
        return read_activations(value)
    if key == "states" and hasattr(value, "items"):
        return ActivationFile(None, value)
    if key == "examples":
        return relations(value, key) if value else ()
    if key == "senses" and value in (False, "none", "off"):
        return None
    if isinstance(value, Integral) and not isinstance(value, bool):
        return int(value)
    return value


def _group(key: str, value: Any, kind: type) -> Any:
    if isinstance(value, kind):
        return value
    if isinstance(value, str | Path):
        return kind(value)
    raise NSCError(f"{key}={value!r} is not valid; give a name or an nsc.{kind.__name__}.")
