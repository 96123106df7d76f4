"""From a composed config to settings, terms and gold."""

import inspect
from dataclasses import fields
from functools import partial
from typing import Any

from hydra.utils import get_object
from omegaconf import DictConfig, OmegaConf

from nsc.api.inputs import all_terms, as_gold
from nsc.errors import NSCError, require_choice, require_flag
from nsc.options.contexts import Corpus
from nsc.options.heuristic import Heuristic
from nsc.options.model import Trainer
from nsc.options.run import GROUPS, SOLVERS, Options
from nsc.options.search import Anneal, Constraints
from nsc.scoring.spectral import UserHeuristic
from nsc.taxonomy.gold import Gold, builtin_gold, relations
from nsc.text.terms import builtin_terms, read_terms

# YAML reads a folder named 2024, or a commit of digits alone, as a number.
_TEXT_KEYS = {"name", "path", "file", "column", "frames", "reference", "revision", "module"}


def as_dict(cfg: DictConfig) -> dict[str, Any]:
    values: Any = OmegaConf.to_container(cfg, resolve=True)
    for group in values.values():
        for key in _TEXT_KEYS & set(group) if isinstance(group, dict) else ():
            group[key] = None if group[key] is None else str(group[key])
    return values


def to_options(cfg: DictConfig) -> Options:
    values = as_dict(cfg)
    if taxonomy := values["constraints"]["taxonomy"]:
        values["constraints"]["taxonomy"] = relations(taxonomy, "constraints.taxonomy")
    given = {field.name: values[field.name] for field in fields(Options)}
    for key, kind in (*GROUPS.items(), ("trainer", Trainer), ("constraints", Constraints)):
        given[key] = _build(kind, key, values)
    given["corpus"] = _build(Corpus, "corpus", values) if values["corpus"]["path"] else None
    given["states"] = values["states"]["path"]
    given["heuristic"] = _heuristic(values["heuristic"])
    solver = values["solver"].pop("name")
    require_choice("solver", solver, SOLVERS)
    given["solver"] = _build(Anneal, "solver", values) if solver == "anneal" else solver
    given["cache_dir"] = values["cache_dir"] and str(values["cache_dir"])
    return Options(**given)


def terms_and_gold(cfg: DictConfig, options: Options) -> tuple[list[str], Gold | None]:
    values = as_dict(cfg)
    given, known = _terms(values["terms"], options)
    terms = all_terms(given, options)
    gold = values["gold"]
    complete = gold["complete"]
    if complete is not None:
        require_flag("gold.complete", complete)
    if relations := gold["file"] or gold["list"]:
        return terms, as_gold(relations, terms, bool(complete))
    if known and complete is not None:
        return terms, Gold(known.arcs, complete)
    return terms, known


def _terms(terms: dict[str, Any], options: Options) -> tuple[list[str], Gold | None]:
    """The terms, and the relations that come with them."""
    if terms["file"]:
        return read_terms(terms["file"]), None
    if terms["list"] is not None:
        if not isinstance(terms["list"], list):
            raise NSCError(f"terms.list={terms['list']} is not a list; write terms.list=[a,b].")
        return [str(term) for term in terms["list"]], None
    if options.states:
        return list(options.states.arrays), None
    if options.corpus and options.modality != "text":
        from nsc.clouds.media_folders import folder_classes

        classes, arcs = folder_classes(options.corpus.path, options.modality)
        return classes, Gold(tuple(arcs), complete=True) if arcs else None
    if terms["name"] == "auto":
        if not options.corpus:
            raise NSCError("terms=auto takes its terms from a corpus; give corpus.path.")
        from nsc.text.suggest import suggest_terms

        return suggest_terms(options.corpus, terms["count"]), None
    is_a = options.relation == "is_a" and not options.examples
    return builtin_terms(terms["name"]), builtin_gold(terms["name"]) if is_a else None


def _build(kind: type, key: str, values: dict[str, Any]) -> Any:
    given = values[key]
    if not isinstance(given, dict):
        raise NSCError(f"{key}={given} replaces a group of keys; set one, as in {key}.name=.")
    if unknown := set(given) - {field.name for field in fields(kind)}:
        raise NSCError(f"{key}.{min(unknown)} is not a key; see docs/configuration.md.")
    return kind(**{name: tuple(v) if isinstance(v, list) else v for name, v in given.items()})


def _heuristic(values: dict[str, Any]) -> Heuristic | UserHeuristic:
    """`_target_` names a function or a class, and any further keys are its arguments."""
    own = {f.name: values[f.name] for f in fields(Heuristic) if f.name in values}
    if not (target := values.get("_target_")):
        return Heuristic(**own)
    arguments = {k: v for k, v in values.items() if k not in (*own, "_target_", "_partial_")}
    try:
        found = get_object(target)
    except (ImportError, ValueError) as error:
        raise NSCError(
            f"heuristic._target_={target} cannot be imported; give it as module.function."
        ) from error
    built: Any = found(**arguments) if inspect.isclass(found) else partial(found, **arguments)
    return built
