"""From rows of tokens to a network's batches: padded, or packed end to end under a mask."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import pairwise, takewhile
from operator import eq
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from nsc.models.chunks import chunks
from nsc.models.tokens import TokenRow


class Batch(NamedTuple):
    """The input of one forward pass. It has `real` or `layout`."""

    ids: Tensor  # [B, T]
    targets: Tensor  # [P], places in the flattened `ids`
    owners: np.ndarray  # [P], the state that each target is averaged into
    real: Tensor | None = None  # [B, T], 0 at the padding
    # [3, B, T]: each token's position in its row, and the range of places that attend to it.
    layout: Tensor | None = None


def padded_batches(rows: Sequence[TokenRow], size: int, padding: int) -> Iterator[Batch]:
    """Even batches of about `size` tokens, each from rows of like length.

    Padding on the right leaves every token the position that it has alone.
    """
    rows = sorted(rows, key=_length)
    lengths = list(map(_length, rows))
    for chunk in chunks(lengths, _even_share(rows, size)):
        longest = lengths[chunk.stop - 1]
        real = torch.arange(longest) < torch.tensor(lengths[chunk])[:, None]
        ids = torch.tensor([row.ids + [padding] * (longest - len(row.ids)) for row in rows[chunk]])
        places = [range(start, start + longest) for start in range(0, ids.numel(), longest)]
        yield Batch(ids, *_targets(rows[chunk], places), real=real.long())


def packed_batches(rows: Sequence[TokenRow], size: int, width: int) -> Iterator[Batch]:
    """Batches of about `size` tokens for a masked model, in sequences of about `width` tokens.

    A sequence is filled with the longest rows that still fit, which leaves little padding.
    """
    # The padding would otherwise push a few rows into a batch of their own.
    waiting, share = sorted(rows, key=_length), _even_share(rows, size) + width
    while waiting:
        longest = max(width, _length(waiting[-1]))
        sequences: list[list[TokenRow]] = []
        while waiting and len(sequences) * longest < share:
            sequences.append([])
            room = longest
            while fitting := bisect_right(waiting, room, key=_length):
                sequences[-1].append(waiting.pop(fitting - 1))
                room -= _length(sequences[-1][-1])
        yield _pack(sequences, causal=False)


def prefix_batches(rows: Sequence[TokenRow], size: int) -> Iterator[Batch]:
    """Sequences of about `size` tokens for a causal model, in which a shared prefix stands once.

    Such rows form a tree. Sorted, they list it depth first, so a token's descendants are one range.
    """
    rows = sorted(rows, key=lambda row: row.ids)
    added = [_length(row) - shared for row, shared in zip(rows, _shared(rows), strict=True)]
    for chunk in chunks(added, size):
        yield _pack([rows[chunk]], causal=True)


def attention_mask(layout: Tensor, dtype: torch.dtype) -> Tensor:
    """[B, 1, T, T], to be added to the attention scores of a packed batch."""
    _, first, stop = layout[:, :, None, None]
    readers = torch.arange(layout.shape[-1], device=layout.device)[:, None]
    return ((readers < first) | (readers >= stop)).to(dtype) * torch.finfo(dtype).min


def _pack(sequences: Sequence[Sequence[TokenRow]], *, causal: bool) -> Batch:
    shared = [_shared(rows) if causal else [0] * len(rows) for rows in sequences]
    width = max(sum(map(_length, rows)) - sum(n) for rows, n in zip(sequences, shared, strict=True))
    ids = np.zeros((len(sequences), width), np.int64)
    # Padding is a row of one token, which no other attends to.
    layout = np.stack([ids, ids + np.arange(width), ids + np.arange(width) + 1])
    places = []
    for number, rows in enumerate(sequences):
        positions, first, stop = layout[:, number]
        path, end = np.arange(0), 0
        for row, common in zip(rows, shared[number], strict=True):
            new = np.arange(end, end + _length(row) - common)
            path, end = np.concatenate([path[:common], new]), end + len(new)
            ids[number, new] = row.ids[common:]
            positions[path], stop[path] = np.arange(len(path)), end
            first[new] = new if causal else path[0]
            places.append((path + number * width).tolist())
    targets = _targets([row for rows in sequences for row in rows], places)
    return Batch(torch.from_numpy(ids), *targets, layout=torch.from_numpy(layout))


def _even_share(rows: Sequence[TokenRow], size: int) -> float:
    """The batch size near `size` that divides the rows' tokens evenly."""
    total = sum(map(_length, rows))
    return total / max(1, round(total / size))


def _length(row: TokenRow) -> int:
    return len(row.ids)


def _shared(rows: Sequence[TokenRow]) -> list[int]:
    """How many leading tokens each row has in common with the one before."""
    pairs = pairwise([[], *(row.ids for row in rows)])
    return [sum(takewhile(bool, map(eq, before, ids))) for before, ids in pairs]


def _targets(
    rows: Sequence[TokenRow], places: Sequence[Sequence[int]]
) -> tuple[Tensor, np.ndarray]:
    targets: list[int] = []
    owners: list[int] = []
    for row, own in zip(rows, places, strict=True):
        for number, target in row.targets.items():
            targets += own[target.start : target.stop]
            owners += [number] * len(target)
    return torch.tensor(targets), np.array(owners)
