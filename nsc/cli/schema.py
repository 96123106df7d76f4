"""Where conf/ is, and the structured configs that type its groups.

The schemas are derived from the dataclasses in `nsc.options`, so a key is declared once. Those
cannot serve as they are: they are frozen, and some fields take objects, such as a loaded model.
"""

from dataclasses import asdict, dataclass, fields, make_dataclass
from pathlib import Path
from types import NoneType
from typing import Any, get_args

from hydra.core.config_store import ConfigStore

from nsc.options.contexts import Contexts
from nsc.options.heuristic import Heuristic, Kernel
from nsc.options.model import Engine, Model, Trainer
from nsc.options.search import Anneal, Objective

# A wheel holds conf/ inside the package, and a checkout beside it.
_PACKAGE = Path(__file__).resolve().parents[1]
CONF_DIR = _PACKAGE / "conf" if (_PACKAGE / "conf").is_dir() else _PACKAGE.parent / "conf"

Groups = dict[str, list[str]]


def group_options(*folders: Path) -> Groups:
    """The options of each group in conf/, with those that a user's folders add."""
    options: dict[str, set[str]] = {}
    for folder in (CONF_DIR, *folders):
        for path in folder.glob("*/[!_]*.yaml"):
            # A folder of runs is no group: a user's folder only adds to the groups of conf/.
            if (group := path.parent.name) != "hydra" and (CONF_DIR / group).is_dir():
                options.setdefault(group, set()).add(path.stem)
    return {group: sorted(names) for group, names in sorted(options.items())}


@dataclass
class TermsConfig:
    name: str = "seed"
    file: str | None = None
    list: Any = None
    count: int = 50


def _schema(options: Any, *extra: tuple[str, type, object]) -> type:
    declared = [
        (field.name, _config_type(field.type), field.default)
        for field in fields(options)
        if field.metadata.get("config", True)
    ]
    return make_dataclass(f"{options.__name__}Config", [*extra, *declared])


def _config_type(annotation: Any) -> Any:
    """A path is text in a config. What may have several types is left to the options' checks."""
    kinds = set(get_args(annotation) or [annotation])
    plain = kinds - {Path, NoneType}
    if len(plain) != 1 or (kind := plain.pop()) not in (str, int, float, bool):
        return Any
    return kind | None if NoneType in kinds else kind


SCHEMAS = {
    "terms": TermsConfig,
    "contexts": _schema(Contexts),
    "model": _schema(Model),
    "trainer": _schema(Trainer),
    "engine": _schema(Engine),
    "kernel": _schema(Kernel),
    # Untyped, as a `_target_` brings keys of its own.
    "heuristic": asdict(Heuristic()) | {"_target_": None},
    "objective": _schema(Objective),
    "solver": _schema(Anneal, ("name", str, Anneal.name)),
}
for _group, _node in SCHEMAS.items():
    ConfigStore.instance().store(group="schema", name=_group, node=_node, package=_group)
