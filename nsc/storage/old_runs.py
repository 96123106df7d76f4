"""The migration of run folders in formats 1 and 2 to the present one."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from nsc.options.credentials import masked_config
from nsc.scoring.arc_table import ArcTable, Reranker
from nsc.scoring.reranker import LinearReranker
from nsc.storage.old_ranker.list_rounds import ListRounds
from nsc.storage.old_ranker.sibling_pull import Pulling
from nsc.storage.old_ranker.version_1 import FirstRounds

# An extension's provenance had names of its own.
_PROVENANCE = {
    "release": "version",
    "revision": "model_revision",
    "corpus": "corpus_fingerprint",
    "sentence_revision": "sentence_model_revision",
}


@dataclass(frozen=True)
class FixedGains(LinearReranker):
    """Format 1 kept each arc's gain, and no log-odds to work it out from."""

    kind: ClassVar[str] = "fixed_gains"

    def gains(self, table: ArcTable, *_: np.ndarray | None) -> np.ndarray:
        return np.where(table.order == -np.inf, -1, table.readings["gain"])


RERANKERS: dict[str, Callable[..., Reranker]] = {
    FixedGains.kind: lambda *_: FixedGains(),
    Pulling.kind: lambda facts, _: Pulling(**facts),
    FirstRounds.kind: FirstRounds.restored,
    ListRounds.kind: ListRounds.restored,
}


def migrated(
    index: dict[str, Any], arrays: dict[str, np.ndarray]
) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    """The content of `result.json` and `scores.npz`, as this release would have written it."""
    if index["format_version"] > 2:
        return index, arrays
    index = {"slot_words": {}, "quotes": {}, **index}
    index["config"] = masked_config(index["config"])
    index["provenance"] = {_PROVENANCE.get(k, k): v for k, v in index["provenance"].items()}
    if "constraints" not in index:
        index["constraints"] = _constraints(index)
    facts = {key: one for key, one in index.items() if key in ("family", "calibration", "crowding")}
    rounds = {name: one for name, one in arrays.items() if name.startswith("round")}
    arrays = arrays | {name.replace("round", "reranker_", 1): one for name, one in rounds.items()}
    kind = Pulling.kind
    if rounds:
        kind = ListRounds.kind if "reading_label_cosine" in arrays else FirstRounds.kind
    elif "gains" in arrays:
        kind, arrays["reading_gain"] = FixedGains.kind, arrays["gains"]
    return index | {"reranker": {"kind": kind, **facts}}, arrays


def _constraints(index: dict[str, Any]) -> dict[str, Any]:
    """Format 1 kept only the config, whose taxonomy may be a file that has since changed."""
    given = dict(index["config"].get("constraints", {}))
    if given.get("taxonomy"):
        new = {row[0] for row in index["parents"]}
        given["taxonomy"] = [
            (parent, child) for parent, child, _ in index["arcs"] if child not in new
        ]
    return given
