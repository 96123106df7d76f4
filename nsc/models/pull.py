"""A change to a layer's states, described without torch."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

Positions = slice | Sequence[int]


class Pull(NamedTuple):
    """A state h becomes `h + (target - h) @ read @ write + push`."""

    target: np.ndarray  # [d]
    read: np.ndarray  # [d, rank]
    write: np.ndarray  # [rank, d]
    push: np.ndarray  # [d]
