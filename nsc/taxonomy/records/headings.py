"""Which role each column or field has: what the user's keys say, and else what its name does."""

import re
from collections.abc import Collection, Iterable, Sequence

from nsc.options.columns import Columns
from nsc.text.tables import heading
from nsc.text.terms import name_some

# Each role's headings, best first, as `squeezed` gives them.
_HEADINGS = {
    "child": "child hyponym childlabel childname",
    "term": "term label preflabel preferredlabel preferredterm name concept category "
    "categoryname labelname displayname title",
    "child_id": "childid",
    "id": "id uniqueid termid conceptid categoryid classid nodeid entityid identifier uri iri code",
    "parent": "parent hypernym broader parentname parentlabel parentterm parentcategory "
    "broaderterm",
    "parent_id": "parentid parentuniqueid parentcategoryid categoryparentid parenttermid "
    "parentcode parenturi broaderid",
    "children": "children childrenid narrower narrowerterm",
    "definition": "definition description",
    "synonyms": "synonym altlabel alternativelabel",
    "path": "path fullpath categorypath nodepath breadcrumb completename",
}
KNOWN = {role: words.split() for role, words in _HEADINGS.items()}
_TIER = re.compile(r"(?:tier|level|l|category)(\d{1,2})")
# As in Akeneo's `label-en_US`. Indonesian and Norwegian would pass for an id and a number.
_TRANSLATED = re.compile(r"(\w+?)[-_ .@:(\[]+(?!id|no)([a-z]{2}(?:[-_ ][a-z]{2,4})?)[)\]]?")
_LINKS = ("parent", "parent_id", "children", "child", "child_id")


def squeezed(name: str) -> str:
    """A heading whatever its case, spacing and number."""
    return re.sub(r"[\s_.@-]|s$", "", heading(name))


def tier(depth: int) -> str:
    return f"tier{depth:03}"


def tiers_in(roles: Iterable[str]) -> list[str]:
    return sorted(role for role in roles if role.startswith("tier"))


def gives_arcs(roles: Collection[str]) -> bool:
    return any(role in roles for role in (*_LINKS, "code", "path", "paths", tier(0)))


def translation(name: str) -> tuple[str, str] | None:
    """The word and the language of a heading such as `label-en_US`."""
    found = _TRANSLATED.fullmatch(heading(name))
    return (squeezed(found[1]), re.sub("[_ ]", "-", found[2])) if found else None


def roles_of(
    names: Sequence[str], columns: Columns, language: str | None, *, for_terms: bool
) -> dict[str, str]:
    """The name that has each role.

    The roles are the keys of `columns`, with `tier000` and so on for the tiers; `path`; `paths`,
    for a product's several; and `parent_id`, `child` and `child_id`.
    """
    spelt = {squeezed(name): name for name in reversed(names)}
    given = _given(names, columns)
    free = {word: name for word, name in spelt.items() if name not in given.values()}
    known = {
        role: free[found]
        for role, words in KNOWN.items()
        if (found := next((word for word in words if word in free), None))
    }
    numbered = sorted((int(n[1]), free[word]) for word in free if (n := _TIER.fullmatch(word)))
    if len(numbered) > 1 and tier(0) not in given and "path" not in given:
        known |= {tier(depth): name for depth, (_, name) in enumerate(numbered)}
    if squeezed(known.get("parent_id", "")) == "parentcode" and "code" in free:
        known["id"] = free["code"]
    if "term" not in known and "term" not in given:
        known = _translated(free.values(), language) | known
    if tier(0) in given or "path" in given:
        known = {role: name for role, name in known.items() if role not in (*_LINKS, "path")}
    if "parent" in given:
        known.pop("parent_id", None)
    roles = _without_rivals(known | given, given, for_terms)
    # A shop's export of products has all of a product's paths in one cell.
    if heading(free.get("categorie", "")) == "categories" and not (given or gives_arcs(roles)):
        is_export = "sku" in free or sum(map(bool, names)) == 1
        return {"paths": free["categorie"]} if is_export and not for_terms else roles
    return roles


def unmatched(columns: Columns, names: Iterable[str]) -> list[str]:
    """The keys, as they were typed, that name something which is not among `names`."""
    known = set(map(squeezed, names))
    return [
        f"columns.{role}={name}"
        for role, own in columns.given.items()
        for name in own
        if squeezed(name) not in known
    ]


def listing(names: Sequence[str], columns: Columns, noun: str = "columns") -> str:
    """A file's names for a message, with the keys that fit none of them."""
    wrong = unmatched(columns, names)
    return f"its {noun} are {name_some((name[:40] for name in names if name.strip()), 30)}" + (
        f", and none fits {' or '.join(wrong)}" if wrong else ""
    )


def _given(names: Sequence[str], columns: Columns) -> dict[str, str]:
    """The roles of the keys that apply. A single column of tiers holds whole paths."""
    spelt = {spell(n): n for spell in (squeezed, heading) for n in reversed(names)}
    found: dict[str, str] = {}
    for role, own in columns.given.items():
        matches = [spelt.get(heading(name)) or spelt.get(squeezed(name), "") for name in own]
        if all(matches):
            single = "path" if role == "tiers" else role
            found |= {tier(n) if own[1:] else single: name for n, name in enumerate(matches)}
    return found


def _translated(names: Iterable[str], language: str | None) -> dict[str, str]:
    """The texts in one language: the one asked for, or else English, or else the first."""
    found = {
        (role, parts[1]): name
        for name in names
        for role in ("term", "definition", "synonyms")
        if (parts := translation(name)) and parts[0] in KNOWN[role]
    }
    wanted = (language or "en").lower()
    # The names come last to first.
    tags = [tag for role, tag in reversed(found) if role == "term"]
    tags.sort(key=lambda tag: (tag != wanted, tag[:2] != wanted[:2], tag[:2] != "en"))
    return {role: name for (role, tag), name in found.items() if tag in tags[:1]}


def _without_rivals(
    roles: dict[str, str], given: Collection[str], for_terms: bool
) -> dict[str, str]:
    """A record is a concept or an arc, and the other kind's roles are dropped."""
    word = {role: squeezed(name) for role, name in roles.items()}
    has_parent = "parent" in roles or "parent_id" in roles
    if has_parent and "children" in given and "term" not in roles and "id" not in given:
        roles["child"] = roles.pop("children")
    is_stray = word.get("child") == "hyponym" and word.get("parent") == "parent"
    lists_terms = "term" in given or (word.get("term") == "term" and (for_terms or is_stray))
    dropped = ["child", "child_id"]
    if has_parent and not lists_terms and ("child" in roles or "child_id" in roles):
        # Beside `parent` and `child`, an id or a description is the arc's.
        dropped = ["id", "term", "children"]
        if word.get("definition") == "description" and "definition" not in given:
            dropped.append("definition")
    return {role: name for role, name in roles.items() if role not in dropped}
