"""Nested State Clouds: how a neural model organises concepts."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from nsc.errors import NSCError
from nsc.version import __version__

if TYPE_CHECKING:
    from nsc.api.clouds import Clouds
    from nsc.api.encoder import Encoder
    from nsc.api.pipeline import discover, score_pairs
    from nsc.api.scores import Scores
    from nsc.concept import Concept
    from nsc.conceptor import Conceptor
    from nsc.conceptor.conceptor_files import load_conceptor
    from nsc.options.contexts import Contexts, Corpus
    from nsc.options.heuristic import Heuristic, Kernel
    from nsc.options.model import Engine, Model, Trainer
    from nsc.options.search import Anneal, Constraints, Exact, Objective, Tree
    from nsc.placing.placements import Placement, Placements, place
    from nsc.result import Result
    from nsc.storage.run_folder import load
    from nsc.taxonomy.gold import Gold
    from nsc.taxonomy.taxonomy import Taxonomy, read_taxonomy
    from nsc.workbench.asymmetry import erasure_asymmetry

__all__ = [
    "Anneal",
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
    "Result",
    "Scores",
    "Taxonomy",
    "Trainer",
    "Tree",
    "__version__",
    "discover",
    "erasure_asymmetry",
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
    "nsc.api.scores": ("Scores",),
    "nsc.taxonomy.taxonomy": ("Taxonomy", "read_taxonomy"),
    "nsc.concept": ("Concept",),
    "nsc.api.pipeline": ("discover", "score_pairs"),
    "nsc.conceptor": ("Conceptor",),
    "nsc.conceptor.conceptor_files": ("load_conceptor",),
    "nsc.workbench.asymmetry": ("erasure_asymmetry",),
    "nsc.options.model": ("Engine", "Model", "Trainer"),
    "nsc.taxonomy.gold": ("Gold",),
    "nsc.options.search": ("Anneal", "Constraints", "Exact", "Objective", "Tree"),
    "nsc.options.heuristic": ("Heuristic", "Kernel"),
    "nsc.result": ("Result",),
    "nsc.storage.run_folder": ("load",),
    "nsc.options.contexts": ("Contexts", "Corpus"),
}


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(module), name)
    raise AttributeError(f"module 'nsc' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
