"""Nested State Clouds: how a neural model organises concepts."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from nsc.errors import NSCError
from nsc.version import __version__

if TYPE_CHECKING:
    from nsc.api import discover, score_pairs
    from nsc.clouds.conceptor import Conceptor
    from nsc.clouds.kernel import Kernel
    from nsc.encoding.options import Model, Trainer
    from nsc.engines.options import Engine
    from nsc.evaluation.gold import Gold
    from nsc.graph.options import Anneal, Constraints, Exact, Objective, Tree
    from nsc.order.options import Heuristic
    from nsc.result import Result, load
    from nsc.text.options import Contexts, Corpus

__all__ = [
    "Anneal",
    "Conceptor",
    "Constraints",
    "Contexts",
    "Corpus",
    "Engine",
    "Exact",
    "Gold",
    "Heuristic",
    "Kernel",
    "Model",
    "NSCError",
    "Objective",
    "Result",
    "Trainer",
    "Tree",
    "__version__",
    "discover",
    "load",
    "score_pairs",
]

# Every command imports this package first, so the names load on first use.
_HOMES = {
    "nsc.api": ("discover", "score_pairs"),
    "nsc.clouds.conceptor": ("Conceptor",),
    "nsc.clouds.kernel": ("Kernel",),
    "nsc.encoding.options": ("Model", "Trainer"),
    "nsc.engines.options": ("Engine",),
    "nsc.evaluation.gold": ("Gold",),
    "nsc.graph.options": ("Anneal", "Constraints", "Exact", "Objective", "Tree"),
    "nsc.order.options": ("Heuristic",),
    "nsc.result": ("Result", "load"),
    "nsc.text.options": ("Contexts", "Corpus"),
}


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(module), name)
    raise AttributeError(f"module 'nsc' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
