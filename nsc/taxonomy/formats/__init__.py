"""Taxonomy formats by suffix. A format is a reader, a writer, and a line in `FORMATS`."""

from collections.abc import Callable
from typing import NamedTuple

from nsc.taxonomy.contents import Contents, Source
from nsc.taxonomy.formats import columns, graphml, lines, obo, rdf
from nsc.text import tables

_LARGE = 128 * 2**20


class Format(NamedTuple):
    """`write` takes the suffix too. `limit` is the largest file, in bytes."""

    read: Callable[[Source], Contents]
    write: Callable[[Contents, str], bytes]
    limit: int = _LARGE


TEXT = Format(columns.read, lines.write, tables.MAX_BYTES)
"""Any other suffix is read as this: a table if the file has a header, and else by its lines."""

FORMATS = {
    **dict.fromkeys((".tsv", ".csv", ".xlsx"), TEXT._replace(write=columns.write)),
    ".txt": TEXT,
    **dict.fromkeys(rdf.SYNTAXES, Format(rdf.read, rdf.write)),
    ".obo": Format(obo.read, obo.write),
    ".graphml": Format(graphml.read, graphml.write),
}
