"""Records: a file's rows or objects, as text by role."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

from nsc.errors import NSCError
from nsc.taxonomy.contents import Source

Record = dict[str, str]
"""Text by role, such as `term`, `id` or `parent`. A list's items are parted by `|`."""


@dataclass(frozen=True)
class Records:
    """A table's rows, or a document's objects.

    Attributes:
        name: opens messages, and `place` says where in the file a record stands.
        names: all columns or fields, of which `fields` has those that are read, by role.
        columns: gives each name that most records have, with its cells.
        above: for each record, the one that it is nested in. Empty if none is.
        lists: the roles that hold lists.
        repeats: whether a concept may have a record for each parent, as rows may.
    """

    source: Source
    name: str
    place: Callable[[int], str]
    names: Sequence[str]
    fields: Mapping[str, str]
    values: Sequence[Record]
    columns: Callable[[], Iterable[tuple[str, Sequence[str]]]] = tuple
    above: Sequence[int | None] = ()
    lists: Collection[str] = ()
    repeats: bool = True

    def error(self, at: int, problem: str) -> NSCError:
        return NSCError(f"{self.name}, {self.place(at)}: {problem}")

    @property
    def has_parent(self) -> bool:
        return "parent" in self.fields or "parent_id" in self.fields
