"""From a changed taxonomy to the records that must be updated, removed and added."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from graphlib import TopologicalSorter

from nsc.taxonomy.contents import MAX_DEPTH, Arc, Contents, LossyWriteError
from nsc.taxonomy.records.chains import Chain, list_text, rerouted
from nsc.taxonomy.records.codes import Codes
from nsc.taxonomy.records.headings import tier, tiers_in
from nsc.taxonomy.records.linking import Linked
from nsc.taxonomy.records.records import Record
from nsc.text.tables import tidy
from nsc.text.terms import name_some

logger = logging.getLogger(__name__)


@dataclass
class Addition:
    """A new record, and those nested in it. A moved one is `like` the record that it was."""

    record: Record
    like: int | None = None
    below: list["Addition"] = field(default_factory=list)


@dataclass
class Changes:
    """By the records' positions.

    Attributes:
        updated: only the roles whose text changes.
        added: by the record that they are nested in, or None.
    """

    updated: dict[int, Record] = field(default_factory=dict)
    removed: list[int] = field(default_factory=list)
    added: dict[int | None, list[Addition]] = field(default_factory=lambda: defaultdict(list))

    def update(self, at: int, was: Record, now: Record) -> None:
        roles = (role for role in was | now if was.get(role, "") != now.get(role, ""))
        if changed := {role: now.get(role, "") for role in roles}:
            self.updated[at] = changed


def changes(found: Linked, old: Contents, new: Contents) -> Changes:
    if found.kind == "codes":
        return _recoded(found, old, new)
    return _renested(found, old, new) if found.kind == "nested" else _relinked(found, old, new)


def plain_record(contents: Contents, chain: Chain, *, by_id: bool) -> Record:
    """A concept under one parent, in every role but paths."""
    concept = contents.concepts[chain[-1]]
    parent = chain[-2] if len(chain) > 1 else ""
    return {
        **dict.fromkeys(("term", "child"), tidy(concept.label)),
        **dict.fromkeys(("id", "child_id"), chain[-1] if by_id or concept.id else ""),
        "parent": parent and _named(contents, parent, by_id),
        "parent_id": parent,
        "definition": tidy(concept.definition or ""),
        "synonyms": list_text(map(tidy, concept.synonyms)),
    }


def _named(contents: Contents, id_: str, by_id: bool) -> str:
    return id_ if by_id else tidy(contents.concepts[id_].label)


def _spelt(
    found: Linked,
    contents: Contents,
    chains: Sequence[Chain],
    children: Sequence[str] = (),
    at: int = -1,
) -> Record:
    """The record that says these chains. The one that it replaces, `at`, keeps its outside ids."""
    fields, first = found.records.fields, chains[0]
    record = plain_record(contents, first, by_id=found.by_id)

    def joined(role: str, names: Iterable[str]) -> str:
        items = [*names, *found.outside.get((at, role.removesuffix("_id")), ())]
        if role in found.records.lists or (len(items) > 1 and found.joint in ("", "|")):
            return list_text(items)
        return found.joint.join(items)

    if found.kind != "paths":
        parents = [chain[-2] for chain in chains if chain[1:]]
        record["parent"] = joined("parent", (_named(contents, p, found.by_id) for p in parents))
        record["parent_id"] = joined("parent_id", parents)
    record["children"] = joined("children", (_named(contents, c, found.by_id) for c in children))
    if "paths" in fields:
        texts = (found.style.text(tidy(contents.concepts[s].label) for s in c) for c in chains)
        record["paths"] = ",".join(text.replace(",", r"\,") for text in texts)
    elif "path" in fields or tiers_in(fields):
        is_whole = found.kind == "paths" or not first[1:]
        path = first if is_whole else (*contents.path(first[-2]), first[-1])
        labels = [tidy(contents.concepts[s].label) for s in path[: -found.ends_above or None]]
        record["path"] = (
            list_text(labels) if "path" in found.records.lists else found.style.text(labels)
        )
        record |= {tier(depth): label for depth, label in enumerate(labels) if tier(0) in fields}
    return record


def _relinked(found: Linked, old: Contents, new: Contents) -> Changes:
    """For records that name their parents, their children or their path."""
    records, made = found.records, Changes()
    after, further = _chains_after(found, old, new)
    below = _children_after(found, old, new, after, further)
    # A second concept of one label needs ids, and every record's label serves as its own.
    lacks_ids = "term" in records.fields and "id" not in records.fields and found.kind == "links"
    now = replace(found, by_id=True) if lacks_ids and new.namesakes > old.namesakes else found
    for at, chains in enumerate(after):
        if "paths" in records.fields and len(chains) < len(found.chains[at]):
            raise LossyWriteError(f"the product at {records.place(at)} would lose a category")
        if not chains:
            made.removed.append(at)
            continue
        was = _spelt(found, old, found.chains[at], found.children.get(at, ()), at)
        record = _spelt(now, new, chains, below.get(at, ()), at)
        # A blank tier repeats the record before, so it is filled in where either changes.
        follows = at - 1 in made.updated or at - 1 in made.removed[-1:]
        if at in found.leaning and (follows or was != record):
            was |= dict.fromkeys(tiers_in(was), "?")
        made.update(at, was, record)
    for at, chains in enumerate(further, len(after)):
        made.added[None].append(Addition(_spelt(now, new, chains, below.get(at, ()))))
    return made


def _chains_after(
    found: Linked, old: Contents, new: Contents
) -> tuple[list[list[Chain]], list[list[Chain]]]:
    """The chains of each record, and those of the further records that are needed."""
    records = found.records
    firsts = {found.id_at(at): at for at in reversed(range(len(found.chains)))}
    if "children" in records.fields and not records.has_parent:
        kept = [[c for c in own if c[-1] in new.concepts] for own in found.chains]
        leaves_have_records = len(found.children) < len(kept) and len(firsts) == len(old.concepts)
        inner = {parent for parent, _ in new.arcs}
        return kept, [
            [(id_,)]
            for id_, concept in new.concepts.items()
            if id_ not in firsts
            if leaves_have_records
            or id_ in inner
            or not new.parents[id_]
            or concept != type(concept)(concept.label)
        ]
    flat = [(at, chain) for at, own in enumerate(found.chains) for chain in own]
    rest, more = rerouted([chain for _, chain in flat], old, new, rooted=found.kind == "paths")
    after: list[list[Chain]] = [[] for _ in found.chains]
    for (at, _), chain in zip(flat, rest, strict=True):
        after[at] += [chain] if chain else []
    as_children = {(found.id_at(at), c) for at, own in found.children.items() for c in own}
    takes_several = found.kind == "links" and (found.joint or not records.repeats)
    further: dict[object, list[Chain]] = defaultdict(list)
    for chain in (chain for chain in more if chain not in as_children):
        if takes_several and chain[-1] in firsts:
            after[firsts[chain[-1]]].append(chain)
        else:
            further[chain[-1] if takes_several else chain].append(chain)
    return after, list(further.values())


def _children_after(
    found: Linked,
    old: Contents,
    new: Contents,
    after: Sequence[Sequence[Chain]],
    further: Sequence[Sequence[Chain]],
) -> dict[int, list[str]]:
    """The children field of each record. Those that are added count on from the others."""
    if "children" not in found.records.fields:
        return {}
    owners = {at: chains[0][-1] for at, chains in enumerate([*after, *further]) if chains}
    firsts = {id_: at for at, id_ in reversed(owners.items())}
    below = {
        at: [child for child in found.children.get(at, ()) if id_ in new.parents.get(child, ())]
        for at, id_ in owners.items()
    }
    for parent, child in new.arcs:
        if parent in firsts and parent not in old.parents.get(child, ()):
            below[firsts[parent]].append(child)
    return below


def _renested(found: Linked, old: Contents, new: Contents) -> Changes:
    """For records that lie in their parent's. A concept that moves takes its record along."""
    above, made = found.records.above, Changes()
    gone: set[int] = set()
    spelt: set[Arc] = set()
    sizes: dict[int, int] = {}
    for at, container in enumerate(above):
        id_, parent = found.id_at(at), "" if container is None else found.id_at(container)
        parents = new.parents.get(id_, [])
        named = [chain[0] for chain in found.chains[at] if chain[1:] and chain[0] in parents]
        # A record at the top may be there only to list its children, or may name its parent.
        stays = parent in parents if parent else bool(old.parents[id_]) or not parents
        if container in gone or id_ not in new.concepts or not stays:
            made.removed += [at] * (container not in gone)
            gone.add(at)
            continue
        spelt.update((p, id_) for p in named or [""])
        sizes[at] = 0
        if container is not None:
            sizes[container] += 1
        chains: list[Chain] = [(p, id_) for p in named] or [(id_,)]
        made.update(
            at, _spelt(found, old, found.chains[at], at=at), _spelt(found, new, chains, at=at)
        )
    # Of several places, the one with the most children gets the new ones.
    places = {found.id_at(at): at for at in sorted(sizes, key=lambda at: (sizes[at], -at))}
    models = {found.id_at(at): at for at in sorted(gone, reverse=True)}
    waiting: dict[str, list[str]] = defaultdict(list)
    for child, parents in new.parents.items():
        for parent in (p for p in parents or [""] if (p, child) not in spelt):
            waiting[parent].append(child)

    def additions(parent: str, depth: int = 0) -> list[Addition]:
        if depth > MAX_DEPTH:
            raise LossyWriteError(f"it would be deeper than the limit of {MAX_DEPTH} levels")
        return [
            Addition(
                _spelt(found, new, [(parent, child) if parent else (child,)]),
                models.get(child),
                [] if child in places else additions(child, depth + 1),
            )
            for child in waiting.pop(parent, ())
        ]

    for parent in [parent for parent in waiting if not parent or parent in places]:
        made.added[places.get(parent)] += additions(parent)
    return made


def _recoded(found: Linked, old: Contents, new: Contents) -> Changes:
    """For codes. A new or moved concept gets the next free one, and its descendants follow it."""
    fields, made = found.records.fields, Changes()
    is_id = fields["code"] == fields["id"]
    codes, extra = _codes_after(found, old, new)
    final: dict[str, list[str]] = defaultdict(list, {id_: list(own) for id_, own in extra.items()})
    for at, own in enumerate(codes):
        final[found.id_at(at)] += own
    if several := [new.concepts[id_].label for id_, own in final.items() if is_id and own[1:]]:
        raise LossyWriteError(f"a code gives one parent, and {name_some(several)} has several")

    def record(contents: Contents, id_: str, own: Sequence[str]) -> Record:
        spelt = _spelt(found, contents, [(*contents.parents[id_][:1], id_)])
        spelt["code"] = list_text(own)
        if is_id:
            spelt["id"] = spelt["code"] = "".join(own)
            if contents is new and (parent := spelt["parent_id"]):
                spelt["parent_id"] = "".join(final[parent])
                spelt["parent"] = spelt["parent_id"] if found.by_id else spelt["parent"]
        return spelt

    for at, (was, now) in enumerate(zip(found.codes, codes, strict=True)):
        id_ = found.id_at(at)
        if id_ in extra and (not was or was[1:] or "code" in found.records.lists):
            now = [*now, *extra.pop(id_)]
        if id_ not in new.concepts or (was and not now):
            made.removed.append(at)
        elif was != now or old.concepts[id_] != new.concepts[id_] or found.records.has_parent:
            made.update(at, record(old, id_, was), record(new, id_, now))
    for id_, own in extra.items():
        groups = [own] if "code" in found.records.lists else [[code] for code in own]
        made.added[None] += [Addition(record(new, id_, group)) for group in groups]
    if is_id and (moved := [f"{i} is {own[0]}" for i, own in final.items() if own and own != [i]]):
        note = "%s: a code gives a concept's place, so %s ids change: %s."
        logger.warning(note, found.records.name, f"{len(moved):,}", name_some(moved))
    return made


def _codes_after(
    found: Linked, old: Contents, new: Contents
) -> tuple[list[list[str]], dict[str, list[str]]]:
    """Each record's codes, and by id the further ones."""
    owners = {code: found.id_at(at) for at, own in enumerate(found.codes) for code in own}
    scheme, held = Codes(owners), defaultdict(list)
    for code in sorted(owners, key=len):
        held[owners[code]].append(code)
    is_id = found.records.fields["code"] == found.records.fields["id"]
    became: dict[str, str] = {}
    firsts: dict[str, str] = {"": ""}
    extra: dict[str, list[str]] = defaultdict(list)

    def move(code: str, to: str) -> None:
        """Its children's codes are set aside before any other is issued under it."""
        became[code] = to
        for child in scheme.children(code) if to != code else ():
            scheme.add(to + child[len(code) :], to)

    for id_ in TopologicalSorter(new.parents).static_order():
        parents, covered = new.parents[id_], set()
        for code in held[id_]:
            above = scheme.parents[code]
            if not above and (old.parents[id_] or not parents):
                became[code] = code
            elif above in became and owners[above] in (*parents, id_):
                move(code, became[above] + code[len(above) :])
            else:
                continue
            covered.add(owners.get(above, ""))
            firsts.setdefault(id_, became[code])
        lost = [code for code in held[id_] if code not in became]
        stays_bare = id_ in old.concepts and not held[id_] and not parents
        for parent in (p for p in parents or [""] if p not in covered and not stays_bare):
            if parent not in firsts:
                raise LossyWriteError(f"{new.concepts[parent].label!r} has no code")
            if is_id and id_ not in owners and scheme.fits(id_, firsts[parent]):
                scheme.add(issued := id_, firsts[parent])
            elif not (issued := scheme.issue(firsts[parent]) or ""):
                raise LossyWriteError(f"no code is free under {firsts[parent] or 'the top'}")
            firsts.setdefault(id_, issued)
            if lost:
                move(lost.pop(0), issued)
            else:
                extra[id_].append(issued)
    return [[became[code] for code in own if code in became] for own in found.codes], dict(extra)
