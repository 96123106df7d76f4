"""Rows of tokens, laid end to end with no padding."""

from collections.abc import Iterator, Sequence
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


def _pack(rows: Sequence[Row], first_slot: int) -> Batch:
    ids: list[int] = []
    targets: list[int] = []
    owners: list[int] = []
    for row in rows:
        for number, places in row.targets.items():
            targets += [len(ids) + place for place in places]
            owners += [number] * len(places)
        ids += row.ids
    slots = [place for place, number in enumerate(owners) if number >= first_slot]
    return Batch(
        torch.tensor(ids),
        [len(row.ids) for row in rows],
        torch.tensor(targets),
        torch.tensor(owners),
        torch.tensor(slots, dtype=torch.long),
    )
