"""The LightningDataModule of every encoder: items in order, in chunks of even size."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import lightning
import torch
from torch.utils.data import DataLoader, Sampler

from nsc.models.chunks import chunks


class ChunkSampler(Sampler[slice]):
    """Yields slices of consecutive items whose sizes add up to about `budget`.

    Items keep their order, so a term's states are whole early and a stopped run resumes from the
    cache. On several devices, Lightning deals the slices out in turn.
    """

    def __init__(self, sizes: Iterable[int], budget: int) -> None:
        self.sizes = list(sizes)
        self.chunks = chunks(self.sizes, budget)

    def __iter__(self) -> Iterator[slice]:
        return iter(self.chunks)

    def __len__(self) -> int:
        return len(self.chunks)


class EncoderDataModule(lightning.LightningDataModule):
    """Passages, questions, texts or files, and the function that makes tensors of a chunk."""

    def __init__(
        self, items: Sequence[Any], sampler: ChunkSampler, collate: Callable[[Any], Any]
    ) -> None:
        super().__init__()
        self.items, self.sampler, self.collate = items, sampler, collate

    def predict_dataloader(self) -> DataLoader:
        return DataLoader(
            self.items,  # type: ignore[arg-type]  # any sequence is a map-style dataset
            sampler=self.sampler,
            batch_size=None,
            collate_fn=self.collate,
            # Without a generator of its own, a loader draws from the user's random stream.
            generator=torch.Generator(),
        )
