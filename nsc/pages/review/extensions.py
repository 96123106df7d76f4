"""An extension's folder, which holds its taxonomy beside its result."""

from dataclasses import replace
from pathlib import Path

from nsc.result import Result
from nsc.taxonomy.taxonomy import read_taxonomy


def extended_file(result: Result, folder: Path) -> Path | None:
    """The taxonomy with its additions, if the folder is an extension's."""
    given = result.config.get("taxonomy")
    path = folder / f"taxonomy{Path(str(given)).suffix.lower()}"
    return path if given and path.is_file() else None


def with_whole_taxonomy(result: Result, folder: Path) -> Result:
    """An extension keeps only a part of a large taxonomy, but any concept may be the parent."""
    if (path := extended_file(result, folder)) is None:
        return result
    taxonomy = read_taxonomy(path, key="file", language=result.config.get("language"))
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
