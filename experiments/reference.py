"""Take the measures of the reference nouns that a default run needs, and ship them.

Run it again after a change to the built-in frames or nouns, to a reading, or to the readings that
containment weighs. A test says when it is due.

Examples:
    python -m experiments.reference
"""

from dataclasses import replace

from nsc.api.clouds import Clouds
from nsc.clouds.frame_clouds import Measure, Reference
from nsc.clouds.gather import gather
from nsc.clouds.reference import setup_of, ship
from nsc.clouds.sources import extraction_for
from nsc.options.heuristic import Heuristic
from nsc.options.run import Options

_ARC = ("fruit", "apple")


def measured(heuristic: str) -> tuple[str, dict[str, Measure]]:
    """No measure depends on the terms. With gold, the baselines take theirs too."""
    options = Options(heuristic=Heuristic(heuristic))
    clouds = gather(_ARC, options)
    assert clouds.frames
    states = clouds.frames.reference
    nouns = Reference(lambda: states)
    clouds = replace(clouds, frames=replace(clouds.frames, nouns=nouns))
    Clouds(clouds, options, {}).score().solve(gold=[_ARC])
    return setup_of(extraction_for(options), states.frames, states.terms), nouns.measures


if __name__ == "__main__":
    ship(dict(map(measured, ("containment", "learned"))))
