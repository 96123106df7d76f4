"""From a composed config to options, terms and gold."""

import inspect
from dataclasses import fields, is_dataclass, replace
from functools import partial
from typing import Any

from hydra.utils import get_object
from omegaconf import DictConfig

from nsc.api.inputs import as_gold, concepts_of, loaded
from nsc.cli.compose import own_values
from nsc.cli.jobs import current_job
from nsc.cli.overrides import key_of
from nsc.clouds.sources.activations import read_activations
from nsc.concept import Concept
from nsc.errors import NSCError, require_choice, require_flag
from nsc.options.chat import Chat
from nsc.options.contexts import Corpus
from nsc.options.credentials import MASK, unmasked
from nsc.options.heuristic import Heuristic
from nsc.options.model import Engine
from nsc.options.run import SOLVERS, Options
from nsc.options.search import Anneal
from nsc.scoring.heuristics import check_heuristic
from nsc.scoring.spectral import UserHeuristic
from nsc.taxonomy.gold import Gold, builtin_gold
from nsc.taxonomy.reading import check_keys, read_concepts
from nsc.text.terms import builtin_terms


def as_dict(cfg: DictConfig) -> dict[str, Any]:
    return own_values(cfg, resolve=True)


def to_options(cfg: DictConfig, **fixed: Any) -> Options:
    """The options that a command's config holds, then `fixed`. The others keep their defaults."""
    values = as_dict(cfg)
    given: dict[str, Any] = {}
    for field in fields(Options):
        key, kind = field.name, field.default_factory
        if key not in values or key in fixed:
            continue
        value = values[key]
        if key == "corpus":
            given[key] = _build(Corpus, key, value) if value["path"] else None
        elif key == "chat":
            if to_chat(cfg):
                raise NSCError("Only nsc.run, nsc.extend and nsc.evaluate ask a chat model.")
        elif key == "columns":
            given[key] = value
        elif key == "states":
            given[key] = value["path"]
        elif key == "engine":
            given[key] = _build(Engine, key, value | {"address": _address(value)})
        elif key == "heuristic":
            given[key] = _heuristic(value)
        elif key == "solver":
            require_choice("solver", solver := value.pop("name"), SOLVERS)
            given[key] = _build(Anneal, key, value) if solver == "anneal" else solver
        else:
            given[key] = _build(kind, key, value) if is_dataclass(kind) else _frozen(value)
    options = Options(**given | fixed)
    check_heuristic(options)
    return loaded(options)


def to_chat(cfg: DictConfig) -> Chat | None:
    """A config file may be anyone's, so only a server that the command line names is contacted."""
    values, switches = as_dict(cfg)["chat"] or {}, ("model", "url", "requests", "answers")
    if isinstance(values, dict) and not any(map(values.get, switches)):
        return None
    typed = [text for text in current_job().overrides if key_of(text) in ("chat", "chat.url")]
    chat = _build(Chat, "chat", values)
    return replace(chat, cached_only=not any(str(chat.url) in text for text in typed))


def terms_and_gold(cfg: DictConfig, options: Options) -> tuple[dict[str, Concept], Gold | None]:
    values = as_dict(cfg)
    files = {"terms.file": values["terms"]["file"], "gold.file": values["gold"]["file"]}
    files |= {"constraints.taxonomy": values.get("constraints", {}).get("taxonomy")}
    check_keys(files | {"examples": options.examples}, **options.reading)
    given, known = given_terms(values["terms"], options)
    terms = concepts_of(given, options)
    gold = values["gold"]
    complete = gold["complete"]
    if complete is not None:
        require_flag("gold.complete", complete)
    if relations := gold["file"] or gold["list"]:
        return terms, as_gold(relations, terms, bool(complete), options)
    if known and complete is not None:
        return terms, Gold(known.arcs, complete)
    return terms, known


def refuse_proposing(cfg: DictConfig) -> None:
    """Known relations cannot judge invented terms, so a command that measures takes none."""
    if cfg.propose:
        raise NSCError(
            "propose=true invents terms that no known relation can judge, so only nsc.run takes "
            "it; give propose=false."
        )


def given_terms(terms: dict[str, Any], options: Options) -> tuple[list[Any], Gold | None]:
    """The terms, and the relations that come with them."""
    if terms["file"]:
        return read_concepts(terms["file"], **options.reading), None
    if terms["list"] is not None:
        if not isinstance(terms["list"], list):
            raise NSCError(f"terms.list={terms['list']} is not a list; write terms.list=[a,b].")
        return [
            _build(Concept, "terms.list", t) if isinstance(t, dict) else str(t)
            for t in terms["list"]
        ], None
    if options.states:
        return list(read_activations(options.states)), None
    if options.corpus and options.modality != "text":
        from nsc.clouds.sources.media_folders import folder_classes

        classes, arcs = folder_classes(options.corpus.path, options.modality)
        return classes, Gold(tuple(arcs), complete=True) if arcs else None
    if terms["name"] == "auto":
        if not options.corpus:
            raise NSCError("terms=auto takes its terms from a corpus; give corpus.path.")
        from nsc.text.suggest import suggest_terms

        return suggest_terms(options.corpus, terms["count"]), None
    is_a = options.relation == "is_a" and not options.examples
    return builtin_terms(terms["name"]), builtin_gold(terms["name"]) if is_a else None


def _build(kind: Any, key: str, given: Any) -> Any:
    if not isinstance(given, dict):
        raise NSCError(f"{key}={given} replaces a group of keys; set one, as in {key}.name=.")
    known = {field.name: field for field in fields(kind)}
    if unknown := set(given) - set(known):
        raise NSCError(f"{key}.{min(unknown)} is not a key; see docs/configuration.md.")
    return kind(**{name: _frozen(value) for name, value in given.items()})


def _address(engine: dict[str, Any]) -> str | None:
    address = engine["address"] and unmasked(engine["address"])
    if engine["name"] == "ray" and MASK in (address or ""):
        raise NSCError(
            f"engine.address={address} lacks its secret, which is never saved; "
            "set RAY_ADDRESS to the whole address."
        )
    return address


def _frozen(value: Any) -> Any:
    return tuple(value) if isinstance(value, list) else value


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
