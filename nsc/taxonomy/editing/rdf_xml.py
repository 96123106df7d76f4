"""Removing, replacing and appending elements in the text of an RDF/XML file."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any
from xml.parsers import expat
from xml.sax.saxutils import escape, quoteattr

from rdflib import RDF, BNode, Literal
from rdflib.namespace import split_uri

from nsc.taxonomy.contents import Source
from nsc.taxonomy.editing.statements import Changes, spliced
from nsc.taxonomy.safe_xml import checked_xml, spell_controls, with_declaration
from nsc.taxonomy.triples import Triple, Triples, XmlHandler, parse_xml, parsing

_TAG = re.compile(rb"""<(?:[^>"']|"[^"]*"|'[^']*')*+>""")
_COMMENT = re.compile(rb"<!--.*?-->", re.DOTALL)


class _LocatingHandler(XmlHandler):
    """Notes which triples each element states, with all that is inside it."""

    def __init__(self, triples: Triples) -> None:
        super().__init__(triples)
        self.stated: list[tuple[int, int]] = []
        self._found = triples.found
        self._firsts: list[int] = []

    def startElementNS(self, name: Any, qname: Any, attrs: Any) -> None:
        self._firsts.append(len(self._found))
        super().startElementNS(name, qname, attrs)

    def endElementNS(self, name: Any, qname: Any) -> None:
        super().endElementNS(name, qname)
        self.stated.append((self._firsts.pop(), len(self._found)))


class XmlDocument:
    def __init__(self, source: Source) -> None:
        self._source, self._data = source, checked_xml(source)
        self.triples = Triples()
        self._handler = _LocatingHandler(self.triples)
        with parsing(source):
            parse_xml(self._data, self._handler)
        self._newline = b"\r\n" if b"\r\n" in self._data else b"\n"
        self._root: dict[str, str] = {}

    @property
    def has_notes(self) -> bool:
        return bool(_COMMENT.search(self._data))

    def edited(self, changes: Changes) -> bytes:
        spans = self._element_spans()
        edits = list(self._edits(spans[:-1], changes))
        new = "".join(self._written(triples) for triples in changes.waiting.values() if triples)
        end = self._data.rindex(b"<", 0, spans[-1][1])
        edits.append((end, end, new.encode().replace(b"\n", self._newline)))
        return with_declaration(self._source, spliced(self._data, edits))

    def _element_spans(self) -> list[tuple[int, int]]:
        """Each element's bytes, in the order in which they end. Notes the root's attributes."""
        data, parser = self._data, expat.ParserCreate()
        starts: list[int] = []
        spans: list[tuple[int, int]] = []

        def start(_: str, attributes: dict[str, str]) -> None:
            if not starts:
                self._root = attributes
            starts.append(parser.CurrentByteIndex)

        def end(_: str) -> None:
            tag = next(_TAG.finditer(data, starts.pop()))
            is_empty = tag[0].endswith(b"/>")
            stop = tag.end() if is_empty else data.index(b">", parser.CurrentByteIndex) + 1
            spans.append((tag.start(), stop))

        parser.StartElementHandler, parser.EndElementHandler = start, end
        parser.Parse(data, True)
        return spans

    def _edits(
        self, spans: Sequence[tuple[int, int]], changes: Changes
    ) -> Iterator[tuple[int, int, bytes]]:
        """An element goes if all that it states is gone. The comments inside it stay."""
        found, done = self.triples.found, 0
        # Elements are taken from the outside in, so that an outer one takes the replacement.
        located = zip(spans, self._handler.stated, strict=False)
        for (start, end), (first, last) in sorted(located):
            if start < done or first == last:
                continue
            if not all(found[at] in changes.gone for at in range(first, last)):
                continue
            done, inner = end, self._data[start:end]
            is_property = last - first == 1 and not re.search(rb"\babout\s*=|:ID\s*=", inner)
            value = changes.replacement(found[first]) if is_property else None
            new = b"" if value is None else self._property(found[first][1], value).encode()
            if not (new := b"".join(_COMMENT.findall(inner)) + new):
                while self._data[start - 1 : start].isspace():
                    start -= 1
            yield start, end, new

    def _written(self, triples: Sequence[Triple]) -> str:
        """The statements of one subject."""
        subject = triples[0][0]
        lines = "".join(f"    {self._property(*triple[1:])}\n" for triple in triples)
        name = {f"{RDF}nodeID" if isinstance(subject, BNode) else f"{RDF}about": subject}
        return "  {}\n".format(self._element(f"{RDF}Description", name, f"\n{lines}  "))

    def _property(self, predicate: str, value: Any) -> str:
        if not isinstance(value, Literal):
            link = f"{RDF}nodeID" if isinstance(value, BNode) else f"{RDF}resource"
            return self._element(predicate, {link: value})
        attributes: dict[str, str] = {f"{RDF}datatype": value.datatype} if value.datatype else {}
        if value.language or "xml:lang" in self._root:  # the root's language is inherited
            attributes["xml:lang"] = value.language or ""
        return self._element(predicate, attributes, escape(spell_controls(value), {"\r": "&#13;"}))

    def _element(self, iri: str, attributes: Mapping[str, str], content: str = "") -> str:
        """An element under the root's prefixes, or else under ones that it declares itself."""
        known = {own: key[6:] for key, own in self._root.items() if key.startswith("xmlns:")}
        declared: dict[str, str] = {}

        def name(iri: str) -> str:
            if iri.startswith("xml:"):
                return iri
            namespace, local = split_uri(iri)
            if namespace not in known:
                known[namespace] = f"nsc{len(declared)}"
                declared[f"xmlns:{known[namespace]}"] = namespace
            return f"{known[namespace]}:{local}"

        tag, named = name(str(iri)), {name(key): value for key, value in attributes.items()}
        spelt = "".join(f" {key}={quoteattr(value)}" for key, value in (declared | named).items())
        return f"<{tag}{spelt}>{content}</{tag}>" if content else f"<{tag}{spelt}/>"
