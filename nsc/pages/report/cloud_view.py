"""A cloud as the page shows it: a few states in the plane, its senses and typical contexts."""

from dataclasses import dataclass
from pathlib import PurePath
from typing import Any

import numpy as np

from nsc.clouds.cloud import Cloud
from nsc.clouds.sense_splitting import nearest_centre, project, split_senses
from nsc.pages.report.thumbnails import thumbnail

TYPICAL_TEXTS = 3
TYPICAL_IMAGES = 6
CONTEXT_SIDE = 70
SENSE_SAMPLE = 256


@dataclass(frozen=True)
class CloudView:
    """`states` are those that `data` shows. `unread` counts images that gave no thumbnail."""

    states: np.ndarray
    data: dict[str, Any]
    unread: int


def view_cloud(cloud: Cloud, points: int, source: str, thumbnails: int) -> CloudView:
    """Show about `points` states, among them those nearest the centre of each sense."""
    states = cloud.states[:SENSE_SAMPLE]
    # Groups in a frame cloud would be groups of frames, and no senses.
    spans = zip(cloud.contexts[:SENSE_SAMPLE], cloud.spans, strict=False)
    forms = [text[start:end].lower() for text, (start, end) in spans]
    labels = split_senses(states, k=1 if source == "frames" else None, forms=forms)
    senses = [np.flatnonzero(labels == sense) for sense in range(labels.max() + 1)]
    wanted = TYPICAL_IMAGES if source == "image" else TYPICAL_TEXTS
    typical = [nearest_centre(states, rows)[:wanted] for rows in senses]
    rows = np.union1d(np.arange(min(points, len(states))), np.concatenate(typical))
    places = [np.searchsorted(rows, chosen).tolist() for chosen in typical]

    pictures: dict[int, str | None] = {}
    if source == "image" and cloud.contexts:
        in_turn = sorted((turn, place) for sense in places for turn, place in enumerate(sense))
        pictures = {p: thumbnail(cloud.contexts[rows[p]]) for _, p in in_turn[:thumbnails]}
    data = {
        "count": cloud.count,
        "points": _plane(states[rows]).ravel().tolist(),
        "labels": labels[rows].tolist(),
        "senses": [
            {"share": round(len(members) / len(states), 3), "typical": chosen}
            for members, chosen in zip(senses, places, strict=True)
        ],
        "contexts": [_context(cloud, row, source) for row in rows] if cloud.contexts else [],
        "thumbnails": {place: url for place, url in pictures.items() if url},
    }
    return CloudView(states[rows], data, sum(url is None for url in pictures.values()))


def side_by_side(first: CloudView, second: CloudView) -> list[list[int]]:
    """Both clouds in one plane, each as x, y, x, y, …"""
    plane = _plane(np.vstack([first.states, second.states]))
    return [part.ravel().tolist() for part in np.split(plane, [len(first.states)])]


def _plane(states: np.ndarray) -> np.ndarray:
    plane = project(states)
    return np.round(plane * 500 / (np.abs(plane).max() or 1)).astype(int)


def _context(cloud: Cloud, row: int, source: str) -> tuple[str, str, str]:
    """The text before the term, the term, and the text after it."""
    text = cloud.contexts[row]
    if source in ("image", "audio"):
        # A shared report should not give away where its author keeps files.
        return "/".join(PurePath(text).parts[-2:]), "", ""
    start, end = cloud.spans[row] if cloud.spans else (0, 0)
    before, after = text[:start], text[end:]
    if len(before) > CONTEXT_SIDE:
        before = "…" + before[-CONTEXT_SIDE:].split(" ", 1)[-1]
    if len(after) > CONTEXT_SIDE:
        after = after[:CONTEXT_SIDE].rsplit(" ", 1)[0] + "…"
    return before, text[start:end], after
