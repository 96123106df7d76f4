"""The image and audio encoder: files in, one state a file out."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import torch
import transformers
from scipy.signal import resample_poly
from torch import Tensor
from transformers.models.auto.image_processing_auto import AutoImageProcessor

from nsc.errors import NSCError
from nsc.models.datamodule import ChunkSampler, EncoderDataModule
from nsc.models.hooks import LayerReader, stack_of
from nsc.models.loaded import evaluating
from nsc.models.loading import load_model, reader_of, shape_of
from nsc.models.media_files import read_image, read_sound
from nsc.models.module import EncoderModule
from nsc.models.network import body_of, device_of
from nsc.models.trainer import predict, trainer_for
from nsc.options.model import POOLED, Model, Trainer

_CHUNK = 8
# Their layers hand (batch, token, width) to one another, so a pass can stop at any of them.
_STOPPABLE = ("vit", "dinov2", "whisper")

Inputs = tuple[dict[str, Tensor], float]
"""A batch for the network, and the share of its tokens that are not padding."""

Chunk = tuple[list[Inputs], Sequence[int]]
"""One step's batches, and the layers to read."""


class MediaEncoder(EncoderModule):
    """An image or audio model. A file's state is pooled over its patches or time frames."""

    def __init__(self, model: Model, trainer: Trainer, modality: str) -> None:
        if model.quantize:
            raise NSCError("model.quantize=int8 is for text models; set model.quantize=null.")
        options = trainer_for(model, trainer)
        whole = load_model(model, trainer, modality)
        body, info = body_of(whole), shape_of(model, whole)
        super().__init__(body, info, movable=model.movable, arguments=(model, trainer, modality))
        self._options, self._pooling, self._modality = options, model.pooling, modality
        if modality == "image":
            # Pillow resizes alike on every machine, whether or not torchvision is installed.
            self._processor = reader_of(model, AutoImageProcessor, backend="pil")
        else:
            self._processor = reader_of(model, transformers.AutoFeatureExtractor)
        blocks = stack_of(body, info.depth) if whole.config.model_type in _STOPPABLE else []
        self._reader = LayerReader(body, body, blocks, info, model.module)

    def encode(
        self,
        groups: Sequence[Sequence[Path]],
        sink: Callable[[int, dict[int, np.ndarray]], None],
        *,
        layers: Sequence[int],
    ) -> None:
        """Call `sink` in order with a group's index and the next few of its states, by layer."""
        files = [file for group in groups for file in group]
        owners = np.repeat(range(len(groups)), [len(group) for group in groups])

        def write(chunk: slice, states: dict[int, np.ndarray]) -> None:
            for owner in np.unique(owners[chunk]).tolist():
                sink(owner, {layer: states[layer][owners[chunk] == owner] for layer in layers})

        sampler = ChunkSampler([1] * len(files), _CHUNK)
        data = EncoderDataModule(files, sampler, partial(self.collate, layers))
        predict(self, data, self._options, write, f"Files ({len(files):,})")

    def collate(self, layers: Sequence[int], files: Sequence[Path]) -> Chunk:
        if self._modality == "audio":
            # Padding changes what wav2vec2 hears, so each sound is a batch of its own.
            return [self._sound(file) for file in files], layers
        pixels = [self._processor(read_image(f), return_tensors="pt").pixel_values for f in files]
        return [({"pixel_values": torch.cat(pixels)}, 1.0)], layers

    def predict_step(self, chunk: Chunk) -> dict[int, np.ndarray]:
        batches, layers = chunk
        with evaluating(self.network):
            read = [self(batch, layers) for batch in batches]
        return {layer: self.finite(torch.cat([one[layer] for one in read])) for layer in layers}

    def forward(self, batch: Inputs, layers: Sequence[int]) -> dict[int, Tensor]:
        inputs, real = batch
        shape = next(iter(inputs.values())).shape[:1]
        device, dtype = device_of(self.network), self.network.dtype
        inputs = {
            name: value.to(device, dtype if value.is_floating_point() else None)
            for name, value in inputs.items()
        }

        def pool(hidden: Tensor) -> Tensor:
            unpadded = hidden[:, : max(1, round(real * hidden.shape[1]))]
            return unpadded[:, POOLED[self._pooling]].float().mean(dim=1)

        return self._reader.read(inputs, layers, pool, shape=shape)

    def _sound(self, file: Path) -> Inputs:
        samples, rate, _ = read_sound(file)
        wanted = self._processor.sampling_rate
        samples = resample_poly(samples, wanted, rate)
        inputs = self._processor(samples, sampling_rate=wanted, return_tensors="pt")
        # Whisper pads every sound to a fixed length, and the silence must not be averaged in.
        padded = getattr(self._processor, "n_samples", len(samples))
        return dict(inputs), len(samples) / padded
