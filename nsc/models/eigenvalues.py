"""Batches of small eigenvalue problems on a torch device."""

from collections.abc import Callable

import numpy as np
import torch


def eigenvalues_on(device: str) -> Callable[[np.ndarray], np.ndarray]:
    """Without CUDA the CPU stands in: Apple's GPUs lack float64, and a Ray driver may have none."""
    if device == "cuda" and not torch.cuda.is_available():
        device = "cpu"
    return lambda matrices: (
        torch.linalg.eigvalsh(torch.from_numpy(matrices).to(device)).cpu().numpy()
    )
