"""`nsc.extend` on WordNet's 82,115 nouns as a user's taxonomy, less 300 random leaves.

`first` indexes it on an empty cache and places 100 of the leaves. Each later run adds 100 more to
the file that the last one wrote. By the third, the taxonomy has passed 81,920 concepts, a size
at which the network is tuned again. Needs Debian's wordnet-base.
"""

from pathlib import Path
from tempfile import TemporaryDirectory

from experiments.benchmarks.process import run
from nsc.clouds.cache import Cache, disk_usage
from nsc.concept import Concept
from nsc.evaluation.placing_gold import held_out
from nsc.taxonomy.contents import Contents
from nsc.taxonomy.taxonomy import Taxonomy

NOUNS = Path("/usr/share/wordnet/data.noun")
TERMS = 100
CASES = ("first", "next", "tuned_again")


def measure(whole: Taxonomy | None = None) -> dict[str, float]:
    leaves, rest, _ = held_out(whole or nouns(), len(CASES) * TERMS, seed=0)
    figures: dict[str, float] = {"concepts": len(rest.graph)}
    with TemporaryDirectory() as name:
        folder = Path(name)
        rest.write(given := folder / "taxonomy.tsv")
        for start, case in enumerate(CASES):
            Taxonomy(list(leaves.values())[start :: len(CASES)]).write(new := folder / "new.tsv")
            keys = f"taxonomy='{given}'", f"terms.file='{new}'", f"cache_dir='{folder}'"
            cost = run(folder / case, *keys, verb="extend")
            figures |= {f"{case}_{key}": value for key, value in cost._asdict().items()}
            given = folder / case / given.name
        figures["cache_gigabytes"] = (
            sum(part.size for part in disk_usage(Cache(folder)).values()) / 2**30
        )
    return figures


def nouns() -> Taxonomy:
    """Every synset, with its gloss less the examples, under its hypernyms."""
    concepts, arcs = {}, []
    for line in NOUNS.read_text(encoding="utf-8").splitlines():
        if not line.startswith(" "):  # The licence is indented.
            head, _, gloss = line.partition(" | ")
            id_, _, _, count, *rest = head.split()
            label, *others = (word.replace("_", " ") for word in rest[: 2 * int(count, 16) : 2])
            definition = gloss.partition('; "')[0]
            concepts[id_] = Concept(label, id=id_, definition=definition, synonyms=others)
            arcs += [(rest[at + 1], id_) for at, mark in enumerate(rest) if mark in ("@", "@i")]
    return Taxonomy.of(Contents(concepts, arcs))
