"""The engine that shards the scan by file, and the extraction by term, over a Ray cluster.

Workers only compute. This process merges what they return, and alone writes the cache.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from nsc.errors import NSCError
from nsc.models.chunks import chunks
from nsc.models.download import is_folder, locate, revision_of
from nsc.models.engines.local import LocalEngine
from nsc.models.engines.pool import Pool
from nsc.models.states import Question, States
from nsc.options.contexts import Contexts, Corpus
from nsc.options.model import Model, Trainer
from nsc.progress import progress
from nsc.text.corpus import corpus_files, read_corpus
from nsc.text.passage import Passage
from nsc.text.samples import Sample, merge
from nsc.text.sampling import Concepts, sample_files

if TYPE_CHECKING:
    from nsc.models.text_encoder import TextEncoder

Item = TypeVar("Item")
Group = Sequence[Passage]

_SHARDS_PER_SLOT = 4
# A shard is work that a dying node can lose: seconds of encoding, or a few minutes of scanning.
_MOST_BYTES = 2**28
_MOST_CHARACTERS = 2**14
_MOST_CHARACTERS_ON_GPU = 2**18
_CHARACTERS_A_TOKEN = 4


@dataclass(frozen=True)
class RayEngine(LocalEngine):
    """Runs the work on a Ray cluster, which it joins on the first cache miss."""

    address: str | None

    def sample(
        self, corpus: Corpus, concepts: Concepts, contexts: Contexts, seed: int
    ) -> Mapping[str, Sample]:
        files = [(file.absolute(), file.stat().st_size) for file in corpus_files(corpus)]
        sizes = [size for _, size in files]
        with Pool(self.address, partial(_scan, corpus, concepts, contexts, seed)) as pool:
            shards = _map_shards(pool, files, sizes, _MOST_BYTES, "Reading the corpus")
            samples = merge(shards, contexts)
        if not any(sample.occurrences for sample in samples.values()):
            # A shard may be empty, but this refuses a whole corpus that is.
            next(read_corpus(corpus, "Checking the corpus"))
        return samples

    def encode(
        self,
        groups: Sequence[Group],
        sink: Callable[[int, States], None],
        *,
        layers: Sequence[int],
        head: bool,
        description: str,
    ) -> None:
        sizes = [sum(len(passage.text) for passage in group) for group in groups]
        work = partial(LocalEngine.encode, layers=layers, head=head, description=description)
        self._share(self._pinned(work), groups, sizes, sink, description)

    def continuations(
        self, questions: Sequence[Question], sink: Callable[[int, np.ndarray], None]
    ) -> None:
        sizes = [_CHARACTERS_A_TOKEN * question.tokens for question in questions]
        task = self._pinned(LocalEngine.continuations)
        self._share(task, questions, sizes, sink, "Terms of several tokens")

    def embed(
        self, texts: Sequence[str], sink: Callable[[int, np.ndarray], None], **options: Any
    ) -> None:
        work = partial(LocalEngine.embed, **options)
        task = partial(_on_worker, work, self.model, self.trainer, None)
        self._share(task, texts, list(map(len, texts)), sink, options["description"] or "Embedding")

    def map(self, function: Callable[[Any], Any], items: Iterable[Any]) -> Iterator[Any]:
        with Pool(self.address, function) as pool:
            yield from pool.map(items)

    def _pinned(self, work: Callable[..., None]) -> Callable[[Sequence[Any]], list[Any]]:
        """A task for a worker, which has another working folder and may hold another commit."""
        revision = revision_of(self.model)
        if is_folder(self.model):
            model = replace(self.model, name=locate(self.model))
        else:
            model = replace(self.model, revision=revision)
        return partial(_on_worker, work, model, self.trainer, revision)

    def _share(
        self,
        task: Callable[[Sequence[Item]], list[Any]],
        items: Sequence[Item],
        sizes: Sequence[int],
        sink: Callable[[int, Any], None],
        description: str,
    ) -> None:
        gpu = self.trainer.accelerator != "cpu" and not self.model.quantize
        with Pool(self.address, task, gpu=gpu) as pool:
            most = _MOST_CHARACTERS_ON_GPU if pool.on_gpu else _MOST_CHARACTERS
            shards = _map_shards(pool, items, sizes, most, description)
            for index, result in enumerate(result for shard in shards for result in shard):
                sink(index, result)

    def encoder(self) -> "TextEncoder":
        """For describing the model and looking subwords up; this machine may have no GPU."""
        from nsc.models.text_encoder import load_encoder

        here = replace(self.trainer, accelerator="cpu", devices=1)
        return load_encoder(replace(self.model, device_map=None), here)


def _map_shards(
    pool: Pool, items: Sequence[Item], sizes: Sequence[int], most: int, description: str
) -> Iterator:
    """The pool's value for each run of items, in order, under a progress bar."""
    shards = chunks(sizes, min(most, sum(sizes) / (_SHARDS_PER_SLOT * pool.size)))
    with progress(description, sum(sizes)) as advance:
        for value, shard in zip(pool.map(items[s] for s in shards), shards, strict=True):
            yield value
            advance(sum(sizes[shard]))


def _scan(
    corpus: Corpus,
    concepts: Concepts,
    contexts: Contexts,
    seed: int,
    files: Sequence[tuple[Path, int]],
) -> dict[str, Sample]:
    for file, size in files:
        if not file.is_file() or file.stat().st_size != size:
            raise NSCError(
                f"A Ray node lacks the corpus file {file}, or has another version of it; "
                "put the corpus at the same path on every node."
            )
    return sample_files([file for file, _ in files], corpus, concepts, contexts, seed)


def _on_worker(
    work: Callable[..., None],
    model: Model,
    trainer: Trainer,
    revision: str | None,
    items: Sequence[Any],
) -> list[Any]:
    """The results of a method of `LocalEngine`. `revision` is the model's, if it is used."""
    if revision and revision_of(model) != revision:
        raise NSCError(
            f"A Ray node has another version of model.name={model.name}; "
            "keep the model in one folder that all nodes share."
        )
    found: list[Any] = []
    engine = LocalEngine(model, replace(trainer, devices=1))
    work(engine, items, lambda _, result: found.append(result))
    return found
