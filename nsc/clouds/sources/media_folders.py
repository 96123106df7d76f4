"""The classes in a folder of images or sounds, and a sample of files for each.

A folder inside another is its child, and no two classes get the same file.
"""

import hashlib
import logging
from collections import Counter, deque
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from nsc.errors import NSCError
from nsc.files import digest
from nsc.models.media_files import SUFFIXES, UnreadableFile, read_image, read_sound
from nsc.progress import progress
from nsc.text.terms import name_some, term_key

logger = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Folder:
    """`files` are those that lie directly in it, and `children` the folders that hold any."""

    path: Path
    files: tuple[Path, ...]
    children: tuple["Folder", ...]

    def descendants(self) -> list["Folder"]:
        """Each folder comes before those inside it."""
        return [found for child in self.children for found in (child, *child.descendants())]

    @property
    def size(self) -> int:
        return len(self.files) + sum(child.size for child in self.children)


def read_classes(path: str | Path, modality: str, *, warn: bool = False) -> dict[str, Folder]:
    """Each class by name: its folder's, or its whole path where two folders share a name."""
    top = Path(path).expanduser().absolute()
    if not top.is_dir():
        raise NSCError(
            f"corpus.path={path} is not a folder; modality={modality} needs one folder a class."
        )
    ignored: list[Path] = []
    root = _walk(top, SUFFIXES[modality], ignored, ())
    folders = root.descendants()
    if len(folders) < 2:
        raise NSCError(
            f"corpus.path={path} has {len(folders)} folders of {modality} files "
            f"({', '.join(SUFFIXES[modality])}), and a graph needs two; make one for each class."
        )
    reasons = {f"hold no {modality} of a known format": ignored, "lie in no class": root.files}
    for reason, paths in reasons.items() if warn else ():
        if names := [item.relative_to(top).as_posix() for item in paths]:
            logger.warning("Left out, as they %s (%d): %s.", reason, len(names), name_some(names))
    uses = Counter(term_key(folder.path.name) for folder in folders)
    return {
        f.path.name if uses[term_key(f.path.name)] == 1 else f.path.relative_to(top).as_posix(): f
        for f in folders
    }


def folder_classes(path: str | Path, modality: str) -> tuple[list[str], list[tuple[str, str]]]:
    """The classes, and the (parent, child) arcs that their nesting gives."""
    classes = read_classes(path, modality)
    names = {folder: name for name, folder in classes.items()}
    arcs = [(name, names[child]) for name, folder in classes.items() for child in folder.children]
    return list(classes), arcs


def _walk(
    path: Path, suffixes: tuple[str, ...], ignored: list[Path], above: tuple[Path, ...]
) -> Folder:
    if path.resolve() in above:
        raise NSCError(f"{path} links back to a folder that holds it; remove the link.")
    try:
        entries = sorted(path.iterdir())
    except OSError as error:
        raise NSCError(f"Cannot list {path}: {error.strerror}; check its permissions.") from error
    files, children = [], []
    for entry in entries:
        if entry.name.startswith((".", "__MACOSX")):
            continue
        if entry.is_dir():
            child = _walk(entry, suffixes, ignored, (*above, path.resolve()))
            if child.size:
                children.append(child)
            else:
                ignored.append(entry)
        elif entry.suffix.lower() in suffixes and entry.is_file():
            files.append(entry)
        else:
            ignored.append(entry)
    return Folder(path, tuple(files), tuple(children))


@dataclass
class FileSample:
    """Each class's files with the hash of their content, and the files that need a warning."""

    files: dict[str, list[tuple[str, str]]]
    unreadable: dict[str, str] = field(default_factory=dict)  # file: reason
    copies: list[str] = field(default_factory=list)
    cut_short: list[str] = field(default_factory=list)


def sample_files(
    classes: Mapping[str, Folder], modality: str, most: int | None, seed: int
) -> FileSample:
    """The classes take a file in turn, so scarce files are split evenly between parent and child.

    A parent takes from each of its children in turn, so any prefix of its cloud spans them all.
    """
    sample = FileSample({name: [] for name in classes})
    seen: set[str] = set()

    def usable(name: str, folder: Folder) -> Iterator[tuple[str, str]]:
        for path in sorted(folder.files, key=lambda path: digest(seed, name, path.name)):
            try:
                if modality == "image":
                    read_image(path, least=64)
                elif read_sound(path)[2]:
                    sample.cut_short.append(str(path))
            except UnreadableFile as error:
                sample.unreadable[str(path)] = error.reason
                continue
            with path.open("rb") as file:
                content = hashlib.file_digest(file, "sha256").hexdigest()[:32]
            if content in seen:
                sample.copies.append(str(path))
            else:
                seen.add(content)
                yield str(path), content

    own_files = {folder: usable(name, folder) for name, folder in classes.items()}

    def supply(folder: Folder) -> Iterator[tuple[str, str]]:
        sources = deque([own_files[folder], *map(supply, folder.children)])
        while sources:
            source = sources.popleft()
            if found := next(source, None):
                yield found
                sources.append(source)

    waiting = deque((name, supply(folder)) for name, folder in reversed(list(classes.items())))
    total = sum(len(folder.files) for folder in classes.values())
    total = min(total, most * len(classes)) if most else total
    with progress("Choosing files", total) as advance:
        while waiting:
            name, source = waiting.popleft()
            if len(sample.files[name]) != most and (found := next(source, None)):
                sample.files[name].append(found)
                waiting.append((name, source))
                advance(1)
    return sample
