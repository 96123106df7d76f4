"""Codes that hold a hierarchy, as `01.1.2` does: each one's parent, and the next free one."""

import re
from bisect import bisect_left, insort
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import cached_property
from string import ascii_lowercase, ascii_uppercase

MAX_LENGTH = 200

_SEPARATOR = re.compile(r"[\W_]")
_COUNTER = re.compile(r"(.*?)([0-9]{1,18}|[a-z]|[A-Z])([\W_]*)")
_NUMBER = re.compile(r"[1-9]\d*([.,]\d*[1-9])?")
_MONTH = "(Jan|Feb|Mar|Mrz|Apr|Ma[iy]|Ju[nl]|Aug|Sep|O[ck]t|Nov|De[cz])"
_MANGLED = re.compile(
    rf"\d([.,]\d+)?E\+\d+|\d\d?[-. ]+{_MONTH}|{_MONTH}[- ]\d\d"
    r"|\d\d?([./])\d\d?\4(19|20)\d\d|(19|20)\d\d-\d\d-\d\d( 00:00:00)?"
)


class Codes:
    """A code's parent is the longest other code that it begins with.

    Where a level is numbered 1, 2, ... 10, a parent ends where a number does, so `1.10` lies
    beside `1.1`. Where each digit is a level, as in `02.10` under `02.1`, it need not.

    Attributes:
        parents: by code, with "" for a top.
    """

    def __init__(self, codes: Iterable[str]) -> None:
        known = dict.fromkeys(codes)
        self.parents = {code: next(_prefixes(code, known), "") for code in known}
        self._counted = _counted_levels(self.parents)
        for code, parent in self.parents.items():
            if _cuts_number(parent, code) and self._counted.get(_level(parent)):
                whole = (p for p in _prefixes(code, known) if not _cuts_number(p, code))
                self.parents[code] = next(whole, "")

    def strays(self) -> list[str]:
        """The tops that have more parts than other tops, and so lack their parent."""
        tops = {code: _level(code) for code, parent in self.parents.items() if not parent}
        least = min(tops.values(), default=0)
        return [code for code, level in tops.items() if level > least]

    def mangled(self) -> str | None:
        """A code which shows that a spreadsheet has taken the codes for numbers or dates."""
        tops = [code for code, parent in self.parents.items() if not parent]
        spelt = filter(_MANGLED.fullmatch, self.parents)
        dates = [code for code in spelt if "E+" in code or not self._follows_its_stem(code)]
        if dates:
            return dates[0]
        # `01.1.1` is no number and stays, while `01.1` becomes `1.1`.
        for code in (code for code in tops if code.startswith("0") and "." in code):
            for shorter in (code.rpartition(".")[0], code.partition(".")[0]):
                if shorter.lstrip("0") in self.parents:
                    return shorter.lstrip("0")
        return _shortened(list(self.parents))

    def _follows_its_stem(self, code: str) -> bool:
        """As `01.02.2001` does under `01.02`, where it is a code like any other."""
        parent = self.parents[code]
        return _level(parent) > 0 and _level(parent) == _level(code) - 1

    def issue(self, parent: str) -> str | None:
        """The next free code under `parent`, or at the top for "". None if all are taken."""
        for code in self._candidates(parent):
            if self.fits(code, parent):
                self.add(code, parent)
                return code
        return None

    def fits(self, code: str, parent: str) -> bool:
        """Whether a new code would be a child of `parent`, and no other code's parent."""
        at = bisect_left(self._sorted, code)
        if "".join(self._sorted[at : at + 1]).startswith(code):
            return False
        for above in _prefixes(code, self.parents):
            # The first 10 of a level follows its 9, unless zeros pad the codes to a fixed width.
            runs_on = code.endswith("10") and f"{code[:-2]}9" in self.parents
            is_plain = runs_on and _level(code) > 0 and not self._is_padded
            if not (_cuts_number(above, code) and self._counted.get(_level(above), is_plain)):
                return above == parent
            self._counted[_level(above)] = True
        return not parent

    def children(self, code: str) -> list[str]:
        return list(self._children[code])

    def is_under_any(self, code: str) -> bool:
        return any(_prefixes(code, self.parents))

    def add(self, code: str, parent: str) -> None:
        self._children[parent].append(code)
        insort(self._sorted, code)
        self.parents[code] = parent

    @cached_property
    def _is_padded(self) -> bool:
        return any(re.search(r"(?<!\d)0\d", code) for code in self.parents)

    @cached_property
    def _sorted(self) -> list[str]:
        return sorted(self.parents)

    @cached_property
    def _children(self) -> dict[str, list[str]]:
        children = defaultdict(list)
        for code, parent in self.parents.items():
            children[parent].append(code)
        return children

    @cached_property
    def _usual(self) -> dict[tuple[int, int], list[str]]:
        """What children most often add to a parent, by its level and its last part's length."""
        endings: dict[tuple[int, int], Counter[str]] = defaultdict(Counter)
        for code, parent in self.parents.items():
            if parent:
                endings[_shape(parent)][code[len(parent) :]] += 1
        return {shape: [own.most_common(1)[0][0]] for shape, own in endings.items()}

    def _candidates(self, parent: str) -> Iterator[str]:
        """Codes that count on from the siblings', then those in their gaps, then letters."""
        siblings = [code[len(parent) :] for code in self._children[parent]]
        # A first child is spelt like its cousins, or else like its parent.
        above = self.parents.get(parent, "")
        models = siblings or self._usual.get(_shape(parent))
        models = models or [parent[len(above) :] if above else ".1" if parent else "1"]
        parts = [found.groups() for model in models if (found := _COUNTER.fullmatch(model))]
        forms = Counter((lead, count.isdigit(), tail) for lead, count, tail in parts)
        lead, is_number, tail = max(forms, key=forms.__getitem__, default=(".", True, ""))
        counts = [c for own, c, _ in parts if (own, c.isdigit()) == (lead, is_number)] or ["1"]
        stem, letters = parent + lead, ascii_lowercase if counts[0].islower() else ascii_uppercase
        if is_number:
            used = sorted(set(map(int, counts)), reverse=True) if siblings else []
            width = Counter(map(len, counts)).most_common(1)[0][0]
            is_unpadded = not stem[-1:].isalnum() and not any(c.startswith("0") for c in counts)
            if is_unpadded and min(map(len, counts)) == 1:
                yield f"{stem}{max(used, default=0) + 1}{tail}"
            for n in (*(n + 1 for n in used), *range(1, min(10**width, 10**4)), 0):
                if n < 10**width:
                    yield f"{stem}{n:0{width}}{tail}"
        elif siblings:
            yield from (stem + letter + tail for letter in letters if letter > max(counts))
        yield from (stem + letter + tail for letter in letters)


def are_codes(arcs: Collection[tuple[str, str]]) -> bool:
    """Whether nine in ten ids begin with their parent's."""
    return 10 * sum(child.startswith(parent) for parent, child in arcs) >= 9 * len(arcs) > 0


def _prefixes(code: str, known: Collection[str]) -> Iterator[str]:
    return (code[:end] for end in range(len(code) - 1, 0, -1) if code[:end] in known)


def _level(code: str) -> int:
    return len(_SEPARATOR.findall(code.rstrip(".")))


def _shape(code: str) -> tuple[int, int]:
    return _level(code), len(_SEPARATOR.split(code)[-1])


def _cuts_number(parent: str, code: str) -> bool:
    return parent[-1:].isdigit() and code[len(parent)].isdigit()


def _counted_levels(parents: Mapping[str, str]) -> dict[int, bool]:
    """For each level at which one number begins another, whether it is numbered 1, 2, ... 10.

    It is if most such runs have both 9 and 10, or if its children come after a separator.
    """
    cut = {parent for code, parent in parents.items() if _cuts_number(parent, code)}
    if not cut:
        return {}
    parted = {_shape(p) for code, p in parents.items() if p and _SEPARATOR.match(code, len(p))}
    votes: dict[int, dict[str, bool]] = defaultdict(dict)
    for parent in sorted(cut):
        stem = parent.rstrip("0123456789")
        runs_on = bool(parted) and f"{stem}9" in parents and f"{stem}10" in parents
        own = votes[_level(parent)]
        own[stem] = own.get(stem) or runs_on or _shape(parent) in parted
    return {level: 2 * sum(own.values()) > len(own) for level, own in votes.items()}


def _shortened(codes: Collection[str]) -> str | None:
    """A number that has lost a zero: without it, `0101` seems to lie under `10`.

    The sign is that many numbers are out of step, and that zeros would bring them into step.
    """
    numbers = [code for code in codes if re.fullmatch(r"\d+([.,]\d+)?", code)]
    if 10 * len(numbers) < 9 * len(codes) or not all(map(_NUMBER.fullmatch, numbers)):
        return None
    # A short excerpt may skip levels, and is then in the order of a tree.
    if len(numbers) < 50 and numbers == sorted(numbers) and all(map(str.isdigit, numbers)):
        return None
    faults = _out_of_step(Codes(numbers).parents)
    if len(faults) < max(2, len(numbers) / 10):
        return None
    left = _out_of_step(Codes(map(_padded, numbers)).parents)
    return faults[0] if 10 * len(left) < len(faults) else None


def _padded(number: str) -> str:
    """With the zeros that make each part's length even."""
    whole, _, part = number.replace(",", ".").partition(".")
    return "0" * (len(whole) % 2) + whole + (f".{part}{'0' * (len(part) % 2)}" if part else "")


def _out_of_step(parents: Mapping[str, str]) -> list[str]:
    """The numbers that skip a level, or that come before their parent."""
    has_points = not all(map(str.isdigit, parents))
    digits = {c: len(re.sub(r"^\d+.?", "", c) if has_points else c) for c in parents}
    lengths = sorted(set(digits.values()))
    places = {code: at for at, code in enumerate(parents)}
    return [
        code
        for code, parent in parents.items()
        if lengths.index(digits[code]) != (lengths.index(digits[parent]) + 1 if parent else 0)
        or places.get(parent, -1) > places[code]
    ]
