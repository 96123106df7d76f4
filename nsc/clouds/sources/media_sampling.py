"""Sharing a folder's files among its classes, so that no two clouds hold the same picture."""

import hashlib
from collections import deque
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from nsc.clouds.sources.media_folders import Folder
from nsc.files import digest
from nsc.models.media_files import UnreadableFile, read_image, read_sound
from nsc.progress import progress


@dataclass
class Draw:
    """Each class's files with the hash of their content, and the files that need a warning."""

    files: dict[str, list[tuple[str, str]]]
    unreadable: dict[str, str] = field(default_factory=dict)  # file: reason
    copies: list[str] = field(default_factory=list)
    cut_short: list[str] = field(default_factory=list)


def draw_files(classes: Mapping[str, Folder], modality: str, most: int | None, seed: int) -> Draw:
    """The classes take a file in turn, so scarce files are split evenly between parent and child.

    A parent takes from each of its children in turn, so any prefix of its cloud spans them all.
    """
    draw = Draw({name: [] for name in classes})
    seen: set[str] = set()

    def usable(name: str, folder: Folder) -> Iterator[tuple[str, str]]:
        for path in sorted(folder.files, key=lambda path: digest(seed, name, path.name)):
            try:
                if modality == "image":
                    read_image(path, least=64)
                elif read_sound(path)[2]:
                    draw.cut_short.append(str(path))
            except UnreadableFile as error:
                draw.unreadable[str(path)] = error.reason
                continue
            with path.open("rb") as file:
                content = hashlib.file_digest(file, "sha256").hexdigest()[:32]
            if content in seen:
                draw.copies.append(str(path))
            else:
                seen.add(content)
                yield str(path), content

    piles = {folder: usable(name, folder) for name, folder in classes.items()}

    def supply(folder: Folder) -> Iterator[tuple[str, str]]:
        sources = deque([piles[folder], *map(supply, folder.children)])
        while sources:
            source = sources.popleft()
            if found := next(source, None):
                yield found
                sources.append(source)

    wanting = deque((name, supply(folder)) for name, folder in reversed(list(classes.items())))
    total = sum(len(folder.files) for folder in classes.values())
    total = min(total, most * len(classes)) if most else total
    with progress("Choosing files", total) as advance:
        while wanting:
            name, source = wanting.popleft()
            if len(draw.files[name]) != most and (found := next(source, None)):
                draw.files[name].append(found)
                wanting.append((name, source))
                advance(1)
    return draw
