"""Nested State Clouds: how a neural model organises concepts."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from nsc.errors import NSCError
from nsc.version import __version__

if TYPE_CHECKING:
    from nsc.api.clouds import Clouds
    from nsc.api.encoder import Encoder
    from nsc.api.pipeline import discover, score_pairs
    from nsc.api.scores import Result, Scores, load
    from nsc.concept import Concept
    from nsc.conceptor import Conceptor
    from nsc.conceptor.layered import load_conceptor
    from nsc.options.chat import Chat, RequestsWritten
    from nsc.options.contexts import Contexts, Corpus
    from nsc.options.heuristic import Heuristic, Kernel
    from nsc.options.model import Engine, Model, Trainer
    from nsc.options.search import Anneal, Constraints, Exact, Objective, Tree
    from nsc.placing.placements import Placement, Placements, place
    from nsc.taxonomy.gold import Gold
    from nsc.taxonomy.taxonomy import Taxonomy, read_taxonomy
    from nsc.workbench.causal import causal_test
    from nsc.workbench.layer_profile import layer_profile

__all__ = [
    "Anneal",
    "Chat",
    "Clouds",
    "Concept",
    "Conceptor",
    "Constraints",
    "Contexts",
    "Corpus",
    "Encoder",
    "Engine",
    "Exact",
    "Gold",
    "Heuristic",
    "Kernel",
    "Model",
    "NSCError",
    "Objective",
    "Placement",
    "Placements",
    "RequestsWritten",
    "Result",
    "Scores",
    "Taxonomy",
    "Trainer",
    "Tree",
    "__version__",
    "causal_test",
    "discover",
    "layer_profile",
    "load",
    "load_conceptor",
    "place",
    "read_taxonomy",
    "score_pairs",
]

# Every command imports this package first, so the names load on first use.
_HOMES = {
    "nsc.placing.placements": ("Placement", "Placements", "place"),
    "nsc.api.clouds": ("Clouds",),
    "nsc.api.encoder": ("Encoder",),
    "nsc.api.scores": ("Result", "Scores", "load"),
    "nsc.taxonomy.taxonomy": ("Taxonomy", "read_taxonomy"),
    "nsc.concept": ("Concept",),
    "nsc.api.pipeline": ("discover", "score_pairs"),
    "nsc.conceptor": ("Conceptor",),
    "nsc.conceptor.layered": ("load_conceptor",),
    "nsc.workbench.causal": ("causal_test",),
    "nsc.workbench.layer_profile": ("layer_profile",),
    "nsc.options.model": ("Engine", "Model", "Trainer"),
    "nsc.taxonomy.gold": ("Gold",),
    "nsc.options.search": ("Anneal", "Constraints", "Exact", "Objective", "Tree"),
    "nsc.options.heuristic": ("Heuristic", "Kernel"),
    "nsc.options.chat": ("Chat", "RequestsWritten"),
    "nsc.options.contexts": ("Contexts", "Corpus"),
}


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(module), name)
    raise AttributeError(f"module 'nsc' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
