"""Where clouds come from. A source is one module that follows `Source`."""

from dataclasses import replace
from typing import Any, Protocol

from nsc.clouds.cache import Cache
from nsc.clouds.cloud_set import CloudSet
from nsc.clouds.extraction import Extraction, model_info
from nsc.models.engines import choose_engine
from nsc.options.run import Options

ByLayer = dict[int | None, CloudSet]
"""The same terms' clouds at each layer. Without a model, the one layer is None."""


class Source(Protocol):
    def add(self, by_layer: ByLayer, options: Options) -> ByLayer:
        """The clouds, with what this source gives their terms."""


def any_layer(by_layer: ByLayer) -> CloudSet:
    """For what all the layers share, such as the terms."""
    return next(iter(by_layer.values()))


def with_extra(by_layer: ByLayer, name: str, items: list[Any]) -> ByLayer:
    """The clouds with one item a term, which is the same at every layer."""
    return {k: replace(one, extras={**one.extras, name: items}) for k, one in by_layer.items()}


def layers_of(by_layer: ByLayer) -> list[int]:
    return [layer for layer in by_layer if layer is not None]


def extraction_for(options: Options) -> Extraction:
    engine = choose_engine(options.engine, options.model, options.trainer)
    return Extraction(engine, model_info(options), Cache(options.cache_dir))
