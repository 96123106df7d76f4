"""The spectrum of parent − child, as the page draws it."""

from typing import Any

import numpy as np

from nsc.conceptor import Conceptor
from nsc.pages.report.document import numbers
from nsc.scoring.measures import MEASURES, Differences
from nsc.scoring.spectra import difference_spectrum

BARS = 140
SPECTRAL = frozenset({"mean", *MEASURES})
"""The heuristics that read this spectrum. For any other it is no evidence."""


def describe_spectrum(parent: Conceptor, child: Conceptor, heuristic: str) -> dict[str, Any]:
    """Falling eigenvalues, evenly thinned, and what a spectral heuristic makes of them all."""
    spectrum = difference_spectrum(parent, child)[::-1]
    bars = np.linspace(0, len(spectrum) - 1, min(BARS, len(spectrum))).round().astype(int)
    if heuristic == "mean":
        value = parent.quota - child.quota
    else:
        padded = np.pad(spectrum, (0, parent.width - len(spectrum)))[None]
        rank = np.array([max(len(parent.values), len(child.values))])
        norm = np.array([np.linalg.norm(child.values)])
        value = MEASURES[heuristic](Differences(padded, rank, norm, parent.width))[0]
    return {
        "values": numbers(spectrum[bars], 3),
        "count": len(spectrum),
        "value": numbers(value, 5)[0],
    }
