"""Rows of tokens, laid end to end with no padding, and sharing their beginnings where they may."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from nsc.models.tokens import Row


class Batch(NamedTuple):
    ids: Tensor  # [T]
    lengths: list[int]  # of the rows, ascending
    targets: Tensor  # [P], places in `ids`
    owners: Tensor  # [P], the state that each target is averaged into
    slots: Tensor  # [S], the places in `targets` that are slots
    # [3, T] in place of `lengths`: each token's position in its row, and the range of places in
    # `ids` that attend to it.
    layout: Tensor | None = None


class Reading(NamedTuple):
    """What a network gives for one batch."""

    states: dict[int, Tensor]  # layer: [P, d]
    head_states: Tensor | None = None  # [S, h]
    log_normaliser: Tensor | None = None  # [S]


def batches(rows: Sequence[Row], first_slot: int, size: int) -> Iterator[Batch]:
    """Even batches of about `size` tokens, each from rows of like length."""
    total = sum(len(row.ids) for row in rows)
    share = total / max(1, round(total / size))
    pending: list[Row] = []
    tokens = 0
    for row in sorted(rows, key=lambda row: len(row.ids)):
        pending.append(row)
        tokens += len(row.ids)
        if tokens >= share:
            yield _pack(pending, first_slot)
            pending, tokens = [], 0
    if pending:
        yield _pack(pending, first_slot)


def masked_batches(
    rows: Sequence[Row], first_slot: int, size: int, *, causal: bool
) -> Iterator[Batch]:
    """Batches of about `size` tokens, for a network that takes a mask and positions.

    In a causal model, rows that begin alike have the same states that far, so they form a tree.
    Sorted rows list it depth first, which makes each token's descendants one range of places.
    """
    ids: list[int] = []
    layout: list[list[int]] = []
    placed: list[tuple[Row, list[int]]] = []
    path: list[int] = []
    for row in sorted(rows, key=lambda row: row.ids):
        shared = 0
        while causal and shared < min(len(path), len(row.ids)):
            if ids[path[shared]] != row.ids[shared]:
                break
            shared += 1
        start = len(ids)
        ids += row.ids[shared:]
        path = [*path[:shared], *range(start, len(ids))]
        layout += [[n, path[n] if causal else start, 0] for n in range(shared, len(path))]
        for place in path:
            layout[place][2] = len(ids)
        placed.append((row, path))
        if len(ids) >= size:
            yield _batch(ids, [], placed, first_slot, torch.tensor(layout).T)
            ids, layout, placed, path = [], [], [], []
    if placed:
        yield _batch(ids, [], placed, first_slot, torch.tensor(layout).T)


def _pack(rows: Sequence[Row], first_slot: int) -> Batch:
    ids: list[int] = []
    placed = []
    for row in rows:
        placed.append((row, range(len(ids), len(ids) + len(row.ids))))
        ids += row.ids
    return _batch(ids, [len(row.ids) for row in rows], placed, first_slot)


def _batch(
    ids: list[int],
    lengths: list[int],
    placed: Iterable[tuple[Row, Sequence[int]]],
    first_slot: int,
    layout: Tensor | None = None,
) -> Batch:
    targets: list[int] = []
    owners: list[int] = []
    for row, places in placed:
        for number, target in row.targets.items():
            targets += places[target.start : target.stop]
            owners += [number] * len(target)
    slots = [place for place, number in enumerate(owners) if number >= first_slot]
    return Batch(
        torch.tensor(ids),
        lengths,
        torch.tensor(targets),
        torch.tensor(owners),
        torch.tensor(slots, dtype=torch.long),
        layout,
    )
