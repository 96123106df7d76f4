"""What `nsc.extend` prints."""

from pathlib import Path

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from nsc.evaluation.scorecard import Scorecard
from nsc.placing.placements import Placements

_SHOWN_TERMS = 30
# On fewer terms, the calibration error is mostly chance.
_ENOUGH_TO_CALIBRATE = 100


def show_placing(placed: Placements, card: Scorecard | None, folder: Path) -> None:
    console = Console(highlight=False, markup=False, emoji=False)
    console.print(_terms(placed))
    attached, new = int(placed.attached.sum()), len(placed.ids)
    rest = f"; no good parent was found for {new - attached:,}" if attached < new else ""
    console.print(f"Attached {attached:,} of {new:,} new terms{rest}.")
    if len(placed) > _SHOWN_TERMS:
        console.print(f"These are the first {_SHOWN_TERMS}; placements.tsv has all.")
    if card:
        console.print(f"\nOn the {card.facts['judged']:,} terms whose parents are known:")
        console.print(card.table())
        if card.facts["judged"] >= _ENOUGH_TO_CALIBRATE:
            error = card.facts["calibration_error"]
            console.print(f"The first parents' probabilities are off by {error:.2f} on average.")
    for note in placed.notes:
        console.print(f"Note: {note}")
    console.print(f"Files: {folder}", soft_wrap=True)


def _terms(placed: Placements) -> Table:
    table = Table("term", "parent", "", "or else", box=box.SIMPLE_HEAD, pad_edge=False)
    table.columns[2].justify = "right"
    if placed.usages:
        table.add_column("used like")
    for term in list(placed)[:_SHOWN_TERMS]:
        parents = placed[term]
        if term in placed.existing:
            label = placed.taxonomy.concepts[placed.existing[term]].label
            table.add_row(Text(term), Text(f"already there, as {label}", "dim"))
            continue
        cells = [Text("no good parent", "yellow"), Text()]
        if parents[0].attached:
            first = parents.pop(0)
            cells = [Text(first.parent, "bold"), Text(f"{min(first.probability, 0.99):.0%}")]
        cells.append(Text("".join(f"{o.parent} {o.probability:.0%}" for o in parents[:1]), "dim"))
        if placed.usages:
            cells.append(Text(", ".join(list(placed.usages[term].words)[:3]), "dim"))
        table.add_row(Text(term), *cells)
    return table
