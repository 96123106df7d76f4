"""SKOS concept schemes, and the named classes of OWL and RDFS, in any of RDF's syntaxes."""

import logging
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple
from urllib.parse import quote, unquote

from rdflib import OWL, RDF, RDFS, SKOS, BNode, Literal, Namespace, URIRef

from nsc.concept import Concept
from nsc.errors import NSCError
from nsc.taxonomy.contents import Arc, Contents, Source, live_arcs
from nsc.taxonomy.formats.triples import Triple, parse, serialize
from nsc.text.tables import tidy
from nsc.text.terms import name_some

SYNTAXES = {
    **dict.fromkeys((".rdf", ".xml", ".owl", ".rdfs"), "xml"),
    **dict.fromkeys((".ttl", ".nt"), "turtle"),
    **dict.fromkeys((".jsonld", ".json"), "json-ld"),
}

XL = Namespace("http://www.w3.org/2008/05/skos-xl#")
OBO = Namespace("http://purl.obolibrary.org/obo/")
OBO_IN_OWL = Namespace("http://www.geneontology.org/formats/oboInOwl#")

_PREFIXES = {"skos": SKOS, "owl": OWL, "rdfs": RDFS, "obo": OBO, "oboInOwl": OBO_IN_OWL}
_SCHEME = URIRef("urn:nsc:scheme")
_WRAPPER = "urn:nsc:concept:"
_IRI = re.compile(r"(?:[A-Za-z][\w+.-]*://|urn:)[^\x00-\x20<>\"{}|\\^`]+")
_OBO_ID = re.compile(r"[A-Za-z]+:\d{5,}")
_TOPS = (OWL.Thing, OWL.Nothing, RDFS.Resource)

logger = logging.getLogger(__name__)


class _Vocabulary(NamedTuple):
    """Each field lists the terms that are read. The first is written, if the file uses none."""

    kinds: Sequence[URIRef]
    up: URIRef
    down: URIRef | None
    labels: Sequence[URIRef]
    synonyms: Sequence[URIRef]
    definitions: Sequence[URIRef]


_SKOS = _Vocabulary(
    [SKOS.Concept],
    SKOS.broader,
    SKOS.narrower,
    [SKOS.prefLabel, XL.prefLabel, RDFS.label],
    [SKOS.altLabel, XL.altLabel],
    [SKOS.definition],
)
_OWL = _Vocabulary(
    [OWL.Class, RDFS.Class],
    RDFS.subClassOf,
    None,
    [RDFS.label, SKOS.prefLabel, XL.prefLabel],
    [OBO_IN_OWL.hasExactSynonym, SKOS.altLabel, XL.altLabel],
    [OBO.IAO_0000115, SKOS.definition, RDFS.comment],
)


class _Facts:
    """Values by predicate and subject."""

    def __init__(self, triples: Iterable[Triple]) -> None:
        self._values: dict[URIRef, dict[Any, list[Any]]] = defaultdict(dict)
        for subject, predicate, value in triples:
            self._values[predicate].setdefault(subject, []).append(value)

    def __getitem__(self, predicate: URIRef | None) -> dict[Any, list[Any]]:
        return self._values.get(predicate, {}) if predicate else {}

    def of_kind(self, kinds: Sequence[URIRef]) -> list[URIRef]:
        typed = self[RDF.type].items()
        return [node for node, own in typed if _is_named(node) and any(k in own for k in kinds)]

    def arcs(self, words: _Vocabulary) -> list[tuple[URIRef, URIRef]]:
        up = [(parent, child) for child, found in self[words.up].items() for parent in found]
        down = [(parent, child) for parent, found in self[words.down].items() for child in found]
        # Reasoners add that each class is a subclass of itself.
        arcs = (arc for arc in dict.fromkeys(up + down) if arc[0] != arc[1] or words.down)
        return [arc for arc in arcs if _is_named(arc[0]) and _is_named(arc[1])]

    def texts(self, node: URIRef, predicates: Sequence[URIRef]) -> Iterator[tuple[Triple, Literal]]:
        """Each statement with its text, which SKOS-XL and some definitions keep one step away."""
        for predicate in predicates:
            for value in self[predicate].get(node, ()):
                found = [value]
                if not isinstance(value, Literal):
                    found = self[XL.literalForm].get(value) or self[RDF.value].get(value, [])
                for text in found:
                    if isinstance(text, Literal) and text.strip():
                        yield (node, predicate, value), text


def read(source: Source) -> Contents:
    facts = _Facts(parse(source, SYNTAXES[source.suffix]).found)
    found = [(words, facts.arcs(words), facts.of_kind(words.kinds)) for words in (_SKOS, _OWL)]
    words, links, typed = max(found, key=lambda own: (len(own[1]), len(own[2])))
    if facts[words.definitions[0]]:  # then a comment is only a comment
        words = words._replace(definitions=[p for p in words.definitions if p != RDFS.comment])
    ends = dict.fromkeys(end for link in links for end in link)
    described = [facts[p] for p in (RDF.type, words.up, words.down, *words.labels)]
    declares = bool(typed) or any(facts[predicate] for predicate in words.labels)
    members = dict.fromkeys(
        [*typed, *(end for end in ends if not declares or any(end in d for d in described))]
    )
    ids = {node: _id(node, facts) for node in members | ends}
    retired = {node for node in members if _is_obsolete(node, facts)}
    nodes = [node for node in members if node not in retired]
    names = {node: list(facts.texts(node, words.labels)) for node in nodes}
    language = _language(source, [[text for _, text in own] for own in names.values()])
    concepts: dict[str, Concept] = {}
    foreign, doubled = [], []
    for node, own in names.items():
        labels = _chosen(own, language) or sorted(own, key=lambda name: name[1].language or "")[:1]
        label = tidy(labels[0][1]) if labels else _local_name(ids[node])
        rivals = [text for (_, p, _), text in labels[1:] if p == labels[0][0][1]]
        if labels and _fit(labels[0][1], language) is None:
            foreign.append(label)
        if any(text.language == labels[0][1].language and tidy(text) != label for text in rivals):
            doubled.append(ids[node])
        synonyms = [text for _, text in _chosen(facts.texts(node, words.synonyms), language)]
        definitions = _chosen(facts.texts(node, words.definitions), language)
        if ids[node] in concepts:
            raise NSCError(f"{source.name}: the id {ids[node]!r} is repeated; correct one.")
        concepts[ids[node]] = Concept(
            label,
            id=ids[node],
            definition=str(definitions[0][1]) if definitions else None,
            synonyms=map(tidy, [*(text for text in rivals if tidy(text) != label), *synonyms]),
        )
    if foreign:
        note = "%s: concepts with no label in language=%s keep one in another: %s."
        logger.warning(note, source.name, language, name_some(foreign))
    if doubled:
        note = "%s: an id with two labels in one language takes the second as a synonym: %s."
        logger.warning(note, source.name, name_some(doubled))
    homes = {_home(node) for node in members}
    outside = {ids[end] for end in ends if facts[OWL.imports] or _home(end) not in homes}
    arcs = [(ids[parent], ids[child]) for parent, child in links]
    live = live_arcs(source, concepts, arcs, {ids[node] for node in retired}, outside)
    iris = {ids[node]: node for node in nodes}
    layout = _Rdf(source, words, iris, language)
    return Contents(concepts, live, layout, reserved=_used_ids(facts, ids))


def write(contents: Contents, suffix: str) -> bytes:
    """OWL for `.owl`, RDFS for `.rdfs`, and SKOS for the other suffixes."""
    if suffix in (".owl", ".rdfs"):
        words = _OWL if suffix == ".owl" else _OWL._replace(kinds=[RDFS.Class])
        start = [(URIRef("urn:nsc:ontology"), RDF.type, OWL.Ontology)] if words is _OWL else []
        style = _Style(words, words.up, None)
    else:
        start = [(_SCHEME, RDF.type, SKOS.ConceptScheme)]
        style = _Style(_SKOS, SKOS.broader, SKOS.narrower, _SCHEME, True, (SKOS.topConceptOf,))
    triples = [
        *start,
        *(triple for id_ in contents.concepts for triple in style.new(contents, id_)),
    ]
    return _serialized(triples, {}, suffix)


def _serialized(triples: Iterable[Triple], prefixes: Mapping[str, str], suffix: str) -> bytes:
    known = {prefix: str(namespace) for prefix, namespace in _PREFIXES.items()} | dict(prefixes)
    return serialize(triples, known, "nt" if suffix == ".nt" else SYNTAXES[suffix])


def _is_named(node: object) -> bool:
    return type(node) is URIRef and node not in _TOPS


def _is_obsolete(node: URIRef, facts: _Facts) -> bool:
    flagged = any(
        str(flag).lower() in ("true", "1") for flag in facts[OWL.deprecated].get(node, ())
    )
    return flagged or OWL.DeprecatedClass in facts[RDF.type].get(node, ())


def _id(node: URIRef, facts: _Facts) -> str:
    """The IRI, unless it only stands for an OBO id, or for an id that is no IRI."""
    if own := facts[OBO_IN_OWL["id"]].get(node):
        return str(own[0])
    iri = str(node)
    return unquote(iri.removeprefix(_WRAPPER)) if iri.startswith(_WRAPPER) else iri


def _used_ids(facts: _Facts, ids: Mapping[URIRef, str]) -> set[str]:
    others = (node for p in (RDF.type, RDFS.label, OWL.deprecated) for node in facts[p])
    former = (str(id_) for own in facts[OBO_IN_OWL.hasAlternativeId].values() for id_ in own)
    return {
        *ids.values(),
        *map(str, ids),
        *former,
        *(_id(n, facts) for n in others if n not in ids),
    }


def _home(node: URIRef) -> str:
    """The part of an IRI that the concepts of one vocabulary share."""
    iri = str(node)
    return iri.rpartition("_")[0] if iri.startswith(OBO) else iri[: -len(_local_name(iri))]


def _local_name(iri: str) -> str:
    return re.split("[#/:]", iri.rstrip("#/"))[-1] or iri


def _language(source: Source, labels: Sequence[Sequence[Literal]]) -> str | None:
    """The user's language, or else English, unless another has twice its labels."""
    tags = Counter(tag for own in labels for tag in {(text.language or "").lower() for text in own})
    wanted = (source.language or "en").lower().replace("_", "-")
    fitting = [tag for tag, _ in tags.most_common() if tag.split("-")[0] == wanted.split("-")[0]]
    if source.language and not fitting and tags and "" not in tags:
        known = ", ".join(sorted(tags))
        raise NSCError(f"{source.name} has no labels in language={wanted}; it has: {known}.")
    if source.language or not tags:
        return wanted if wanted in tags or not fitting else fitting[0]
    commonest, most = tags.most_common(1)[0]
    english = 2 * sum(tags[tag] for tag in fitting) >= most
    return ("en" if "en" in tags else fitting[0]) if english else commonest or "en"


def _fit(text: Literal, language: str | None) -> int | None:
    """0 for the language itself, 1 for a variety of it, and 2 for text without one."""
    tag = (text.language or "").lower()
    if not tag or tag == language:
        return 0 if tag else 2
    return 1 if tag.split("-")[0] == (language or "").split("-")[0] else None


def _chosen(
    texts: Iterable[tuple[Triple, Literal]], language: str | None
) -> list[tuple[Triple, Literal]]:
    fitting = [(fit, own) for own in texts if (fit := _fit(own[1], language)) is not None]
    return [own for _, own in sorted(fitting, key=lambda pair: pair[0])]


@dataclass(frozen=True)
class _Style:
    """How a file says things. `tops` are the predicates that tie a root to its `scheme`."""

    words: _Vocabulary
    up: URIRef | None
    down: URIRef | None
    scheme: URIRef | None = None
    in_scheme: bool = False
    tops: Sequence[URIRef] = ()
    language: str | None = None
    iris: Mapping[str, URIRef] = field(default_factory=dict)
    relative: bool = False

    def iri(self, id_: str) -> URIRef:
        if id_ in self.iris:
            return self.iris[id_]
        if _IRI.fullmatch(id_) or (self.relative and re.fullmatch(r"[\w#/.-]+", id_)):
            return URIRef(id_)
        if _OBO_ID.fullmatch(id_):
            return OBO[id_.replace(":", "_")]
        return URIRef(_WRAPPER + quote(id_, safe=""))

    def new(self, contents: Contents, id_: str) -> Iterator[Triple]:
        node, concept, words = self.iri(id_), contents.concepts[id_], self.words
        yield node, RDF.type, words.kinds[0]
        if _OBO_ID.fullmatch(id_):
            yield node, OBO_IN_OWL["id"], Literal(id_)
        if self.in_scheme:
            yield node, SKOS.inScheme, self.scheme
        yield from self.text(node, words.labels[0], concept.label)
        yield from self.text(node, words.definitions[0], concept.definition)
        for synonym in concept.synonyms:
            yield from self.text(node, words.synonyms[0], synonym)
        yield from self.place(contents, id_)

    def text(self, node: URIRef, predicate: URIRef, text: str | None) -> Iterator[Triple]:
        if text and predicate in XL:
            label = BNode()
            yield from ((node, predicate, label), (label, RDF.type, XL.Label))
            node, predicate = label, XL.literalForm  # type: ignore[assignment]
        if text:
            yield node, predicate, Literal(text, lang=self.language)

    def place(self, contents: Contents, id_: str) -> Iterator[Triple]:
        for parent in contents.parents[id_]:
            yield from self.arc((parent, id_), self.up, self.down)
        for top in () if contents.parents[id_] else self.tops:
            ends = (self.iri(id_), self.scheme)[:: 1 if top == SKOS.topConceptOf else -1]
            yield ends[0], top, ends[1]

    def arc(self, arc: Arc, up: URIRef | None, down: URIRef | None) -> Iterator[Triple]:
        parent, child = map(self.iri, arc)
        yield from [(child, up, parent)] if up else []
        yield from [(parent, down, child)] if down else []


@dataclass(frozen=True)
class _Rdf:
    source: Source
    words: _Vocabulary
    iris: Mapping[str, URIRef]
    language: str | None

    def rewrite(self, old: Contents, new: Contents, suffix: str) -> bytes | None:
        """Another syntax of RDF holds the same statements, so it too keeps them all."""
        classes = [own in (".owl", ".rdfs") for own in (suffix, self.source.suffix)]
        if suffix not in SYNTAXES or (
            classes[0] != classes[1] and classes[0] != (self.words.down is None)
        ):
            return None
        parsed = parse(self.source, SYNTAXES[self.source.suffix])
        facts = _Facts(parsed.found)
        style = self._style(facts)
        gone: set[Triple] = set()
        added = [t for id_ in new.concepts if id_ not in old.concepts for t in style.new(new, id_)]
        for id_, was in old.concepts.items():
            node, now = self.iris[id_], new.concepts.get(id_)
            if now is None:  # an id is never dropped, since other files may use it
                added.append((node, OWL.deprecated, Literal(True)))
            elif now != was:
                self._reword(facts, style, node, was, now, gone, added)
            if now is None or new.parents[id_] != old.parents[id_]:
                place = set(style.place(new, id_)) if now else set()
                added += sorted(place - set(style.place(old, id_)))
                gone |= set(style.place(old, id_)) - place
                for parent in set(old.parents[id_]) - set(new.parents.get(id_, ())):
                    gone.update(style.arc((parent, id_), self.words.up, self.words.down))
        # An OWL note on a statement would assert that statement again.
        notes = {
            note
            for note, (subject, *_) in facts[OWL.annotatedSource].items()
            for predicate in facts[OWL.annotatedProperty].get(note, ())
            for value in facts[OWL.annotatedTarget].get(note, ())
            if (subject, predicate, value) in gone
        }
        notes |= {value for _, _, value in gone if isinstance(value, BNode)}  # a dropped label
        kept = [triple for triple in parsed.found if triple not in gone and triple[0] not in notes]
        return _serialized(kept + added, parsed.prefixes, suffix)

    def _reword(
        self,
        facts: _Facts,
        style: _Style,
        node: URIRef,
        was: Concept,
        now: Concept,
        gone: set[Triple],
        added: list[Triple],
    ) -> None:
        for role, before, after in (
            ("labels", [was.label], [now.label]),
            ("definitions", [was.definition], [now.definition]),
            ("synonyms", list(was.synonyms), list(now.synonyms)),
        ):
            dropped = {tidy(text) for text in before if text and text not in after}
            texts = _chosen(facts.texts(node, getattr(self.words, role)), self.language)
            gone.update(triple for triple, text in texts if tidy(text) in dropped)
            for text in after:
                if text not in before:
                    added += style.text(node, getattr(style.words, role)[0], text)

    def _style(self, facts: _Facts) -> _Style:
        def commonest(predicates: Sequence[URIRef]) -> list[URIRef]:
            return [max(predicates, key=lambda p: sum(n in facts[p] for n in self.iris.values()))]

        words = self.words
        usual = words._replace(
            kinds=[max(words.kinds, key=lambda kind: len(facts.of_kind([kind])))],
            labels=commonest(words.labels),
            synonyms=commonest(words.synonyms),
            definitions=commonest(words.definitions),
        )
        down = words.down if facts[words.down] else None
        schemes = Counter(scheme for own in facts[SKOS.inScheme].values() for scheme in own)
        scheme = max(
            facts.of_kind([SKOS.ConceptScheme]) or schemes, key=schemes.__getitem__, default=None
        )
        labels = (
            text for node in self.iris.values() for _, text in facts.texts(node, usual.labels)
        )
        tags = Counter(text.language for text in labels if _fit(text, self.language) is not None)
        return _Style(
            usual,
            words.up if facts[words.up] or not down else None,
            down,
            scheme,
            bool(schemes),
            [top for top in (SKOS.topConceptOf, SKOS.hasTopConcept) if facts[top] and scheme],
            max(tags, key=tags.__getitem__, default=None),
            self.iris,
            relative=any(":" not in iri for iri in self.iris.values()),
        )
