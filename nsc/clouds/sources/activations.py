"""Clouds from the user's own activations: one [N, d] array a term, and no model."""

import zipfile
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, deserialize

from nsc.clouds.cloud import Cloud
from nsc.clouds.sources import ByLayer, any_layer
from nsc.errors import NSCError
from nsc.options.run import Options

Activations = Mapping[str, Any]


def read_activations(given: str | Path | Activations) -> Activations:
    """The arrays by term, from a file or as they are."""
    if not isinstance(given, str | Path):
        return given
    file = Path(given).expanduser()
    if not file.is_file():
        raise NSCError(f"states.path={given} is not a file; check the path.")
    return _read(file.absolute(), file.stat().st_ctime_ns, file.stat().st_size)


@lru_cache(maxsize=1)
def _read(file: Path, _changed: int, _size: int) -> Activations:
    readers = {".npz": _read_npz, ".safetensors": _read_safetensors, ".parquet": _read_parquet}
    if file.suffix.lower() not in readers:
        raise NSCError(f"{file} is not a known kind of file; give .npz, .safetensors or .parquet.")
    try:
        return dict(readers[file.suffix.lower()](file))
    except NSCError:
        raise
    except (OSError, ValueError, EOFError, zipfile.BadZipFile, SafetensorError) as error:
        reason = str(error).splitlines()[0]
        raise NSCError(f"Cannot read {file}: {reason}; save one numeric array a term.") from error


def add(by_layer: ByLayer, options: Options) -> ByLayer:
    assert options.states is not None
    terms, activations = any_layer(by_layer).terms, read_activations(options.states)
    by_term = {str(term).strip(): array for term, array in activations.items()}
    clouds: list[Cloud] = []
    for term in terms:
        if term not in by_term:
            raise NSCError(f"There are no states for {term!r}; add them or drop the term.")
        states = _checked(term, by_term[term])
        if clouds and states.shape[1] != clouds[0].states.shape[1]:
            raise NSCError(
                f"The states of {term!r} have width {states.shape[1]} and those of {terms[0]!r} "
                f"have {clouds[0].states.shape[1]}; take them all from one layer."
            )
        # Rows may be sorted by anything, and a prefix of the cloud must be a fair sample.
        clouds.append(Cloud.bounded(np.random.default_rng(options.seed).permutation(states)))
    return {None: replace(by_layer[None], sampled=tuple(clouds))}


def _checked(term: str, array: Any) -> np.ndarray:
    if hasattr(array, "detach"):
        array = array.detach().cpu().float()
    try:
        with np.errstate(over="ignore"):
            states = np.asarray(array).astype(np.float32, casting="same_kind")
    except (TypeError, ValueError) as error:
        raise NSCError(
            f"The states of {term!r} are not numbers in rows of one width; give an [N, d] array."
        ) from error
    if states.ndim != 2 or len(states) < 2 or not states.size:
        raise NSCError(
            f"The states of {term!r} have shape {states.shape}; give [N, d] with N of at least 2."
        )
    if not np.isfinite(states).all():
        raise NSCError(f"The states of {term!r} hold NaN or infinity; remove those rows.")
    return states


def _read_npz(file: Path) -> Iterator[tuple[str, Any]]:
    with file.open("rb") as stream, np.lib.npyio.NpzFile(stream, allow_pickle=False) as archive:
        yield from archive.items()


def _read_safetensors(file: Path) -> Iterator[tuple[str, Any]]:
    for term, tensor in sorted(deserialize(file.read_bytes()), key=lambda item: item[0]):
        kind = tensor["dtype"]
        if kind == "BF16":  # NumPy has no such type; it is the upper half of a float32.
            array = (np.frombuffer(tensor["data"], "<u2").astype("<u4") << 16).view("<f4")
        elif kind in ("F16", "F32", "F64"):
            array = np.frombuffer(tensor["data"], f"<f{int(kind[1:]) // 8}")
        else:
            raise NSCError(f"The states of {term!r} are of type {kind}; save them as floats.")
        yield term, array.reshape(tensor["shape"])


def _read_parquet(file: Path) -> Iterator[tuple[str, Any]]:
    """A `term` column, with one column of vectors or whole arrays, or with one a dimension."""
    import pandas as pd

    table = pd.read_parquet(file)
    named = [column for column in table if str(column).strip().lower() == "term"]
    if not named or table[named[0]].isna().any():
        raise NSCError(f"{file} needs a term in every row; put them in a column named term.")
    nested = [column for column in table if table[column].map(np.ndim).any()]
    numeric = list(table.drop(columns=named).select_dtypes("floating"))
    if len(nested) > 1 or not (nested or numeric):
        raise NSCError(f"{file} has {len(nested)} columns of vectors; keep exactly one.")
    for term, rows in table.groupby(named[0], sort=False):
        if not nested:
            yield str(term), rows[numeric].to_numpy()
            continue
        cells = list(rows[nested[0]])
        whole = all(np.ndim(cell) and len(cell) and np.ndim(cell[0]) for cell in cells)
        yield str(term), [row for cell in cells for row in cell] if whole else cells
