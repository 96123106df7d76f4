"""Where clouds come from. A source is one module that follows `Source`."""

from typing import Protocol

from nsc.clouds.cache import Cache
from nsc.clouds.cloud_set import CloudSet
from nsc.clouds.extraction import Extraction
from nsc.models.engines.choose import choose_engine
from nsc.models.hub import describe
from nsc.options.run import Options

ByLayer = dict[int | None, CloudSet]
"""The same terms' clouds at each layer. Without a model, the one layer is None."""


class Source(Protocol):
    def add(self, by_layer: ByLayer, options: Options) -> ByLayer:
        """The clouds, with what this source gives their terms."""


def any_layer(by_layer: ByLayer) -> CloudSet:
    """For what all the layers share, such as the terms."""
    return next(iter(by_layer.values()))


def layers_of(by_layer: ByLayer) -> list[int]:
    return [layer for layer in by_layer if layer is not None]


def extraction_for(options: Options) -> Extraction:
    engine = choose_engine(options.engine, options.model, options.trainer)
    return Extraction(engine, describe(options.model), Cache(options.cache_dir))
