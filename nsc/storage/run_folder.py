"""The stored form of a result: JSON and plain arrays, with nothing pickled."""

import json
import zipfile
from collections.abc import Callable
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np
from safetensors import SafetensorError

from nsc.clouds.cache import Entry, read_entry, write_entry
from nsc.clouds.cloud import Cloud, pack_cloud, unpack_cloud
from nsc.errors import NSCError, require_version
from nsc.files import atomic, write_json, write_text
from nsc.graph.ranking import RankedParent
from nsc.options.search import Constraints
from nsc.result import Coverage, ResultData
from nsc.scoring.arc_table import COLUMNS, ArcTable, Reranker
from nsc.scoring.containment import ContainmentReranker
from nsc.scoring.placing_reranker import PlacingReranker
from nsc.scoring.ranker.scorer import NetworkReranker
from nsc.scoring.reranker import LinearReranker
from nsc.storage import old_runs
from nsc.storage.output_folder import claim, settle
from nsc.storage.run_config import plain
from nsc.storage.run_tables import write_tables
from nsc.taxonomy.gold import Gold

VERSION = 3
_DENSE_TERMS = 1000
_AS_THEY_ARE = (
    *("terms", "aperture", "correlations", "metrics", "baselines"),
    *("notes", "provenance", "timings", "config"),
)


FILES = (
    *("graph.tsv", "graph.graphml", "graph.dot", "graph.ttl", "coverage.tsv", "metrics.json"),
    *("config.yaml", "scores.npz", "clouds.safetensors", "result.json", "report.html"),
)
_RERANKERS: dict[str, Callable[..., Reranker]] = {
    LinearReranker.kind: lambda facts, _: LinearReranker(**facts),
    ContainmentReranker.kind: lambda facts, _: ContainmentReranker(**facts),
    NetworkReranker.kind: NetworkReranker.restored,
    PlacingReranker.kind: PlacingReranker.restored,
    **old_runs.RERANKERS,
}
_CLOUD_FACTS = ("kind", "breadth", "members")
_PREFIXES = {"parts": "part_", "odds_parts": "odds_part_", "readings": "reading_"}


def save(result: ResultData, folder: str | Path) -> None:
    states = result.config.get("states", {}).get("path")
    with claim(folder, "run", FILES, inputs=[states] if states else []) as output:
        write(result, output.staging)


def write(result: ResultData, folder: Path) -> None:
    """Write the files into a staging folder."""
    # Imported here, so that opening a result does not wait for the page's libraries.
    from nsc.pages.report.page import render_report

    reranker = result.pairs.reranker
    write_text(folder / "report.html", render_report(result))
    write_tables(result, folder)
    _write_scores(result, folder / "scores.npz")
    _write_clouds(result, folder / "clouds.safetensors")
    write_json(
        folder / "result.json",
        {
            "format_version": VERSION,
            **{name: getattr(result, name) for name in _AS_THEY_ARE},
            "heuristic": result.pairs.heuristic,
            "reranker": reranker and {"kind": reranker.kind, **reranker.stored()[0]},
            "constraints": plain(result.constraints),
            "quotes": result.quotes,
            "slot_words": dict(result.slot_words),
            "nodes": list(result.graph.nodes(data=True)),
            "arcs": list(result.graph.edges(data=True)),
            "coverage": [asdict(row) for row in result.coverage],
            "parents": result.parents,
            "gold": result.gold and asdict(result.gold),
            "curve": {name: column.tolist() for name, column in result.curve.items()},
        },
    )


def read(folder: Path, *, clouds: bool = True) -> dict[str, Any]:
    """The fields of the result in a folder."""
    settle(folder)
    if not (folder / "result.json").is_file():
        raise NSCError(f"{folder} holds no result.json; give the output folder of a run.")
    try:
        index = json.loads((folder / "result.json").read_bytes())
        require_version(folder, index["format_version"], VERSION)
        arrays = _read_arrays(folder / "scores.npz")
        index, arrays = old_runs.migrated(index, arrays)
        graph: nx.DiGraph = nx.DiGraph()
        graph.add_nodes_from(map(tuple, index["nodes"]))
        graph.add_edges_from(map(tuple, index["arcs"]))
        gold = index["gold"]
        for _, facts in graph.nodes(data=True):
            facts |= {name: tuple(fact) for name, fact in facts.items() if isinstance(fact, list)}
        return {name: index[name] for name in _AS_THEY_ARE} | {
            "graph": graph,
            "slot_words": index["slot_words"],
            "quotes": index["quotes"],
            "pairs": _table(arrays, index),
            "constraints": Constraints(**index["constraints"]),
            "clouds": _read_clouds(folder / "clouds.safetensors", index) if clouds else {},
            "coverage": [Coverage(**row) for row in index["coverage"]],
            "parents": [RankedParent(*row) for row in index["parents"]],
            "gold": gold and Gold(tuple(map(tuple, gold["arcs"])), gold["complete"]),
            "curve": {name: np.array(column) for name, column in index["curve"].items()},
        }
    except NSCError:
        raise
    except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile, SafetensorError) as error:
        raise NSCError(f"{folder} is incomplete or damaged ({error}); run it again.") from error


def _write_scores(result: ResultData, path: Path) -> None:
    table = result.pairs
    arrays: dict[str, Any] = {
        "format_version": VERSION,
        "terms": result.terms,
        "values": table.values,
    }
    arrays |= {_PREFIXES.get(group or "", "") + name: one for group, name, one in table.columns()}
    if table.size <= _DENSE_TERMS:
        arrays["scores"] = result.scores
    if table.reranker:
        arrays |= {f"reranker_{name}": one for name, one in table.reranker.stored()[1].items()}
    with atomic(path) as scratch:
        np.savez(scratch, **arrays)


def _read_arrays(path: Path) -> dict[str, np.ndarray]:
    with path.open("rb") as stream, np.lib.npyio.NpzFile(stream, allow_pickle=False) as file:
        return {name: file[name] for name in file if name not in ("scores", "values")}


def _table(arrays: dict[str, np.ndarray], index: dict[str, Any]) -> ArcTable:
    def named(prefix: str) -> dict[str, np.ndarray]:
        return {n.removeprefix(prefix): one for n, one in arrays.items() if n.startswith(prefix)}

    columns: dict[str, Any] = {name: arrays[name] for name in COLUMNS if name in arrays}
    columns |= {group: named(prefix) for group, prefix in _PREFIXES.items()}
    if facts := index["reranker"]:
        columns["reranker"] = _RERANKERS[facts.pop("kind")](facts, named("reranker_"))
    return ArcTable(len(arrays["terms"]), heuristic=index["heuristic"], **columns)


def _write_clouds(result: ResultData, path: Path) -> None:
    arrays: dict[str, np.ndarray] = {}
    places: list[Any] = []
    for index, term in enumerate(result.terms):
        if (cloud := result.clouds.get(term)) is None:
            places.append(None)
            continue
        arrays |= {f"{index}.{name}": array for name, array in pack_cloud(cloud).arrays.items()}
        places.append(
            [cloud.contexts, cloud.spans, {name: getattr(cloud, name) for name in _CLOUD_FACTS}]
        )
    # Contexts can outgrow the 100 MB that a safetensors header may hold.
    arrays["places"] = np.frombuffer(json.dumps(places).encode(), np.uint8)
    write_entry(path, Entry(arrays, {"format_version": VERSION}))


def _read_clouds(path: Path, index: dict[str, Any]) -> dict[str, Cloud]:
    arrays, clouds = read_entry(path).arrays, {}
    places = json.loads(arrays.pop("places").tobytes())
    entries = [Entry({}) for _ in places]
    for key, array in arrays.items():
        row, name = key.split(".")
        entries[int(row)].arrays[name] = array
    for term, entry, place in zip(index["terms"], entries, places, strict=True):
        if place:
            cloud = unpack_cloud(entry, tuple(place[0]), tuple(map(tuple, place[1])))
            facts = place[2] if len(place) > 2 else {"kind": "unknown"}
            clouds[term] = replace(cloud, correlation=index["correlations"][term], **facts)
    return clouds
