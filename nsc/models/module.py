"""The LightningModule that owns an encoder's network."""

from typing import Any, Self

import lightning
import numpy as np
from torch import Tensor, nn

from nsc.errors import NSCError
from nsc.models.states import ModelInfo


class EncoderModule(lightning.LightningModule):
    """A network for prediction. A subclass gives `predict_step`, from a chunk to its states.

    Args:
        movable: False for a network whose devices were chosen by its user or by a device map.
        arguments: those of the subclass. A process for another device builds its own copy from
            them, as hooked and prepacked layers cannot be pickled.
    """

    network: Any

    def __init__(
        self, network: nn.Module, info: ModelInfo, *, movable: bool, arguments: tuple
    ) -> None:
        super().__init__()
        self.info, self._arguments = info, arguments
        if movable:
            self.network = network
        else:
            # Lightning would move a registered submodule, and clear its gradients.
            vars(self)["network"] = network

    def __reduce__(self) -> tuple[type, tuple]:
        return type(self), self._arguments

    def cpu(self) -> Self:
        """Lightning calls this after each prediction. The network stays in place for the next."""
        return self

    def finite(self, states: Tensor) -> np.ndarray:
        """States as a float32 array. Half precision can overflow, which must not be cached."""
        if not states.isfinite().all():
            raise NSCError(
                f"{self.info.name} gave states that are not finite; "
                "run it in float32, or check the model's weights."
            )
        return states.float().cpu().numpy()
