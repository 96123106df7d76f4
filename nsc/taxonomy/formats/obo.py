"""OBO flat files. `is_a` gives the arcs, and only exact synonyms count."""

import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from obonet.read import parse_tag_line

from nsc.concept import Concept
from nsc.errors import NSCError
from nsc.taxonomy.contents import Arc, Contents, Source, live_arcs
from nsc.taxonomy.keys import repeated_id
from nsc.text.tables import tidy

_READ = {"id", "alt_id", "name", "def", "synonym", "exact_synonym", "is_a", "is_obsolete", "import"}
_QUOTED = re.compile(r'"((?:[^"\\]|\\.)*+)"\s*(\w*)')
_ESCAPES = {"n": "\n", "t": "\t", "W": " "}


@dataclass(frozen=True)
class _Stanza:
    """`start` counts the lines before it. The file's header is a stanza of no kind."""

    kind: str
    start: int
    lines: Sequence[str]


def read(source: Source) -> Contents:
    concepts: dict[str, Concept] = {}
    arcs: list[Arc] = []
    obsolete: set[str] = set()
    aliases: dict[str, str] = {}
    has_imports = False
    for stanza in _stanzas(source.text()):
        values = _values(source, stanza)
        has_imports = has_imports or "import" in values
        if stanza.kind != "[term]":
            aliases |= {id_: id_ for id_ in values.get("id", ())}
            continue
        if len(values.get("id", ())) != 1:
            raise NSCError(f"{source.name}, line {stanza.start + 1}: give this term one `id:`.")
        (id_,) = values["id"]
        concept = Concept(
            tidy(values.get("name", [id_])[0]),
            id=id_,
            definition=values.get("def", [None])[0],
            synonyms=map(tidy, values.get("synonym", ())),
        )
        if id_ in concepts or id_ in obsolete:
            first = concepts[id_].label if id_ in concepts else "an obsolete term"
            problem = repeated_id(id_, first, concept.label)
            raise NSCError(f"{source.name}, line {stanza.start + 1}: {problem}")
        if values.get("is_obsolete", [""])[0].lower() == "true":
            obsolete.add(id_)
        else:
            concepts[id_] = concept
        arcs += [(parent, id_) for parent in values.get("is_a", ())]
        aliases |= dict.fromkeys(values.get("alt_id", ()), id_)
    arcs = [(p if p in concepts else aliases.get(p, p), child) for p, child in arcs]
    own = {id_.partition(":")[0] for id_ in concepts}
    outside = {p for p, _ in arcs if has_imports or (":" in p and p.partition(":")[0] not in own)}
    live = live_arcs(source, concepts, arcs, obsolete, outside)
    return Contents(concepts, live, _Obo(source, aliases), reserved={*obsolete, *aliases})


def write(contents: Contents, suffix: str) -> bytes:
    stanzas = ("".join(_new_stanza(contents, id_)) for id_ in contents.concepts)
    return "".join(["format-version: 1.2\nontology: taxonomy\n", *stanzas]).encode()


def _stanzas(text: str) -> Iterator[_Stanza]:
    kind, start = "", 0
    lines: list[str] = []
    for number, line in enumerate(io.StringIO(text, newline=None)):
        if line.lstrip().startswith("["):
            yield _Stanza(kind, start, lines)
            kind, start, lines = line.partition("!")[0].strip().lower(), number, []
        lines.append(line.rstrip("\n") + "\n")
    yield _Stanza(kind, start, lines)


def _values(source: Source, stanza: _Stanza) -> dict[str, list[str]]:
    values: dict[str, list[str]] = {}
    for number, line in enumerate(stanza.lines, stanza.start + 1):
        if stanza.kind and ":" not in line and line.strip()[:1] not in "[!":
            raise NSCError(f"{source.name}, line {number}: this is not OBO's `tag: value`.")
        tag, value = _clause(line)
        if value:
            values.setdefault(tag, []).append(value)
    return values


def _clause(line: str) -> tuple[str, str]:
    """A line's tag and value, or no value where NSC has no use for it."""
    tag, _, rest = line.strip().partition(":")
    if tag not in _READ:
        return tag, ""
    if tag in ("def", "synonym", "exact_synonym") and (quoted := _QUOTED.match(rest.strip())):
        value = "" if tag == "synonym" and quoted[2] not in ("EXACT", "") else quoted[1]
    else:
        value = parse_tag_line(" ".join(line.split())).value or ""
    value = re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[1]), value)
    return tag.removeprefix("exact_"), value.strip()


def _escaped(text: str, special: str = "!{}") -> str:
    escaped = re.sub(rf"[\\{special}]", r"\\\g<0>", text)
    return re.sub("\r\n?|\n", r"\\n", escaped).replace("\t", r"\t")


def _clauses(contents: Contents, id_: str) -> dict[tuple[str, str], str]:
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


def _new_stanza(contents: Contents, id_: str) -> list[str]:
    return ["\n[Term]\n", f"id: {_spelt(id_)}\n", *_clauses(contents, id_).values()]


@dataclass(frozen=True)
class _Obo:
    source: Source
    aliases: dict[str, str]

    def rewrite(self, old: Contents, new: Contents, suffix: str) -> bytes | None:
        if suffix != self.source.suffix:
            return None
        text = self.source.text()
        stanzas = list(_stanzas(text))
        last = max(at for at, stanza in enumerate(stanzas) if stanza.kind == "[term]")
        written = []
        for at, stanza in enumerate(stanzas):
            lines, blank = list(stanza.lines), []
            while lines and not lines[-1].strip():
                blank.append(lines.pop())
            ids = (value for tag, value in map(_clause, lines) if tag == "id")
            if stanza.kind == "[term]" and (id_ := next(ids)) in old.concepts:
                lines = self._changed(lines, id_, old, new)
            for id_ in new.concepts if at == last else ():
                lines += [] if id_ in old.concepts else _new_stanza(new, id_)
            written += lines + blank
        return "".join(written).replace("\n", "\r\n" if "\r\n" in text else "\n").encode()

    def _changed(self, lines: list[str], id_: str, old: Contents, new: Contents) -> list[str]:
        before = _clauses(old, id_)
        if id_ in new.concepts:
            after = _clauses(new, id_)
        else:  # an id is never dropped, since other files may use it
            after = {clause: line for clause, line in before.items() if clause[0] != "is_a"}
            after["is_obsolete", "true"] = "is_obsolete: true\n"
        gone = before.keys() - after.keys()
        waiting = [(clause[0], line) for clause, line in after.items() if clause not in before]
        kept = []
        for line in lines if gone or waiting else ():
            tag, value = _clause(line)
            value = self.aliases.get(value, value) if tag == "is_a" else value
            if (tag, value) not in gone and (tag, tidy(value)) not in gone:
                kept.append(line)
            kept += [other for own, other in waiting if own == tag]
            waiting = [(own, other) for own, other in waiting if own != tag]
        return kept + [line for _, line in waiting] if kept else lines
