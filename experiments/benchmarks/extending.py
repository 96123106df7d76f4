"""Adding a few terms to a taxonomy of 1,000 or 10,000 of Bansal's training terms.

`first` is `nsc.extend` on an empty cache, so it indexes the taxonomy. The next runs add other
terms to the same file, and `grown` adds yet others to the file that the first run wrote.
`constrained` is `nsc.run constraints.taxonomy=...`, the release's only way, on ready int8 states.
Each version runs its default heuristic for that, which is now `learned`.
"""

import csv
from pathlib import Path
from tempfile import TemporaryDirectory

import networkx as nx

from experiments.benchmarks.process import Cost, beside, run
from nsc import Heuristic, Model
from nsc.clouds.gather import gather
from nsc.evaluation.benchmark import shuffled
from nsc.evaluation.benchmark_files import read_benchmark
from nsc.files import write_table
from nsc.options.run import Options
from nsc.scoring.score import prepared

TREES = Path("../shared/data/bansal")
SIZES = (1_000, 10_000)


def measure(sizes: tuple[int, ...] = SIZES) -> dict[str, float]:
    figures: dict[str, float] = {}
    for size in sizes:
        with TemporaryDirectory() as folder:
            figures |= {f"nodes_{size}_{k}": v for k, v in _measure(size, Path(folder)).items()}
    return figures


def _measure(size: int, folder: Path) -> dict[str, float]:
    forest, given = _forest(size), folder / "taxonomy.tsv"
    write_table(given, ["parent", "child"], forest.edges)
    known = {term.casefold() for term in forest}
    terms = shuffled(read_benchmark("trees", TREES / "dev.tsv").terms, 0)
    new = [term for term in terms if term.casefold() not in known]

    def listed(some: list[str]) -> str:
        write_table(folder / "new.tsv", ["term"], zip(some))
        return f"terms.file='{folder / 'new.tsv'}'"

    def extend(name: str, taxonomy: Path, some: list[str]) -> Cost:
        keys = f"taxonomy='{taxonomy}'", listed(some), f"cache_dir='{folder}'"
        return run(folder / name, *keys, verb="extend")

    costs = {
        "first_10": extend("first", given, new[:10]),
        "next_10": extend("next", given, new[10:20]),
        "next_100": extend("next", given, new[20:120]),
        "grown_10": extend("grown", folder / "first" / "taxonomy.tsv", new[120:130]),
    }
    figures = {f"{n}_{key}": v for n, cost in costs.items() for key, v in cost._asdict().items()}

    everything = [*forest, *new[:10]]
    int8 = Options(model=Model(quantize="int8"), heuristic=Heuristic("learned"))
    for start in range(0, len(everything), 1_000):
        prepared(gather(everything[start : start + 1_000], int8), int8)
    keys = listed(new[:10]), f"constraints.taxonomy='{given}'", "model.quantize=int8"
    # The release spells some frames otherwise, and so has states of its own to make ready.
    run(folder / "release" / "out", *keys, "resamples=0", release=True)
    before = run(folder / "release" / "out", *keys, release=True)
    now = run(folder / "constrained", *keys)
    for key, *pair in zip(Cost._fields, before, now, strict=True):
        figures |= beside(f"constrained_10_{key}", *pair)
    return figures


def _forest(size: int) -> nx.DiGraph:
    """The first trees, in which a term that recurs keeps its first spelling and parent."""
    forest: nx.DiGraph = nx.DiGraph()
    spellings: dict[str, str] = {}
    joined = nx.utils.UnionFind()
    with (TREES / "train.tsv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE):
            arc = row["parent"], row["child"]
            parent, child = (spellings.setdefault(term.casefold(), term) for term in arc)
            is_free = not forest.pred.get(child) and joined[parent] != joined[child]
            if is_free and len(forest) < size:
                forest.add_edge(parent, child)
                joined.union(parent, child)
    return forest
