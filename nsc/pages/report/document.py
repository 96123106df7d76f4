"""A page as one file, with its style, scripts and data inside it."""

import base64
import hashlib
import json
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from nsc.version import __version__

if TYPE_CHECKING:
    from jinja2 import Environment


def render_document(
    template: str, *, scripts: Sequence[str], data: object, **values: object
) -> str:
    """Fill a template of `report/templates` that extends `base.html`.

    `scripts` are paths within the package. They run after d3 and `static/figure.js`, and find
    `data` in the constant `DATA`.
    """
    sources = [_read(path) for path in ("static/d3.min.js", "static/figure.js")]
    sources.append('const DATA = JSON.parse(document.getElementById("data").textContent);')
    sources += [_read(path) for path in scripts]
    payload = json.dumps(data, separators=(",", ":"), allow_nan=False)
    return (
        _environment()
        .get_template(template)
        .render(
            style=_read("static/nsc.css") + _read("report/assets/report.css"),
            d3_licence=_read("static/d3.LICENSE"),
            sources=sources,
            script_hashes=[_hash(source) for source in sources],
            # Without "<", no text can close the element that holds it.
            payload=payload.replace("<", "\\u003c"),
            version=__version__,
            **values,
        )
    )


def numbers(values: ArrayLike, digits: int = 9) -> list[float | None]:
    """Values for JSON, which has null for NaN and infinity.

    Ask for fewer significant digits only where the page shows just those: rounded twice, 0.4045
    would be 40% on the console and 41% here.
    """
    array = np.asarray(values, dtype=np.float64).ravel()
    return [
        float(f"{value:.{digits}g}") if finite else None
        for value, finite in zip(array.tolist(), np.isfinite(array).tolist(), strict=True)
    ]


def _read(path: str) -> str:
    return files("nsc.pages").joinpath(path).read_text(encoding="utf-8")


def _hash(source: str) -> str:
    return base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()


@cache
def _environment() -> "Environment":
    from jinja2 import Environment, PackageLoader, StrictUndefined

    return Environment(
        loader=PackageLoader("nsc.pages.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
