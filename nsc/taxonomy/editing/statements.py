"""What the editors of RDF's syntaxes share: the statements to change, and splicing text."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import Any, AnyStr

from rdflib import BNode

from nsc.taxonomy.triples import Triple


class Changes:
    """Statements to remove, and new ones that wait for a place in the file."""

    def __init__(self, gone: Collection[Triple], added: Iterable[Triple]) -> None:
        self.gone = gone
        self.waiting: dict[Any, list[Triple]] = defaultdict(list)
        for triple in dict.fromkeys(added):
            self.waiting[triple[0]].append(triple)

    def replacement(self, triple: Triple) -> Any:
        """Take a new value of the same subject and predicate, to stand where this one stood."""
        for other in self.waiting.get(triple[0], ()):
            if other[1] == triple[1] and not isinstance(other[2], BNode):
                self.waiting[triple[0]].remove(other)
                return other[2]
        return None


def spliced(text: AnyStr, edits: Iterable[tuple[int, int, AnyStr]]) -> AnyStr:
    """The text with each (start, end) replaced. An edit inside another is dropped."""
    parts: list[AnyStr] = []
    done = 0
    for start, end, new in sorted(edits, key=lambda edit: (edit[0], -edit[1])):
        if start >= done:
            parts.extend((text[done:start], new))
            done = end
    parts.append(text[done:])
    return text[:0].join(parts)
