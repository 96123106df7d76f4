"""SKOS concept schemes, and the named classes of OWL and RDFS, in any of RDF's syntaxes."""

import logging
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from rdflib import OWL, RDF, RDFS, SKOS, BNode, URIRef

from nsc.concept import Concept
from nsc.errors import NSCError
from nsc.taxonomy.contents import Contents, Source, live_arcs
from nsc.taxonomy.editing.rdf import edited_document, open_document
from nsc.taxonomy.editing.rdf_revision import Revision
from nsc.taxonomy.editing.rdf_style import TOPS, Style
from nsc.taxonomy.iris import obo_id, unwrapped
from nsc.taxonomy.rdf_index import (
    OBO_IN_OWL,
    OWL_WORDS,
    PREFIXES,
    SKOS_WORDS,
    Index,
    Language,
    Text,
    Vocabulary,
    local_name,
    main_hierarchy,
)
from nsc.taxonomy.triples import SYNTAXES, Triple, parse, serialize, syntax_of
from nsc.text.tables import tidy
from nsc.text.terms import name_some

_SCHEME = URIRef("urn:nsc:scheme")
_CLASSES = (".owl", ".rdfs")
_DEFINITION = re.compile("(has[_ -]?)?definition", re.IGNORECASE)
_STRAY = 0.1
"""Definitions that are fewer than this share of the comments do not displace them."""

logger = logging.getLogger(__name__)


def read(source: Source) -> Contents:
    parsed = parse(source)
    facts, prefixes = Index(parsed.found), _with_usual(parsed.prefixes)
    hierarchy = main_hierarchy(facts)
    words = hierarchy.words
    names = {node: list(facts.texts(node, words.labels)) for node in hierarchy.members}
    ends = (end for link in hierarchy.links for end in link)
    ids = _ids(source, facts, dict.fromkeys([*names, *ends]), names)
    retired = {node for node in names if node in ids and _is_obsolete(node, facts)}
    language = _language(source, names.values())
    names = {node: own for node, own in names.items() if node in ids and node not in retired}
    chosen = _named_properties(source.columns.definition, facts, prefixes)
    words = words._replace(definitions=chosen or _definitions(facts, words, list(names)))
    concepts = _concepts(source, facts, words, language, names, ids)
    arcs = [(ids[a], ids[b]) for a, b in hierarchy.links if a in ids and b in ids]
    live = live_arcs(source, concepts, arcs, {ids[node] for node in retired})
    fields = {
        role: _short_name(max(used, key=lambda p: len(facts[p].keys() & names)), prefixes)
        for role, known in (
            ("term", words.labels),
            ("parent", words.up),
            ("children", () if any(facts[p] for p in words.up) else words.down),
            ("definition", words.definitions),
        )
        if (used := [p for p in known if not facts[p].keys().isdisjoint(names)])
    }
    if chosen:
        fields["definition"] = str(source.columns.definition)
    nodes = {ids[node]: node for node in names}
    blanks = parsed.blanks if any(isinstance(node, BNode) for node in names) else []
    layout = _Rdf(source, words, language, nodes, blanks)
    return Contents(concepts, live, layout, reserved=_used_ids(facts, ids), fields=fields)


def write(contents: Contents, suffix: str, id_spaces: Mapping[str, str] | None = None) -> bytes:
    """OWL for `.owl`, RDFS for `.rdfs`, and SKOS for the other suffixes.

    Args:
        id_spaces: for each prefix of OBO ids, how their IRIs start.
    """
    words, schemes = SKOS_WORDS, [_SCHEME]
    triples = [(_SCHEME, RDF.type, SKOS.ConceptScheme)]
    if suffix == ".owl":
        words, triples = OWL_WORDS, [(URIRef("urn:nsc:ontology"), RDF.type, OWL.Ontology)]
    elif suffix == ".rdfs":
        words, triples = OWL_WORDS._replace(kinds=[RDFS.Class]), []
    first = Vocabulary(*(own[:1] for own in words))
    style = Style(first, in_scheme=words.is_skos, tops=TOPS[: words.is_skos], id_spaces=id_spaces)
    triples += [triple for id_ in contents.concepts for triple in style.new(contents, id_, schemes)]
    return serialize(triples, _with_usual({}), suffix)


def _with_usual(prefixes: Mapping[str, str]) -> dict[str, str]:
    return {prefix: str(namespace) for prefix, namespace in (PREFIXES | dict(prefixes)).items()}


def _concepts(
    source: Source,
    facts: Index,
    words: Vocabulary,
    language: Language,
    names: Mapping[Any, Sequence[Text]],
    ids: Mapping[Any, str],
) -> dict[str, Concept]:
    concepts: dict[str, Concept] = {}
    foreign, doubled, unnamed = [], [], []
    for node, own in names.items():
        id_, labels = ids[node], language.chosen(own) or sorted(own, key=lambda text: text.tag)[:1]
        label = tidy(labels[0].literal) if labels else local_name(id_)
        same_kind = (text for text in labels[1:] if text.predicate == labels[0].predicate)
        rivals = [text for text in same_kind if tidy(text.literal) != label]
        if not labels and any(map(str.isdigit, label)):
            unnamed.append(label)
        if labels and not language.fits(labels[0]):
            foreign.append(label)
        if any(text.tag == labels[0].tag for text in rivals):
            doubled.append(id_)
        synonyms = [*rivals, *language.chosen(facts.texts(node, words.synonyms))]
        definitions = language.chosen(facts.texts(node, words.definitions))
        if id_ in concepts:
            raise NSCError(f"{source.name}: the id {id_!r} is repeated; correct one.")
        concepts[id_] = Concept(
            label,
            id=id_,
            definition=str(definitions[0].literal) if definitions else None,
            synonyms=[tidy(text.literal) for text in synonyms],
        )
    if unnamed:
        note = "%s: concepts with no skos:prefLabel or rdfs:label go by their IRIs' ends: %s."
        logger.warning(note, source.name, name_some(unnamed))
    if foreign:
        note = "%s: concepts with no label in language=%s keep one in another: %s."
        logger.warning(note, source.name, language.wanted, name_some(foreign))
    if doubled:
        note = "%s: an id with two labels in one language takes the second as a synonym: %s."
        logger.warning(note, source.name, name_some(doubled))
    return concepts


def _ids(
    source: Source, facts: Index, nodes: Iterable[Any], names: Mapping[Any, Sequence[Text]]
) -> dict[Any, str]:
    """Each node's id. A blank node goes by its label, and is skipped if it has none."""
    ids = {node: _id(node, facts) for node in nodes if not isinstance(node, BNode)}
    blanks = [node for node in nodes if isinstance(node, BNode)]
    labelled = [node for node in blanks if names.get(node)]
    language, taken = _language(source, names.values()), set(ids.values())
    for number, node in enumerate(labelled, 1):
        label = tidy((language.chosen(names[node]) or names[node])[0].literal)
        ids[node] = f"_:{number}" if label in taken else label
        taken.add(ids[node])
    if skipped := len(blanks) - len(labelled):
        note = "%s: concepts with neither an IRI nor a label are skipped, with their links: %d."
        logger.warning(note, source.name, skipped)
    return ids


def _id(node: URIRef, facts: Index) -> str:
    """The IRI, unless it only stands for an OBO id, or for an id that is no IRI."""
    own = facts[OBO_IN_OWL["id"]].get(node)
    return str(own[0]) if own else unwrapped(str(node))


def _used_ids(facts: Index, ids: Mapping[Any, str]) -> set[str]:
    others = (node for p in (RDF.type, RDFS.label, OWL.deprecated) for node in facts[p])
    named = {node for node in (*ids, *others) if not isinstance(node, BNode)}
    former = (str(id_) for _, _, id_ in facts.stating(OBO_IN_OWL.hasAlternativeId))
    spellings = (own for node in named for own in (str(node), _id(node, facts), obo_id(node)))
    return {*ids.values(), *former, *filter(None, spellings)}


def _is_obsolete(node: Any, facts: Index) -> bool:
    flags = facts[OWL.deprecated].get(node, ())
    is_flagged = any(str(flag).lower() in ("true", "1") for flag in flags)
    return is_flagged or OWL.DeprecatedClass in facts[RDF.type].get(node, ())


def _language(source: Source, names: Iterable[Sequence[Text]]) -> Language:
    """The user's language, or else English, unless another has twice its labels."""
    # Among languages with equally many labels, the file's first is taken.
    tags = Counter(tag for own in names for tag in dict.fromkeys(text.tag for text in own))
    language = Language((source.language or "en").lower().replace("_", "-"), tags)
    if source.language and not language.varieties and tags and "" not in tags:
        known = ", ".join(sorted(tags))
        raise NSCError(
            f"{source.name} has no labels in language={language.wanted}; it has: {known}."
        )
    commonest, most = tags.most_common(1)[0] if tags else ("", 0)
    if source.language or 2 * sum(tags[tag] for tag in language.varieties) >= most:
        return language
    return Language(commonest or "en", tags)


def _definitions(facts: Index, words: Vocabulary, nodes: Sequence[Any]) -> list[URIRef]:
    """The standard properties for a definition, the file's own, and then the notes."""
    own = [p for p in facts.predicates if any(map(_DEFINITION.fullmatch, _names_of(p, facts)))]
    found = facts.with_narrower([*words.definitions, *own], RDFS.subPropertyOf)
    defined = sum(any(node in facts[p] for p in found) for node in nodes)
    commented = sum(node in facts[RDFS.comment] for node in nodes)
    comments_define = not words.is_skos and defined < _STRAY * commented
    return [*found, *[RDFS.comment] * comments_define, SKOS.scopeNote]


def _named_properties(name: str | None, facts: Index, prefixes: Mapping[str, str]) -> list[URIRef]:
    """The file's properties with this IRI, prefixed name, local name or label."""
    if name is None:
        return []
    prefix, colon, local = name.partition(":")
    iri = prefixes[prefix] + local if colon and prefix in prefixes else name.strip("<>")
    return [p for p in facts.predicates if str(p) == iri] or [
        p for p in facts.predicates if name.casefold() in map(str.casefold, _names_of(p, facts))
    ]


def _names_of(predicate: URIRef, facts: Index) -> list[str]:
    return [local_name(predicate), *map(str, facts[RDFS.label].get(predicate, ()))]


def _short_name(predicate: URIRef, prefixes: Mapping[str, str]) -> str:
    local = local_name(predicate)
    namespace = predicate.removesuffix(local)
    return next((f"{p}:{local}" for p, own in prefixes.items() if own == namespace), str(predicate))


@dataclass(frozen=True)
class _Rdf:
    """The layout of an RDF file.

    Attributes:
        nodes: the concepts' nodes by id.
        blanks: the file's blank nodes in order, if any is a concept. Each parse names them anew.
    """

    source: Source
    words: Vocabulary
    language: Language
    nodes: Mapping[str, Any]
    blanks: Sequence[BNode]
    is_bare = False

    def rewrite(self, old: Contents, new: Contents, suffix: str) -> bytes | None:
        """Edit the file in place, or write all its statements in another syntax of RDF."""
        wants_classes = suffix in _CLASSES
        changes_kind = wants_classes != (self.source.suffix in _CLASSES)
        if suffix not in SYNTAXES or (changes_kind and wants_classes == self.words.is_skos):
            return None
        document = open_document(self.source)
        parsed = document.triples
        renamed = dict(zip(self.blanks, parsed.blanks, strict=False))
        nodes = {id_: renamed.get(node, node) for id_, node in self.nodes.items()}
        facts = Index(parsed.found)
        style = Style.of(facts, self.words, self.language, nodes)
        revision = Revision(self.source.name, facts, self.words, self.language, style, old, new)
        suffixes = {suffix, self.source.suffix}
        same_syntax = SYNTAXES[suffix] == syntax_of(self.source) and ".nt" not in suffixes
        if (len(suffixes) == 1 or same_syntax) and (
            data := edited_document(self.source, document, revision.gone, revision.added)
        ):
            return data
        kept: list[Triple] = [triple for triple in parsed.found if triple not in revision.gone]
        return serialize(kept + revision.added, _with_usual(parsed.prefixes), suffix)
