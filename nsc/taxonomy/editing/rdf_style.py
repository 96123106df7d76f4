"""The statements that describe a new concept, in the manner of the file that takes them."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from rdflib import RDF, SKOS, BNode, Literal, URIRef

from nsc.taxonomy.contents import Arc, Contents
from nsc.taxonomy.iris import id_spaces_in, iri_for, obo_iri
from nsc.taxonomy.rdf_index import OBO_IN_OWL, XL, Index, Language, Vocabulary
from nsc.taxonomy.triples import Triple

TOPS = (SKOS.topConceptOf, SKOS.hasTopConcept)


@dataclass(frozen=True)
class Style:
    """How a file states its concepts.

    Attributes:
        words: the classes and properties to write, all of them.
        in_scheme: whether concepts name their schemes.
        tops: the properties that tie a root to its scheme.
        tags: the language tag of each label property.
        nodes: those of the file's concepts, by id.
        id_spaces: for each prefix of OBO ids, how their IRIs start.
        relative: whether the file has relative IRIs, so that a bare id can be one.
    """

    words: Vocabulary
    in_scheme: bool = False
    tops: Sequence[URIRef] = ()
    tags: Mapping[URIRef, str | None] = field(default_factory=dict)
    nodes: Mapping[str, Any] = field(default_factory=dict)
    id_spaces: Mapping[str, str] | None = None
    relative: bool = False

    @classmethod
    def of(
        cls, facts: Index, words: Vocabulary, language: Language, nodes: Mapping[str, Any]
    ) -> "Style":
        concepts = set(nodes.values())

        def usual(predicates: Sequence[URIRef]) -> list[URIRef]:
            """The commonest, and those that stand beside it, as SKOS-XL does by plain labels."""
            uses = Counter({p: len(facts[p].keys() & concepts) for p in predicates})
            (commonest, most), *others = uses.most_common()
            return [commonest, *(p for p, count in others if 2 * count > most)]

        def tag(predicate: URIRef) -> str | None:
            texts = (language.chosen(facts.texts(node, [predicate])) for node in nodes.values())
            tags = Counter(own[0].literal.language for own in texts if own)
            # The variety that was asked for is written, even where another is commoner.
            exact = (own for own in tags if own and own.lower() == language.wanted and "-" in own)
            return next(exact, None) or max(tags, key=tags.__getitem__, default=None)

        up, down = (any(facts[p] for p in own) for own in (words.up, words.down))
        written = Vocabulary(
            kinds=[max(words.kinds, key=lambda kind: len(facts.of_kind([kind])))],
            up=words.up[:1] if up or not down else [],
            down=words.down[:1] if down else [],
            labels=usual(words.labels),
            synonyms=usual(words.synonyms),
            definitions=usual(words.definitions)[:1],
        )
        named = {id_: node for id_, node in nodes.items() if not isinstance(node, BNode)}
        return cls(
            written,
            in_scheme=not concepts.isdisjoint(facts[SKOS.inScheme]),
            tops=[top for top in TOPS if facts[top]],
            tags={predicate: tag(predicate) for predicate in written.labels},
            nodes=nodes,
            id_spaces=id_spaces_in(named),
            relative=any(":" not in iri for iri in named.values()),
        )

    def node(self, id_: str) -> Any:
        if id_ in self.nodes:
            return self.nodes[id_]
        if self.relative and re.fullmatch(r"[\w#/.-]+", id_):
            return URIRef(id_)
        return iri_for(id_, self.id_spaces or {})

    def new(self, contents: Contents, id_: str, schemes: Sequence[Any]) -> Iterator[Triple]:
        node, concept = self.node(id_), contents.concepts[id_]
        yield node, RDF.type, self.words.kinds[0]
        if obo_iri(id_, self.id_spaces or {}):
            yield node, OBO_IN_OWL["id"], Literal(id_)
        yield from self.membership(node, schemes)
        yield from self.texts(node, self.words.labels, [concept.label])
        yield from self.texts(node, self.words.definitions, [concept.definition])
        yield from self.texts(node, self.words.synonyms, concept.synonyms)
        for parent in contents.parents[id_]:
            yield from self.arc((parent, id_))
        yield from self.top(node, () if contents.parents[id_] else schemes)

    def texts(
        self, node: Any, predicates: Sequence[URIRef], texts: Iterable[str | None]
    ) -> Iterator[Triple]:
        for text in filter(None, texts):
            for predicate in predicates:
                literal = self.literal(text, predicate)
                if predicate in XL:
                    label = BNode()
                    yield from ((node, predicate, label), (label, RDF.type, XL.Label))
                    yield label, XL.literalForm, literal
                else:
                    yield node, predicate, literal

    def literal(self, text: str, predicate: URIRef) -> Literal:
        """Synonyms and definitions take the labels' language."""
        return Literal(text, lang=self.tags.get(predicate, self.tags.get(self.words.labels[0])))

    def arc(self, arc: Arc) -> Iterator[Triple]:
        parent, child = map(self.node, arc)
        yield from ((child, up, parent) for up in self.words.up)
        yield from ((parent, down, child) for down in self.words.down)

    def membership(self, node: Any, schemes: Iterable[Any]) -> Iterator[Triple]:
        return ((node, SKOS.inScheme, scheme) for scheme in schemes if self.in_scheme)

    def top(self, node: Any, schemes: Iterable[Any]) -> Iterator[Triple]:
        return (top_statement(top, node, scheme) for scheme in schemes for top in self.tops)


def top_statement(predicate: URIRef, node: Any, scheme: Any) -> Triple:
    return (node, predicate, scheme) if predicate == TOPS[0] else (scheme, predicate, node)
