"""What a figure of one spectral arc shows: its two clouds in a plane, and their spectrum."""

from dataclasses import dataclass

import numpy as np

from nsc.clouds.cloud import Cloud
from nsc.conceptor import Conceptor
from nsc.scoring.spectra import MEASURES, Differences, counted, difference_spectrum

REACH = 1.1
"""The plane is drawn this far from its origin. No ellipse reaches beyond 1."""

# The size of a label's letter, and the places where a label is tried, in the plane's units.
_LETTER, _LINE = 0.04, 0.08
_OFFSETS = np.array(
    [
        (radius * np.cos(angle), radius * np.sin(angle))
        for radius in np.arange(0.03, 0.7, 0.06)
        for angle in np.pi / 8 * np.array([0, 8, 1, -1, 7, -7, 2, -2, 6, -6, 3, -3, 5, -5])
    ]
)


@dataclass(frozen=True)
class Spectrum:
    """The non-zero eigenvalues of parent − child, falling, and what a heuristic makes of them.

    Attributes:
        counts: whether each one enters the value.
        middle: whether each is one that a median is read from.
        working: the sum, in words, so that a reader can redo it.
    """

    values: np.ndarray
    counts: np.ndarray
    middle: np.ndarray
    value: float
    working: str


def spectrum_of(parent: Conceptor, child: Conceptor, heuristic: str, *, plain: bool) -> Spectrum:
    """`plain` is true of member clouds, whose non-zero eigenvalues all count."""
    values, width = difference_spectrum(parent, child)[::-1], parent.width
    rank, norm = max(len(parent.values), len(child.values)), np.linalg.norm(child.values)
    padded = np.pad(values, (0, width - len(values)))[None]
    differences = Differences(padded, np.array([rank]), np.array([norm]), width, plain)
    value = values.sum() / width if heuristic == "mean" else MEASURES[heuristic](differences)[0]
    used = values
    if heuristic in ("median", "sign_ratio"):
        used = np.sort(counted(differences)[0])[::-1]
        used = used[~np.isnan(used)]
    elif heuristic == "k_e":
        used = values[values < 0]
    middle = used[(len(used) - 1) // 2 : len(used) // 2 + 1]
    central = middle if heuristic == "median" else np.empty(0)
    up, down, total = np.sum(used > 0), np.sum(used < 0), values.sum()
    bars = f"{len(used)} bars count, {up} up and {down} down"
    if heuristic in ("median", "sign_ratio") and len(used) < len(values):
        bars = f"Only the {len(used)} longest bars count, {up} up and {down} down"
    working = {
        "mean": f"The bars add up to {total:.3g}, and over {width} dimensions the mean is",
        "median": f"{bars}. The median, outlined, is",
        "sign_ratio": f"{bars}: ({up} − {down}) / ({up} + {down}) =",
        "k_ba": f"The bars' sum over that of their lengths is {total:.3g} / "
        f"{np.abs(values).sum():.3g} =",
        "k_e": f"One less the norm of the bars below 0 over the child's is 1 − "
        f"{np.linalg.norm(used):.3g} / {norm:.3g} =",
    }[heuristic]
    shown = round(float(value), 6) + 0.0
    return Spectrum(
        values, np.isin(values, used), np.isin(values, central), value, f"{working} {shown:.3g}."
    )


@dataclass(frozen=True)
class Projection:
    """A member cloud and its conceptor in a plane.

    Attributes:
        names: the term's, and then its members'.
        points: each state, shrunk by the conceptor's root, which puts it inside the ellipse.
        labels: the centre of each name; NaN where it found no room.
        radii, angle: the ellipse that is the conceptor's shadow. The angle is in degrees.
    """

    names: list[str]
    points: np.ndarray  # [k, 2]
    labels: np.ndarray  # [k, 2]
    radii: np.ndarray  # [2]
    angle: float


def project_pair(
    names: tuple[str, str], clouds: tuple[Cloud, Cloud], conceptors: tuple[Conceptor, Conceptor]
) -> list[Projection]:
    """The parent and the child. If one conceptor contains the other, so does its ellipse.

    The first axis is the child's main direction, where nesting fails if it fails anywhere much.
    The second is that in which the two clouds' states differ most besides.
    """
    states = np.vstack([cloud.states for cloud in clouds]).astype(float)
    basis = conceptors[1].basis
    across = basis[:, 0] if basis.size else np.eye(1, states.shape[1])[0]
    across = np.copysign(1, clouds[1].states[0] @ across) * across
    rest = states - np.outer(states @ across, across)
    upward = np.linalg.svd(rest - rest.mean(axis=0), full_matrices=False)[2][0]
    plane = np.column_stack([across, upward])
    roots = [np.sqrt(one.values)[:, None] * (one.basis.T @ plane) for one in conceptors]
    points = [c.states @ one.basis @ r for c, one, r in zip(clouds, conceptors, roots, strict=True)]
    words = [[name, *cloud.members] for name, cloud in zip(names, clouds, strict=True)]
    weights = np.concatenate([[2, *cloud.members.values()] for cloud in clouds])
    labels = _place_labels([*words[0], *words[1]], np.vstack(points), weights)
    projections = []
    for own, root, dots, places in zip(
        words, roots, points, np.split(labels, [len(words[0])]), strict=True
    ):
        squares, axes = np.linalg.eigh(root.T @ root)
        angle = float(np.degrees(np.arctan2(axes[1, 1], axes[0, 1])))
        projections.append(Projection(own, dots, places, np.sqrt(squares[::-1].clip(0)), angle))
    return projections


def _place_labels(names: list[str], points: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The heaviest first, each in the nearest place that covers no point and no other label."""
    places = np.full(points.shape, np.nan)
    centres, halves = points, np.full(points.shape, 0.015)
    for row in np.argsort(-weights, kind="stable"):
        half = np.array([_LETTER * (len(names[row]) + 1), _LINE]) / 2
        tried = points[row] + _OFFSETS + np.sign(_OFFSETS) * [half[0], 0]
        clear = (np.abs(tried[:, None] - centres) >= half + halves).any(axis=2).all(axis=1)
        if (free := np.flatnonzero(clear & (np.abs(tried) + half <= REACH).all(axis=1))).size:
            places[row] = tried[free[0]]
            centres, halves = np.vstack([centres, places[row]]), np.vstack([halves, half])
    return places
