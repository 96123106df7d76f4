"""Heuristics that compare two conceptors."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from nsc.clouds.cloud_set import CloudSet
from nsc.clouds.term_clouds import breadths
from nsc.conceptor import Conceptor
from nsc.options.run import Options
from nsc.scoring.arc_table import ArcTable
from nsc.scoring.like_for_like import Comparison, like_for_like
from nsc.scoring.relatedness import by_frames
from nsc.scoring.spectra import MEASURES, Differences, Measure, difference_spectra

SPECTRAL = ("mean", *MEASURES)
FROM = "from_"
"""With a source's name, the reading that holds its part of the value."""
_ROUNDING = 1e-6

Conceptors = Sequence[Conceptor]
Score = Callable[[CloudSet, ArcTable, Options], ArcTable]
UserHeuristic = Callable[[Conceptor, Conceptor], float]
"""A user's own heuristic: (parent, child) to a score."""


def by_measure(name: str) -> Score:
    def score(clouds: CloudSet, pairs: ArcTable, options: Options) -> ArcTable:
        def compare(firsts: Conceptors, seconds: Conceptors, plain: bool) -> np.ndarray:
            if name == "mean":
                values = _quota_gaps(firsts, seconds)
            else:
                values = _measured(MEASURES[name], options, firsts, seconds, plain)
            # Two terms without members differ only by rounding, which must draw no arc.
            return np.where(plain & (np.abs(values) < _ROUNDING), 0.0, values)

        return _compared(clouds, pairs, options, compare)

    return score


def by_function(function: UserHeuristic) -> Score:
    def compare(firsts: Conceptors, seconds: Conceptors, _: bool) -> np.ndarray:
        pairs = zip(firsts, seconds, strict=True)
        return np.array([(float(function(a, b)), float(function(b, a))) for a, b in pairs]).T

    return partial(_compared, compare=compare, threads=False)


def breadth(clouds: CloudSet, pairs: ArcTable, _: Options) -> ArcTable:
    """The log of the parent's breadth over the child's, with no conceptor at all."""
    assert clouds.frames and clouds.layer is not None
    logs = np.log(breadths(clouds.frames, clouds.layer))
    gaps = logs[pairs.parents] - logs[pairs.children]
    return replace(pairs, order=gaps, readings={"breadth": gaps})


def _compared(
    clouds: CloudSet, pairs: ArcTable, options: Options, compare: Comparison, threads: bool = True
) -> ArcTable:
    parts = like_for_like(clouds, pairs, options, compare, threads)
    readings = {FROM + source: part for source, part in parts.items()}
    if clouds.frames and clouds.broad and "frames" in parts:
        framed = by_frames(clouds, pairs.parents, pairs.children, options)
        readings["breadth"] = framed * breadth(clouds, pairs, options).order
    return replace(pairs, order=sum(parts.values(), pairs.order), readings=readings)


def _quota_gaps(firsts: Conceptors, seconds: Conceptors) -> np.ndarray:
    """The mean eigenvalue of a difference is the difference of the quotas."""
    gaps = np.array([a.quota - b.quota for a, b in zip(firsts, seconds, strict=True)])
    return np.stack([gaps, -gaps])


def _measured(
    measure: Measure,
    options: Options,
    firsts: Conceptors,
    seconds: Conceptors,
    plain: bool,
) -> np.ndarray:
    eigenvalues: Callable[[np.ndarray], np.ndarray] = np.linalg.eigvalsh
    # Finding out what `auto` means would load torch, which a cached run otherwise avoids.
    if options.trainer.accelerator in ("gpu", "cuda"):
        from nsc.models.eigenvalues import eigenvalues_on

        eigenvalues = eigenvalues_on("cuda")
    spectra = difference_spectra(firsts, seconds, eigenvalues)
    ranks = np.array([[len(c.values) for c in side] for side in (firsts, seconds)]).max(axis=0)

    def over(children: Conceptors, differences: np.ndarray) -> np.ndarray:
        norms = np.sqrt([child.values @ child.values for child in children])
        return measure(Differences(differences, ranks, norms, firsts[0].width, plain))

    return np.stack([over(seconds, spectra), over(firsts, -spectra)])
