"""The stored form of a result: JSON and plain arrays, with nothing pickled."""

import json
import zipfile
from dataclasses import asdict
from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np
from safetensors import SafetensorError

from nsc.clouds.cache import Entry, read_entry, write_entry
from nsc.clouds.cloud import Cloud
from nsc.clouds.gather_corpus import pack_cloud, unpack_cloud
from nsc.errors import NSCError, require_version
from nsc.files import atomic, write_json, write_text
from nsc.graph.ranking import RankedParent
from nsc.result import Coverage, Result
from nsc.scoring.arc_table import ArcTable
from nsc.storage.run_tables import write_tables
from nsc.taxonomy.gold import Gold

VERSION = 1
_DENSE_TERMS = 1000
_AS_THEY_ARE = (
    *("terms", "aperture", "correlations", "metrics", "baselines"),
    *("notes", "provenance", "timings", "config"),
)


def save(result: Result, folder: str | Path) -> None:
    from nsc.pages.report.page import render_report

    folder = Path(folder).expanduser()
    write(result, folder)
    write_text(folder / "report.html", render_report(result))


def load(folder: str | Path) -> Result:
    """Open a saved result, or the output folder of a run."""
    return Result(**read(Path(folder).expanduser()))


def write(result: Result, folder: Path) -> None:
    # The index goes first and returns last, so a cut-off save never opens as a mix of two runs.
    index = folder / "result.json"
    if index.is_file():
        with atomic(index) as scratch:
            scratch.touch()
    write_tables(result, folder)
    _write_scores(result, folder / "scores.npz")
    _write_clouds(result, folder / "clouds.safetensors")
    write_json(
        index,
        {
            "format_version": VERSION,
            **{name: getattr(result, name) for name in _AS_THEY_ARE},
            "heuristic": result.pairs.heuristic,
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
    if not (folder / "result.json").is_file():
        raise NSCError(f"{folder} holds no result.json; give the output folder of a run.")
    try:
        index = json.loads((folder / "result.json").read_bytes())
        require_version(folder, index["format_version"], VERSION)
        graph: nx.DiGraph = nx.DiGraph()
        graph.add_nodes_from(map(tuple, index["nodes"]))
        graph.add_edges_from(map(tuple, index["arcs"]))
        gold = index["gold"]
        return {name: index[name] for name in _AS_THEY_ARE} | {
            "graph": graph,
            "pairs": _read_scores(folder / "scores.npz", index["heuristic"]),
            "clouds": _read_clouds(folder / "clouds.safetensors", index["terms"]) if clouds else {},
            "coverage": [Coverage(**row) for row in index["coverage"]],
            "parents": [RankedParent(*row) for row in index["parents"]],
            "gold": gold and Gold(tuple(map(tuple, gold["arcs"])), gold["complete"]),
            "curve": {name: np.array(column) for name, column in index["curve"].items()},
        }
    except NSCError:
        raise
    except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile, SafetensorError) as error:
        raise NSCError(f"{folder} is incomplete or damaged ({error}); run it again.") from error


def _write_scores(result: Result, path: Path) -> None:
    pairs = result.pairs
    arrays: dict[str, Any] = {
        "format_version": VERSION,
        "terms": np.array(result.terms),
        "scores": result.scores if pairs.size <= _DENSE_TERMS else None,
        "values": pairs.values,
        **{n: getattr(pairs, n) for n in ("parents", "children", "order", "relatedness", "gains")},
        **{f"part_{name}": part for name, part in pairs.parts.items()},
    }
    with atomic(path) as scratch:
        np.savez(scratch, **{name: array for name, array in arrays.items() if array is not None})


def _read_scores(path: Path, heuristic: str) -> ArcTable:
    with path.open("rb") as stream, np.lib.npyio.NpzFile(stream, allow_pickle=False) as file:
        return ArcTable(
            size=len(file["terms"]),
            parents=file["parents"],
            children=file["children"],
            heuristic=heuristic,
            order=file["order"],
            relatedness=file.get("relatedness"),
            parts={name[5:]: file[name] for name in file if name.startswith("part_")},
            gains=file.get("gains"),
        )


def _write_clouds(result: Result, path: Path) -> None:
    arrays: dict[str, np.ndarray] = {}
    places = []
    for index, term in enumerate(result.terms):
        cloud = result.clouds[term]
        arrays |= {f"{index}.{name}": array for name, array in pack_cloud(cloud).arrays.items()}
        places.append([cloud.contexts, cloud.spans])
    # Contexts can outgrow the 100 MB that a safetensors header may hold.
    arrays["places"] = np.frombuffer(json.dumps(places).encode(), np.uint8)
    write_entry(path, Entry(arrays, {"format_version": VERSION}))


def _read_clouds(path: Path, terms: list[str]) -> dict[str, Cloud]:
    arrays = read_entry(path).arrays
    places = json.loads(arrays.pop("places").tobytes())
    entries = [Entry({}) for _ in terms]
    for key, array in arrays.items():
        index, name = key.split(".")
        entries[int(index)].arrays[name] = array
    return {
        term: unpack_cloud(entry, tuple(contexts), tuple(map(tuple, spans)))
        for term, entry, (contexts, spans) in zip(terms, entries, places, strict=True)
    }
