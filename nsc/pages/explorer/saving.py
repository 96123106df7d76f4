"""The files and metrics that an indexing run leaves."""

from pathlib import Path

from nsc.files import write_table
from nsc.pages.explorer.analysis import Analysis
from nsc.pages.explorer.index import FILE_NAME, Index, write_index


def save_index(index: Index, folder: Path) -> None:
    write_index(index, folder / FILE_NAME)
    rows = []
    for number, layer in index.layers.items():
        for cluster, found in enumerate(Analysis(index.text, layer).clusters):
            words = " ".join(word["text"] for word in found["words"])
            parents = " ".join(str(parent) for parent, child, _ in layer.arcs if child == cluster)
            rows.append((number, cluster, found["occurrences"], found["distinct"], parents, words))
    header = ("layer", "cluster", "occurrences", "distinct", "parents", "words")
    write_table(folder / "clusters.tsv", header, rows)


def index_metrics(index: Index) -> dict[str, float]:
    text = index.text
    metrics: dict[str, float] = {
        "words": len(text),
        "distinct_words": len(text.vocabulary),
        "sentences": len(text.sentences),
    }
    for number, layer in index.layers.items():
        metrics[f"layer_{number}/clusters"] = layer.k
        metrics[f"layer_{number}/inertia"] = layer.inertia
        metrics[f"layer_{number}/arcs"] = len(layer.arcs)
    return metrics
