"""Batches of small eigenvalue problems on a torch device."""

from collections.abc import Callable

import numpy as np
import torch

from nsc.errors import NSCError


def eigenvalues_on(device: str) -> Callable[[np.ndarray], np.ndarray]:
    if device == "cuda" and not torch.cuda.is_available():
        raise NSCError("torch finds no CUDA device; use trainer.accelerator=cpu.")
    return lambda matrices: (
        torch.linalg.eigvalsh(torch.from_numpy(matrices).to(device)).cpu().numpy()
    )
