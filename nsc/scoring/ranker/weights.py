"""The ranker's weights, what they were trained for, and their file. Reading it needs no torch."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from safetensors import SafetensorError

from nsc.clouds.cache import Entry, read_entry, write_entry
from nsc.errors import NSCError, require_version

if TYPE_CHECKING:
    from nsc.scoring.ranker.network import Network

VERSION = 3
SHIPPED = Path(__file__).with_name("lists.safetensors")
PROBES = ("apple", "history of art", "steam engine", "sorrow")
"""Texts whose embeddings tell one sentence encoder from another, wherever it is kept."""

_SAME_ENCODER = 0.99


@dataclass(frozen=True, eq=False)
class Weights:
    """A trained network.

    Attributes:
        arrays: its parameters by name, in float16.
        groups, sizes: its shape, as `Network` takes it.
        encoder, probes: the sentence encoder's name, and its embeddings of `PROBES`.
        calibration: the weights of the logistic function that gives an arc's probability.
    """

    arrays: Mapping[str, np.ndarray]
    groups: Mapping[str, Sequence[str]]
    sizes: Mapping[str, int]
    encoder: str
    probes: np.ndarray
    calibration: Mapping[str, float] = field(default_factory=dict)

    @classmethod
    def of(cls, network: "Network", encoder: str, probes: np.ndarray) -> "Weights":
        arrays = {name: one.half().numpy() for name, one in network.state_dict().items()}
        return cls(arrays, network.groups, network.sizes, encoder, probes.astype(np.float16))

    @cached_property
    def network(self) -> "Network":
        """For inference. It is shared, so train a copy."""
        import torch

        from nsc.scoring.ranker.network import Network

        with torch.random.fork_rng(devices=[]):
            network = Network(self.groups, **self.sizes)
        network.load_state_dict({name: torch.tensor(one) for name, one in self.arrays.items()})
        return network.eval().requires_grad_(False)

    def fits(self, probes: np.ndarray) -> bool:
        """Whether the encoder that gave these embeddings of `PROBES` is the one it knows."""
        same_width = probes.shape == self.probes.shape
        return same_width and bool(np.vecdot(probes, self.probes).min() > _SAME_ENCODER)

    def require_encoder(self, name: str, probes: np.ndarray) -> None:
        if not self.fits(probes):
            raise NSCError(
                f"The ranker was trained on the embeddings of {self.encoder}, and {name} gives "
                "others; train one for it with `python -m nsc.fit`, and give it as "
                "heuristic.weights."
            )

    def entry(self) -> Entry:
        names = ("groups", "sizes", "encoder", "calibration")
        meta = {"format_version": VERSION} | {name: getattr(self, name) for name in names}
        return Entry({**self.arrays, "probes": self.probes}, meta)

    @classmethod
    def from_entry(cls, meta: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> "Weights":
        parameters = {name: one for name, one in arrays.items() if name != "probes"}
        shape = meta["groups"], meta["sizes"]
        return cls(parameters, *shape, meta["encoder"], arrays["probes"], meta["calibration"])

    def save(self, path: Path) -> None:
        write_entry(path, self.entry())


def read_weights(path: str | Path | None) -> Entry:
    """A file of weights in any format; by default, the one that ships."""
    file = SHIPPED if path is None else Path(str(path)).expanduser()
    try:
        entry = _read(file.absolute(), file.stat().st_mtime_ns)
        require_version(file, entry.meta["format_version"], VERSION)
    except (OSError, SafetensorError, KeyError) as error:
        raise NSCError(
            f"heuristic.weights={file} is missing or damaged; give a file that nsc.fit wrote."
        ) from error
    return entry


def load_weights(path: str | Path | None = None) -> Weights:
    entry = read_weights(path)
    return Weights.from_entry(entry.meta, entry.arrays)


@lru_cache(maxsize=4)
def _read(file: Path, _modified: int) -> Entry:
    return read_entry(file)
