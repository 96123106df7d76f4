"""Removing, replacing and appending statements in the text of a Turtle or N-Triples file."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from rdflib import RDF

from nsc.taxonomy.contents import Source
from nsc.taxonomy.editing.statements import Changes, spliced
from nsc.taxonomy.triples import Triple, Triples, TurtleParser, n_triples, parsing, turtle_term

_STRINGS = (rf"{quote}(?:\\.|[^\\])*?{quote}" for quote in ('"""', "'''", '"', "'"))
# A comment starts with a # outside strings, IRIs and escapes.
_COMMENT = re.compile("|".join([*_STRINGS, r"<[^>]*>|\\.|(#[^\r\n]*)"]), re.DOTALL)
_REST_OF_LINE = re.compile(r"[ \t]*(?:\r\n?|\n)?")


@dataclass(slots=True)
class _Object:
    start: int
    end: int
    triple: Any = None
    is_removed: bool = False


@dataclass(slots=True)
class _Predicate:
    start: int
    objects: list[_Object] = field(default_factory=list)

    @property
    def end(self) -> int:
        return self.objects[-1].end

    @property
    def is_removed(self) -> bool:
        return all(value.is_removed for value in self.objects)


@dataclass(slots=True)
class _Statement:
    """The text from a subject to its full stop. Each blank node in it has a list of predicates."""

    start: int
    prefixes: Mapping[str, str]
    end: int = 0
    lists: list[list[_Predicate]] = field(default_factory=list)


class _LocatingParser(TurtleParser):
    """Also notes where each statement, predicate and object stands."""

    def __init__(self, triples: Triples) -> None:
        super().__init__(triples)
        self.statements: list[_Statement] = []
        self.prefixes: dict[str, str] = {}
        self._found = triples.found
        self._open: list[list[_Predicate]] = []
        self._unstated: Iterator[_Object] = iter(())

    def directiveOrStatement(self, argstr: str, h: int) -> int:
        self.statements.append(statement := _Statement(h, self.prefixes))
        statement.end = super().directiveOrStatement(argstr, h)
        if not statement.lists:
            self.prefixes = {prefix: str(iri) for prefix, iri in self._bindings.items()}
        return statement.end

    def property_list(self, argstr: str, i: int, subj: Any) -> int:
        self._open.append([])
        end = super().property_list(argstr, i, subj)
        self.statements[-1].lists.append(self._open.pop())
        return end

    def verb(self, argstr: str, i: int, res: Any) -> int:
        if (end := super().verb(argstr, i, res)) > 0:
            self._open[-1].append(_Predicate(i))
        return end

    def object(self, argstr: str, i: int, res: Any) -> int:
        start = self.skipSpace(argstr, i)
        end = super().object(argstr, i, res)
        if self._open:  # otherwise it is the statement's subject
            self._open[-1][-1].objects.append(_Object(start, end))
            self._unstated = iter(self._open[-1][-1].objects)
        return end

    def makeStatement(self, quadruple: Any) -> None:
        super().makeStatement(quadruple)
        next(self._unstated).triple = self._found[-1]


class TurtleDocument:
    def __init__(self, source: Source) -> None:
        self._source, self._text = source, source.text()
        self.triples = Triples()
        self._parser = _LocatingParser(self.triples)
        with parsing(source):
            self._parser.load(self._text)
        self._newline = "\r\n" if "\r\n" in self._text else "\n"

    @property
    def has_notes(self) -> bool:
        return any(_COMMENT.findall(self._text))

    def edited(self, changes: Changes) -> bytes:
        edits = [edit for own in self._parser.statements for edit in self._edits(own, changes)]
        text = spliced(self._text, edits)
        new = "".join(self._written(triples) for triples in changes.waiting.values() if triples)
        gap = "\n" if new and not text.endswith(("\n", "\r")) else ""
        return self._source.encoded(text + (gap + new).replace("\n", self._newline))

    def _edits(self, statement: _Statement, changes: Changes) -> Iterator[tuple[int, int, str]]:
        predicates = [predicate for own in statement.lists for predicate in own]
        for value in (value for predicate in predicates for value in predicate.objects):
            if value.triple in changes.gone:
                if (new := changes.replacement(value.triple)) is None:
                    value.is_removed = True
                else:
                    yield value.start, value.end, turtle_term(new, statement.prefixes)
        if predicates and all(predicate.is_removed for predicate in predicates):
            end = next(_REST_OF_LINE.finditer(self._text, statement.end)).end()
            yield self._deletion(statement.start, end)
            return
        spans = [*map(_removed_spans, statement.lists)]
        spans += [_removed_spans(predicate.objects) for predicate in predicates]
        yield from (self._deletion(*span) for own in spans for span in own)

    def _deletion(self, start: int, end: int) -> tuple[int, int, str]:
        comments = filter(None, _COMMENT.findall(self._text, start, end))
        return start, end, "".join(f" {comment}{self._newline}" for comment in comments)

    def _written(self, triples: Sequence[Triple]) -> str:
        """The statements of one subject."""
        if self._source.suffix == ".nt":
            return n_triples(triples)
        prefixes = self._parser.prefixes
        lines = []
        for _, predicate, value in triples:
            verb = "a" if predicate == RDF.type else turtle_term(predicate, prefixes)
            lines.append(f"{verb} {turtle_term(value, prefixes)}")
        return f"\n{turtle_term(triples[0][0], prefixes)} " + " ;\n    ".join(lines) + " .\n"


def _removed_spans(items: Sequence[_Predicate | _Object]) -> Iterator[tuple[int, int]]:
    """Each removed item of a list that goes on existing, with one separator beside it."""
    kept = [at for at, item in enumerate(items) if not item.is_removed]
    for at, item in enumerate(items if kept else ()):
        if item.is_removed and at < kept[-1]:
            yield item.start, items[at + 1].start
        elif item.is_removed:
            yield items[at - 1].end, item.end
