"""The engine that shards the scan by file, and the extraction by term, over a Ray cluster.

Workers only compute. This process merges what they return, and alone writes the cache.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from nsc.errors import NSCError
from nsc.models.download import is_folder, locate
from nsc.models.engines.local import LocalEngine
from nsc.models.engines.pool import Pool
from nsc.models.hub import describe
from nsc.models.states import States
from nsc.options.contexts import Contexts, Corpus
from nsc.options.model import Model, Trainer
from nsc.progress import progress
from nsc.text.corpus import corpus_files, read_corpus
from nsc.text.passage import Passage
from nsc.text.sampling import Sample, merge, sample_files

if TYPE_CHECKING:
    from nsc.models.text_encoder import TextEncoder

Item = TypeVar("Item")
Group = Sequence[Passage]

_SHARDS_PER_SLOT = 4
# A shard is work that a dying node can lose: seconds of encoding, or a few minutes of scanning.
_MOST_BYTES = 2**28
_MOST_CHARACTERS = 2**14
_MOST_CHARACTERS_ON_GPU = 2**18


@dataclass(frozen=True)
class RayEngine(LocalEngine):
    """Joins the cluster only once the cache has been found wanting."""

    address: str | None

    def sample(
        self, corpus: Corpus, terms: Sequence[str], contexts: Contexts, seed: int
    ) -> Mapping[str, Sample]:
        files = [(file.absolute(), file.stat().st_size) for file in corpus_files(corpus)]
        sizes = [size for _, size in files]
        with Pool(self.address, partial(_scan, corpus, terms, contexts, seed)) as pool:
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
        revision = describe(self.model).revision
        # A worker has another working folder, and may hold another commit of the model.
        if is_folder(self.model):
            model = replace(self.model, name=locate(self.model))
        else:
            model = replace(self.model, revision=revision)
        task = partial(_encode, model, revision, replace(self.trainer, devices=1), layers, head)
        sizes = [sum(len(passage.text) for passage in group) for group in groups]
        with Pool(self.address, task, gpu=self.trainer.accelerator != "cpu") as pool:
            most = _MOST_CHARACTERS_ON_GPU if pool.on_gpu else _MOST_CHARACTERS
            shards = _map_shards(pool, groups, sizes, most, description)
            for index, states in enumerate(states for shard in shards for states in shard):
                sink(index, states)

    def _encoder(self) -> "TextEncoder":
        """For looking subwords up, which needs no GPU; this machine may have none."""
        from nsc.models.text_encoder import load_encoder

        return load_encoder(self.model, Trainer(accelerator="cpu"))


def _map_shards(
    pool: Pool, items: Sequence[Item], sizes: Sequence[int], most: int, description: str
) -> Iterator:
    """The pool's value for each run of items, in order, under a progress bar."""
    wanted = min(most, sum(sizes) / (_SHARDS_PER_SLOT * pool.size))
    shards: list[list[Item]] = []
    totals: list[int] = []
    for item, size in zip(items, sizes, strict=True):
        if not shards or totals[-1] >= wanted:
            shards.append([])
            totals.append(0)
        shards[-1].append(item)
        totals[-1] += size
    with progress(description, sum(totals)) as advance:
        for value, total in zip(pool.map(shards), totals, strict=True):
            yield value
            advance(total)


def _scan(
    corpus: Corpus,
    terms: Sequence[str],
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
    return sample_files([file for file, _ in files], corpus, terms, contexts, seed)


def _encode(
    model: Model,
    revision: str,
    trainer: Trainer,
    layers: Sequence[int],
    head: bool,
    groups: Sequence[Group],
) -> list[States]:
    from nsc.models.text_encoder import load_encoder

    encoder = load_encoder(model, trainer)
    if encoder.info.revision != revision:
        raise NSCError(
            f"A Ray node has another version of model.name={model.name}; "
            "keep the model in one folder that all nodes share."
        )
    found: list[States] = []
    encoder.encode(groups, lambda _, states: found.append(states), layers=layers, head=head)
    return found
