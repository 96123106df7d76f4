"""Signs that the headings have led to the wrong columns. Each is refused with the key to give."""

from collections.abc import Collection, Iterator, Sequence

from nsc.errors import NSCError
from nsc.taxonomy.records.headings import listing, tiers_in
from nsc.taxonomy.records.records import Records
from nsc.text.terms import name_some


def refuse_ids_as_terms(records: Records) -> None:
    """Ids serve as terms only if no other column holds text."""
    fields = records.fields
    if "term" in fields or "id" not in fields or "path" in fields or tiers_in(fields):
        return
    for name, cells in _unread(records):
        if 2 * sum(any(map(str.isalpha, cell)) for cell in cells) > len(cells):
            raise NSCError(
                f"{records.name} has ids, but no heading says which are the terms: "
                f"{listing(records.names, records.source.columns)}; name one, as in "
                f"columns.term={name}."
            )


def refuse_other_ids(records: Records, absent: Collection[str]) -> None:
    """Parents or children that seem `absent` may be named by a column that is not read."""
    for name, cells in _unread(records) if absent and not records.source.columns.id else ():
        # A column that repeats each record's parent is no column of ids.
        own = zip(cells, records.values, strict=True)
        ids = {cell for cell, record in own if cell != record.get("parent")}
        if 2 * len(ids) > len(cells) and 2 * len(ids.intersection(absent)) > len(absent):
            raise NSCError(
                f"{records.name} names concepts, such as {name_some(absent, 2)}, by its column "
                f"{name!r}; give columns.id={name}."
            )


def refuse_tier_as_term(records: Records) -> None:
    """In `Category, Level 1, Level 2`, the first column is a tier, and so repeats itself."""
    fields, columns = records.fields, records.source.columns
    if "term" not in fields or columns.term or not (tiers := tiers_in(fields)):
        return
    paths = {tuple(record[role] for role in ("term", *tiers)) for record in records.values}
    if 2 * len({path[0] for path in paths}) <= len(paths):
        raise NSCError(
            f"{records.name}: the column {fields['term']!r} repeats itself as a tier does. List it "
            f"among columns.tiers=[TOP,NEXT,...], or give columns.term={fields['term']}."
        )


def _unread(records: Records) -> Iterator[tuple[str, Sequence[str]]]:
    return (own for own in records.columns() if own[0] not in records.fields.values())
