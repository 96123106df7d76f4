"""The taxonomy file behind a run or an extension, which a review writes its changes into."""

from dataclasses import replace
from pathlib import Path

from nsc.errors import NSCError
from nsc.options.run import READING
from nsc.pages.report.explanation import new_terms
from nsc.result import ResultData
from nsc.taxonomy.taxonomy import Taxonomy, load_taxonomy
from nsc.text.tables import whole_suffix


def source_taxonomy(result: ResultData, folder: Path) -> Taxonomy | None:
    """The file that the concepts came from, if they came from one."""
    config = result.config
    if (extended := _extended_file(result, folder)) is not None:
        return _without_additions(result, _load(result, extended))
    named = (config.get("constraints", {}).get("taxonomy"), config.get("terms", {}).get("file"))
    path = next((one for one in (config.get("taxonomy"), *named) if isinstance(one, str)), None)
    if path is None:
        return None
    try:
        return _load(result, path)
    except NSCError:
        # A plain list of terms is no taxonomy, and has nothing to keep.
        if Path(path).expanduser().is_file() and Path(path).suffix in (".txt", ".md"):
            return None
        raise


def with_whole_taxonomy(result: ResultData, folder: Path) -> ResultData:
    """An extension keeps only a part of a large taxonomy, but any concept may be the parent."""
    path = _extended_file(result, folder) or result.config.get("taxonomy")
    if not path or not Path(path).expanduser().is_file():
        return result
    taxonomy = _load(result, path)
    by_id = {id_: term for term, id_ in result.graph.nodes(data="id") if id_}
    keys = {id_: by_id.get(id_, key) for id_, key in taxonomy.keys().items()}
    graph = result.graph.copy()
    for id_, key in keys.items():
        if key not in result.graph:
            facts = {name: fact for name, fact in vars(taxonomy.concepts[id_]).items() if fact}
            graph.add_node(key, term=key, **facts)
    arcs = [(keys[parent], keys[child]) for parent, child in taxonomy.graph.edges]
    more = [arc for arc in arcs if not all(end in result.graph for end in arc)]
    graph.add_edges_from(more)
    return replace(
        result,
        terms=[*result.terms, *(key for key in graph if key not in result.graph)],
        graph=graph,
        pairs=replace(result.pairs, size=len(graph)),
        constraints=replace(result.constraints, taxonomy=(*result.constraints.taxonomy, *more)),
    )


def _extended_file(result: ResultData, folder: Path) -> Path | None:
    """The taxonomy with its additions, if the folder is an extension's and holds it."""
    given = result.config.get("taxonomy")
    path = folder / f"taxonomy{whole_suffix(str(given))}"
    return path if given and path.is_file() else None


def _without_additions(result: ResultData, extended: Taxonomy) -> Taxonomy:
    """The file that was extended, unless it or the extended one has changed since.

    A new term that the reviewer removes then leaves no obsolete concept behind.
    """
    try:
        original = _load(result, result.config["taxonomy"])
    except NSCError:
        return extended
    added = sum(bool(result.graph.pred[result.terms[term]]) for term in new_terms(result) or ())
    unchanged = (
        len(extended.graph) == len(original.graph) + added
        and original.concepts.items() <= extended.concepts.items()
        and original.graph.edges == extended.graph.subgraph(original.graph).edges
    )
    return original if unchanged else extended


def _load(result: ResultData, path: str | Path) -> Taxonomy:
    how = {key: result.config.get(key) for key in READING}
    return load_taxonomy(path, "file", **how)
