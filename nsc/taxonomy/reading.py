"""The one reader behind every key that takes a list of terms or a taxonomy."""

import logging
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import networkx as nx

from nsc.concept import Concept
from nsc.errors import NSCError, require_choice
from nsc.options.columns import Columns
from nsc.options.contexts import language_tag
from nsc.taxonomy.contents import Contents, Source, without_stand_ins
from nsc.taxonomy.json_yaml import JSON_LINES, YAML
from nsc.taxonomy.records.headings import listing, tiers_in, unmatched
from nsc.text.tables import WORKBOOKS, format_suffix, read_bytes
from nsc.text.terms import check_labels, name_some, term_key, warn_of_repeats
from nsc.text.workbooks import is_titled, sheet_titles

_SAID = ("id", "term", "child", "parent", "parent_id", "children", "code", "path", "paths")
_SAID_OF_TERMS = ("id", "term", "path", "definition", "synonyms")

logger = logging.getLogger(__name__)


def open_source(
    path: str | Path,
    key: str,
    language: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    columns: Columns | Mapping[str, Any] | None = None,
    hierarchy: str | None = None,
) -> Source:
    # The formats' libraries are slow to import, and `--help` needs none.
    from nsc.taxonomy.formats import FORMATS, TEXT

    require_choice("hierarchy", hierarchy, (None, "codes"))
    file, named = Path(path).expanduser(), Columns.of(columns)
    data = read_bytes(file, f"{key}={path}", FORMATS.get(format_suffix(file), TEXT).limit)
    return Source(path, key, data, language_tag(language), encoding, sheet, named, hierarchy)


def check_keys(inputs: Mapping[str, object], **reading: Any) -> None:
    """Refuse a key for reading that none of the inputs has. Those that are no files are skipped."""
    check_sheet(reading.get("sheet"), inputs.values())
    check_columns(inputs, **reading)


def check_columns(inputs: Mapping[str, object], **reading: Any) -> None:
    """`check_keys` for `columns` and `hierarchy`. An input that is read already is its Contents."""
    columns, lacks_codes = Columns.of(reading.get("columns")), bool(reading.get("hierarchy"))
    used, known, described = list[str](), list[str](), []
    for key, given in inputs.items():
        if not lacks_codes and not unmatched(columns, used):
            return
        if is_path(given):
            source = replace(open_source(str(given), key, **reading), for_terms=key == "terms.file")
            given = read_quietly(source)
        if isinstance(given, Contents):
            used += given.fields.values()
            known += given.names
            lacks_codes = lacks_codes and "code" not in given.fields
            described += [f"{key} has {name_some(given.names, 30)}"] * bool(given.names)
    names = "; ".join(described) or "no input has columns"
    if wrong := unmatched(columns, [*used, *known]):
        raise NSCError(f"{wrong[0]} is in no input ({names}); correct it, or leave it out.")
    if wrong := unmatched(columns, used):
        raise NSCError(f"{wrong[0]} has no use beside the other keys and headings; leave it out.")
    if lacks_codes:
        raise NSCError(f"hierarchy=codes finds no codes ({names}); name them with columns.code.")


def is_path(given: object) -> bool:
    return isinstance(given, str | Path) and os.path.isfile(Path(given).expanduser())  # noqa: PTH113


def check_sheet(sheet: str | None, inputs: Iterable[object]) -> None:
    """Refuse a `sheet` that none of the input files has. Inputs that are not paths are skipped."""
    if sheet is None:
        return
    paths = [Path(given).expanduser() for given in inputs if isinstance(given, str | Path)]
    books = [path for path in paths if format_suffix(path) in WORKBOOKS]
    if not books:
        raise NSCError(f"sheet={sheet} is given, but no input is a workbook; leave it out.")
    titles = [own for book in books for own in sheet_titles(read_bytes(book, str(book)), str(book))]
    if not any(is_titled(title, sheet) for title in titles):
        raise NSCError(f"sheet={sheet} is in no input; choose one of: {name_some(titles, 20)}.")


def read_contents(source: Source) -> Contents:
    from nsc.taxonomy.formats import FORMATS, TEXT
    from nsc.taxonomy.formats.unread import refuse_unread

    refuse_unread(source)
    contents = FORMATS.get(source.suffix, TEXT).read(source)
    return replace(contents, concepts=without_stand_ins(contents.concepts))


def read_quietly(source: Source) -> Contents:
    """For a file whose warnings have been given, or will be."""
    with _no_warnings():
        return read_contents(source)


@contextmanager
def _no_warnings() -> Iterator[None]:
    own = logging.getLogger("nsc.taxonomy"), logging.getLogger("nsc.text.tables")
    levels = [one.level for one in own]
    try:
        for one in own:
            one.setLevel(logging.ERROR)
        yield
    finally:
        for one, level in zip(own, levels, strict=True):
            one.setLevel(level)


def announced(source: Source, contents: Contents) -> Contents:
    """Log what was read, and from where. A command prints it."""
    defined = sum(bool(concept.definition) for concept in contents.concepts.values())
    counts = {"term": len(contents.concepts)}
    if not source.for_terms:
        counts = {"concept": len(contents.concepts), "arc": len(contents.arcs)}
    counted = (
        f"{n:,} {noun}{'s' * (n != 1)}" for noun, n in (counts | {"definition": defined}).items()
    )
    fields = contents.fields
    roles = _SAID_OF_TERMS if source.for_terms else (*_SAID, "definition", "synonyms")
    said = [f"{role}: {fields[role]}" for role in roles if role in fields]
    if tiers := tiers_in(fields):
        said.append(f"tiers: {' > '.join(fields[role] for role in tiers)}")
    logger.info(
        "Read %s%s: %s%s.",
        source.name,
        f", sheet {contents.sheet!r}" if contents.sheet else "",
        ", ".join(counted),
        f" ({', '.join(said)})" if said else "",
        extra={"is_output": True},
    )
    return contents


def require_arcs(source: Source, contents: Contents) -> None:
    """A taxonomy without arcs has most likely been misread."""
    if contents.arcs:
        return
    problem = f"{source.name} has no arcs"
    if not contents.names:
        fix = "give it paths such as `food > fruit`, nested lists, or a `parent` column"
        fix = fix if contents.is_inferred else "see docs/ontologies.md for the links that are read"
        raise NSCError(f"{problem}; {fix}. A flat list is a terms.file.")
    noun = "fields" if source.suffix in (".json", *JSON_LINES, *YAML) else "columns"
    raise NSCError(
        f"{problem}: {listing(contents.names, source.columns, noun)}. Name the hierarchy with "
        "columns.parent=NAME, columns.children=NAME, columns.tiers=[TOP,NEXT,...] or "
        "hierarchy=codes, and columns.id=NAME for the ids. A flat list is a terms.file."
    )


def read_concepts(path: str | Path, key: str = "terms.file", **reading: Any) -> list[Concept]:
    """The distinct concepts of a list, a table or a taxonomy, in order. Arcs are ignored."""
    source = replace(open_source(path, key, **reading), for_terms=True)
    contents = read_contents(source)
    concepts = list(contents.concepts.values())
    try:
        check_labels([concept.label for concept in concepts], least=1)
    except NSCError as error:
        raise NSCError(f"{source.name}: {error}") from None
    announced(source, contents)
    if len(contents.listed) > len(concepts):
        seen: dict[str, int] = {}
        labels = enumerate(contents.listed)
        warn_of_repeats([name for at, name in labels if seen.setdefault(term_key(name), at) != at])
    return concepts


def cycle_in(graph: nx.DiGraph, concepts: Mapping[str, Concept]) -> str | None:
    """One of the graph's cycles, as text for a message, or None."""
    if nx.is_directed_acyclic_graph(graph):
        return None
    # A search from every node in turn would take quadratic time.
    tangles = (part for part in nx.strongly_connected_components(graph) if len(part) > 1)
    tangle = next(tangles, None) or {next(iter(nx.nodes_with_selfloops(graph)))}
    start = next(node for node in graph if node in tangle)
    cycle = [parent for parent, _ in nx.find_cycle(graph.subgraph(tangle), start)]
    names = [
        name_some([concepts[id_].label]) + (f" ({id_})" if concepts[id_].id else "")
        for id_ in cycle[:10]
    ]
    return " > ".join([*names, *["..."] * (len(cycle) > 10), names[0]])
