"""Tables of word pairs: BLESS, WBLESS, BiBLESS and HyperLex. `word1` is the narrower term."""

import math

from nsc.errors import NSCError
from nsc.evaluation.benchmark import Pair, PairBenchmark
from nsc.evaluation.spelling import respell
from nsc.text.tables import Row, Table

# BiBLESS marks a pair that runs the other way with -1.
_LABELS = {"true": 1.0, "yes": 1.0, "1": 1.0, "false": 0.0, "no": 0.0, "0": 0.0, "-1": 0.0}


def read_pairs(table: Table, fold: str, pos: str, tuning: bool) -> PairBenchmark:
    """With `auto`, the published protocol: the test fold for detection, all nouns for HyperLex."""
    graded = table.columns("word1", "word2", "score") is not None
    names = ("word1", "word2", "score" if graded else "label")
    rows = table.columns(*names)
    if rows is None:
        raise table.error(1, "no header with `word1`, `word2`, and `label` or `score`; add one.")
    terms = respell(table, [Row(row.line, row.cells[:2]) for row in rows])
    grade = _score if graded else _label
    pairs = {
        row.line: Pair(parent, child, grade(table, row))
        for row, (child, parent) in zip(rows, terms, strict=True)
    }
    usual_fold = "val" if tuning else "all" if graded else "test"
    fold, in_fold = _select(table, names, "fold", fold, usual_fold)
    _, in_pos = _select(table, names, "pos", pos, "n")
    kept = tuple(pair for line, pair in pairs.items() if line in in_fold and line in in_pos)
    return PairBenchmark(kept, graded, fold)


def _select(
    table: Table, names: tuple[str, ...], column: str, asked: str, usual: str
) -> tuple[str, set[int]]:
    """The value that `benchmark.<column>` comes to, and the lines that have it."""
    rows = table.columns(*names, column)
    if rows is None and asked not in ("auto", "all"):
        raise NSCError(f"{table.name} has no `{column}` column; leave benchmark.{column} out.")
    wanted = (usual if asked == "auto" else asked).casefold()
    if rows is None or wanted == "all":
        return "all", {row.line for row in table.columns(*names) or ()}
    for row in rows:
        if not row.cells[-1]:
            raise table.error(row.line, f"the `{column}` cell is empty; fill it in.")
    lines = {row.line for row in rows if row.cells[-1].casefold() == wanted}
    if rows and not lines:
        found = ", ".join(sorted({row.cells[-1] for row in rows})[:10])
        raise NSCError(
            f"{table.name} has no {column} named {wanted}; "
            f"set benchmark.{column} to all, or one of: {found}."
        )
    return wanted, lines


def _label(table: Table, row: Row) -> float:
    text = row.cells[2]
    label = _LABELS.get(text.casefold().replace("−", "-").removesuffix(".0"))
    if label is None:
        raise table.error(row.line, f"the label is {text!r}; write True, False, 1, 0 or -1.")
    return label


def _score(table: Table, row: Row) -> float:
    text = row.cells[2]
    try:
        # Ratings are small numbers, so a comma can only be the decimal mark.
        score = float(text.replace(",", "."))
    except ValueError:
        score = math.nan
    if not math.isfinite(score):
        raise table.error(row.line, f"the score is {text!r}; write a number.")
    return score
