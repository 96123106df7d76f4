"""Taxonomy formats by suffix. A format is a reader, a writer, and a line in `FORMATS`."""

from collections.abc import Callable
from typing import NamedTuple

from nsc.taxonomy.contents import Contents, Source
from nsc.taxonomy.formats import documents, graphml, lines, obo, rdf, tables
from nsc.text.tables import MAX_BYTES

_LARGE = 128 * 2**20


class Format(NamedTuple):
    """A format's reader, its writer, which takes the suffix too, and its size limit in bytes."""

    read: Callable[[Source], Contents]
    write: Callable[[Contents, str], bytes]
    limit: int = _LARGE


TEXT = Format(tables.read, lines.write, MAX_BYTES)
"""Any other suffix is read as this: a table if the file has a header, and else by its lines."""

FORMATS = {
    **dict.fromkeys((".tsv", ".csv", ".xlsx"), TEXT._replace(write=tables.write)),
    ".txt": TEXT,
    **dict.fromkeys(rdf.SYNTAXES, Format(rdf.read, rdf.write)),
    **dict.fromkeys((".json", ".jsonl"), Format(documents.read, documents.write)),
    **dict.fromkeys((".yaml", ".yml"), Format(documents.read, documents.write, MAX_BYTES)),
    ".obo": Format(obo.read, obo.write),
    ".graphml": Format(graphml.read, graphml.write),
}
