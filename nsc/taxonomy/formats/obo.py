"""OBO flat files, versions 1.2 and 1.4. `is_a` gives the arcs, and only exact synonyms count."""

import io
import logging
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

from nsc.concept import Concept
from nsc.errors import NSCError
from nsc.taxonomy.contents import Arc, Contents, Source, live_arcs
from nsc.taxonomy.formats import rdf
from nsc.taxonomy.iris import obo_id_space
from nsc.taxonomy.keys import repeated_id
from nsc.text.tables import tidy
from nsc.text.terms import name_some

_Clauses = dict[tuple[str, str], str]

_GENERAL_AXIOM = "is_a with a condition"
"""The tag for an `is_a` that holds only where its `gci_relation` does."""
_SETS = {"intersection_of", "union_of"}
_RELATIONS = {"is_a", _GENERAL_AXIOM, "relationship", "disjoint_from", "equivalent_to", *_SETS}
_TEXTS = {"def", "synonym", "exact_synonym"}
_READ = {"id", "alt_id", "name", "is_obsolete", "idspace", *_TEXTS, *_RELATIONS}

_STRING = r'"((?:[^"\\]|\\.)*+)"'
_QUOTED = re.compile(rf"{_STRING}\s*(\w*)")
# Braces open modifiers only before `name=`: chemical names hold them unescaped.
_OPENS = r"\s*(?:[\w:/#.-]+\s*=|\}\s*(?:!|$))"
_UNQUOTED = re.compile(
    rf'((?:[^\\!{{]|\\.?|\{{(?!{_OPENS}))*+)(\{{(?:{_STRING}|[^"!\\}}]|\\.)*+)?', re.DOTALL
)
_ESCAPES = {"n": "\n", "t": "\t", "W": " "}

logger = logging.getLogger(__name__)


@dataclass(slots=True)
class _Line:
    """A line's `text`, its tag, and its value where NSC has a use for it."""

    text: str
    tag: str
    value: str
    after: str = ""

    def append(self, lines: str, newline: str) -> None:
        so_far = self.text + self.after
        gap = newline if lines and so_far and not so_far.endswith(("\n", "\r")) else ""
        self.after += gap + lines.replace("\n", newline)


@dataclass(frozen=True)
class _Stanza:
    """A stanza, such as `[term]`, from line `number` on. The file's header has an empty kind."""

    kind: str
    number: int
    lines: Sequence[_Line]

    def values(self, tag: str) -> list[str]:
        return [line.value for line in self.lines if line.tag == tag and line.value]


def read(source: Source) -> Contents:
    terms: dict[str, dict[str, list[str]]] = {}
    other_ids: set[str] = set()
    id_spaces: dict[str, str] = {}
    for stanza in _stanzas(source):
        if stanza.kind == "[term]":
            _merge(source, stanza, terms)
        else:
            other_ids.update(stanza.values("id"))
            declared = map(str.split, stanza.values("idspace"))
            id_spaces |= {parts[0]: parts[1] for parts in declared if len(parts) > 1}
    obsolete = {id_ for id_, own in terms.items() if "true" in map(str.lower, own["is_obsolete"])}
    concepts = {
        id_: Concept(
            tidy(next(iter(own["name"]), id_)),
            id=id_,
            definition=next(iter(own["def"]), None),
            synonyms=map(tidy, own["synonym"]),
        )
        for id_, own in terms.items()
        if id_ not in obsolete
    }
    former = ((alias, id_) for id_, own in terms.items() for alias in own["alt_id"])
    aliases = {alias: id_ for alias, id_ in former if alias not in concepts}
    arcs: list[Arc] = [(aliases.get(p, p), id_) for id_, own in terms.items() for p in own["is_a"]]
    return Contents(
        concepts,
        live_arcs(source, concepts, arcs, obsolete),
        _Obo(source, aliases, id_spaces),
        reserved={*obsolete, *aliases, *other_ids, *(parent for parent, _ in arcs)} - {*concepts},
    )


def write(contents: Contents, suffix: str) -> bytes:
    stanzas = (_new_stanza(contents, id_) for id_ in contents.concepts)
    return "".join(["format-version: 1.2\nontology: taxonomy\n", *stanzas]).encode()


def _merge(source: Source, stanza: _Stanza, terms: dict[str, dict[str, list[str]]]) -> None:
    """Add a stanza's values to its term's, as several stanzas may describe one term."""
    where = f"{source.name}, line {stanza.number}"
    if len(ids := stanza.values("id")) != 1:
        raise NSCError(f"{where}: give this term one `id:`.")
    values = terms.setdefault(ids[0], defaultdict(list))
    for earlier, name in zip(values["name"], stanza.values("name"), strict=False):
        if tidy(earlier) != tidy(name):
            raise NSCError(f"{where}: {repeated_id(ids[0], earlier, name)}")
    for line in stanza.lines:
        if line.value:
            values[line.tag].append(line.value)


def _stanzas(source: Source) -> Iterator[_Stanza]:
    kind, start = "", 1
    lines: list[_Line] = []
    for number, text in enumerate(io.StringIO(source.text(), newline=""), 1):
        first = text.lstrip()[:1]
        if first == "[":
            yield _Stanza(kind, start, lines)
            kind, start, lines = "".join(text.partition("!")[0].split()).lower(), number, []
        elif kind and first not in "!" and ":" not in text:
            raise NSCError(f"{source.name}, line {number}: this is not OBO's `tag: value`.")
        lines.append(_line(text))
    yield _Stanza(kind, start, lines)


def _line(text: str) -> _Line:
    tag, _, rest = (part.strip() for part in text.partition(":"))
    if tag not in _READ:
        return _Line(text, tag, "")
    if tag in _TEXTS and (quoted := _QUOTED.match(rest)):
        # A synonym with no scope is a related one.
        value = quoted[1] if tag != "synonym" or quoted[2] == "EXACT" else ""
    else:
        value, modifiers, _ = next(_UNQUOTED.finditer(rest)).groups("")
        if tag == "is_a" and re.search(r"\bgci_relation\s*=", re.sub(_STRING, "", modifiers)):
            tag = _GENERAL_AXIOM
        value = "" if tag == "synonym" else value
    value = re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[1]), value)
    return _Line(text, tag.removeprefix("exact_"), value.strip())


def _escaped(text: str, special: str = "!{}") -> str:
    escaped = re.sub(rf"[\\{special}]", r"\\\g<0>", text)
    return re.sub("\r\n?|\n", r"\\n", escaped).replace("\t", r"\t")


def _clauses(contents: Contents, id_: str) -> _Clauses:
    """The lines that say what NSC knows of a concept, by their tags and values."""
    concept = contents.concepts[id_]
    lines = {("name", concept.label): _escaped(concept.label)}
    if concept.definition:
        lines["def", concept.definition] = '"{}" []'.format(_escaped(concept.definition, '"'))
    for synonym in concept.synonyms:
        lines["synonym", synonym] = '"{}" EXACT []'.format(_escaped(synonym, '"'))
    for parent in contents.parents[id_]:
        lines["is_a", parent] = f"{_spelt(parent)} ! {tidy(contents.concepts[parent].label)}"
    return {clause: f"{clause[0]}: {text}\n" for clause, text in lines.items()}


def _spelt(id_: str) -> str:
    return _escaped(id_).replace(" ", r"\W")


def _new_stanza(contents: Contents, id_: str) -> str:
    return "".join(["\n[Term]\n", f"id: {_spelt(id_)}\n", *_clauses(contents, id_).values()])


@dataclass(frozen=True)
class _Obo:
    """The layout of an OBO file.

    Attributes:
        aliases: the term of each `alt_id`.
        id_spaces: how the IRIs start, for each prefix that the header declares.
    """

    source: Source
    aliases: Mapping[str, str]
    id_spaces: Mapping[str, str]
    is_bare = False

    def rewrite(self, old: Contents, new: Contents, suffix: str) -> bytes | None:
        """Edit the file in place. In RDF, its ids get the IRIs that OBO 1.4 gives them."""
        if suffix in rdf.SYNTAXES:
            prefixes = {id_.partition(":")[0] for id_ in old.concepts}
            usual = {prefix: obo_id_space(prefix) for prefix in prefixes}
            return rdf.write(new, suffix, {**usual, **self.id_spaces})
        if suffix != self.source.suffix:
            return None
        stanzas = list(_stanzas(self.source))
        first = next(line.text for stanza in stanzas for line in stanza.lines)
        newline = first[len(first.rstrip("\r\n")) :] or "\n"
        terms: dict[str, list[_Line]] = defaultdict(list)
        for stanza in (stanza for stanza in stanzas if stanza.kind == "[term]"):
            # Comments after a stanza's last clause may head the next one.
            clauses = [line for line in stanza.lines if line.text.lstrip()[:1] not in "!"]
            terms[stanza.values("id")[0]] += clauses
        removed, cut = old.concepts.keys() - new.concepts.keys(), []
        for id_ in old.concepts:
            if id_ in removed:
                _retire(terms[id_], newline)
                continue
            if removed and self._drop_relations(terms[id_], removed):
                cut.append(new.concepts[id_].label)
            if (old.concepts[id_], old.parents[id_]) != (new.concepts[id_], new.parents[id_]):
                self._change(terms[id_], _clauses(old, id_), _clauses(new, id_), newline)
        fresh = "".join(_new_stanza(new, id_) for id_ in new.concepts if id_ not in old.concepts)
        clauses[-1].append(fresh, newline)
        if cut:
            note = "%s: these concepts lose their relations to removed ones: %s."
            logger.warning(note, self.source.name, name_some(cut))
        lines = (line.text + line.after for stanza in stanzas for line in stanza.lines)
        return self.source.encoded("".join(lines))

    def _change(
        self, lines: Sequence[_Line], before: _Clauses, after: _Clauses, newline: str
    ) -> None:
        gone = before.keys() - after.keys()
        for line in lines:
            value = self.aliases.get(line.value, line.value) if line.tag == "is_a" else line.value
            if (line.tag, value) in gone or (line.tag, tidy(value)) in gone:
                line.text = ""
        last = {line.tag: line for line in lines}
        for (tag, value), text in after.items():
            if (tag, value) not in before:
                last.get(tag, lines[-1]).append(text, newline)

    def _drop_relations(self, lines: Sequence[_Line], ids: Collection[str]) -> bool:
        """Drop a term's relations to these ids, and say if there were any besides its arcs."""
        relations = [line for line in lines if line.tag in _RELATIONS and line.tag != "is_a"]
        ends = ((line, line.value.rpartition(" ")[2]) for line in relations)
        lost = [line for line, end in ends if self.aliases.get(end, end) in ids]
        # What is left of a union or an intersection would define the term wrongly.
        broken = {line.tag for line in lost} & _SETS
        for line in (*lost, *(line for line in relations if line.tag in broken)):
            line.text = ""
        return bool(lost)


def _retire(lines: Sequence[_Line], newline: str) -> None:
    """An id is never dropped, since other files may use it. An obsolete term has no relations."""
    for line in lines:
        if line.tag in (*_RELATIONS, "is_obsolete"):
            line.text = ""
    lines[-1].append("is_obsolete: true\n", newline)
