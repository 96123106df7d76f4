"""The statements that an RDF file loses and gains when its taxonomy changes."""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from graphlib import TopologicalSorter
from typing import Any

from rdflib import OWL, RDF, RDFS, SKOS, BNode, Literal

from nsc.concept import Concept
from nsc.taxonomy.contents import Contents, LossyWriteError
from nsc.taxonomy.editing.rdf_style import TOPS, Style, top_statement
from nsc.taxonomy.rdf_index import (
    XL,
    Hierarchy,
    Index,
    Language,
    Text,
    Vocabulary,
    blank_parts,
    reached,
)
from nsc.taxonomy.triples import Triple
from nsc.text.tables import tidy
from nsc.text.terms import name_some

_RELATED = (SKOS.related, SKOS.relatedMatch)
_TRANSITIVE = (SKOS.broaderTransitive, SKOS.narrowerTransitive)
_AXIOMS = (RDFS.subClassOf, OWL.equivalentClass, OWL.disjointWith)
_OTHER_LABELS = (SKOS.altLabel, XL.altLabel, SKOS.hiddenLabel, XL.hiddenLabel)

logger = logging.getLogger(__name__)


class Revision:
    """The statements that are `gone` from the file with `old` in it, and those `added` for `new`.

    Args:
        name: what messages call the file.
    """

    def __init__(
        self,
        name: str,
        facts: Index,
        words: Vocabulary,
        language: Language,
        style: Style,
        old: Contents,
        new: Contents,
    ) -> None:
        self._name, self._facts, self._words, self._language = name, facts, words, language
        self._style, self._old, self._new = style, old, new
        self._ids = {style.node(id_): id_ for id_ in (*old.concepts, *new.concepts)}
        self.gone: set[Triple] = set()
        self.added: list[Triple] = []
        moved = []
        for id_, now in new.concepts.items():
            if id_ not in old.concepts:
                self.added += style.new(new, id_, self._schemes.get(id_, ()))
                continue
            if now != old.concepts[id_]:
                self._reword(style.node(id_), old.concepts[id_], now)
            if set(new.parents[id_]) != set(old.parents[id_]):
                self._relink(id_)
                self._change_schemes(id_)
                moved.append(id_)
        self._retire([style.node(id_) for id_ in old.concepts if id_ not in new.concepts])
        if words.is_skos:
            self._follow_ancestors([*moved, *(i for i in new.concepts if i not in old.concepts)])
        self._drop_leftovers()
        # What is both dropped and added stays where it is.
        kept = self.gone.intersection(self.added)
        self.added = [triple for triple in dict.fromkeys(self.added) if not facts.has(triple)]
        self.gone -= kept

    def _reword(self, node: Any, was: Concept, now: Concept) -> None:
        words, style, start = self._words, self._style, len(self.added)

        def saying(text: str | None, predicates: Iterable[Any]) -> list[Text]:
            texts = self._language.chosen(self._facts.texts(node, predicates))
            return [own for own in texts if text and tidy(own.literal) == tidy(text)]

        for before, after, role in (
            (was.label, now.label, "labels"),
            (was.definition, now.definition, "definitions"),
        ):
            replaced = saying(before, getattr(words, role)) if before != after else []
            for text in replaced:
                self._replace(text, after)
            if before != after and not replaced:
                self.added += style.texts(node, getattr(style.words, role), [after])
        for synonym in set(was.synonyms) - set(now.synonyms):
            predicates = [*words.synonyms, *(words.labels if synonym != was.label else ())]
            self.gone.update(text.statement for text in saying(synonym, predicates))
        synonyms = [own for own in now.synonyms if own not in was.synonyms and own != now.label]
        self.added += style.texts(node, style.words.synonyms, synonyms)
        # SKOS's condition S13: a literal is a preferred, alternative or hidden label, never two.
        written = {value for _, _, value in self.added[start:] if isinstance(value, Literal)}
        rivals = saying(now.label, _OTHER_LABELS)
        rivals += [text for synonym in synonyms for text in saying(synonym, _OTHER_LABELS[2:])]
        self.gone.update(text.statement for text in rivals if text.literal in written)

    def _replace(self, text: Text, new: str | None) -> None:
        """Put other words in a text's place, under the same property and language tag."""
        facts, (node, predicate, value) = self._facts, text.statement
        literal = Literal(new or "", lang=text.literal.language, datatype=text.literal.datatype)
        if new and text.holder == text.statement:
            self.gone.add(text.statement)
            self.added.append((node, predicate, literal))
        elif new and not isinstance(value, BNode) and len(self._users(value)) == 1:
            self.gone.add(text.holder)
            self.added.append((value, text.holder[1], literal))
        else:  # a blank node has no name to say more of, and a shared one must stay as it is
            self.gone.add(text.statement)
            if new:
                copy, kinds = BNode(), [(RDF.type, XL.Label)] * (predicate in XL)
                said = [t[1:] for t in facts.about(value) if t != text.holder]
                said = [*kinds, *said, (text.holder[1], literal)]
                self.added += [(node, predicate, copy), *((copy, *own) for own in said)]

    def _users(self, text_node: Any) -> list[Triple]:
        """The statements that give a concept this node as its label or definition."""
        return [triple for triple in self._facts.pointing_at(text_node) if triple[0] in self._ids]

    def _relink(self, id_: str) -> None:
        node, before, after = self._style.node, self._old.parents[id_], self._new.parents[id_]
        for parent in after:
            self.added += () if parent in before else self._style.arc((parent, id_))
        for parent in before:
            if parent not in after and parent in self._new.concepts:
                statements = self._links[node(parent), node(id_)]
                if any(own[1] == RDF.first or self._link_counts[own] > 1 for own in statements):
                    label = self._new.concepts[id_].label
                    raise LossyWriteError(f"{label!r} is in an ordered or shared collection")
                self.gone.update(statements)

    @cached_property
    def _links(self) -> Mapping[tuple[Any, Any], list[Triple]]:
        return Hierarchy(self._facts, self._words).links

    @cached_property
    def _link_counts(self) -> Counter[Triple]:
        return Counter(triple for own in self._links.values() for triple in set(own))

    def _change_schemes(self, id_: str) -> None:
        """A root is a top concept of its schemes, and any other concept shares a parent's."""
        style, parents = self._style, self._new.parents[id_]
        node, own = style.node(id_), self._schemes.get(id_, [])
        if not parents:
            self.added += style.top(node, own)
            return
        theirs = [scheme for parent in parents for scheme in self._schemes.get(parent, ())]
        for scheme in self._stated_schemes.get(node, ()):
            tops = set(filter(self._facts.has, (top_statement(top, node, scheme) for top in TOPS)))
            if tops and (scheme in theirs or not self._old.parents[id_]):
                self.gone |= tops
                self.added += style.membership(node, [scheme])
        if set(own).isdisjoint(theirs):
            self.added += style.membership(node, theirs)

    @cached_property
    def _stated_schemes(self) -> dict[Any, list[Any]]:
        stated = defaultdict(list)
        for node, _, scheme in self._facts.stating(SKOS.inScheme, SKOS.topConceptOf):
            stated[node].append(scheme)
        for scheme, _, node in self._facts.stating(SKOS.hasTopConcept):
            stated[node].append(scheme)
        return {node: list(dict.fromkeys(own)) for node, own in stated.items()}

    @cached_property
    def _schemes(self) -> dict[str, list[Any]]:
        """Each concept's schemes: those stated, or else its parents', or for a root the largest."""
        stated, new = self._stated_schemes, self._new
        sizes = Counter(scheme for own in stated.values() for scheme in own)
        if not sizes:
            return {}
        largest = [sizes.most_common(1)[0][0]]
        schemes: dict[str, list[Any]] = {}

        def joined(ids: Iterable[str]) -> list[Any]:
            return list(dict.fromkeys(own for id_ in ids for own in schemes.get(id_, ())))

        for id_ in TopologicalSorter(self._old.parents).static_order():
            schemes[id_] = stated.get(self._style.node(id_)) or joined(self._old.parents[id_])
        for id_ in TopologicalSorter(new.parents).static_order():
            if not schemes.get(id_) and new.parents[id_]:
                schemes[id_] = joined(new.parents[id_]) or (largest if len(sizes) == 1 else [])
            elif not schemes.get(id_) and self._old.parents.get(id_) != []:
                schemes[id_] = joined(self._children[id_]) or largest
        return schemes

    @cached_property
    def _children(self) -> dict[str, list[str]]:
        children = defaultdict(list)
        for parent, child in self._new.arcs:
            children[parent].append(child)
        return children

    def _follow_ancestors(self, moved: Sequence[str]) -> None:
        """Keep SKOS's transitive links true, and `related` apart from the hierarchy (S27)."""
        facts, node, old, new = self._facts, self._style.node, self._old, self._new
        if not any(facts[predicate] for predicate in (*_RELATED, *_TRANSITIVE)):
            return
        up, down = (2 * len([*facts.stating(p)]) > len(old.arcs) for p in _TRANSITIVE)
        unrelated = []
        for id_ in reached(moved, self._children.__getitem__):
            before = set(reached(old.parents.get(id_, ()), old.parents.__getitem__))
            after = reached(new.parents[id_], new.parents.__getitem__)
            for above in map(node, before.difference(after)):
                self.gone.update(self._between(node(id_), above, _TRANSITIVE))
            for other in (other for other in after if other not in before):
                self.added += [(node(id_), SKOS.broaderTransitive, node(other))] * up
                self.added += [(node(other), SKOS.narrowerTransitive, node(id_))] * down
                if related := self._between(node(id_), node(other), _RELATED):
                    self.gone.update(related)
                    unrelated.append(f"{new.concepts[other].label} > {new.concepts[id_].label}")
        if unrelated:
            note = "%s: SKOS forbids `related` between a concept and its ancestor, so it goes: %s."
            logger.warning(note, self._name, name_some(unrelated))

    def _between(self, one: Any, other: Any, predicates: Iterable[Any]) -> list[Triple]:
        either_way = (t for p in predicates for t in ((one, p, other), (other, p, one)))
        return list(filter(self._facts.has, either_way))

    def _retire(self, nodes: Sequence[Any]) -> None:
        """An id is never dropped, since other files may use it. It loses its relations."""
        if not nodes:
            return
        facts, words = self._facts, self._words
        relations = {*words.up, *words.down, *TOPS, OWL.deprecated}
        relations.update((SKOS.related, *_TRANSITIVE) if words.is_skos else _AXIOMS)

        def expressions(node: Any) -> list[BNode]:
            users = (triple for triple in facts.pointing_at(node) if triple[1] not in relations)
            return [own for own, _, _ in users if isinstance(own, BNode) and not words.is_skos]

        self.added += [(node, OWL.deprecated, Literal(True)) for node in nodes]
        own = [triple for node in nodes for triple in facts.about(node)]
        others = [t for node in reached(nodes, expressions) for t in facts.pointing_at(node)]
        self.gone.update(triple for triple in (*own, *others) if triple[1] in relations)
        hierarchy = {*words.up, *words.down, *TOPS, *_TRANSITIVE}
        cut = [t for t in others if t[1] in relations]
        cut = [t for t in cut if t[1] not in hierarchy or t[2] not in self._ids]
        ids = (self._ids.get(subject) for subject, _, _ in cut)
        if labels := [self._new.concepts[i].label for i in ids if i and i in self._new.concepts]:
            note = "%s: these concepts lose their relations to removed ones: %s."
            logger.warning(note, self._name, name_some(labels))

    def _drop_leftovers(self) -> None:
        """Drop OWL's notes on what is gone, which would assert it again, and unused nodes."""
        if not self.gone:
            return
        facts = self._facts

        def described(subject: Any, predicate: Any, value: Any) -> Triple:
            """A note repeats a blank node's statements, in place of pointing at it."""
            if not isinstance(value, BNode):
                return subject, predicate, value
            said = (t[1:] for t in blank_parts(facts, [value]) if not isinstance(t[2], BNode))
            return subject, predicate, frozenset(said)

        gone = {described(*triple) for triple in self.gone}
        notes = [
            note
            for note, _, subject in facts.stating(OWL.annotatedSource)
            for predicate in facts[OWL.annotatedProperty].get(note, ())
            for value in facts[OWL.annotatedTarget].get(note, ())
            if described(subject, predicate, value) in gone
        ]
        self.gone.update(blank_parts(facts, notes))
        # A collection's node is reached by a link of SKOS, and outlives it.
        links = {*self._words.up, *self._words.down, SKOS.member} if self._words.is_skos else ()
        unused = [
            value
            for _, predicate, value in self.gone
            if (isinstance(value, BNode) or value in facts[XL.literalForm])
            and predicate not in links
            and value not in self._ids
            and self.gone.issuperset(facts.pointing_at(value))
        ]
        self.gone.update(blank_parts(facts, unused))
