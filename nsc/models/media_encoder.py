"""The image and audio encoder: files in, one state a file out."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np
import torch
import transformers
from scipy.signal import resample_poly
from torch import Tensor, nn
from transformers.models.auto.image_processing_auto import AutoImageProcessor

from nsc.errors import NSCError
from nsc.models.borrowing import borrowed
from nsc.models.download import locate
from nsc.models.hub import describe
from nsc.models.loading import load_config, load_weights, require_modality
from nsc.models.media_files import read_image, read_sound
from nsc.models.network import body_of, device_of
from nsc.models.opening import own_network, reader_of
from nsc.models.predicting import finite, stays_put, trainer_for
from nsc.models.taps import Taps, stack_of
from nsc.models.workers import extract
from nsc.options.model import POOLED, Model, Trainer, weights_dtype
from nsc.progress import progress

_CHUNK = 8
# Their layers hand (batch, token, width) to one another, so a pass can stop at any of them.
_STOPPABLE = ("vit", "dinov2", "whisper")

Inputs = tuple[dict[str, Tensor], float]
"""A batch for the network, and the share of its tokens that are not padding."""


class MediaEncoder:
    """A loaded image or audio model. A file's state is pooled over its patches or time frames."""

    def __init__(self, model: Model, trainer: Trainer, modality: str) -> None:
        if model.quantize:
            raise NSCError("model.quantize=int8 is for text models; set model.quantize=null.")
        self.info = describe(model)
        self._model, self._modality = model, modality
        self._trainer = trainer_for(model, trainer)
        if model.loaded:
            network = own_network(model)
            require_modality(model, network.config, modality)
        else:
            folder, dtype = locate(model), weights_dtype(model, trainer)
            config = load_config(model, folder)
            require_modality(model, config, modality)
            network = load_weights(transformers.AutoModel, model, folder, config, dtype)
        if modality == "image":
            # Pillow resizes alike on every machine, whether or not torchvision is installed.
            self._processor = reader_of(model, AutoImageProcessor, backend="pil")
        else:
            self._processor = reader_of(model, transformers.AutoFeatureExtractor)
        self.network = body_of(network)
        self.movable = None if stays_put(model) else self.network
        stoppable = network.config.model_type in _STOPPABLE
        blocks = stack_of(self.network, self.info.depth) if stoppable else []
        self._taps = Taps(self.network, self.network, blocks, self.info, model.module)

    def __reduce__(self) -> tuple[type, tuple[Model, Trainer, str]]:
        return MediaEncoder, (self._model, self._trainer, self._modality)

    def encode(
        self,
        groups: Sequence[Sequence[Path]],
        sink: Callable[[int, dict[int, np.ndarray]], None],
        *,
        layers: Sequence[int],
    ) -> None:
        """Call `sink` in order with a group's index and the next few of its states, by layer."""
        cuts = [range(0, len(group), _CHUNK) for group in groups]
        work = [g[at : at + _CHUNK] for g, cut in zip(groups, cuts, strict=True) for at in cut]
        owners = chain.from_iterable([index] * len(cut) for index, cut in enumerate(cuts))
        total = sum(map(len, groups))
        with progress(f"Files ({total:,})", total) as advance:

            def deliver(states: dict[int, np.ndarray]) -> None:
                sink(next(owners), states)
                advance(len(states[layers[0]]))

            extract(_Job(self, layers), work, self._trainer, deliver)

    def prepare(self, files: Sequence[Path]) -> list[Inputs]:
        if self._modality == "audio":
            # Padding changes what wav2vec2 hears, so each sound is a batch of its own.
            return [self._sound(file) for file in files]
        pixels = [self._processor(read_image(f), return_tensors="pt").pixel_values for f in files]
        return [({"pixel_values": torch.cat(pixels)}, 1.0)]

    def read(self, batch: Inputs, layers: Sequence[int]) -> dict[int, Tensor]:
        inputs, real = batch
        shape = next(iter(inputs.values())).shape[:1]
        device, dtype = device_of(self.network), self.network.dtype
        inputs = {
            name: value.to(device, dtype if value.is_floating_point() else None)
            for name, value in inputs.items()
        }

        def pool(hidden: Tensor) -> Tensor:
            unpadded = hidden[:, : max(1, round(real * hidden.shape[1]))]
            return unpadded[:, POOLED[self._model.pooling]].float().mean(dim=1)

        with borrowed(self.network):
            return self._taps.read(inputs, layers, pool, shape=shape)

    def _sound(self, file: Path) -> Inputs:
        samples, rate, _ = read_sound(file)
        wanted = self._processor.sampling_rate
        samples = resample_poly(samples, wanted, rate)
        inputs = self._processor(samples, sampling_rate=wanted, return_tensors="pt")
        # Whisper pads every sound to a fixed length, and the silence must not be averaged in.
        padded = getattr(self._processor, "n_samples", len(samples))
        return dict(inputs), len(samples) / padded


@dataclass(frozen=True)
class _Job:
    encoder: MediaEncoder
    layers: Sequence[int]

    @property
    def movable(self) -> nn.Module | None:
        return self.encoder.movable

    def prepare(self, chunk: Sequence[Path]) -> list[Inputs]:
        return self.encoder.prepare(chunk)

    def read(self, prepared: list[Inputs]) -> dict[int, np.ndarray]:
        read = [self.encoder.read(batch, self.layers) for batch in prepared]
        info = self.encoder.info
        return {layer: finite(torch.cat([r[layer] for r in read]), info) for layer in self.layers}
