"""States through the cache: the model reads only what it has not read before."""

import re
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from nsc.clouds.cache import Cache, Entry
from nsc.files import digest
from nsc.models.engines.local import LocalEngine
from nsc.models.states import ModelInfo, States
from nsc.text.passage import Passage

Part = int | str
"""A layer, or HEAD."""

HEAD = "head"


@dataclass(frozen=True)
class Extraction:
    """An engine with its cache. A group is one term's passages, and has an entry for each part."""

    engine: LocalEngine
    info: ModelInfo
    cache: Cache

    def fetch(
        self,
        groups: Sequence[Sequence[Passage]],
        parts: Sequence[Part],
        receive: Callable[[int, Part, Entry], None],
        *,
        pack: Callable[[int, Part, States], Entry],
        description: str,
    ) -> None:
        """Hand `receive` every part of every group, encoding and `pack`ing those not cached."""
        model = self.identity
        keys = [digest(model, [(p.text, p.spans, p.slots) for p in group]) for group in groups]
        missing: dict[int, list[Part]] = {}
        for index, key in enumerate(keys):
            for part in parts:
                if entry := self.cache.read(self.kind, f"{key}-{part}"):
                    receive(index, part, entry)
                else:
                    missing.setdefault(index, []).append(part)
        if not missing:
            return
        todo = list(missing)
        wanted = {part for lacking in missing.values() for part in lacking}

        def store(position: int, states: States) -> None:
            index = todo[position]
            for part in missing[index]:
                entry = pack(index, part, states)
                self.cache.write(self.kind, f"{keys[index]}-{part}", entry)
                receive(index, part, entry)

        self.engine.encode(
            [groups[index] for index in todo],
            store,
            layers=sorted(part for part in wanted if isinstance(part, int)) or [self.info.depth],
            head=HEAD in wanted,
            description=f"{description} ({len(todo):,})",
        )

    @property
    def kind(self) -> str:
        """A folder for each model, so that one model's states can be listed and pruned."""
        return "states/" + re.sub(r"[^\w.-]+", "-", Path(self.info.name).name)

    @property
    def identity(self) -> dict[str, object]:
        """Everything about the model that changes a state."""
        options = asdict(self.engine.model)
        for key in ("name", "trust_remote_code"):
            del options[key]
        precision = str(self.engine.trainer.precision).removesuffix("-true")
        return options | {"revision": self.info.revision, "precision": precision}
