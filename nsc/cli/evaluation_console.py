"""What `nsc.evaluate` prints."""

from pathlib import Path

from rich.console import Console

from nsc.evaluation.benchmark import Benchmark, RootedBenchmark
from nsc.evaluation.scorecard import Scorecard


def show_evaluation(card: Scorecard, benchmark: Benchmark, title: str, folder: Path) -> None:
    console = Console(highlight=False, markup=False, emoji=False)
    overlap = {name: share for name, share in card.facts.items() if name.endswith("_in_training")}
    facts = [f"{name}: {size:,}" for name, size in card.facts.items() if name not in overlap]
    facts += [f"fold: {benchmark.fold}"] if benchmark.fold != "all" else []
    facts += ["root given"] if isinstance(benchmark, RootedBenchmark) else []
    console.print(f"\n{title} ({', '.join(facts)})", style="bold", soft_wrap=True)
    console.print(card.table())
    if "calibration_error" in card.figures:
        error, surest = (card.figures[name] for name in ("calibration_error", "surest_precision"))
        console.print(
            f"The arcs' probabilities are off by {error.value:.3f} on average, and the surest "
            f"quarter is {surest.value:.0%} right."
        )
    if overlap:
        shares = (f"{share:.1%} of the {name.partition('_')[0]}" for name, share in overlap.items())
        console.print(f"The training file also holds {' and '.join(shares)}.")
    console.print(f"Files: {folder}", soft_wrap=True)
