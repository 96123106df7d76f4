"""What a file's triples say in the vocabularies of SKOS and OWL: concepts, links and texts."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

from rdflib import OWL, RDF, RDFS, SKOS, BNode, Literal, Namespace, URIRef

from nsc.taxonomy.iris import OBO
from nsc.taxonomy.triples import Triple

XL = Namespace("http://www.w3.org/2008/05/skos-xl#")
OBO_IN_OWL = Namespace("http://www.geneontology.org/formats/oboInOwl#")
ISO = Namespace("http://purl.org/iso25964/skos-thes#")
PREFIXES = {"skos": SKOS, "owl": OWL, "rdfs": RDFS, "obo": OBO, "oboInOwl": OBO_IN_OWL}

Link = tuple[Any, Any]
"""A parent's node and a child's."""
T = TypeVar("T")

_W3C = "http://www.w3.org/"
_TOPS = (OWL.Thing, OWL.Nothing, RDFS.Resource)
_COLLECTIONS = (SKOS.Collection, SKOS.OrderedCollection, ISO.ThesaurusArray, ISO.ConceptGroup)
_ISO_KINDS = ("Generic", "Partitive", "Instantial")


class Vocabulary(NamedTuple):
    """The classes and properties that are read, by precedence. A new file has the first of each."""

    kinds: Sequence[URIRef]
    up: Sequence[URIRef]
    down: Sequence[URIRef]
    labels: Sequence[URIRef]
    synonyms: Sequence[URIRef]
    definitions: Sequence[URIRef]

    @property
    def is_skos(self) -> bool:
        return SKOS.Concept in self.kinds


SKOS_WORDS = Vocabulary(
    [SKOS.Concept],
    [SKOS.broader, *(ISO[f"broader{kind}"] for kind in _ISO_KINDS)],
    [SKOS.narrower, *(ISO[f"narrower{kind}"] for kind in _ISO_KINDS)],
    [SKOS.prefLabel, XL.prefLabel, RDFS.label],
    [SKOS.altLabel, XL.altLabel],
    [SKOS.definition, OBO.IAO_0000115, OBO_IN_OWL.hasDefinition],
)
OWL_WORDS = Vocabulary(
    [OWL.Class, RDFS.Class],
    [RDFS.subClassOf],
    [],
    [RDFS.label, SKOS.prefLabel, XL.prefLabel],
    [OBO_IN_OWL.hasExactSynonym, SKOS.altLabel, XL.altLabel],
    [OBO.IAO_0000115, SKOS.definition, OBO_IN_OWL.hasDefinition],
)


class Text(NamedTuple):
    """A node's statement, and the one with its text, which SKOS-XL keeps one step away."""

    statement: Triple
    holder: Triple

    @property
    def predicate(self) -> URIRef:
        return self.statement[1]

    @property
    def literal(self) -> Literal:
        return self.holder[2]

    @property
    def tag(self) -> str:
        return (self.literal.language or "").lower()


class Index:
    """An index of triples, by predicate and then by subject."""

    def __init__(self, triples: Sequence[Triple]) -> None:
        self.triples = triples
        self._values: dict[URIRef, dict[Any, list[Any]]] = defaultdict(dict)
        for subject, predicate, value in triples:
            self._values[predicate].setdefault(subject, []).append(value)

    def __getitem__(self, predicate: URIRef) -> dict[Any, list[Any]]:
        return self._values.get(predicate, {})

    @property
    def predicates(self) -> list[URIRef]:
        return list(self._values)

    def has(self, triple: Triple) -> bool:
        return triple in self._all

    @cached_property
    def _all(self) -> set[Triple]:
        return set(self.triples)

    def stating(self, *predicates: URIRef) -> Iterator[Triple]:
        for predicate in predicates:
            for subject, values in self[predicate].items():
                yield from ((subject, predicate, value) for value in values)

    def about(self, node: Any) -> list[Triple]:
        return self._by_place[0].get(node, [])

    def pointing_at(self, node: Any) -> list[Triple]:
        return self._by_place[1].get(node, [])

    @cached_property
    def _by_place(self) -> tuple[dict[Any, list[Triple]], dict[Any, list[Triple]]]:
        by_subject, by_value = defaultdict(list), defaultdict(list)
        for triple in self.triples:
            by_subject[triple[0]].append(triple)
            if not isinstance(triple[2], Literal):
                by_value[triple[2]].append(triple)
        return by_subject, by_value

    def with_narrower(self, terms: Iterable[URIRef], predicate: URIRef) -> list[URIRef]:
        """Classes or properties, followed by the subclasses or subproperties that the file adds."""
        below = defaultdict(list)
        for child, _, parent in self.stating(predicate):
            # SKOS's own schema puts the links between vocabularies under `broader`.
            if not child.startswith(str(SKOS)):
                below[parent].append(child)
        return reached(terms, below.__getitem__)

    def of_kind(self, kinds: Iterable[URIRef]) -> list[Any]:
        wanted = set(kinds)
        return [node for node, own in self[RDF.type].items() if not wanted.isdisjoint(own)]

    def texts(self, node: Any, predicates: Iterable[URIRef]) -> Iterator[Text]:
        for predicate in predicates:
            for value in self[predicate].get(node, ()):
                holders = [(node, predicate, value)]
                if not isinstance(value, Literal):
                    inner = [XL.literalForm, RDF.value, *[RDFS.label] * (predicate in OBO_IN_OWL)]
                    holders = [(value, p, own) for p in inner for own in self[p].get(value, ())]
                for holder in holders:
                    if isinstance(holder[2], Literal) and holder[2].strip():
                        yield Text((node, predicate, value), holder)


class Hierarchy:
    """The concepts and links in one vocabulary.

    Attributes:
        links: the statements that make each link. One may pass through SKOS collections.
        typed: the nodes that the file declares as concepts.
    """

    def __init__(self, facts: Index, words: Vocabulary) -> None:
        self._facts, self.words = facts, words
        self.links: dict[Link, list[Triple]] = defaultdict(list)
        if words.is_skos:
            self.words = words = words._replace(
                up=facts.with_narrower(words.up, RDFS.subPropertyOf),
                down=facts.with_narrower(words.down, RDFS.subPropertyOf),
            )
        for triple in facts.stating(*words.up):
            self.links[triple[2], triple[0]].append(triple)
        for triple in facts.stating(*words.down):
            self.links[triple[0], triple[2]].append(triple)
        self.typed, is_link = self._skos() if words.is_skos else self._owl()
        self.links = {link: own for link, own in self.links.items() if is_link(*link)}

    @cached_property
    def members(self) -> list[Any]:
        """The concepts' nodes. One that the file only points at lies outside it."""
        facts, words = self._facts, self.words
        described = [facts[p] for p in (RDF.type, *words.up, *words.down, *words.labels)]
        declares = bool(self.typed) or any(facts[predicate] for predicate in words.labels)
        ends = (end for link in self.links for end in link)
        inside = (end for end in ends if not declares or any(end in own for own in described))
        return list(dict.fromkeys([*self.typed, *inside]))

    def _owl(self) -> tuple[list[Any], Callable[[Any, Any], bool]]:
        def is_named(node: Any) -> bool:
            return type(node) is URIRef and node not in _TOPS

        typed = list(filter(is_named, self._facts.of_kind(self.words.kinds)))
        # Reasoners add that each class is a subclass of itself.
        return typed, lambda parent, child: parent != child and all(map(is_named, (parent, child)))

    def _skos(self) -> tuple[list[Any], Callable[[Any, Any], bool]]:
        facts = self._facts

        def instances(*kinds: URIRef) -> list[Any]:
            return facts.of_kind(facts.with_narrower(kinds, RDFS.subClassOf))

        typed = instances(SKOS.Concept)
        collections = {*instances(*_COLLECTIONS), *facts[SKOS.member], *facts[SKOS.memberList]}
        collections.difference_update(typed)
        others = {*collections, *instances(SKOS.ConceptScheme), *_TOPS}.difference(typed)
        self._pass_through(collections)
        # These are concepts by SKOS's domains, or have a class that another file declares.
        linked = {end for link in self.links for end in link} - others
        kinds = {kind for node in linked for kind in facts[RDF.type].get(node, ())}
        alike = facts.of_kind(kind for kind in kinds if not kind.startswith(_W3C))
        tops = (top for _, _, top in facts.stating(SKOS.hasTopConcept))
        implied = (*tops, *facts[SKOS.inScheme], *facts[SKOS.related], *alike)
        labelled = {*facts[SKOS.prefLabel], *facts[XL.prefLabel]} - others
        typed += [node for node in facts[SKOS.topConceptOf] if node not in others]
        typed += [node for node in implied if node in labelled]

        def is_link(*ends: Any) -> bool:
            return all(end not in others and not isinstance(end, Literal) for end in ends)

        return list(dict.fromkeys(typed)), is_link

    def _pass_through(self, collections: set[Any]) -> None:
        """Make the members of a collection the children of the concept that it stands under."""
        facts, inside = self._facts, defaultdict(list)
        for triple in facts.stating(SKOS.member):
            inside[triple[0]].append((triple[2], triple))
        for collection, _, head in facts.stating(SKOS.memberList):
            for cell in reached([head], lambda cell: facts[RDF.rest].get(cell, ())):
                listed = facts[RDF.first].get(cell, ())
                inside[collection] += [(member, (cell, RDF.first, member)) for member in listed]
        for (parent, child), statements in self.links.items():
            if parent in collections:
                inside[parent] += [(child, statement) for statement in statements]
        for parent, child in list(self.links):
            if child in collections and parent not in collections:
                for collection in reached([child], lambda own: (m for m, _ in inside[own])):
                    for member, statement in inside[collection]:
                        self.links[parent, member].append(statement)


def main_hierarchy(facts: Index) -> Hierarchy:
    """That of SKOS or that of OWL, whichever has more links."""
    skos, owl = Hierarchy(facts, SKOS_WORDS), Hierarchy(facts, OWL_WORDS)
    # The classes that SKOS concepts belong to are their schema, and no rival taxonomy.
    kinds = (kind for node in skos.typed for kind in facts[RDF.type].get(node, ()))
    schema = set(reached(kinds, lambda kind: facts[RDFS.subClassOf].get(kind, ())))
    links = sum(child not in schema for _, child in owl.links)
    classes = sum(node not in schema for node in owl.typed)
    return skos if (len(skos.links), len(skos.typed)) >= (links, classes) else owl


class Language:
    """The language that is read: `wanted` itself, then its varieties by `counts`, then none."""

    def __init__(self, wanted: str, counts: Counter[str]) -> None:
        self.wanted, self._base = wanted, wanted.split("-")[0]
        self.varieties = [tag for tag, _ in counts.most_common() if self._is_variety(tag)]
        self._ranks = {tag: rank for rank, tag in enumerate(self.varieties, 1)} | {wanted: 0}

    def fits(self, text: Text) -> bool:
        return not text.tag or self._is_variety(text.tag)

    def chosen(self, texts: Iterable[Text]) -> list[Text]:
        """The texts that fit, by their predicates' order and then by variety."""
        fitting = list(filter(self.fits, texts))
        predicates = list(dict.fromkeys(text.predicate for text in fitting))

        def order(text: Text) -> tuple[bool, int, bool, int]:
            # Text with no tag is mostly English, so for other languages it is the last resort.
            is_doubtful = not text.tag and self._base != "en"
            rank = self._ranks.get(text.tag, len(self._ranks) + 1)
            return is_doubtful, predicates.index(text.predicate), not text.tag, rank

        return sorted(fitting, key=order) if len(fitting) > 1 else fitting

    def _is_variety(self, tag: str) -> bool:
        return tag.split("-")[0] == self._base


def local_name(iri: str) -> str:
    return re.split("[#/:]", iri.rstrip("#/"))[-1] or iri


def reached(starts: Iterable[T], neighbours: Callable[[T], Iterable[T]]) -> list[T]:
    """The starts and all that they lead to, each once, the nearest first."""
    found = list(dict.fromkeys(starts))
    seen = set(found)
    for item in found:  # grows as it goes
        for other in neighbours(item):
            if other not in seen:
                seen.add(other)
                found.append(other)
    return found


def blank_parts(facts: Index, nodes: Iterable[Any]) -> list[Triple]:
    """All that is said of these nodes, and of the blank nodes that only they lead to."""

    def parts(node: Any) -> Iterator[Any]:
        values = (value for _, _, value in facts.about(node) if isinstance(value, BNode))
        return (value for value in values if len(facts.pointing_at(value)) == 1)

    return [triple for node in reached(nodes, parts) for triple in facts.about(node)]
